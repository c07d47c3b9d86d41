# Generated from operator/gridwire/model by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: wirenodes.gridwire.io
spec:
  group: gridwire.io
  scope: Cluster
  names:
    kind: WireNode
    plural: wirenodes
    singular: wirenode
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Address
      type: string
      jsonPath: .spec.address
    - name: Unreached
      type: string
      jsonPath: .spec.unreached
    schema:
      openAPIV3Schema:
        type: object
        description: A node that carries wires, and what its agent has found. Only that agent writes it.
        required:
        - spec
        properties:
          spec:
            description: A node that carries wires, and what its agent has found. Only that agent writes it.
            properties:
              address:
                description: Where its tunnels end.
                pattern: ^[0-9a-f.:]+$
                type: string
              port:
                description: The UDP port of its tunnels.
                type: integer
              mtu:
                default: 0
                description: The largest MTU of a wire that fits the node's own link.
                type: integer
              reached:
                description: Nodes that answered a probe as large as a wire's largest frame.
                items:
                  type: string
                type: array
              tooSmall:
                description: Nodes that answered only a small probe.
                items:
                  type: string
                type: array
              unreached:
                description: Nodes that answered no probe.
                items:
                  type: string
                type: array
              dropsBridged:
                default: false
                description: The node's firewall sees bridged frames, and its FORWARD chain drops them.
                type: boolean
            required:
            - address
            - port
            type: object
