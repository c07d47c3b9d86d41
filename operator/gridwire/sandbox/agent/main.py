"""Puts the agent's parts together and runs them."""

import asyncio
import functools
import os
import signal
import socket
import ssl

from aiohttp import web

from gridwire.kube.client import Client
from gridwire.model.kinds import CLAIM, CONFIG_MAP, DATA_VOLUME, SECRET, VM, VMI
from gridwire.sandbox import credentials
from gridwire.sandbox.agent import admission, inventory
from gridwire.sandbox.agent.disks import NoDisks
from gridwire.sandbox.agent.instances import Instances
from gridwire.sandbox.agent.machines import Machines
from gridwire.sandbox.agent.objects import DATA_SOURCE, NODE, STORAGE_CLASS
from gridwire.sandbox.agent.scheduler import Scheduler
from gridwire.sandbox.agent.simulated import Simulated
from gridwire.sandbox.agent.storage import Storage
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.layout import Layout

_KINDS = (VM, VMI, DATA_VOLUME, DATA_SOURCE, CLAIM, CONFIG_MAP, SECRET, NODE, STORAGE_CLASS)
_SHUTDOWN_SECONDS = 30


async def run(layout: Layout, listener: socket.socket) -> None:
    async with Client.from_kubeconfig(layout.agent_kubeconfig) as kube:
        store = Store(kube, _KINDS)
        scheduler = Scheduler(store)
        instances = Instances(store, scheduler, functools.partial(Simulated, layout, store))
        Machines(store)
        Storage(store, scheduler, NoDisks(), instances.being_cloned)
        await _serve(layout, listener, [web.post("/admit", admission.Admission(kube).handle)])
        await _register(layout, kube)
        await store.fill()
        (layout.run / "agent.ready").write_text(str(os.getpid()))
        terminated = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminated.set)
        async with asyncio.TaskGroup() as tasks:
            working = tasks.create_task(store.run())
            await terminated.wait()
            await instances.shut_down(_SHUTDOWN_SECONDS if layout.options.guests else 0)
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
    port, options = layout.ports.agent, layout.options
    webhook = admission.configuration(f"https://127.0.0.1:{port}/admit", credentials.ca_bundle(layout))
    await kube.apply(admission.WEBHOOK, "", webhook, manager="sandbox")
    await kube.apply(STORAGE_CLASS, "", inventory.storage_class(), manager="sandbox")
    for number in range(1, options.nodes + 1):
        node = inventory.node(number, options.guests, port)
        await kube.apply(NODE, "", node, manager="sandbox")
        await kube.patch(NODE, "", node["metadata"]["name"], {"status": node["status"]}, subresource="status")
