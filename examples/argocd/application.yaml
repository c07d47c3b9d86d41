apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: notes
  namespace: argocd
  # Only background deletion lets Gridwire stop the guests in order. Volumes stay either way.
  finalizers: [resources-finalizer.argocd.argoproj.io/background]
spec:
  project: default
  source:
    repoURL: https://git.example/gridwire.git
    targetRevision: main
    path: examples/kustomize/production
  destination:
    server: https://kubernetes.default.svc
    namespace: notes
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions:
      # Argo CD never deletes a namespace made this way. One kept in Git would take its volumes with it.
      - CreateNamespace=true
      - PrunePropagationPolicy=background
