# Generated from operator/gridwire/model by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: wiretunnels.gridwire.io
spec:
  group: gridwire.io
  scope: Cluster
  names:
    kind: WireTunnel
    plural: wiretunnels
    singular: wiretunnel
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Bridge
      type: string
      jsonPath: .spec.bridge
    schema:
      openAPIV3Schema:
        type: object
        description: A wire that may cross nodes. Its name is its VXLAN network identifier. Only the node agents write it.
        required:
        - spec
        properties:
          spec:
            description: A wire that may cross nodes. Its name is its VXLAN network identifier. Only the node agents write it.
            properties:
              bridge:
                description: The wire's bridge on each node.
                pattern: ^gw[a-z2-7]{13}$
                type: string
              nodes:
                additionalProperties:
                  properties:
                    servers:
                      description: The MACs of the servers on this node. Clients on other nodes hear only these.
                      items:
                        pattern: ^([0-9a-f]{2}:){5}[0-9a-f]{2}$
                        type: string
                      type: array
                    follows:
                      default: false
                      description: The node has only instances that have not moved to vxlan yet, and leaves with the last that has.
                      type: boolean
                  type: object
                description: The nodes that have an instance on the wire, by name.
                type: object
            required:
            - bridge
            type: object
          metadata:
            type: object
            properties:
              name:
                type: string
                pattern: ^[1-9][0-9]{0,7}$
