apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  # Members and volumes are maps, so a patch names only what differs.
  - patch: |
      apiVersion: gridwire.io/v1alpha1
      kind: Application
      metadata: {name: notes}
      spec:
        volumes:
          notes: {size: 20Gi}
        members:
          web:
            replicas: 3
            properties: {title: Notes}
          database:
            resources: {memory: 1Gi}
