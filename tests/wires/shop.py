"""A server and its clients."""

from tests.core.samples import HTTP_IN, HTTP_OUT, appliance, application, compiled, wire


def shop(namespace, wires="vxlan", clients=3, **resources):
    """Each tenant's has the same addresses."""
    objects = [
        appliance("server", terminals={"in": HTTP_IN}),
        appliance("client", terminals={"out": HTTP_OUT}),
        appliance("router", terminals={"out": HTTP_OUT | {"forwarding": True}}),
        application(
            {
                "server": {"class": "server"},
                "client": {"class": "client", "replicas": clients, "resources": resources},
                "router": {"class": "router"},
            },
            connections=[wire("client.out", "server.in"), wire("router.out", "server.in")],
            wires=wires,
        ),
    ]
    for each in objects:
        each["metadata"]["namespace"] = namespace.name
    return compiled(objects)
