# Generated from operator/gridwire/model by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: assemblies.gridwire.io
spec:
  group: gridwire.io
  scope: Namespaced
  names:
    kind: Assembly
    plural: assemblies
    singular: assembly
    shortNames:
    - gwasm
    categories:
    - gridwire
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Class
      type: string
      jsonPath: .spec.name
    - name: Version
      type: string
      jsonPath: .spec.version
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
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
        description: A structure of appliances behind a boundary, used like any class.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A structure of appliances behind a boundary, used like any class.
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
                        type: string
                        x-kubernetes-validations:
                        - rule: self.matches(r'^[A-Za-z0-9][A-Za-z0-9_.-]*$')
                          message: must be letters, digits, _, - and .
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
                                type: string
                                x-kubernetes-validations:
                                - rule: self.matches(r'^[A-Za-z_][A-Za-z0-9_]*$')
                                  message: must be letters, digits and _, with no digit first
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
                                type: string
                                description: The operation that the handler `operation` runs.
                                x-kubernetes-validations:
                                - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}$')
                                  message: must be a letter followed by letters, digits, _ or -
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
                            type: string
                            x-kubernetes-validations:
                            - rule: self.matches(r'^[0-9A-Fa-f][02468aceACE](?:[:-][0-9A-Fa-f]{2}){5}$')
                              message: must be a unicast MAC such as 02:00:00:aa:bb:cc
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
                      type: string
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.[A-Za-z][A-Za-z0-9_-]{0,62})?$')
                        message: must be MEMBER.TERMINAL or TERMINAL
                    to:
                      maxLength: 127
                      type: string
                      description: MEMBER.INPUT, or an output on the assembly's own boundary.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.[A-Za-z][A-Za-z0-9_-]{0,62})?$')
                        message: must be MEMBER.TERMINAL or TERMINAL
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
                          type: string
                          x-kubernetes-validations:
                          - rule: self.matches(r'^[A-Za-z0-9][A-Za-z0-9_.-]*$')
                            message: must be letters, digits, _, - and .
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
                      type: string
                      description: Its first name or path. Those who join it keep the addresses that they had there.
                      x-kubernetes-validations:
                      - rule: self.matches(r'^[A-Za-z][A-Za-z0-9_-]{0,62}(?:\.(?:[A-Za-z][A-Za-z0-9_-]{0,62}|[1-9][0-9]{0,3}))*$')
                        message: must be a name, or a path such as back.store or back.1.store
                    description:
                      description: What it carries.
                      maxLength: 4096
                      type: string
                  type: object
              volumes:
                description: Placeholders that are handed on to members, by name.
                maxProperties: 24
                type: object
                additionalProperties:
                  description: A place on an assembly's boundary for an application volume.
                  properties:
                    type:
                      default: placeholder
                      description: Always placeholder.
                      type: string
                      enum:
                      - placeholder
                    mandatory:
                      default: false
                      description: The application is refused while it is empty.
                      type: boolean
                    description:
                      description: What it should hold.
                      maxLength: 4096
                      type: string
                  type: object
              plugin:
                description: Set for a link or a policy, which has no members of its own.
                properties:
                  type:
                    description: A link augments both ends of a connection. A policy augments a member and may add others.
                    enum:
                    - link
                    - policy
                    type: string
                  template:
                    description: A Jinja template that yields the changes as YAML.
                    maxLength: 131072
                    type: string
                required:
                - type
                - template
                type: object
            type: object
          status:
            description: Whether the definition is valid.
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
            type: object
            default:
              observedGeneration: -1
