"""KubeVirt's two ways to join a pod's interface to a guest's NIC: masquerade and bridge."""

import asyncio
import contextlib
import dataclasses
import ipaddress
import secrets
from collections.abc import Mapping
from pathlib import Path

from gridwire.errors import GridwireError
from gridwire.model.kinds import ATTACHMENT, WIRE_POLICY, Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.guests import cni, rulesets
from gridwire.sandbox.agent.guests.datagrams import Lease
from gridwire.sandbox.agent.guests.node import POD_NETWORK, Pod
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.layout import NODE_ADDRESS

_GUEST = ipaddress.IPv4Interface("10.0.2.2/24")
_ROUTER = "10.0.2.1"
_POLICY_FOR = "k8s.v1.cni.cncf.io/policy-for"
_BR_NETFILTER = Path("/proc/sys/net/bridge").exists()


@dataclasses.dataclass
class Nic:
    name: str
    index: int
    mac: str
    model: str
    mtu: int = 1500
    ip: str | None = None

    @property
    def tap(self) -> str:
        return f"tap{self.index}"

    @property
    def bridge(self) -> str:
        return f"k6t-{self.index}"

    def status(self) -> Object:
        addresses = {"ipAddress": self.ip, "ipAddresses": [self.ip]} if self.ip else {}
        return {"name": self.name, "mac": self.mac, "infoSource": "domain", **addresses}


def _random_mac() -> str:
    return "02:" + secrets.token_bytes(5).hex(":")


class Bindings:
    def __init__(self, store: Store, pod: Pod, vmi: Object, cleanup: contextlib.AsyncExitStack) -> None:
        self._store = store
        self._pod = pod
        self._vmi = vmi
        self._cleanup = cleanup
        self._policed: list[tuple[Nic, str]] = []
        self._enforcing = asyncio.Lock()

    async def connect(self, macs: Mapping[str, str]) -> list[Nic]:
        """A guest that migrates here keeps its `macs`."""
        spec = self._vmi["spec"]
        interfaces = dig(spec, "domain.devices.interfaces", [])
        networks = {network["name"]: network for network in dig(spec, "networks", [])}
        if not networks and dig(spec, "domain.devices.autoattachPodInterface", True):
            interfaces, networks = [{"name": "default", "bridge": {}}], {"default": {"pod": {}}}
        nics = []
        for index, interface in enumerate(interfaces):
            mac = interface.get("macAddress") or macs.get(interface["name"]) or _random_mac()
            mac = mac.lower().replace("-", ":")
            nics.append(nic := Nic(interface["name"], index, mac, interface.get("model", "virtio")))
            if reference := dig(networks[nic.name], "multus.networkName"):
                await self._wire(nic, *objects.qualified(reference, self._pod.namespace))
            elif "masquerade" in interface:
                await self._masquerade(nic, dig(interface, "ports", []))
            else:
                self._pod.node.set(f"ipv4/conf/{self._pod.link}/proxy_arp", 1)
                address = ipaddress.IPv4Interface((self._pod.ip, POD_NETWORK.prefixlen))
                await self._bridge(nic, "eth0", cni.Attachment(address=address, router=NODE_ADDRESS))
        if self._policed:
            if not _BR_NETFILTER:
                raise GridwireError("OVN networks need the host's br_netfilter module: modprobe br_netfilter")
            self._pod.netns.set("bridge/bridge-nf-call-iptables", 1)
            await self._enforce("", "")
            self._store.queue.add((self._enforce, *objects.address(self._vmi)))
            self._cleanup.push_async_callback(self._stop_enforcing)
        return nics

    async def _masquerade(self, nic: Nic, ports: list[Object]) -> None:
        nic.ip = self._pod.ip
        self._pod.named_ports = {port["name"]: port["port"] for port in ports if "name" in port}
        self._pod.netns.set("ipv4/ip_forward", 1)
        self._pod.netns.set("ipv4/icmp_ratemask", 0)
        await self._tap(
            nic,
            f"link set {nic.bridge} address 02:00:00:00:00:00",
            f"address add {_ROUTER}/24 dev {nic.bridge}",
        )
        declared = [f"{port.get('protocol', 'TCP').lower()} dport {port['port']}" for port in ports]
        inbound = [f'iifname "eth0" {match} dnat to {_GUEST.ip}' for match in declared or [""]]
        chains = {
            "inbound": ("nat hook prerouting priority -100", inbound),
            "outbound": ("nat hook postrouting priority 100", [f"ip saddr {_GUEST.ip} masquerade"]),
        }
        await self._pod.netns.nft(rulesets.table("binding", chains))
        self._offer(nic, _GUEST, _ROUTER, _ROUTER)

    async def _wire(self, nic: Nic, namespace: str, name: str) -> None:
        if not (definition := self._store.get(ATTACHMENT, namespace, name)):
            raise GridwireError(f"NetworkAttachmentDefinition {namespace}/{name} not found")
        device = f"net{nic.index}"
        attaching = cni.attached(definition, self._pod, objects.uid(self._vmi), device, nic.mac)
        attachment = await self._cleanup.enter_async_context(attaching)
        if attachment.obeys_policies:
            self._policed.append((nic, f"{namespace}/{name}"))
        await self._bridge(nic, device, attachment)

    async def _bridge(self, nic: Nic, device: str, attachment: cni.Attachment) -> None:
        """The guest takes over the interface's MAC and, by DHCP, any address that it has."""
        nic.mtu, server = attachment.mtu, f"169.254.75.{10 + nic.index}"
        await self._tap(
            nic,
            f"address flush dev {device}",
            # KubeVirt leaves a dummy link with the interface's name and MAC. Not every kernel has those.
            f"link set {device} down",
            f"link set {device} name {device}-nic",
            f"link add name {device} address {nic.mac} type bridge",
            f"link set {device}-nic address {_random_mac()} master {nic.bridge} up",
            f"link set {device}-nic type bridge_slave learning off",
            *([f"address add {server}/32 dev {nic.bridge}"] if attachment.address else []),
        )
        if attachment.address:
            nic.ip = str(attachment.address.ip)
            self._pod.netns.set("ipv4/conf/all/arp_ignore", 1)
            self._offer(nic, attachment.address, server, attachment.router)

    async def _tap(self, nic: Nic, *more: str) -> None:
        await self._pod.netns.ip(
            f"link add name {nic.bridge} mtu {nic.mtu} up type bridge mcast_snooping 0",
            f"tuntap add name {nic.tap} mode tap",
            f"link set {nic.tap} mtu {nic.mtu} master {nic.bridge} up",
            *more,
        )

    def _offer(self, nic: Nic, address: ipaddress.IPv4Interface, server: str, router: str | None) -> None:
        lease = Lease(
            nic.mac, address, server, router, nic.mtu, objects.hostname(self._vmi), self._pod.namespace
        )
        self._cleanup.enter_context(lease.served(self._pod.netns.udp(), nic.bridge))

    async def _enforce(self, _namespace: str, _name: str) -> None:
        """MultiNetworkPolicies. With no IPAM, only ipBlock peers match anything."""
        async with self._enforcing:
            ingress, egress = [], []
            for nic, network in self._policed:
                policies = [
                    policy for policy in self._store.all(WIRE_POLICY) if network in _networks_of(policy)
                ]
                sent, received = (
                    f'iifname "{nic.bridge}" ether saddr {test} {nic.mac}' for test in ("==", "!=")
                )
                ingress += rulesets.policy_rules(self._pod, received, "Ingress", policies, rulesets.Peers())
                egress += rulesets.policy_rules(self._pod, sent, "Egress", policies, rulesets.Peers())
            if self._policed:
                await self._pod.netns.nft(rulesets.table("policies", rulesets.filters(ingress, egress)))

    async def _stop_enforcing(self) -> None:
        async with self._enforcing:
            self._policed.clear()


def _networks_of(policy: Object) -> list[str]:
    references = objects.annotations(policy).get(_POLICY_FOR, "").split(",")
    return ["/".join(objects.qualified(each.strip(), policy["metadata"]["namespace"])) for each in references]
