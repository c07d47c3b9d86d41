# Generated from operator/gridwire/model by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applianceclasses.gridwire.io
spec:
  group: gridwire.io
  scope: Namespaced
  names:
    kind: ApplianceClass
    plural: applianceclasses
    singular: applianceclass
    shortNames:
    - gwclass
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
    - name: Guest
      type: string
      jsonPath: .spec.guest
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
        description: 'A kind of virtual appliance: its boundary, its disks and how its software runs.'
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
                              type: string
                              x-kubernetes-validations:
                              - rule: self.matches(r'^docker://[!-~]+$')
                                message: must be an image URL that begins with docker://, such as docker://registry.example/web:1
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
                              type: string
                              x-kubernetes-validations:
                              - rule: self.matches(r'^https?://[!-~]+$')
                                message: must be a URL that begins with http:// or https://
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
