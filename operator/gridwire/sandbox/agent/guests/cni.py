"""What Multus does with a NetworkAttachmentDefinition: it runs the CNI plugins that the config names."""

import contextlib
import dataclasses
import hashlib
import ipaddress
import json
import os
from collections.abc import AsyncIterator

from gridwire.errors import GridwireError
from gridwire.model.kinds import Object
from gridwire.sandbox import programs
from gridwire.sandbox.agent import commands, objects
from gridwire.sandbox.agent.guests.node import Pod
from gridwire.sandbox.agent.objects import OVN, dig

_PLUGINS = ("bridge", "bandwidth", "tuning")


@dataclasses.dataclass(frozen=True)
class Attachment:
    mtu: int = 1500
    address: ipaddress.IPv4Interface | None = None
    router: str | None = None
    obeys_policies: bool = False


def plugins(definition: Object) -> list[Object]:
    namespace, name = objects.address(definition)
    config = json.loads(definition["spec"]["config"])
    common = {"name": config.get("name", name), "cniVersion": config["cniVersion"]}
    chain = [plugin | common for plugin in config.get("plugins", [config])]
    if chain[0]["type"] == OVN:
        return [_overlay(chain, f"{namespace}/{name}") | common]
    for plugin in chain:
        if plugin["type"] not in _PLUGINS or dig(plugin, "ipam.type", "static") != "static":
            raise GridwireError(
                f"network {name}: the sandbox runs only {', '.join(_PLUGINS)} and static IPAM"
            )
    return chain


def _overlay(chain: list[Object], reference: str) -> Object:
    """An OVN layer2 network is played by a bridge that is named after it."""
    config = chain[0]
    refusals = {
        "chained plugins are not supported": len(chain) > 1,
        "the ipam key is not supported": config.get("ipam"),
        f"netAttachDefName must be {reference}": config.get("netAttachDefName") != reference,
        "the name is reserved": config["name"] in ("default", "ovn-kubernetes"),
        "the sandbox has only layer2 without subnets": config.get("topology") != "layer2"
        or config.get("subnets"),
    }
    if faults := [fault for fault, holds in refusals.items() if holds]:
        raise GridwireError(f"network {reference}: {'; '.join(faults)}")
    digest = hashlib.sha256(config["name"].replace("-", ".").replace("/", ".").encode()).hexdigest()
    return {
        "type": "bridge",
        "bridge": f"ovn{digest[:12]}",
        "mtu": config.get("mtu", 1400),
        "macspoofchk": True,
        OVN: True,
    }


@contextlib.asynccontextmanager
async def attached(
    definition: Object, pod: Pod, container: str, device: str, mac: str
) -> AsyncIterator[Attachment]:
    directory = programs.prefix() / "lib/cni"
    environment = {
        "PATH": os.environ["PATH"],
        "CNI_PATH": str(directory),
        "CNI_CONTAINERID": container,
        "CNI_NETNS": pod.netns.path,
        "CNI_IFNAME": device,
        "CNI_ARGS": f"IgnoreUnknown=true;MAC={mac}",
    }

    async def call(verb: str, config: Object) -> str:
        variables = environment | {"CNI_COMMAND": verb}
        return await commands.run(
            *pod.node.enter, directory / config["type"], stdin=json.dumps(config), environment=variables
        )

    async def detach(config: Object) -> None:
        with contextlib.suppress(GridwireError):
            await call("DEL", config)

    chain = plugins(definition)
    result: Object = {}
    async with contextlib.AsyncExitStack() as cleanup:
        for plugin in chain:
            config = plugin | ({"prevResult": result} if result else {})
            cleanup.push_async_callback(detach, config)
            result = json.loads(await call("ADD", config))
            if plugin.get("portIsolation"):
                # What the bridge plugin does itself from 1.7 on; conda-forge has an older one.
                await pod.node.ip(f"link set {result['interfaces'][1]['name']} type bridge_slave isolated on")
        lease = next((each for each in dig(result, "ips", []) if "." in each["address"]), None)
        yield Attachment(
            chain[0].get("mtu") or 1500,
            ipaddress.IPv4Interface(lease["address"]) if lease else None,
            dig(lease, "gateway"),
            OVN in chain[0],
        )
