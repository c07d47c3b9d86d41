# Generated from operator/gridwire/model by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applicationsnapshots.gridwire.io
spec:
  group: gridwire.io
  scope: Namespaced
  names:
    kind: ApplicationSnapshot
    plural: applicationsnapshots
    singular: applicationsnapshot
    shortNames:
    - gwsnap
    categories:
    - gridwire
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Application
      type: string
      jsonPath: .spec.application
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Consistency
      type: string
      jsonPath: .status.consistency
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
        description: 'One point in time of a whole application: its kept volumes, manifest, classes, addresses and passwords.'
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
            description: 'One point in time of a whole application: its kept volumes, manifest, classes, addresses and passwords.'
            properties:
              application:
                description: The Application, in the same namespace.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - rule: self.matches(r'^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$')
                  message: must be lower-case letters, digits, - and .
              method:
                default: Snapshot
                description: 'Snapshot: the storage cuts the volumes while the guests run. Copy: CDI copies them while the guests are off.'
                enum:
                - Snapshot
                - Copy
                type: string
              minimumConsistency:
                default: Crash
                description: The snapshot fails if it would be less consistent than this.
                enum:
                - Application
                - FileSystem
                - Crash
                type: string
              hookTimeout:
                default: 1m
                description: How long each quiesce or resume hook may run, from 1s to 10m.
                pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                x-kubernetes-int-or-string: true
              freezeTimeout:
                default: 30s
                description: How long the guests may be frozen, from 1s to 10m. After it they thaw by themselves, and the snapshot fails.
                pattern: ^(?:([0-9]{1,4})h)?(?:([0-9]{1,6})m)?(?:([0-9]{1,7})s?)?$
                x-kubernetes-int-or-string: true
            required:
            - application
            type: object
            x-kubernetes-validations:
            - message: a snapshot cannot be changed; make another
              rule: self == oldSelf
          status:
            description: How far the snapshot has got, and what it holds.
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
                enum:
                - Pending
                - Cutting
                - Finishing
                - Ready
                - Failed
                - Damaged
                type: string
                description: Only a Ready snapshot can be restored.
              time:
                type: string
                description: The moment that it holds.
              revision:
                type: integer
                description: The number of the revision that was active.
              consistency:
                enum:
                - Application
                - FileSystem
                - Crash
                type: string
                description: That of its least consistent instance.
              consistencyCause:
                type: string
                description: Why it is no better.
              frozenMilliseconds:
                type: integer
                description: From the first request to freeze until the last guest had thawed.
              instances:
                description: The least consistent first. A large application does not list all.
                items:
                  description: One instance that had a kept volume to write to, or a quiesce hook.
                  properties:
                    name:
                      description: The member path and replica number.
                      type: string
                    consistency:
                      description: Of its volumes.
                      enum:
                      - Application
                      - FileSystem
                      - Crash
                      type: string
                    cause:
                      description: Why.
                      type: string
                  required:
                  - name
                  - consistency
                  - cause
                  type: object
                type: array
              volumes:
                description: Every kept volume that had content.
                items:
                  description: One volume, as it was.
                  properties:
                    name:
                      description: The application volume, or the instance and its volume.
                      type: string
                    claim:
                      description: The claim that it was on.
                      type: string
                    volumeSnapshot:
                      type: string
                      description: The VolumeSnapshot that holds its data.
                    copyClaim:
                      type: string
                      description: The claim that holds its data, with the method Copy.
                    size:
                      description: Of the disk, in bytes.
                      type: integer
                    capacity:
                      description: Of the claim, in bytes.
                      type: integer
                    storageClass:
                      description: That of the claim.
                      type: string
                    accessModes:
                      description: Those of the claim.
                      items:
                        type: string
                      type: array
                    volumeMode:
                      default: Filesystem
                      description: That of the claim.
                      type: string
                    source:
                      description: A digest of the image or source that it was made from.
                      type: string
                    initialised:
                      default: false
                      description: A guest had used it, so it is never to be formatted.
                      type: boolean
                  required:
                  - name
                  - claim
                  - size
                  - capacity
                  type: object
                type: array
              notes:
                description: Things to know before a restore.
                items:
                  type: string
                type: array
            type: object
            default:
              observedGeneration: -1
