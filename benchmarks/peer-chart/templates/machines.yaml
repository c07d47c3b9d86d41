{{- $password := include "peer.password" . }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-password
  annotations: {helm.sh/resource-policy: keep}
data: {password: {{ b64enc $password }} }
{{- range $roleName, $role := .Values.roles }}
{{- range $index := until (int $role.replicas) }}
{{- $name := printf "%s-%s-%d" $.Release.Name $roleName $index }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }} }
stringData:
  userdata: |
    {{- $scope := dict "Values" $.Values "instance" (printf "%s.%d" $roleName $index) "password" $password }}
    {{- tpl ($.Files.Get (printf "files/%s.yaml" $roleName)) $scope | nindent 4 }}
  networkdata: |
    version: 2
    ethernets:
      eth0:
        match: {macaddress: "{{ include "peer.mac" (list $.Release.Namespace $name) }}"}
        set-name: eth0
        dhcp4: true
      {{- range $role.wires }}
      {{ . }}:
        match: {macaddress: "{{ include "peer.mac" (list $.Release.Namespace $name .) }}"}
        set-name: {{ . }}
        addresses: [{{ get $.Values.wires . }}.{{ add $role.host $index }}/24]
      {{- end }}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: {{ $name }} }
spec:
  runStrategy: {{ $.Values.runStrategy }}
  dataVolumeTemplates:
  - metadata: {name: {{ $name }} }
    spec:
      source:
        pvc: {namespace: {{ quote $.Release.Namespace }}, name: {{ $.Release.Name }}-image}
      storage: {resources: {requests: {storage: {{ $.Values.bootSize }} }}}
  template:
    metadata:
      labels: {release: {{ quote $.Release.Name }}, role: {{ $roleName }} }
    spec:
      terminationGracePeriodSeconds: 120
      # A Linux bridge does not leave its node.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector: {matchLabels: {release: {{ quote $.Release.Name }} }}
            topologyKey: kubernetes.io/hostname
      readinessProbe: {tcpSocket: {port: {{ $role.port }} }, periodSeconds: 5}
      domain:
        memory: {guest: {{ $role.memory }} }
        resources: {requests: {cpu: {{ $role.cpu }} }}
        devices:
          autoattachGraphicsDevice: false
          rng: {}
          disks:
          - {name: boot, bootOrder: 1, disk: {bus: virtio}}
          - {name: cloud-init, disk: {bus: virtio}}
          {{- if $role.data }}
          - {name: data, serial: data, disk: {bus: virtio}}
          {{- end }}
          interfaces:
          - {name: default, masquerade: {}, macAddress: "{{ include "peer.mac" (list $.Release.Namespace $name) }}"}
          {{- range $role.wires }}
          - {name: {{ . }}, bridge: {}, macAddress: "{{ include "peer.mac" (list $.Release.Namespace $name .) }}"}
          {{- end }}
      networks:
      - {name: default, pod: {}}
      {{- range $role.wires }}
      - {name: {{ . }}, multus: {networkName: {{ $.Release.Name }}-{{ . }} }}
      {{- end }}
      volumes:
      - {name: boot, dataVolume: {name: {{ $name }} }}
      - name: cloud-init
        cloudInitNoCloud: {secretRef: {name: {{ $name }} }, networkDataSecretRef: {name: {{ $name }} }}
      {{- if $role.data }}
      - {name: data, dataVolume: {name: {{ $.Release.Name }}-data}}
      {{- end }}
{{- end }}
{{- end }}
