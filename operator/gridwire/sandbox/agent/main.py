"""Puts the agent's parts together and runs them."""

import asyncio
import contextlib
import functools
import os
import shutil
import signal
import socket
import ssl
from collections.abc import Callable

from aiohttp import web

from gridwire.kube.client import NAMESPACE, Client
from gridwire.model import kinds
from gridwire.model.kinds import STORAGE_CLASS
from gridwire.sandbox import credentials
from gridwire.sandbox.agent import admission, evictions, inventory, objects, relay, snapshots, subresources
from gridwire.sandbox.agent.disks import Disks, NoDisks
from gridwire.sandbox.agent.guests import infrastructure
from gridwire.sandbox.agent.guests.guest import Guest
from gridwire.sandbox.agent.guests.host import Host
from gridwire.sandbox.agent.instances import Instances
from gridwire.sandbox.agent.kubelet import Kubelet
from gridwire.sandbox.agent.launcher import Launch, Launcher
from gridwire.sandbox.agent.machines import Machines
from gridwire.sandbox.agent.migrations import Migrations
from gridwire.sandbox.agent.nodes import Nodes
from gridwire.sandbox.agent.objects import DATA_SOURCE, STORAGE_PROFILE
from gridwire.sandbox.agent.scheduler import Scheduler
from gridwire.sandbox.agent.simulated import Simulated
from gridwire.sandbox.agent.storage import Storage
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.layout import Layout

_KINDS = (
    kinds.VM,
    kinds.VMI,
    kinds.MIGRATION,
    kinds.POD,
    kinds.DATA_VOLUME,
    kinds.CLAIM,
    kinds.CONFIG_MAP,
    kinds.SECRET,
    kinds.ATTACHMENT,
)
_CLUSTER_KINDS = (DATA_SOURCE, kinds.NODE, kinds.QUOTA, STORAGE_CLASS, STORAGE_PROFILE)
_NETWORK_KINDS = (kinds.SERVICE, kinds.NETWORK_POLICY, kinds.WIRE_POLICY, NAMESPACE)
_SHUTDOWN_SECONDS = 30


async def run(layout: Layout, host: Host | None) -> None:
    """With a host, the agent is inside its private namespace and runs guests."""
    async with (
        Client.from_kubeconfig(layout.agent_kubeconfig) as kube,
        contextlib.AsyncExitStack() as cleanup,
    ):
        store = Store(kube, (*_KINDS, *_CLUSTER_KINDS, *snapshots.KINDS, *(_NETWORK_KINDS if host else ())))
        scheduler, disks, virt_api = Scheduler(store), NoDisks(layout.volumes), None
        options, numbers = layout.options, range(1, layout.options.nodes + 1)
        nodes = Nodes(
            layout, store, [inventory.node(number, options, layout.ports.agent) for number in numbers]
        )
        launch: Callable[[Launch], Launcher] = functools.partial(Simulated, layout, store, disks)
        if host:
            shutil.rmtree(layout.run / "guests", ignore_errors=True)
            network, virt_api = await infrastructure.start(layout, store, host, cleanup)
            nodes.listeners.append(network.set_outage)
            disks = Disks(layout.volumes)
            launch = functools.partial(Guest, layout, store, network, disks)
        kubelet = Kubelet(store, scheduler, nodes, launch, options.launcher_pods)
        instances = Instances(store, scheduler, kubelet)
        Migrations(store, instances, kubelet)
        Storage(store, scheduler, disks, instances.being_cloned)
        snapshots.Snapshots(store, disks)
        routes = subresources.Subresources(store, Machines(store), instances, kubelet, virt_api).routes()
        routes.append(web.post("/evict", evictions.Evictions(store, instances, kubelet).handle))
        listener = relay.listen(host.tcp() if host else socket.socket(), layout.ports.agent)
        await _serve(layout, listener, [web.post("/admit", admission.Admission(kube).handle), *routes])
        await _register(layout, kube)
        await nodes.register_all()
        await store.fill()
        terminated = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminated.set)
        (layout.run / "agent.ready").write_text(str(os.getpid()))
        async with asyncio.TaskGroup() as tasks:
            working = tasks.create_task(store.run())
            await terminated.wait()
            await instances.shut_down(_SHUTDOWN_SECONDS if host else 0)
            working.cancel()


async def _serve(layout: Layout, listener: socket.socket, routes: list[web.RouteDef]) -> None:
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=layout.pki / "ca.crt")
    tls.load_cert_chain(layout.pki / "server.crt", layout.pki / "server.key")
    tls.verify_mode = ssl.CERT_OPTIONAL
    application = web.Application(client_max_size=8 * 2**20)
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.SockSite(runner, listener, ssl_context=tls).start()


async def _register(layout: Layout, kube: Client) -> None:
    port = layout.ports.agent
    webhook = admission.configuration(f"https://127.0.0.1:{port}/admit", credentials.ca_bundle(layout))
    await kube.apply(admission.WEBHOOK, "", webhook, manager="sandbox")
    webhook = evictions.configuration(f"https://127.0.0.1:{port}/evict", credentials.ca_bundle(layout))
    await kube.apply(evictions.WEBHOOK, "", webhook, manager="sandbox")
    for storage_class in inventory.storage_classes():
        await kube.apply(STORAGE_CLASS, "", storage_class, manager="sandbox")
    for kind, snapshot_class in snapshots.classes():
        await kube.apply(kind, "", snapshot_class, manager="sandbox")
    service, api_service = subresources.registration(port, credentials.ca_bundle(layout))
    await kube.apply(NAMESPACE, "", objects.new(NAMESPACE, "kubevirt"), manager="sandbox")
    await kube.apply(kinds.SERVICE, "kubevirt", service, manager="sandbox")
    await kube.apply(subresources.API_SERVICE, "", api_service, manager="sandbox")
