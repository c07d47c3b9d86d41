# Lint and tests on each push. The release workflow calls this one, and publishes only if it passes.
name: test

on:
  push:
    branches: ["**"]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  sandbox:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      # The upgrade test takes the last release from the history.
      - uses: actions/checkout@v4
        with: {persist-credentials: false, fetch-depth: 0}
      - name: Let the sandbox make namespaces and filter bridges
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo modprobe br_netfilter
      - run: .github/in-debian.sh .ci/run

  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: azure/setup-helm@v4
      - name: Make room for the disks, and let virt-handler watch files
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
          sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=1048576
      - uses: helm/kind-action@v1
        with: {version: v0.30.0, cluster_name: gridwire, config: .github/kind.yaml}

      - name: Start a registry that the runner and the pods reach at one address
        run: |
          docker run --detach --name registry --network kind registry:2
          address=$(docker inspect --format '{{.NetworkSettings.Networks.kind.IPAddress}}' registry)
          echo "REGISTRY=$address:5000" >>"$GITHUB_ENV"

      - name: Install KubeVirt, CDI, Multus and storage
        run: |
          kind get kubeconfig --name gridwire >kind.kubeconfig
          .github/kind.sh "$PWD/kind.kubeconfig" "$REGISTRY"

      - name: Install Gridwire
        env: {KUBECONFIG: kind.kubeconfig}
        run: |
          docker build --tag localhost/operator:test .
          kind load docker-image --name gridwire localhost/operator:test
          .github/in-debian.sh sh -ec "make setup-test; .venv/bin/gridwire image push --insecure --registry $REGISTRY/gridwire"
          helm install gridwire charts/gridwire --namespace gridwire-system --create-namespace --wait \
            --set image.repository=localhost/operator --set image.tag=test --set 'catalogs={system,webapp}'
          helm install system charts/gridwire-catalog --namespace system --set registry="$REGISTRY/gridwire"
          helm install webapp charts/gridwire-webapp --namespace webapp

      # One at a time: a runner's four cores cannot meet the CPU requests of two applications.
      - name: Run the tests of guest behaviour
        run: >-
          .github/in-debian.sh make test-cluster KUBECONFIG=kind.kubeconfig JOBS=1
          REGISTRY="$REGISTRY/gridwire" INSECURE_REGISTRY=1 BLOCK_CLASS=block

      - name: Show the operator's log
        if: failure()
        env: {KUBECONFIG: kind.kubeconfig}
        run: kubectl logs --namespace gridwire-system --selector app.kubernetes.io/name=gridwire --tail 500
