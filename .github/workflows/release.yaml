# A tag vX.Y.Z publishes the operator's image, the catalog's disk images and the charts.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

concurrency: release

defaults:
  run:
    shell: bash

env:
  # Set as a variable of the repository: HOST/PATH in lower case, at a registry that takes the workflow's token
  # or the secrets REGISTRY_USER and REGISTRY_PASSWORD.
  REGISTRY: ${{ vars.REGISTRY }}

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  release:
    needs: test
    permissions:
      contents: read
      packages: write
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - uses: azure/setup-helm@v4

      - name: Install the tools
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends buildah skopeo debian-archive-keyring \
            mmdebstrap syslinux syslinux-common mtools e2fsprogs fdisk qemu-utils
          python -m venv .venv
          .venv/bin/pip install .

      - name: Check the version and the registry
        run: |
          : "${REGISTRY:?set the repository variable REGISTRY}"
          version=$(.venv/bin/python -c 'from importlib.metadata import version; print(version("gridwire"))')
          if [ "v$version" != "$GITHUB_REF_NAME" ]; then
            echo "The tag is $GITHUB_REF_NAME, but pyproject.toml says $version" >&2
            exit 1
          fi
          echo "VERSION=$version" >>"$GITHUB_ENV"

      - name: Log in
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          login=(--username "$REGISTRY_USER" --password-stdin "${REGISTRY%%/*}")
          sudo skopeo login --authfile "$RUNNER_TEMP/auth.json" "${login[@]}" <<<"$REGISTRY_PASSWORD"
          helm registry login "${login[@]}" <<<"$REGISTRY_PASSWORD"

      - name: Publish the operator's image
        run: |
          sudo buildah build --tag "$REGISTRY/operator:$VERSION" .
          sudo buildah push --authfile "$RUNNER_TEMP/auth.json" "$REGISTRY/operator:$VERSION"

      # A catalog version keeps the disk that it was first published with.
      - name: Publish the catalog's disk images
        run: |
          sudo env REGISTRY_AUTH_FILE="$RUNNER_TEMP/auth.json" \
            .venv/bin/gridwire image push --registry "$REGISTRY" --existing keep

      # Last, so that no chart names an image that is missing.
      - name: Publish the charts
        run: |
          sed -i "s|registry.example/gridwire|$REGISTRY|" charts/gridwire/values.yaml
          sed -i "s|^registry: .*|registry: $REGISTRY|" charts/gridwire-catalog/values.yaml
          helm lint --strict charts/*
          helm package --version "$VERSION" --app-version "$VERSION" --destination dist charts/*
          for package in dist/*.tgz; do
            helm push "$package" "oci://$REGISTRY/charts"
          done
