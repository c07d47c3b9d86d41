"""Everything on the node that guests need, and the relays between it and the host's loopback."""

import contextlib
import functools

from gridwire.sandbox.agent import relay
from gridwire.sandbox.agent.guests.host import Host
from gridwire.sandbox.agent.guests.network import OTHER_NODE_ADDRESS, Pod, PodNetwork
from gridwire.sandbox.agent.guests.publishing import Publisher
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.controlplane import SERVICE_NETWORK
from gridwire.sandbox.layout import NODE_ADDRESS, OPERATOR_NAMESPACE, Layout


async def start(
    layout: Layout, store: Store, host: Host, cleanup: contextlib.AsyncExitStack
) -> tuple[PodNetwork, Pod]:
    """Returns the network, and the pod from which KubeVirt's API dials guests."""
    network, ports = PodNetwork(store), layout.ports
    await network.start(cleanup)
    if layout.options.wires == "ovn":
        # OVN has no such rules, and they would hide a missing MultiNetworkPolicy.
        await network.node.nft("delete table bridge gridwire")
    enter = cleanup.enter_async_context
    operator = await enter(network.pod(OPERATOR_NAMESPACE, {"app.kubernetes.io/name": "gridwire"}))
    virt_api = await enter(network.pod("kubevirt", {"kubevirt.io": "virt-api"}))
    outside = await enter(network.pod(None, {}))
    # Services need some route to be translated or refused on. Everything else is unreachable at once.
    await network.node.ip(f"route add {SERVICE_NETWORK} dev {outside.link} src {NODE_ADDRESS}")
    for link, pod in ((layout.operator_netns, operator), (layout.outside_netns, outside)):
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(pod.netns.path)

    async def dial_apiserver() -> relay.Streams:
        return await relay.connect(host.tcp(), "127.0.0.1", ports.apiserver)

    for listener, dial in (
        (relay.listen(network.node.tcp(), ports.apiserver), dial_apiserver),
        (relay.listen(operator.netns.tcp(), ports.apiserver), dial_apiserver),
        (
            relay.listen(host.tcp(), ports.operator),
            functools.partial(operator.dial, "127.0.0.1", ports.operator),
        ),
    ):
        cleanup.callback((await relay.serve(listener, dial)).close)
    Publisher(layout, store, host, outside, await enter(network.pod(None, {}, OTHER_NODE_ADDRESS)))
    return network, virt_api
