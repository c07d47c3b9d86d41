#!/bin/bash
# Gives the kind cluster of a kubeconfig KubeVirt, CDI, Multus and storage, from their published releases.
# Usage: kind.sh KUBECONFIG REGISTRY_HOST
set -euo pipefail
export KUBECONFIG=$1
registry=$2

kubevirt=https://github.com/kubevirt/kubevirt/releases/download/v1.9.0
cdi=https://github.com/kubevirt/containerized-data-importer/releases/download/v1.66.0
multus=v4.3.0
plugins=v1.9.1
snapshotter=v8.2.0
hostpath=1.17.0

fetch() { curl --fail --silent --show-error --location "$1"; }

# kind's node has no bridge plugin.
node=$(kubectl get nodes --output jsonpath='{.items[0].metadata.name}')
fetch "https://github.com/containernetworking/plugins/releases/download/$plugins/cni-plugins-linux-amd64-$plugins.tgz" |
    docker exec --interactive "$node" tar --extract --gzip --directory /opt/cni/bin ./bridge ./bandwidth ./static ./tuning
fetch "https://raw.githubusercontent.com/k8snetworkplumbingwg/multus-cni/$multus/deployments/multus-daemonset.yml" |
    sed "s/multus-cni:snapshot/multus-cni:$multus/" | kubectl apply --filename -

# kind's own storage can neither grow a claim nor make a block volume.
kubectl apply --kustomize "https://github.com/kubernetes-csi/external-snapshotter/client/config/crd?ref=$snapshotter"
work=$(mktemp --directory)
fetch "https://github.com/kubernetes-csi/csi-driver-host-path/archive/refs/tags/v$hostpath.tar.gz" |
    tar --extract --gzip --strip-components 1 --directory "$work"
"$work/deploy/kubernetes-latest/deploy.sh"
kubectl delete storageclass standard
for class in filesystem block; do
    kubectl apply --filename - <<END
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: $class}
provisioner: hostpath.csi.k8s.io
allowVolumeExpansion: true
END
done
kubectl annotate storageclass filesystem storageclass.kubernetes.io/is-default-class=true

kubectl apply --filename "$kubevirt/kubevirt-operator.yaml" --filename "$cdi/cdi-operator.yaml"
kubectl wait --for condition=Established crd/kubevirts.kubevirt.io crd/cdis.cdi.kubevirt.io
kubectl apply --filename "$kubevirt/kubevirt-cr.yaml" --filename "$cdi/cdi-cr.yaml"
kubectl patch cdi cdi --type merge --patch "{spec: {config: {insecureRegistries: ['$registry']}}}"
kubectl wait --for condition=Available --timeout 15m --namespace kubevirt kubevirt/kubevirt cdi/cdi
kubectl rollout status --timeout 5m --namespace kube-system daemonset/kube-multus-ds

for class in filesystem block; do
    kubectl wait --for create "storageprofile/$class"
    modes="{accessModes: [ReadWriteOnce], volumeMode: ${class^}}"
    kubectl patch storageprofile "$class" --type merge --patch "{spec: {cloneStrategy: copy, claimPropertySets: [$modes]}}"
done
