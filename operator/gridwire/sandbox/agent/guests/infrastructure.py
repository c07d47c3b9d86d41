"""What runs beside the nodes and outlasts their failures, and the relays between it and the host's loopback."""

import contextlib
import functools

from gridwire.sandbox.agent import relay
from gridwire.sandbox.agent.guests.host import Host
from gridwire.sandbox.agent.guests.network import PodNetwork
from gridwire.sandbox.agent.guests.node import Pod
from gridwire.sandbox.agent.guests.publishing import Publisher
from gridwire.sandbox.agent.guests.switch import Switch, publish
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.layout import OPERATOR_NAMESPACE, OUTSIDE_ADDRESS, Layout

_OTHER_NODE_ADDRESS = "10.244.0.2"


async def start(
    layout: Layout, store: Store, host: Host, cleanup: contextlib.AsyncExitStack
) -> tuple[PodNetwork, Pod]:
    """Returns the network, and the pod from which KubeVirt's API dials guests."""
    switch, ports = Switch(layout), layout.ports
    await switch.start()
    network, control, enter = PodNetwork(store, switch), switch.control, cleanup.enter_async_context
    await network.start(cleanup)
    operator = await enter(control.pod(OPERATOR_NAMESPACE, {"app.kubernetes.io/name": "gridwire"}))
    virt_api = await enter(control.pod("kubevirt", {"kubevirt.io": "virt-api"}))
    outside = await enter(control.pod("", {}, OUTSIDE_ADDRESS))
    for name, pod in (("operator", operator), ("outside", outside)):
        publish(pod.netns, layout.netns(name))

    async def dial_apiserver() -> relay.Streams:
        return await relay.connect(host.tcp(), "127.0.0.1", ports.apiserver)

    for listener, dial in (
        (relay.listen(control.netns.tcp(), ports.apiserver, control.address), dial_apiserver),
        (relay.listen(control.netns.tcp(), ports.apiserver), dial_apiserver),
        (relay.listen(operator.netns.tcp(), ports.apiserver), dial_apiserver),
        (
            relay.listen(host.tcp(), ports.operator),
            functools.partial(operator.dial, "127.0.0.1", ports.operator),
        ),
    ):
        cleanup.callback((await relay.serve(listener, dial)).close)
    Publisher(layout, store, host, outside, await enter(control.pod("", {}, _OTHER_NODE_ADDRESS)))
    return network, virt_api
