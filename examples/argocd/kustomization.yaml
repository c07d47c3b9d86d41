# Adds the health checks to argocd-cm. List this folder under `components` where you install Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: argocd-cm
    behavior: merge
    files:
      - resource.customizations.health.gridwire.io_Application=health.lua
      - resource.customizations.health.gridwire.io_Assembly=health.lua
      - resource.customizations.health.gridwire.io_ApplianceClass=health.lua
