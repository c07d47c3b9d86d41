# What the examples lack. The test gives each Application a namespace of its own, with both classes.
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: store}
spec:
  terminals:
    in: {direction: input, protocol: http}
    out: {direction: output, protocol: http}
  properties:
    word: {default: one}
    password: {secret: true, generate: true}
  volumes:
    boot: {boot: true, size: 1Gi, source: &image {registry: {url: "docker://images.test/store:1"}}}
    cache: {size: 1Gi, disposable: true, mount: /srv/cache, source: *image}
    scratch: {type: blank, size: 64Mi, mount: /srv/scratch}
    data: {type: placeholder, mount: /srv/data}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: reader}
spec:
  volumes:
    boot: {boot: true, size: 1Gi, source: &image {registry: {url: "docker://images.test/store:1"}}}
    tools: {type: common, size: 1Gi, mount: /srv/tools, source: *image}
    library: {type: placeholder, mount: /srv/library, readOnly: true}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: volumes}
spec:
  volumes:
    kept: {size: 20Gi}
    seeded: {size: 2Gi, source: {registry: {url: "docker://images.test/seed:1"}}}
    own: {size: 20Gi, perReplica: true}
    unused: {size: 20Gi}
    left: {size: 20Gi}
    library: {size: 2Gi, source: {registry: {url: "docker://images.test/seed:1"}}}
  members:
    writer: {class: store, volumes: {data: kept}}
    sower: {class: store, volumes: {data: seeded}}
    twins: {class: store, replicas: 2, volumes: {data: own}}
    leaver: {class: store, volumes: {data: left}}
    sleeper: {class: store}
    reader: {class: reader, replicas: 2, volumes: {library: library}}
  connections:
    - {from: writer.out, to: twins.in}
    - {from: sower.out, to: twins.in}
  expose:
    www: {to: writer.in}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: manual}
spec:
  updatePolicy: Manual
  members:
    changed: {class: store}
    removed: {class: store}
    bystander: {class: store}
---
# The last release cannot start these on KubeVirt, where the storage is ext4.
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: ext4}
spec:
  volumes:
    library: {size: 2Gi, storageClass: sandbox, source: {registry: {url: "docker://images.test/seed:1"}}}
    small: {size: 128Mi, storageClass: sandbox}
  members:
    reader: {class: reader, replicas: 2, volumes: {library: library}}
    small: {class: store, volumes: {data: small}}
