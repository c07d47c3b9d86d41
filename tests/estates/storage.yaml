# Every kind of volume. The test builds the seed, and makes the claim that exists already.
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: twin}
spec:
  resources: {cpu: {default: 100m}, memory: {default: 160Mi}}
  volumes:
    boot:
      boot: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/linux:1.0.0"}}
      build: {}
    copy: {size: 64Mi, mount: /srv/copy, source: &seed {registry: {url: "docker://registry.example/tests/seed:1"}}}
    common: {type: common, size: 64Mi, mount: /srv/common, source: *seed}
    scratch: {type: blank, size: 32Mi, mount: /srv/scratch}
    own: {type: placeholder, mount: /srv/own}
    library: {type: placeholder, mount: /srv/library, readOnly: true}
    unfilled: {type: placeholder, mount: /srv/unfilled, readOnly: true}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: single}
spec:
  resources: {cpu: {default: 100m}, memory: {default: 160Mi}}
  volumes:
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/linux:1.0.0"}}
      build: {}
    small: {type: placeholder, mount: /srv/small}
    seeded: {type: placeholder, mount: /srv/seeded}
    existing: {type: placeholder, mount: /srv/existing}
    block: {type: placeholder, mount: /srv/block}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: storage}
spec:
  volumes:
    own: {size: 64Mi, perReplica: true}
    library: {size: 64Mi, source: &seed {registry: {url: "docker://registry.example/tests/seed:1"}}}
    unfilled: {size: 32Mi}
    small: {size: 128Mi}
    seeded: {size: 64Mi, source: *seed}
    existing: {existingClaim: made-before}
  members:
    twin:
      class: twin
      replicas: 2
      volumes: {own: own, library: library, unfilled: unfilled}
    single:
      class: single
      volumes: {small: small, seeded: seeded, existing: existing}
