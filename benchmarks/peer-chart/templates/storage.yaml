apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata:
  name: {{ .Release.Name }}-image
  annotations: {cdi.kubevirt.io/storage.bind.immediate.requested: "true"}
spec:
  source: {registry: {url: {{ quote .Values.image }} }}
  storage: {resources: {requests: {storage: {{ .Values.bootSize }} }}}
---
# KubeVirt refuses a bare claim of this size: its file system leaves too little room for the disk image.
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata:
  name: {{ .Release.Name }}-data
  annotations: {helm.sh/resource-policy: keep}
spec:
  source: {blank: {}}
  storage: {resources: {requests: {storage: {{ .Values.dataSize }} }}}
