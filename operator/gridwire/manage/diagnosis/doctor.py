"""What a cluster lacks for Gridwire, as far as its API shows. `conformance` proves the rest."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from typing import Literal

import orjson

from gridwire.compiler.sources import SYSTEM_CATALOG
from gridwire.kube.client import LEASE, Client
from gridwire.kube.errors import ApiError, Forbidden, KubeError, NotFound, Unavailable
from gridwire.kube.published import read_settings
from gridwire.manage.diagnosis import wires as wire_checks
from gridwire.manage.diagnosis.findings import Finding
from gridwire.model import kinds
from gridwire.model.kinds import Kind, Object
from gridwire.model.objects import annotation
from gridwire.model.settings import Backend, Settings

KUBEVIRT = Kind(kinds.VM.api_version, "KubeVirt", "kubevirts")
CDI = Kind(kinds.DATA_VOLUME.api_version, "CDI", "cdis")
STORAGE_PROFILE = Kind(kinds.DATA_VOLUME.api_version, "StorageProfile", "storageprofiles")
DAEMON_SET = Kind("apps/v1", "DaemonSet", "daemonsets")

_VIRTIOFS_GATES = {(1, 8): "", (1, 5): "EnableVirtioFsConfigVolumes", (0, 0): "ExperimentalVirtiofsSupport"}
"""From each KubeVirt version on, the gate for ConfigMaps over virtiofs."""
_POLICY_ENFORCERS = "calico-node|canal|cilium|anetd|antrea-agent|kube-router|ovnkube-node|kube-ovn-cni"
_DEFAULT_STORAGE = "storageclass.kubernetes.io/is-default-class"
_DEFAULT_VM_STORAGE = "storageclass.kubevirt.io/is-default-virt-class"
_CLOCK_SKEW_SECONDS = 60
_PROVE = "`gridwire conformance` tests it."

_Findings = AsyncIterator[wire_checks.Outcome]


async def examine(kube: Client, wires: Backend | None = None) -> list[Finding]:
    """`wires` is the backend to check for. The default is the operator's."""
    await kube.request("GET", "/apis")
    settings: Settings | KubeError
    try:
        settings = await read_settings(kube)
    except KubeError as error:
        settings = error
    doctor = _Doctor(kube, settings, wires)
    checks = {
        "KubeVirt": doctor.kubevirt,
        "Nodes": doctor.nodes,
        "CDI": doctor.cdi,
        "Storage": doctor.storage,
        "Multus": doctor.multus,
        "Wires": doctor.wires,
        "NetworkPolicy": doctor.network_policy,
        "Operator": doctor.operator,
        "Catalog": doctor.catalog,
    }
    return [each for found in await asyncio.gather(*map(_run, checks, checks.values())) for each in found]


async def _run(name: str, check: Callable[[], _Findings]) -> list[Finding]:
    found = []
    try:
        async for outcome in check():
            found.append(Finding(name, *outcome))
    except ApiError as error:
        fix = "Run this as a cluster administrator." if isinstance(error, Forbidden) else ""
        found.append(Finding(name, "unknown", str(error), fix))
    return found


class _Doctor:
    def __init__(self, kube: Client, settings: Settings | KubeError, wires: str | None) -> None:
        self._kube = kube
        self._settings = settings
        self._wires = wires or (settings if isinstance(settings, Settings) else Settings()).wires

    async def _serves(self, kind: Kind) -> bool:
        try:
            resources = orjson.loads(await self._kube.request("GET", f"/apis/{kind.api_version}"))[
                "resources"
            ]
        except (NotFound, Unavailable):
            return False
        return any(each["name"] == kind.plural for each in resources)

    async def _all(self, kind: Kind) -> list[Object]:
        return await self._kube.list(kind) if await self._serves(kind) else []

    async def _daemons(self, pattern: str) -> list[Object]:
        return [
            each for each in await self._kube.list(DAEMON_SET) if re.search(pattern, each["metadata"]["name"])
        ]

    async def kubevirt(self) -> _Findings:
        if not await self._serves(kinds.VM):
            yield "failed", "the cluster serves no VirtualMachines", "Install KubeVirt 1.8 or later."
            return
        installation = next(iter(await self._all(KUBEVIRT)), None)
        if installation is None:
            yield "unknown", "VirtualMachines are served, but no KubeVirt resource tells by what", _PROVE
            return
        status, namespace = installation.get("status", {}), installation["metadata"]["namespace"]
        if status.get("phase") != "Deployed":
            yield (
                "failed",
                f"its phase is {status.get('phase', 'unset')}",
                f"See `kubectl -n {namespace} describe kubevirt`.",
            )
            return
        version = status.get("observedKubeVirtVersion", "")
        yield "ok", f"{version} is deployed", ""
        configuration = installation["spec"].get("configuration", {})
        developer = configuration.get("developerConfiguration", {})
        if not (numbers := re.match(r"v?(\d+)\.(\d+)", version)):
            yield (
                "unknown",
                "its version does not say whether it has virtiofs",
                "delivery: live needs KubeVirt 1.8.",
            )
        else:
            gate = next(
                gate for since, gate in _VIRTIOFS_GATES.items() if tuple(map(int, numbers.groups())) >= since
            )
            if gate and gate not in developer.get("featureGates", ()):
                fix = f"Upgrade to 1.8, or add {gate} to its developerConfiguration.featureGates."
                yield "failed", "classes with delivery: live, such as the balancer, need virtiofs", fix
        if developer.get("useEmulation"):
            yield (
                "warning",
                "guests are emulated where there is no KVM, and slow",
                "Use nodes that have /dev/kvm.",
            )
        if "disableSerialConsoleLog" in configuration.get("virtualMachineOptions", {}):
            yield (
                "warning",
                "`gridwire logs` has no serial log to show",
                "Remove its disableSerialConsoleLog.",
            )
        if isinstance(self._settings, Settings) and self._settings.kubevirt_namespace != namespace:
            detail = f"guests admit `gridwire ssh` and `run` from {self._settings.kubevirt_namespace}, not {namespace}"
            yield "failed", detail, f"Set the chart's kubevirtNamespace to {namespace}."

    async def nodes(self) -> _Findings:
        nodes = await self._kube.list(kinds.NODE, labels="kubevirt.io/schedulable=true")
        usable = [each for each in nodes if not each["spec"].get("unschedulable")]
        with_kvm = [
            each
            for each in usable
            if each["status"].get("allocatable", {}).get("devices.kubevirt.io/kvm", "0") != "0"
        ]
        if not usable:
            yield "failed", "none can run VMs", "See KubeVirt's virt-handler pods, which label the nodes."
        elif not with_kvm:
            fix = "Turn on (nested) virtualisation, or KubeVirt's useEmulation."
            yield "warning", f"{len(usable)} can run VMs, but none offers KVM", fix
        else:
            yield "ok", f"{len(with_kvm)} can run VMs with KVM", ""

    async def cdi(self) -> _Findings:
        if not await self._serves(kinds.DATA_VOLUME):
            yield "failed", "the cluster serves no DataVolumes", "Install the Containerized Data Importer."
        elif not (installations := await self._all(CDI)):
            yield "unknown", "DataVolumes are served, but no CDI resource tells by what", _PROVE
        elif (status := installations[0].get("status", {})).get("phase") != "Deployed":
            yield "failed", f"its phase is {status.get('phase', 'unset')}", "See `kubectl describe cdi`."
        else:
            yield "ok", f"{status.get('observedVersion', 'it')} is deployed", ""

    async def storage(self) -> _Findings:
        classes = await self._kube.list(kinds.STORAGE_CLASS)
        general, for_vms = (
            [each for each in classes if annotation(each, key) == "true"]
            for key in (_DEFAULT_STORAGE, _DEFAULT_VM_STORAGE)
        )
        if not general:
            fix = f"Run `kubectl annotate storageclass NAME {_DEFAULT_STORAGE}=true`."
            yield "failed", "there is no default storage class", fix
            return
        if not general[0].get("allowVolumeExpansion"):
            detail = f"volumes of {general[0]['metadata']['name']} cannot grow"
            yield "warning", detail, "Set its allowVolumeExpansion, if its driver can."
        name = (for_vms or general)[0]["metadata"]["name"]
        profile = (await self._kube.find(STORAGE_PROFILE, "", name) or {}).get("status")
        if profile is None:
            yield "unknown", f"{name} is the default, but no StorageProfile says how it clones", _PROVE
        elif not profile.get("claimPropertySets"):
            yield (
                "failed",
                f"CDI knows no access mode for {name}",
                f"Set spec.claimPropertySets of the StorageProfile {name}.",
            )
        elif profile.get("cloneStrategy", "copy") == "copy":
            fix = "Instances start sooner on storage with snapshots or CSI clones."
            yield "warning", f"{name} clones by copying every byte", fix
        else:
            yield "ok", f"{name} clones by {profile['cloneStrategy']}", ""

    async def multus(self) -> _Findings:
        if not await self._serves(kinds.ATTACHMENT):
            yield "failed", "the cluster serves no NetworkAttachmentDefinitions", "Install Multus."
        elif daemons := await self._daemons("multus"):
            yield _health(daemons[0])
            yield await wire_checks.namespace_isolation(self._kube, daemons[0])
        else:
            yield "unknown", "its definition is served, but no DaemonSet is named after it", _PROVE

    async def wires(self) -> _Findings:
        if self._wires != "ovn":
            async for outcome in self._agents():
                yield outcome
            yield (
                "unknown",
                "each node needs the bridge, static and bandwidth CNI plugins, which the API does not show",
                _PROVE,
            )
            return
        if daemons := await self._daemons("ovnkube-node"):
            yield _health(daemons[0])
        else:
            yield (
                "failed",
                "wires=ovn needs OVN-Kubernetes",
                "Install it with enable-multi-network, or use wires=vxlan.",
            )
        if not await self._serves(kinds.WIRE_POLICY):
            yield (
                "failed",
                "the cluster serves no MultiNetworkPolicies",
                "Turn on OVN-Kubernetes' enable-multi-networkpolicy.",
            )

    async def _agents(self) -> _Findings:
        daemons, found = await self._daemons("-node-rules$"), await wire_checks.agents(self._kube)
        if not (daemons or found):
            detail = "no node agent runs, which joins wires across nodes and keeps guests from their node"
            yield "warning", detail, f"Install the gridwire chart with wires={self._wires}."
            return
        if daemons:
            yield _health(daemons[0])
        nodes = await wire_checks.machine_nodes(self._kube)
        for outcome in wire_checks.on_each_node(nodes, found):
            yield outcome
        if self._wires == "vxlan":
            mtu = (self._settings if isinstance(self._settings, Settings) else Settings()).vxlan_mtu
            for outcome in wire_checks.between_nodes(nodes, found, mtu):
                yield outcome

    async def network_policy(self) -> _Findings:
        if daemons := await self._daemons(_POLICY_ENFORCERS):
            yield _health(daemons[0])
        else:
            detail = "no known enforcer runs; without one, the pod network is a way round the wires"
            yield "warning", detail, f"Use a network plug-in that enforces NetworkPolicy. {_PROVE}"

    async def operator(self) -> _Findings:
        if not await self._serves(kinds.APPLICATION):
            yield "failed", "Gridwire's definitions are not installed", "Install the gridwire chart."
            return
        if isinstance(self._settings, KubeError):
            yield (
                "failed",
                str(self._settings),
                "Install the gridwire chart, or see why its pods do not start.",
            )
            return
        namespace = self._settings.operator_namespace
        lease = (await self._kube.find(LEASE, namespace, "gridwire") or {}).get("spec", {})
        renewed = datetime.fromisoformat(lease.get("renewTime", "1970-01-01T00:00:00Z"))
        silence = (datetime.now(UTC) - renewed).total_seconds()
        if (
            lease.get("holderIdentity")
            and silence < lease.get("leaseDurationSeconds", 0) + _CLOCK_SKEW_SECONDS
        ):
            yield (
                "ok",
                f"{lease['holderIdentity']} leads in {namespace}, with {self._settings.wires} wires",
                "",
            )
        else:
            yield (
                "failed",
                "no replica holds the Lease",
                f"See `kubectl -n {namespace} logs deployment/gridwire`.",
            )

    async def catalog(self) -> _Findings:
        served = await self._serves(kinds.APPLIANCE_CLASS)
        if served and (classes := await self._kube.list(kinds.APPLIANCE_CLASS, SYSTEM_CATALOG)):
            yield "ok", f"{SYSTEM_CATALOG} has {len(classes)} classes", ""
        else:
            yield "warning", f"the {SYSTEM_CATALOG} catalog is empty", "Install the system catalog's chart."


def _health(daemon_set: Object) -> tuple[Literal["ok", "failed"], str, str]:
    metadata, status = daemon_set["metadata"], daemon_set.get("status", {})
    ready, wanted = status.get("numberAvailable", 0), status.get("desiredNumberScheduled", 0)
    detail = f"{metadata['name']} runs on {ready} of {wanted} nodes"
    if 0 < wanted <= ready:
        return "ok", detail, ""
    return (
        "failed",
        detail,
        f"See `kubectl -n {metadata['namespace']} describe daemonset {metadata['name']}`.",
    )
