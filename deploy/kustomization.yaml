# The chart with its default values, in the namespace remit-system. docs/gitops.md has an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - install.yaml

# The operator reads its settings once, so they get a name that changes with them.
configMapGenerator:
  - name: remit-config
    namespace: remit-system
    files: [config.json]

patches:
  - patch: |
      $patch: delete
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: remit-operator, namespace: remit-system}
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: remit-operator, namespace: remit-system}
      spec:
        template:
          spec:
            volumes:
              - {name: config, configMap: {name: remit-config}}
  # With these go the runs, the store and the signing key.
  - target: {kind: CustomResourceDefinition|Namespace|PersistentVolumeClaim}
    patch: |
      kind: any
      metadata:
        name: any
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          kustomize.toolkit.fluxcd.io/prune: disabled
