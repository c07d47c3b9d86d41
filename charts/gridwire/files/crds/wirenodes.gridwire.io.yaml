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
    - name: Unheard
      type: string
      jsonPath: .spec.unheard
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
                description: The largest MTU of a wire that fits the node's own link. It is 0 while there is no other node.
                type: integer
              heard:
                description: Nodes from which a probe as large as a wire's largest frame arrives.
                items:
                  type: string
                type: array
              heardSmall:
                description: Nodes from which only a small probe arrives.
                items:
                  type: string
                type: array
              unheard:
                description: Nodes from which no probe arrives.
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
