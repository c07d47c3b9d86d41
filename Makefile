BIN := .venv/bin

.PHONY: setup setup-test demo demo-down test test-long test-image lint page generate chaos bench

setup:
	@scripts/setup.sh

setup-test:
	@scripts/setup.sh test

demo: setup
	@$(BIN)/gridwire demo up --dir .demo

demo-down: setup
	@$(BIN)/gridwire demo down --dir .demo

test: setup-test
	$(BIN)/pytest -n 2 --dist loadfile -m "not long"

test-long: setup-test
	$(BIN)/pytest -m long

test-image: setup-test
	$(BIN)/pytest tests/deploy/check_image.py

lint: setup-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	git ls-files '*.sh' .ci/run | xargs shellcheck
	cd web && npm ci --ignore-scripts && npm run check

page:
	cd web && npm ci --ignore-scripts && npm run build

generate: setup
	$(BIN)/python -m gridwire.model.crds
	$(BIN)/python -m gridwire.model.reference
	$(BIN)/python -m gridwire.images.datasheet

chaos: setup-test
	$(BIN)/python -m tests.chaos

bench: setup-test
	for name in control_plane commands large many polling guests canvas; do $(BIN)/python -m benchmarks.$$name || exit; done
