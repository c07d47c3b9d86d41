BIN := .venv/bin

.PHONY: setup setup-test demo demo-down test test-long test-image test-cluster lint page generate chaos bench

setup:
	@scripts/setup.sh

setup-test:
	@scripts/setup.sh test

demo: setup
	@$(BIN)/gridwire demo up --dir .demo

demo-down: setup
	@$(BIN)/gridwire demo down --dir .demo

# A file's tests share its guests, so each file stays in one process.
PYTEST := $(BIN)/pytest --dist loadfile --no-loadscope-reorder

test: setup-test
	$(PYTEST) -n 2 -m "not long"

test-long: setup-test
	$(PYTEST) -n 2 -m long

# Only what make's command line says counts: nothing is taken from the environment.
given = $(if $(filter command line,$(origin $1)),$($1))
option = $(if $(call given,$1),$2='$($1)')
ifneq ($(filter test-cluster,$(MAKECMDGOALS)),)
ifeq ($(call given,KUBECONFIG),)
$(error Name the cluster on the command line: make test-cluster KUBECONFIG=FILE REGISTRY=HOST/PATH)
endif
endif

test-cluster: setup-test
	$(PYTEST) -n $(or $(call given,JOBS),2) --timeout 2400 --kubeconfig='$(call given,KUBECONFIG)' \
		$(call option,REGISTRY,--registry) $(call option,PULL_REGISTRY,--pull-registry) \
		$(if $(call given,INSECURE_REGISTRY),--insecure-registry) $(call option,BLOCK_CLASS,--block-class) \
		$(call given,TESTS)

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
	$(BIN)/python -m scripts.chart_copies
	cd web && npm ci --ignore-scripts && npm run generate

chaos: setup-test
	$(BIN)/python -m tests.chaos

bench: setup-test
	for name in control_plane commands large many polling guests wires canvas; do $(BIN)/python -m benchmarks.$$name || exit; done
