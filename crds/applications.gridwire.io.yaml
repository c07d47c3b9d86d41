# Generated from operator/gridwire/model by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applications.gridwire.io
spec:
  group: gridwire.io
  scope: Namespaced
  names:
    kind: Application
    plural: applications
    singular: application
    shortNames:
    - gwapp
    categories:
    - gridwire
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Instances
      type: string
      jsonPath: .status.ready
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: Appliances and assemblies that are wired together and run as one.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
            properties:
              name:
                type: string
                maxLength: 63
          spec:
            description: Appliances and assemblies that are wired together and run as one.
            properties:
              members:
                description: Appliances and assemblies, by name.
                maxProperties: 2000
                type: object
                additionalProperties:
                  description: One use of a class or an assembly.
                  properties:
                    class:
                      description: NAME beside this object or CATALOG/NAME, optionally with @VERSION.
                      maxLength: 400
                      pattern: ^(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?/)?[A-Za-z0-9][A-Za-z0-9_.-]*(?:@[0-9]{1,9}(?:\.[0-9]{1,9}){0,3}(?:-[0-9A-Za-z.-]+)?)?$
                      type: string
                    replicas:
                      maximum: 1000
                      minimum: 0
                      type: integer
                      description: How many instances, or copies of an assembly. The default is 1, or scaling.min.
                    properties:
                      type: object
                      maxProperties: 256
                      description: 'Values by property: a literal, {from: NAME}, {secretKeyRef: {name, key}} or {generate: true}.'
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    volumes:
                      description: For each placeholder, the application volume or enclosing placeholder that fills it.
                      maxProperties: 24
                      type: object
                      additionalProperties:
                        maxLength: 63
                        pattern: ^[A-Za-z][A-Za-z0-9_-]{0,62}$
                        type: string
                    resources:
                      description: CPU, memory and bandwidth.
                      properties:
                        cpu:
                          pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                          x-kubernetes-int-or-string: true
                          description: Cores that are guaranteed. The guest gets that many vCPUs, rounded up.
                        memory:
                          pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                          x-kubernetes-int-or-string: true
                          description: Bytes of guest memory.
                        bandwidth:
                          pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                          x-kubernetes-int-or-string: true
                          description: Bits a second, each way, on each terminal.
                      type: object
                    startOrder:
                      maximum: 1000000
                      minimum: 0
                      type: integer
                      description: Lower numbers are ready before higher ones are powered on. Unnumbered members go last.
                    requires:
                      description: Members beside it that must be ready before it is powered on, and that stop after it.
                      items:
                        maxLength: 63
                        pattern: ^[A-Za-z][A-Za-z0-9_-]{0,62}$
                        type: string
                      maxItems: 32
                      type: array
                    uses:
                      description: Members beside it that it can do without. They are updated before it and stop after it.
                      items:
                        maxLength: 63
                        pattern: ^[A-Za-z][A-Za-z0-9_-]{0,62}$
                        type: string
                      maxItems: 32
                      type: array
                    standby:
                      default: false
                      description: It stays powered off until `gridwire start` asks for it, or an instance of its failoverGroup loses its node.
                      type: boolean
                    migratable:
                      type: boolean
                      description: Overrides the class.
                    onDrain:
                      enum:
                      - Restart
                      - Block
                      type: string
                      description: |-
                        For an instance that cannot migrate. Restart, the default, stops it and starts it on another node.
                        Block holds up the drain until you restart or stop it.
                    egress:
                      type: boolean
                      description: Overrides the class.
                    failoverGroup:
                      maxLength: 63
                      type: string
                      description: Instances in one group, anywhere in the application, never share a node.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}$')
                        message: must be a letter followed by letters, digits, _ or -
                    nodeSelector:
                      description: Labels that the node must have.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        maxLength: 63
                        pattern: ^(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?$
                        type: string
                    maxUnavailable:
                      default: 1
                      description: How many replicas a node drain may take down at once.
                      maximum: 1000
                      minimum: 1
                      type: integer
                    startTimeout:
                      pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                      x-kubernetes-int-or-string: true
                      description: Overrides the class.
                    stopTimeout:
                      pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                      x-kubernetes-int-or-string: true
                      description: Overrides the class.
                    postStart:
                      description: Scripts that run in name order after each start, before the instance counts as ready.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        description: A shell script with a time limit.
                        properties:
                          run:
                            description: The script.
                            maxLength: 131072
                            type: string
                          timeout:
                            default: 5m
                            description: It fails if it runs longer.
                            pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                            x-kubernetes-int-or-string: true
                          description:
                            description: What it does.
                            maxLength: 4096
                            type: string
                        required:
                        - run
                        type: object
                    scaling:
                      description: Bounds on replicas, and service levels.
                      properties:
                        min:
                          default: 1
                          description: The fewest replicas.
                          maximum: 1000
                          minimum: 1
                          type: integer
                        max:
                          default: 1
                          description: The most replicas.
                          maximum: 1000
                          minimum: 1
                          type: integer
                        step:
                          default: 1
                          description: How many replicas come or go at once.
                          maximum: 1000
                          minimum: 1
                          type: integer
                        cooldown:
                          default: 2m
                          description: The least time between two actions.
                          pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                          x-kubernetes-int-or-string: true
                        slas:
                          description: Service levels.
                          items:
                            description: The range in which a watch should stay.
                            properties:
                              metric:
                                description: cpu, memory or disk in per cent, request_rate, response_time, or a watch of the class.
                                maxLength: 63
                                pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                type: string
                              low:
                                type: number
                                description: The low mark.
                              high:
                                type: number
                                description: The high mark.
                              duration:
                                default: 30s
                                description: How long a mark must stay passed before the handler acts.
                                pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                                x-kubernetes-int-or-string: true
                              handler:
                                default: scale
                                description: Change the number of replicas, restart the instance, run an operation on it, or only record an Event.
                                enum:
                                - scale
                                - restart
                                - operation
                                - event
                                type: string
                              operation:
                                maxLength: 63
                                pattern: ^[A-Za-z][A-Za-z0-9_-]{0,62}$
                                type: string
                                description: The operation that the handler `operation` runs.
                            required:
                            - metric
                            type: object
                            x-kubernetes-validations:
                            - message: low is above high
                              rule: '!has(self.low) || !has(self.high) || self.low <= self.high'
                          maxItems: 16
                          type: array
                      type: object
                      x-kubernetes-validations:
                      - message: min is above max
                        rule: self.min <= self.max
                    policies:
                      description: Plug-ins that augment this member.
                      items:
                        description: A link or a policy, with its settings.
                        properties:
                          class:
                            description: The Assembly that defines the plug-in.
                            maxLength: 400
                            pattern: ^(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?/)?[A-Za-z0-9][A-Za-z0-9_.-]*(?:@[0-9]{1,9}(?:\.[0-9]{1,9}){0,3}(?:-[0-9A-Za-z.-]+)?)?$
                            type: string
                          properties:
                            type: object
                            maxProperties: 256
                            description: Its settings.
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                        required:
                        - class
                        type: object
                      maxItems: 8
                      type: array
                    identity:
                      description: A UUID and MACs to keep.
                      properties:
                        uuid:
                          maxLength: 36
                          type: string
                          description: The firmware UUID.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$')
                            message: must be a UUID
                        serial:
                          maxLength: 128
                          type: string
                          description: The firmware serial number.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[ -~]+$')
                            message: must be printable ASCII text
                        managementMac:
                          maxLength: 17
                          type: string
                          description: The MAC of the management NIC.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[0-9A-Fa-f][02468aceACE](?:[:-][0-9A-Fa-f]{2}){5}$')
                            message: must be a unicast MAC such as 02:00:00:aa:bb:cc
                        macs:
                          description: MACs, by terminal.
                          maxProperties: 32
                          type: object
                          additionalProperties:
                            maxLength: 17
                            pattern: ^[0-9A-Fa-f][02468aceACE](?:[:-][0-9A-Fa-f]{2}){5}$
                            type: string
                        hostname:
                          maxLength: 63
                          type: string
                          description: The guest's host name. The default is the name of its VirtualMachine.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and -
                      type: object
                    adopts:
                      maxLength: 253
                      type: string
                      description: A VirtualMachine that it takes over. It stays off until `gridwire handover` has ended that one.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                        message: must be lower-case letters, digits, - and .
                    podNetwork:
                      default: Closed
                      description: For a sealed guest. Open leaves it out of Gridwire's NetworkPolicies, so that only the namespace's own apply.
                      enum:
                      - Closed
                      - Open
                      type: string
                    labels:
                      description: Labels of its VirtualMachines, and of their own claims and configuration.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        maxLength: 63
                        pattern: ^(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?$
                        type: string
                    annotations:
                      description: Annotations of its VirtualMachines and their own claims.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        maxLength: 4096
                        type: string
                    podLabels:
                      description: Labels of the pods in which it runs. A change restarts it.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        maxLength: 63
                        pattern: ^(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?$
                        type: string
                    formerName:
                      maxLength: 2048
                      pattern: ^[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.(?:[A-Za-z][A-Za-z0-9_-]{0,62}|[1-9][0-9]{0,3}))*$
                      type: string
                      description: Its first name or path, such as db or back.db. It keeps that one's volumes, passwords, addresses and UUID.
                    formerNames:
                      description: 'For an assembly: the first name or path of members and networks that have moved into it, by their path in it.'
                      maxProperties: 2000
                      type: object
                      additionalProperties:
                        maxLength: 2048
                        pattern: ^[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.(?:[A-Za-z][A-Za-z0-9_-]{0,62}|[1-9][0-9]{0,3}))*$
                        type: string
                    virtualMachine:
                      description: Merged into the VirtualMachine's spec.template.spec. Only the documented paths are allowed.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    description:
                      description: Its part in the whole.
                      maxLength: 4096
                      type: string
                  required:
                  - class
                  type: object
              connections:
                description: Wires.
                items:
                  description: Joins an output to an input, a shared service or an outside host, or any terminal to a network.
                  properties:
                    from:
                      description: MEMBER.TERMINAL, or an input on the assembly's own boundary.
                      maxLength: 127
                      pattern: ^[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.[A-Za-z][A-Za-z0-9_-]{0,62})?$
                      type: string
                    to:
                      maxLength: 127
                      pattern: ^[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.[A-Za-z][A-Za-z0-9_-]{0,62})?$
                      type: string
                      description: MEMBER.INPUT, or an output on the assembly's own boundary.
                    replica:
                      maximum: 999
                      minimum: 0
                      type: integer
                      description: 'With to: reach only this replica.'
                    link:
                      description: 'With to: a plug-in that augments both ends.'
                      properties:
                        class:
                          description: The Assembly that defines the plug-in.
                          maxLength: 400
                          pattern: ^(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?/)?[A-Za-z0-9][A-Za-z0-9_.-]*(?:@[0-9]{1,9}(?:\.[0-9]{1,9}){0,3}(?:-[0-9A-Za-z.-]+)?)?$
                          type: string
                        properties:
                          type: object
                          maxProperties: 256
                          description: Its settings.
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                      required:
                      - class
                      type: object
                    network:
                      maxLength: 63
                      type: string
                      description: One of the networks beside it.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}$')
                        message: must be a letter followed by letters, digits, _ or -
                    address:
                      maxLength: 15
                      type: string
                      description: 'With network: the terminal''s address. Further replicas take the next ones.'
                    service:
                      description: Another Application's input.
                      properties:
                        application:
                          description: The provider.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and -
                        namespace:
                          maxLength: 63
                          type: string
                          description: The provider's namespace. The default is this one.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and -
                        expose:
                          description: The provider's name for it.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}$')
                            message: must be a letter followed by letters, digits, _ or -
                      required:
                      - application
                      - expose
                      type: object
                    external:
                      description: A server outside Gridwire.
                      properties:
                        host:
                          description: Its name or address.
                          maxLength: 253
                          pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
                          type: string
                        port:
                          description: Its port.
                          maximum: 65535
                          minimum: 1
                          type: integer
                        protocol:
                          description: What it speaks. It must match the output.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_+-]*$')
                            message: must be a protocol name such as http
                        addresses:
                          description: Addresses or CIDR ranges that the name resolves to. The NetworkPolicy then opens no others.
                          items:
                            maxLength: 18
                            type: string
                          maxItems: 32
                          type: array
                        pods:
                          description: 'For a Service of this cluster: the pods behind it. The NetworkPolicy then opens no others.'
                          properties:
                            namespace:
                              maxLength: 63
                              type: string
                              description: Their namespace. The default is the one in the Service's name, or else this one.
                              x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                                message: must be lower-case letters, digits and -
                            labels:
                              description: Their labels. The default is every pod of the namespace.
                              maxProperties: 32
                              type: object
                              additionalProperties:
                                maxLength: 63
                                pattern: ^(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?$
                                type: string
                            port:
                              maximum: 65535
                              minimum: 1
                              type: integer
                              description: The Service's targetPort. The default is any port.
                          type: object
                      required:
                      - host
                      - port
                      - protocol
                      type: object
                  required:
                  - from
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of to, network, service, external
                    rule: '(has(self.to) ? 1 : 0) + (has(self.network) ? 1 : 0) + (has(self.service) ? 1 : 0) + (has(self.external) ? 1 : 0) == 1'
                maxItems: 8000
                type: array
              networks:
                description: LANs, by name. Each copy of an assembly has its own.
                maxProperties: 256
                type: object
                additionalProperties:
                  description: A LAN that any number of terminals join.
                  properties:
                    subnet:
                      maxLength: 18
                      type: string
                      description: Its addresses. Without it, guests find their own.
                    router:
                      maxLength: 15
                      type: string
                      description: The default route of the gateway outputs on it.
                    attachment:
                      maxLength: 63
                      type: string
                      description: An existing NetworkAttachmentDefinition of this namespace, such as a site VLAN. Not macvlan or ipvlan.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                        message: must be lower-case letters, digits and -
                    dhcp:
                      default: false
                      description: KubeVirt tells each sealed guest its address by DHCP. It needs a subnet, and vxlan or bridge wires.
                      type: boolean
                    formerName:
                      maxLength: 2048
                      pattern: ^[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.(?:[A-Za-z][A-Za-z0-9_-]{0,62}|[1-9][0-9]{0,3}))*$
                      type: string
                      description: Its first name or path. Those who join it keep the addresses that they had there.
                    description:
                      description: What it carries.
                      maxLength: 4096
                      type: string
                  type: object
              state:
                default: Running
                description: Stopped powers everything off in reverse order and keeps every disk.
                enum:
                - Running
                - Stopped
                type: string
              suspend:
                default: false
                description: Gridwire changes nothing until this is false again.
                type: boolean
              updatePolicy:
                default: Rolling
                description: Manual holds each edit after the first, as a whole, until `gridwire approve`.
                enum:
                - Rolling
                - Manual
                type: string
              wires:
                enum:
                - vxlan
                - bridge
                - ovn
                type: string
                description: The backend of its wires. The default is the one that it began on. A change restarts every wired instance.
              description:
                description: What the application does.
                maxLength: 4096
                type: string
              properties:
                type: object
                maxProperties: 256
                description: 'Settings of the whole application, which members take with {from: NAME}.'
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
              volumes:
                description: Disks that fill the members' placeholders, by name.
                maxProperties: 2000
                type: object
                additionalProperties:
                  description: A disk that fills placeholders. It outlives the Application unless it is disposable.
                  properties:
                    size:
                      pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                      x-kubernetes-int-or-string: true
                      description: The size. It may grow, and never shrinks.
                    storageClass:
                      maxLength: 253
                      type: string
                      description: The storage class of new claims. The default is the cluster's.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                        message: must be lower-case letters, digits, - and .
                    accessModes:
                      description: The access modes of new claims. Live migration needs ReadWriteMany.
                      items:
                        enum:
                        - ReadWriteOnce
                        - ReadWriteOncePod
                        - ReadOnlyMany
                        - ReadWriteMany
                        type: string
                      maxItems: 4
                      type: array
                    source:
                      description: The first content.
                      properties:
                        registry:
                          description: Import a containerDisk image.
                          properties:
                            url:
                              description: Such as docker://registry.example/web:1.
                              maxLength: 1024
                              pattern: ^docker://[!-~]+$
                              type: string
                            secretRef:
                              maxLength: 253
                              type: string
                              description: A Secret in the Application's namespace with accessKeyId and secretKey.
                              x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                                message: must be lower-case letters, digits, - and .
                            certConfigMap:
                              maxLength: 253
                              type: string
                              description: A ConfigMap in the Application's namespace with the server's certificate authority.
                              x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                                message: must be lower-case letters, digits, - and .
                          required:
                          - url
                          type: object
                        http:
                          description: Import a disk image by URL.
                          properties:
                            url:
                              description: Such as https://images.example/web.qcow2.
                              maxLength: 2048
                              pattern: ^https?://[!-~]+$
                              type: string
                            secretRef:
                              maxLength: 253
                              type: string
                              description: A Secret in the Application's namespace with accessKeyId and secretKey.
                              x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                                message: must be lower-case letters, digits, - and .
                            certConfigMap:
                              maxLength: 253
                              type: string
                              description: A ConfigMap in the Application's namespace with the server's certificate authority.
                              x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                                message: must be lower-case letters, digits, - and .
                          required:
                          - url
                          type: object
                        pvc:
                          description: Clone a claim.
                          properties:
                            name:
                              description: The claim.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                                message: must be lower-case letters, digits, - and .
                          required:
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of registry, http, pvc
                        rule: '(has(self.registry) ? 1 : 0) + (has(self.http) ? 1 : 0) + (has(self.pvc) ? 1 : 0) == 1'
                    filesystem:
                      default: ext4
                      description: What an empty disk is formatted with when it is first mounted.
                      enum:
                      - ext4
                      - xfs
                      - none
                      type: string
                    disposable:
                      default: false
                      description: 'It holds nothing worth keeping: it is deleted with its user, and replaced when its source changes.'
                      type: boolean
                    description:
                      description: What it holds.
                      maxLength: 4096
                      type: string
                    perReplica:
                      default: false
                      description: Each instance that uses it gets a disk of its own.
                      type: boolean
                    existingClaim:
                      maxLength: 253
                      type: string
                      description: Use this claim as it is. Gridwire never formats, resizes or deletes it.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                        message: must be lower-case letters, digits, - and .
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of size, existingClaim
                    rule: '(has(self.size) ? 1 : 0) + (has(self.existingClaim) ? 1 : 0) == 1'
              classes:
                description: 'Singletons: classes that exist only here and have one instance.'
                maxProperties: 128
                type: object
                additionalProperties:
                  description: 'A kind of virtual appliance: its boundary, its disks and how its software runs.'
                  properties:
                    name:
                      maxLength: 253
                      type: string
                      description: The name that members use. The default is the object's name.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[A-Za-z0-9][A-Za-z0-9_.-]*$')
                        message: must be letters, digits, _, - and .
                    version:
                      default: 1.0.0
                      description: Several versions of one name may stand side by side.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[0-9]{1,9}(?:\.[0-9]{1,9}){0,3}(?:-[0-9A-Za-z.-]+)?$')
                        message: must be a version such as 1.2.0
                    description:
                      description: What it does.
                      maxLength: 4096
                      type: string
                    terminals:
                      description: Connection points, by name.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        description: A connection point. Inside the guest its name is a host name.
                        properties:
                          direction:
                            description: An input accepts connections, an output makes them, and a peer joins a member's replicas.
                            enum:
                            - input
                            - output
                            - peer
                            type: string
                          protocol:
                            default: any
                            description: What may pass, and what the other end must speak. Well-known names bring their ports.
                            maxLength: 32
                            type: string
                            x-kubernetes-validations:
                            - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_+-]*$')
                              message: must be a protocol name such as http
                          ports:
                            description: The ports that may pass, in place of the protocol's own.
                            items:
                              description: A port, or a range of them.
                              properties:
                                port:
                                  description: The port, or the first of the range.
                                  maximum: 65535
                                  minimum: 1
                                  type: integer
                                endPort:
                                  maximum: 65535
                                  minimum: 1
                                  type: integer
                                  description: The last port of the range.
                                protocol:
                                  default: TCP
                                  description: The transport.
                                  enum:
                                  - TCP
                                  - UDP
                                  type: string
                              required:
                              - port
                              type: object
                              x-kubernetes-validations:
                              - message: endPort is below port
                                rule: '!has(self.endPort) || self.endPort >= self.port'
                            maxItems: 32
                            type: array
                          mandatory:
                            default: false
                            description: The application is refused while this terminal is not connected.
                            type: boolean
                          aliases:
                            description: Further host names for the terminal.
                            items:
                              maxLength: 253
                              pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
                              type: string
                            maxItems: 16
                            type: array
                          gateway:
                            default: false
                            description: This output is the guest's default route and name server.
                            type: boolean
                          forwarding:
                            default: false
                            description: The guest routes or bridges through this terminal, so frames may carry others' addresses.
                            type: boolean
                          description:
                            description: What the terminal is for.
                            maxLength: 4096
                            type: string
                        required:
                        - direction
                        type: object
                        x-kubernetes-validations:
                        - message: only an output can be a gateway
                          rule: '!self.gateway || self.direction == ''output'''
                    properties:
                      type: object
                      maxProperties: 256
                      description: Settings, by name.
                      additionalProperties:
                        description: A setting of an appliance. The guest gets it as an environment variable and in its files.
                        properties:
                          type:
                            default: string
                            description: The type of its values.
                            enum:
                            - string
                            - integer
                            - number
                            - boolean
                            - ip
                            type: string
                          default:
                            x-kubernetes-preserve-unknown-fields: true
                            description: The value when a member gives none.
                          mandatory:
                            type: boolean
                            description: Whether a value is needed. A property with no default is mandatory unless this is false.
                          min:
                            type: number
                            description: The lowest number allowed.
                          max:
                            type: number
                            description: The highest number allowed.
                          values:
                            description: The only values allowed.
                            items:
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 256
                            type: array
                          pattern:
                            maxLength: 1024
                            type: string
                            description: An RE2 expression that the whole value must match.
                          patternDescription:
                            description: What the pattern wants, in words that follow "must be". A value that does not match is refused with them.
                            maxLength: 256
                            type: string
                          secret:
                            default: false
                            description: The value, and every file that uses it, travels in a Secret.
                            type: boolean
                          generate:
                            default: false
                            description: When no value is given, a random one is made once and kept with the volumes.
                            type: boolean
                          description:
                            description: What the property sets.
                            maxLength: 4096
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: min is above max
                          rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                        - message: only a secret can be generated
                          rule: '!self.generate || self.secret'
                    guest:
                      default: kit
                      description: 'kit: the image starts the kit. cloud-init: an unmodified cloud image. none: a sealed image.'
                      enum:
                      - kit
                      - cloud-init
                      - none
                      type: string
                    delivery:
                      default: disk
                      description: 'disk: a change restarts the instance. live: it arrives over virtiofs and the changed hook runs.'
                      enum:
                      - disk
                      - live
                      type: string
                    resources:
                      description: CPU, memory and bandwidth.
                      properties:
                        cpu:
                          description: Cores.
                          properties:
                            min:
                              pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                              x-kubernetes-int-or-string: true
                              description: The least that works.
                            default:
                              pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                              x-kubernetes-int-or-string: true
                              description: What a member gets when it asks for nothing.
                            max:
                              pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                              x-kubernetes-int-or-string: true
                              description: The most that a member may ask for or use.
                          type: object
                        memory:
                          description: Bytes of guest memory.
                          properties:
                            min:
                              pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                              x-kubernetes-int-or-string: true
                              description: The least that works.
                            default:
                              pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                              x-kubernetes-int-or-string: true
                              description: What a member gets when it asks for nothing.
                            max:
                              pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                              x-kubernetes-int-or-string: true
                              description: The most that a member may ask for or use.
                          type: object
                        bandwidth:
                          description: Bits a second, each way, on each terminal.
                          properties:
                            min:
                              pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                              x-kubernetes-int-or-string: true
                              description: The least that works.
                            default:
                              pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                              x-kubernetes-int-or-string: true
                              description: What a member gets when it asks for nothing.
                            max:
                              pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                              x-kubernetes-int-or-string: true
                              description: The most that a member may ask for or use.
                          type: object
                      type: object
                    volumes:
                      description: Disks, by name. One of them boots.
                      maxProperties: 24
                      type: object
                      additionalProperties:
                        description: A disk of an appliance.
                        properties:
                          size:
                            pattern: ^([0-9]{1,19}(?:\.[0-9]{1,9})?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                            x-kubernetes-int-or-string: true
                            description: The size. It may grow, and never shrinks.
                          storageClass:
                            maxLength: 253
                            pattern: ^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$
                            type: string
                            description: The storage class of new claims. The default is the cluster's.
                          accessModes:
                            description: The access modes of new claims. Live migration needs ReadWriteMany.
                            items:
                              enum:
                              - ReadWriteOnce
                              - ReadWriteOncePod
                              - ReadOnlyMany
                              - ReadWriteMany
                              type: string
                            maxItems: 4
                            type: array
                          source:
                            description: The first content.
                            properties:
                              registry:
                                description: Import a containerDisk image.
                                properties:
                                  url:
                                    description: Such as docker://registry.example/web:1.
                                    maxLength: 1024
                                    pattern: ^docker://[!-~]+$
                                    type: string
                                  secretRef:
                                    maxLength: 253
                                    pattern: ^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$
                                    type: string
                                    description: A Secret in the Application's namespace with accessKeyId and secretKey.
                                  certConfigMap:
                                    maxLength: 253
                                    pattern: ^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$
                                    type: string
                                    description: A ConfigMap in the Application's namespace with the server's certificate authority.
                                required:
                                - url
                                type: object
                              http:
                                description: Import a disk image by URL.
                                properties:
                                  url:
                                    description: Such as https://images.example/web.qcow2.
                                    maxLength: 2048
                                    pattern: ^https?://[!-~]+$
                                    type: string
                                  secretRef:
                                    maxLength: 253
                                    pattern: ^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$
                                    type: string
                                    description: A Secret in the Application's namespace with accessKeyId and secretKey.
                                  certConfigMap:
                                    maxLength: 253
                                    pattern: ^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$
                                    type: string
                                    description: A ConfigMap in the Application's namespace with the server's certificate authority.
                                required:
                                - url
                                type: object
                              pvc:
                                description: Clone a claim.
                                properties:
                                  name:
                                    description: The claim.
                                    maxLength: 253
                                    pattern: ^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$
                                    type: string
                                required:
                                - name
                                type: object
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of registry, http, pvc
                              rule: '(has(self.registry) ? 1 : 0) + (has(self.http) ? 1 : 0) + (has(self.pvc) ? 1 : 0) == 1'
                          filesystem:
                            default: ext4
                            description: What an empty disk is formatted with when it is first mounted.
                            enum:
                            - ext4
                            - xfs
                            - none
                            type: string
                          disposable:
                            default: false
                            description: 'It holds nothing worth keeping: it is deleted with its user, and replaced when its source changes.'
                            type: boolean
                          description:
                            description: What it holds.
                            maxLength: 4096
                            type: string
                          type:
                            default: instance
                            description: 'instance: a private clone. common: one read-only copy for all. blank: starts empty. placeholder: a slot.'
                            enum:
                            - instance
                            - common
                            - blank
                            - placeholder
                            type: string
                          boot:
                            default: false
                            description: The guest boots from it.
                            type: boolean
                          mount:
                            maxLength: 255
                            type: string
                            description: Where the kit mounts it.
                            x-kubernetes-validations:
                            - rule: self.matches(r'^(?:/[^/\x00-\x1f]+)+/?$')
                              message: must be an absolute path such as /srv/www
                          readOnly:
                            default: false
                            description: The guest cannot write to it.
                            type: boolean
                          mandatory:
                            default: false
                            description: The application is refused while this placeholder is empty.
                            type: boolean
                          bus:
                            enum:
                            - virtio
                            - sata
                            - scsi
                            type: string
                            description: The bus, if it differs from machine.diskBus.
                          cdrom:
                            default: false
                            description: The guest sees a CD-ROM drive.
                            type: boolean
                          serial:
                            maxLength: 64
                            type: string
                            description: 'For a sealed guest: the disk''s serial number, or empty for none. The default derives from its name.'
                            x-kubernetes-validations:
                            - rule: self.matches(r'^[A-Za-z0-9_.+-]*$')
                              message: must be letters, digits, _, ., + and -
                          build:
                            description: How `gridwire image build` makes the image that source names.
                            properties:
                              init:
                                default: kit
                                description: '`kit` is a small init that starts the guest kit. `cloud-init` is ordinary Debian with systemd.'
                                enum:
                                - kit
                                - cloud-init
                                type: string
                              packages:
                                description: Debian packages to install, with their dependencies but not their recommendations.
                                items:
                                  maxLength: 100
                                  pattern: ^[a-z0-9][a-z0-9+.-]+$
                                  type: string
                                maxItems: 200
                                type: array
                              files:
                                description: Files to write once the packages are installed.
                                items:
                                  description: A text file that is part of the image.
                                  properties:
                                    path:
                                      description: Absolute path in the image. Missing directories are created.
                                      maxLength: 255
                                      pattern: ^(/[A-Za-z0-9_.@+-]*[A-Za-z0-9_@+-])+$
                                      type: string
                                    content:
                                      description: 'The file''s text, taken as it is: properties are not substituted.'
                                      maxLength: 65536
                                      type: string
                                    mode:
                                      default: '0644'
                                      description: Permissions in octal, quoted.
                                      maxLength: 4
                                      type: string
                                      x-kubernetes-validations:
                                      - rule: self.matches(r'^0?[0-7]{3}$')
                                        message: must be an octal mode such as "0644"
                                  required:
                                  - path
                                  - content
                                  type: object
                                maxItems: 64
                                type: array
                              script:
                                description: Shell commands that run last, as root inside the image. The first one to fail stops the build.
                                maxLength: 65536
                                type: string
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: this type cannot boot
                          rule: '!self.boot || self.type == ''instance'' || self.type == ''placeholder'''
                        - message: instance and common volumes, and only those, have a source
                          rule: has(self.source) == (self.type in ['instance', 'common'])
                    files:
                      description: Files, by their path in the guest.
                      maxProperties: 64
                      type: object
                      additionalProperties:
                        description: A file that the kit writes or patches at every boot.
                        properties:
                          template:
                            maxLength: 131072
                            type: string
                            description: A Jinja template that sees properties, terminals and instance.
                          content:
                            maxLength: 131072
                            type: string
                            description: Text that is written as it stands.
                          markup:
                            default: false
                            description: 'The file is on the instance''s volumes, and its $$prop: comments say where values go.'
                            type: boolean
                          mode:
                            maxLength: 4
                            type: string
                            description: The default is "0644", or "0600" for a file that uses a secret.
                            x-kubernetes-validations:
                            - rule: self.matches(r'^0?[0-7]{3}$')
                              message: must be an octal mode such as "0644"
                          owner:
                            maxLength: 65
                            type: string
                            description: USER or USER:GROUP. The default is root.
                            x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9_][a-z0-9_.-]*(?::[a-z0-9_][a-z0-9_.-]*)?$')
                              message: must be USER or USER:GROUP
                        type: object
                    hooks:
                      description: The hooks of the role `main`.
                      properties:
                        install:
                          maxLength: 131072
                          type: string
                          description: Runs once in the life of the boot volume.
                        configure:
                          maxLength: 131072
                          type: string
                          description: Runs at every boot, before start.
                        start:
                          maxLength: 131072
                          type: string
                          description: Starts the service in the background and returns.
                        stop:
                          maxLength: 131072
                          type: string
                          description: Stops the service before power-off.
                        changed:
                          maxLength: 131072
                          type: string
                          description: Runs after a live change to properties, files or peers.
                        check:
                          maxLength: 131072
                          type: string
                          description: Fails when the service has died, whereupon the kit starts the role again.
                        quiesce:
                          maxLength: 131072
                          type: string
                          description: Runs before a snapshot, clients first. It brings the service's data to a state that needs no recovery.
                        resume:
                          maxLength: 131072
                          type: string
                          description: Undoes quiesce, servers first. It also runs after a quiesce that failed, and when the operator has gone silent.
                      type: object
                    roles:
                      description: Further roles, by name.
                      maxProperties: 16
                      type: object
                      additionalProperties:
                        description: Shell scripts that take a role through its life. Each has the properties in its environment.
                        properties:
                          install:
                            maxLength: 131072
                            type: string
                            description: Runs once in the life of the boot volume.
                          configure:
                            maxLength: 131072
                            type: string
                            description: Runs at every boot, before start.
                          start:
                            maxLength: 131072
                            type: string
                            description: Starts the service in the background and returns.
                          stop:
                            maxLength: 131072
                            type: string
                            description: Stops the service before power-off.
                          changed:
                            maxLength: 131072
                            type: string
                            description: Runs after a live change to properties, files or peers.
                          check:
                            maxLength: 131072
                            type: string
                            description: Fails when the service has died, whereupon the kit starts the role again.
                          quiesce:
                            maxLength: 131072
                            type: string
                            description: Runs before a snapshot, clients first. It brings the service's data to a state that needs no recovery.
                          resume:
                            maxLength: 131072
                            type: string
                            description: Undoes quiesce, servers first. It also runs after a quiesce that failed, and when the operator has gone silent.
                        type: object
                    nodeParts:
                      description: System-level set-up, by name.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        description: System-level set-up. Node parts run in name order before any role.
                        properties:
                          install:
                            maxLength: 131072
                            type: string
                            description: Runs once in the life of the boot volume.
                          start:
                            maxLength: 131072
                            type: string
                            description: Runs at every boot.
                        type: object
                    operations:
                      description: What `gridwire run` can do, by name.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        description: A shell script with a time limit.
                        properties:
                          run:
                            description: The script.
                            maxLength: 131072
                            type: string
                          timeout:
                            default: 5m
                            description: It fails if it runs longer.
                            pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                            x-kubernetes-int-or-string: true
                          description:
                            description: What it does.
                            maxLength: 4096
                            type: string
                        required:
                        - run
                        type: object
                    watches:
                      description: Measurements besides the built-in ones, by name.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        description: A measurement that the kit takes inside the guest.
                        properties:
                          type:
                            default: gauge
                            description: 'gauge: the number printed. counter: its growth a second. stopwatch: the seconds that the script takes.'
                            enum:
                            - gauge
                            - counter
                            - stopwatch
                            type: string
                          exec:
                            description: The script.
                            maxLength: 131072
                            type: string
                          description:
                            description: What it measures.
                            maxLength: 4096
                            type: string
                        required:
                        - exec
                        type: object
                    readiness:
                      description: Without it an instance is ready once its hooks have run or, if sealed, once it is powered on.
                      properties:
                        terminal:
                          maxLength: 63
                          type: string
                          description: This input's first TCP port accepts connections.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}$')
                            message: must be a letter followed by letters, digits, _ or -
                        path:
                          maxLength: 1024
                          type: string
                          description: 'With terminal: an HTTP GET of this path succeeds.'
                          x-kubernetes-validations:
                          - rule: self.matches(r'^/[!-~]*$')
                            message: must be a URL path such as /healthz
                        exec:
                          maxLength: 131072
                          type: string
                          description: This script succeeds.
                        guestAgent:
                          type: boolean
                          description: The QEMU guest agent answers. For sealed guests.
                        delay:
                          pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                          x-kubernetes-int-or-string: true
                          description: This long has passed since power-on. For sealed guests.
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of terminal, exec, guestAgent, delay
                        rule: '(has(self.terminal) ? 1 : 0) + (has(self.exec) ? 1 : 0) + (has(self.guestAgent) ? 1 : 0) + (has(self.delay) ? 1 : 0) == 1'
                    startTimeout:
                      default: 30m
                      description: How long an instance may take to become ready.
                      pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                      x-kubernetes-int-or-string: true
                    stopTimeout:
                      default: 2m
                      description: How long a guest has to shut down before its power is cut.
                      pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                      x-kubernetes-int-or-string: true
                    maxReplicas:
                      maximum: 1000
                      minimum: 1
                      type: integer
                      description: The most replicas that a member may have. Set 1 if replicas would each hold unrelated data.
                    migratable:
                      default: true
                      description: Whether an instance may be migrated live when its node is drained.
                      type: boolean
                    egress:
                      default: false
                      description: Whether the guest may open connections through its management NIC.
                      type: boolean
                    capabilities:
                      description: Labels that a node must have to run it.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - rule: self.matches(r'^(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?$')
                          message: must be letters, digits, _, - and .
                    machine:
                      description: Virtual hardware.
                      properties:
                        firmware:
                          default: bios
                          description: How it boots.
                          enum:
                          - bios
                          - efi
                          type: string
                        secureBoot:
                          default: false
                          description: 'With efi: enforce Secure Boot.'
                          type: boolean
                        tpm:
                          default: false
                          description: A TPM 2.0 that keeps its state. With efi, the EFI variables are kept too.
                          type: boolean
                        persistentEfi:
                          default: false
                          description: 'With efi: keep the EFI variables, even without a TPM.'
                          type: boolean
                        sockets:
                          maximum: 64
                          minimum: 1
                          type: integer
                          description: How many sockets share the vCPUs. The default is one.
                        hyperv:
                          default: false
                          description: Turn on the Hyper-V features and timers that Windows runs faster with.
                          type: boolean
                        diskBus:
                          default: virtio
                          description: The bus of its disks.
                          enum:
                          - virtio
                          - sata
                          - scsi
                          type: string
                        nicModel:
                          default: virtio
                          description: The model of its NICs.
                          enum:
                          - virtio
                          - e1000
                          - e1000e
                          - rtl8139
                          type: string
                        nicOrder:
                          description: Terminals in the order of their NICs, after the management NIC. Others follow by name.
                          items:
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}$')
                              message: must be a letter followed by letters, digits, _ or -
                          maxItems: 32
                          type: array
                        diskOrder:
                          description: Volumes in the order of their disks. Others follow, the boot volume first and then by name.
                          items:
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}$')
                              message: must be a letter followed by letters, digits, _ or -
                          maxItems: 24
                          type: array
                        managementNic:
                          default: true
                          description: Whether the guest has a NIC on the pod network. Only a sealed guest can do without.
                          type: boolean
                        configDisk:
                          default: files
                          description: 'For sealed guests: a disk of the class''s files, an OVF environment, or Windows answer files.'
                          enum:
                          - files
                          - ovf
                          - sysprep
                          type: string
                        ovfKeys:
                          description: The key of a property in the OVF environment, where that is not its name.
                          maxProperties: 256
                          type: object
                          additionalProperties:
                            type: string
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: a sealed guest takes no live changes
                    rule: self.guest != 'none' || self.delivery == 'disk'
              expose:
                description: Inputs that are reachable from outside the application, by name.
                maxProperties: 256
                type: object
                additionalProperties:
                  description: A Service in front of an input.
                  properties:
                    to:
                      description: MEMBER.INPUT.
                      maxLength: 127
                      type: string
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.[A-Za-z][A-Za-z0-9_-]{0,62})?$')
                        message: must be MEMBER.TERMINAL or TERMINAL
                    type:
                      default: ClusterIP
                      description: The type of the Service.
                      enum:
                      - ClusterIP
                      - NodePort
                      - LoadBalancer
                      type: string
                    ports:
                      description: The ports to expose. The default is all of the terminal's.
                      items:
                        description: A port of the input, or a range of them.
                        properties:
                          port:
                            description: The port, or the first of the range.
                            maximum: 65535
                            minimum: 1
                            type: integer
                          endPort:
                            maximum: 65535
                            minimum: 1
                            type: integer
                            description: The last port of the range.
                          protocol:
                            default: TCP
                            description: The transport.
                            enum:
                            - TCP
                            - UDP
                            type: string
                          servicePort:
                            maximum: 65535
                            minimum: 1
                            type: integer
                            description: The Service's port, or the first of its range. The default is the same number.
                          nodePort:
                            maximum: 65535
                            minimum: 1
                            type: integer
                            description: 'With NodePort or LoadBalancer: the nodes'' port, or the first of their range. The default is any.'
                        required:
                        - port
                        type: object
                        x-kubernetes-validations:
                        - message: endPort is below port
                          rule: '!has(self.endPort) || self.endPort >= self.port'
                      maxItems: 32
                      type: array
                    serviceName:
                      maxLength: 63
                      type: string
                      description: The name of the Service. The default derives from the Application's.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                        message: must be lower-case letters, digits and -
                    perReplica:
                      default: false
                      description: One Service for each replica of the member, or for each copy of an assembly.
                      type: boolean
                    sources:
                      description: Who may connect. The default is anyone who can reach the Service, or only those of shareWith.
                      items:
                        description: Pods, or addresses, from which connections may come.
                        properties:
                          namespace:
                            maxLength: 63
                            type: string
                            description: Pods of this namespace.
                            x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                              message: must be lower-case letters, digits and -
                          podLabels:
                            description: Pods with these labels, in the Application's namespace unless namespace is set.
                            maxProperties: 32
                            type: object
                            additionalProperties:
                              maxLength: 63
                              pattern: ^(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?$
                              type: string
                          cidr:
                            maxLength: 18
                            type: string
                            description: These addresses.
                        type: object
                      maxItems: 32
                      type: array
                    shareWith:
                      description: Applications that may use it as a shared service.
                      items:
                        description: Applications that may wire an output to a shared input.
                        properties:
                          namespace:
                            maxLength: 63
                            type: string
                            description: Their namespace. The default is this one.
                            x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                              message: must be lower-case letters, digits and -
                          application:
                            maxLength: 63
                            type: string
                            description: Only this Application. The default is any in the namespace.
                            x-kubernetes-validations:
                            - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                              message: must be lower-case letters, digits and -
                        type: object
                      maxItems: 64
                      type: array
                    annotations:
                      description: Annotations of the Service.
                      maxProperties: 32
                      type: object
                      additionalProperties:
                        maxLength: 4096
                        type: string
                    host:
                      maxLength: 253
                      type: string
                      description: A host name that leads to the first TCP port, by an Ingress or, with gateway, by an HTTPRoute.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^(?:\*\.)?[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                        message: must be a lower-case name such as www.example.com
                    ingress:
                      description: 'With host: the Ingress''s class and certificate.'
                      properties:
                        className:
                          maxLength: 253
                          type: string
                          description: The IngressClass. The default is the cluster's.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                            message: must be lower-case letters, digits, - and .
                        tlsSecret:
                          maxLength: 253
                          type: string
                          description: A Secret with the certificate. Without it there is no TLS.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                            message: must be lower-case letters, digits, - and .
                        annotations:
                          description: Annotations of the Ingress.
                          maxProperties: 32
                          type: object
                          additionalProperties:
                            maxLength: 4096
                            type: string
                      type: object
                    gateway:
                      description: 'With host: the Gateway that serves it.'
                      properties:
                        name:
                          description: Its name.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                            message: must be lower-case letters, digits, - and .
                        namespace:
                          maxLength: 63
                          type: string
                          description: Its namespace. The default is this one.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and -
                        sectionName:
                          maxLength: 253
                          type: string
                          description: One of its listeners. The default is all that allow the route.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                            message: must be lower-case letters, digits, - and .
                      required:
                      - name
                      type: object
                  required:
                  - to
                  type: object
              restore:
                description: Puts the volumes back to a snapshot. The manifest, the addresses and the passwords stay as they are.
                properties:
                  snapshot:
                    description: An ApplicationSnapshot of this Application.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                      message: must be lower-case letters, digits, - and .
                  volumes:
                    description: As `gridwire volume list` names them. The default is all that the snapshot has.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 256
                    type: array
                  attempt:
                    default: 1
                    description: Raise it to restore the same snapshot once more.
                    maximum: 1000000
                    minimum: 1
                    type: integer
                required:
                - snapshot
                type: object
              ssh:
                description: SSH access to the guests.
                properties:
                  authorizedKeys:
                    description: Public keys. With none, no SSH server runs.
                    items:
                      maxLength: 8192
                      type: string
                      x-kubernetes-validations:
                      - rule: 'self.matches(r''^(?:ssh|ecdsa|sk)-[!-~]+ [A-Za-z0-9+/=]+(?: [^\n\r]*)?\n?$'')'
                        message: must be a public SSH key
                    maxItems: 64
                    type: array
                  sources:
                    description: Who may connect besides `gridwire ssh`, which goes through the API server.
                    items:
                      description: Pods, or addresses, from which connections may come.
                      properties:
                        namespace:
                          maxLength: 63
                          type: string
                          description: Pods of this namespace.
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$')
                            message: must be lower-case letters, digits and -
                        podLabels:
                          description: Pods with these labels, in the Application's namespace unless namespace is set.
                          maxProperties: 32
                          type: object
                          additionalProperties:
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - rule: self.matches(r'^(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?$')
                              message: must be letters, digits, _, - and .
                        cidr:
                          maxLength: 18
                          type: string
                          description: These addresses.
                      type: object
                    maxItems: 32
                    type: array
                type: object
              labels:
                description: Labels of all its objects.
                maxProperties: 32
                type: object
                additionalProperties:
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - rule: self.matches(r'^(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?$')
                    message: must be letters, digits, _, - and .
              annotations:
                description: Annotations of its VirtualMachines and claims.
                maxProperties: 32
                type: object
                additionalProperties:
                  maxLength: 4096
                  type: string
              podLabels:
                description: Labels of the pods in which its VMs run. A change restarts them.
                maxProperties: 32
                type: object
                additionalProperties:
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - rule: self.matches(r'^(?:[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?)?$')
                    message: must be letters, digits, _, - and .
            type: object
            x-kubernetes-validations:
            - message: an Application needs a member
              rule: has(self.members) && size(self.members) > 0
          status:
            description: What runs, and what Gridwire is doing or waiting for.
            properties:
              observedGeneration:
                type: integer
                description: The generation that this status describes.
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: A kstatus condition. Reconciling and Stalled are present only while true.
                  properties:
                    type:
                      description: Ready, Reconciling or Stalled.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause, as one word.
                      type: string
                    message:
                      description: The cause, in words.
                      type: string
                    observedGeneration:
                      description: The generation that it describes.
                      type: integer
                    lastTransitionTime:
                      description: When status last changed.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              phase:
                type: string
                description: The reason of the Ready condition.
              ready:
                type: string
                description: Ready instances, out of those that should run.
              revision:
                type: string
                description: A digest of the spec and of every class and Secret that it uses.
              activeRevision:
                type: integer
                description: The number of the newest revision that is valid and approved, as `gridwire history` lists it.
              awaitsApproval:
                type: boolean
                description: The spec, a class or a Secret has changed, and all of that waits for `gridwire approve`.
              instances:
                description: Instances. A large application lists those that need attention first, and not all.
                items:
                  description: One virtual machine.
                  properties:
                    name:
                      description: The member path and replica number.
                      type: string
                    state:
                      description: Where it is in its life.
                      enum:
                      - Waiting
                      - Pending
                      - Starting
                      - Ready
                      - Failed
                      - Stopping
                      - Stopped
                      - Standby
                      type: string
                    message:
                      type: string
                      description: What it waits for, or why it failed.
                    pending:
                      type: string
                      description: A change that has not reached it yet.
                    awaitsHandover:
                      type: boolean
                      description: All that keeps it from starting is the VirtualMachine that it adopts.
                    roles:
                      additionalProperties:
                        type: string
                      type: object
                      description: The state of each role.
                    migratable:
                      type: boolean
                      description: Whether KubeVirt can move it to another node while it runs.
                    notMigratable:
                      type: string
                      description: Why it cannot.
                    node:
                      type: string
                      description: The node that it is on.
                    onDrain:
                      enum:
                      - Migrate
                      - Roll
                      - Restart
                      - Block
                      type: string
                      description: |-
                        What a drain of that node would do. Migrate: it moves while it runs. Roll: it restarts while other replicas
                        serve. Restart: it restarts, and nothing serves in its place. Block: it holds up the drain.
                    migration:
                      type: string
                      description: How far a live migration is, while one is under way.
                  required:
                  - name
                  - state
                  type: object
                type: array
              wires:
                description: Networks.
                items:
                  description: One network.
                  properties:
                    name:
                      description: The input, peer terminal or named network.
                      type: string
                    subnet:
                      type: string
                      description: Its addresses.
                    enforced:
                      description: What is enforced on it, and where.
                      type: string
                  required:
                  - name
                  - enforced
                  type: object
                type: array
              endpoints:
                description: Exposed inputs.
                items:
                  description: One exposed input.
                  properties:
                    name:
                      description: Its name in spec.expose.
                      type: string
                    service:
                      description: The Service.
                      type: string
                    address:
                      description: Host and port inside the cluster.
                      type: string
                    protocol:
                      description: What it speaks.
                      type: string
                  required:
                  - name
                  - service
                  - address
                  - protocol
                  type: object
                type: array
              volumes:
                description: Volumes that are retained, outdated, missing or growing.
                items:
                  description: A volume that needs attention or is no longer used.
                  properties:
                    name:
                      description: The application volume, or the instance and its volume.
                      type: string
                    claim:
                      description: The PersistentVolumeClaim.
                      type: string
                    state:
                      description: |-
                        Retained: kept with no user. Outdated: it keeps what an earlier image or source gave it. Missing: it held
                        data and is gone. Growing: the guest does not have the new size yet.
                      enum:
                      - Retained
                      - Outdated
                      - Missing
                      - Growing
                      type: string
                    size:
                      type: string
                      description: While it grows, the size that the guest has.
                  required:
                  - name
                  - claim
                  - state
                  type: object
                type: array
              notes:
                description: Things to know, such as a newer version in a catalog.
                items:
                  type: string
                type: array
              history:
                description: The latest transitions, oldest first.
                items:
                  description: One step in the application's life.
                  properties:
                    time:
                      description: When it happened.
                      type: string
                    reason:
                      description: What happened, as one word.
                      type: string
                    message:
                      description: What happened, in words.
                      type: string
                  required:
                  - time
                  - reason
                  - message
                  type: object
                type: array
            type: object
            default:
              observedGeneration: -1
