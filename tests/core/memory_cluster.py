"""One namespace in memory: the API server, its garbage collector, KubeVirt and CDI, each a step at a time."""

import itertools
from collections import defaultdict

import orjson

from gridwire.model import kinds, labels
from gridwire.model.objects import annotation, is_terminating, timestamp
from tests.core.memory_nodes import Nodes, node_of

NODE = "node-a"


class Refused(Exception):
    pass


class Conflict(Exception):
    pass


def copied(obj):
    return orjson.loads(orjson.dumps(obj))


def spec_of(machine):
    return machine["spec"].get("template", machine)["spec"]


def disks_of(machine):
    """Each claim, with whether the guest may write to it."""
    spec = spec_of(machine)
    flags = {
        disk["name"]: disk.get("disk", {}).get("readonly") for disk in spec["domain"]["devices"]["disks"]
    }
    return {
        claim: not flags[volume["name"]]
        for volume in spec["volumes"]
        if (
            claim := volume.get("dataVolume", {}).get("name")
            or volume.get("persistentVolumeClaim", {}).get("claimName")
        )
    }


def configs_of(machine):
    for volume in spec_of(machine)["volumes"]:
        if "configMap" in volume:
            yield kinds.CONFIG_MAP, volume["configMap"]["name"]
        elif "secret" in volume:
            yield kinds.SECRET, volume["secret"]["secretName"]


def is_on(vm):
    return vm["spec"]["runStrategy"] != "Halted" and not is_terminating(vm)


def is_running(vmi):
    return vmi["status"]["phase"] == "Running" and not is_terminating(vmi)


class MemoryCluster:
    def __init__(self, now):
        self.now = now
        self.objects = defaultdict(dict)
        self.refuses = lambda verb, kind, obj: False
        """An admission policy."""
        self.mutates = lambda vm: None
        """A mutating webhook for VirtualMachines."""
        self.is_healthy = lambda vmi: True
        self.has_image = lambda url: True
        self.on_boot = self.on_end = lambda obj: None
        self.application_uid = None
        self._numbers = itertools.count(1)
        self.access_modes = ["ReadWriteOnce"]
        """What the storage profile gives a claim that names none."""
        self.nodes = Nodes(self)
        self.node = self.nodes.add(NODE)

    def create(self, kind, body, dry_run=False):
        if body["metadata"]["name"] in self.objects[kind]:
            raise Conflict
        obj = self._admit("create", kind, body)
        if not dry_run:
            self.add(kind, obj)

    def add(self, kind, obj):
        number = next(self._numbers)
        obj["metadata"] |= {
            "uid": f"{number:08}",
            "resourceVersion": str(number),
            "generation": 1,
            "creationTimestamp": timestamp(self.now),
        }
        self.objects[kind][obj["metadata"]["name"]] = obj | {"kind": kind.name}
        return self.objects[kind][obj["metadata"]["name"]]

    def replace(self, kind, body, dry_run=False):
        before = self.objects[kind].get(body["metadata"]["name"])
        if not before or before["metadata"]["resourceVersion"] != body["metadata"]["resourceVersion"]:
            raise Conflict
        obj = self._admit("replace", kind, body)
        if before.get("immutable") and obj["data"] != before["data"]:
            raise Refused("field is immutable")
        if kind is kinds.DATA_VOLUME and obj["spec"] != before["spec"]:
            raise Refused("Cannot update DataVolume Spec")
        if not dry_run:
            obj["metadata"]["generation"] += obj.get("spec") != before.get("spec")
            self.objects[kind][obj["metadata"]["name"]] = self.touched(obj)

    def delete(self, kind, name, uid=None, orphan=False, is_checked=True):
        obj = self.objects[kind].get(name)
        if not obj or uid not in (None, obj["metadata"]["uid"]):
            raise Conflict
        if is_checked and self.refuses("delete", kind, obj):
            raise Refused("denied by a policy")
        if orphan or kind in (kinds.VM, kinds.VMI, kinds.CLAIM):
            obj["metadata"] |= {
                "deletionTimestamp": timestamp(self.now),
                "finalizers": ["orphan" if orphan else "x"],
            }
            self.touched(obj)
        else:
            self._remove(kind, name)

    def touched(self, obj):
        obj["metadata"]["resourceVersion"] = str(next(self._numbers))
        return obj

    def _admit(self, verb, kind, body):
        obj = copied(body)
        if kind is kinds.VM:
            self.mutates(obj)
            others = (vm for name, vm in self.objects[kind].items() if name != obj["metadata"]["name"])
            if any(_macs(obj) & _macs(vm) for vm in others):
                raise Refused("the MAC is in use")
        if self.refuses(verb, kind, obj):
            raise Refused("denied by a policy")
        return obj

    def _remove(self, kind, name):
        self.on_end(self.objects[kind].pop(name))

    def step(self):
        """Returns whether anything happened."""
        before = next(self._numbers), sum(map(len, self.objects.values()))
        self._finish_deletions()
        self._make_volumes()
        self.nodes.step()
        self._run_machines()
        return before != (next(self._numbers) - 1, sum(map(len, self.objects.values())))

    def _finish_deletions(self):
        objects = self.objects
        uids = {
            self.application_uid,
            *(
                obj["metadata"]["uid"]
                for kind in (kinds.DATA_VOLUME, kinds.VM)
                for obj in objects[kind].values()
            ),
        }
        mounted = {claim for vmi in objects[kinds.VMI].values() for claim in disks_of(vmi)}
        for kind in kinds.CHILDREN:
            for name, obj in list(objects[kind].items()):
                owners = obj["metadata"].get("ownerReferences")
                if not is_terminating(obj):
                    if owners and uids.isdisjoint(owner["uid"] for owner in owners):
                        self.delete(kind, name, is_checked=False)
                elif kind is kinds.DATA_VOLUME:
                    if claim := objects[kinds.CLAIM].get(name):
                        self.touched(claim)["metadata"].pop("ownerReferences", None)
                    self._remove(kind, name)
                elif kind is kinds.VM and obj["metadata"]["finalizers"] == ["orphan"]:
                    for claim in self.state_claims(name):
                        self.touched(claim)["metadata"].pop("ownerReferences", None)
                    self._remove(kind, name)
                elif kind is kinds.VMI and self.nodes.is_silent(obj):
                    if self.nodes.is_fenced(node_of(obj)):
                        self._remove(kind, name)
                elif name not in {kinds.VM: objects[kinds.VMI], kinds.CLAIM: mounted}.get(kind, ()):
                    self._remove(kind, name)

    def _make_volumes(self):
        """On storage that binds on its first consumer."""
        claims = self.objects[kinds.CLAIM]
        consumed = {claim for vmi in self.objects[kinds.VMI].values() for claim in disks_of(vmi)}
        for name, volume in self.objects[kinds.DATA_VOLUME].items():
            metadata, source = volume["metadata"], volume["spec"]["source"]
            if is_terminating(volume):
                continue
            if name not in claims:
                owner = {
                    "apiVersion": volume["apiVersion"],
                    "kind": "DataVolume",
                    "uid": metadata["uid"],
                    "controller": True,
                }
                inherited = {key: metadata[key] for key in ("name", "namespace", "labels", "annotations")}
                claim = {
                    "metadata": inherited | {"ownerReferences": [owner]},
                    "spec": {"accessModes": self.access_modes}
                    | (volume["spec"].get("pvc") or volume["spec"]["storage"]),
                }
                self.add(kinds.CLAIM, copied(claim))
                status = {"phase": "WaitForFirstConsumer"}
            elif volume["status"]["phase"] == "Succeeded":
                continue
            elif is_terminating(claims[name]):
                status = volume["status"]
            elif name not in consumed and not any("bind.immediate" in key for key in metadata["annotations"]):
                status = {"phase": "WaitForFirstConsumer"}
            elif not self.has_image(url := next(iter(source.values())).get("url", "")):
                running = {
                    "type": "Running",
                    "status": "False",
                    "reason": "Error",
                    "message": f"cannot pull {url}",
                }
                status = {"phase": "ImportInProgress", "conditions": [running]}
            elif "pvc" in source and not self._is_made(source["pvc"]["name"]):
                status = {"phase": "CloneScheduled"}
            else:
                status = {"phase": "Succeeded"}
            self._set_status(volume, status)
        for name, claim in claims.items():
            is_bound = self._is_made(name) or claim.get("status", {}).get("phase") == "Bound"
            bound = {"phase": "Bound", "capacity": claim["spec"]["resources"]["requests"]}
            self._set_status(claim, bound if is_bound else {"phase": "Pending"})

    def _is_made(self, name):
        claim, volume = self.objects[kinds.CLAIM].get(name), self.objects[kinds.DATA_VOLUME].get(name)
        if not claim or is_terminating(claim):
            return False
        return not volume or volume.get("status", {}).get("phase") == "Succeeded"

    def _run_machines(self):
        vms, vmis = self.objects[kinds.VM], self.objects[kinds.VMI]
        for name, vmi in list(vmis.items()):
            if is_terminating(vmi):
                continue
            if name not in vms or not is_on(vms[name]):
                self.delete(kinds.VMI, name, is_checked=False)
            elif self.nodes.is_silent(vmi):
                continue
            elif node := node_of(vmi) or (self.can_boot(vmi) and self.nodes.choose(vmi)):
                if not is_running(vmi):
                    self.on_boot(vmi)
                since = vmi["metadata"]["creationTimestamp"]
                ready = {"type": "Ready", "status": str(self.is_healthy(vmi)), "lastTransitionTime": since}
                interfaces = [{"name": "management", "ipAddress": "127.0.0.1"}]
                status = vmi["status"] | {
                    "phase": "Running",
                    "nodeName": node,
                    "conditions": [ready, self._migratable(vmi)],
                    "interfaces": interfaces,
                }
                self._set_status(vmi, status)
        for name, vm in vms.items():
            status = {"desiredGeneration": vm["metadata"]["generation"]}
            if name in vmis and not node_of(vmis[name]) and not self.nodes.choose(vmis[name]):
                why = {"type": "PodScheduled", "status": "False", "message": "each node is cordoned or unfit"}
                status |= {"printableStatus": "ErrorUnschedulable", "conditions": [why]}
            self._set_status(vm, status)
            if is_on(vm) and vm["spec"]["runStrategy"] == "Always" and name not in vmis:
                template = copied(vm["spec"]["template"])
                metadata = template.get("metadata", {}) | {"name": name}
                status = {"phase": "Pending"}
                if "tpm" in template["spec"]["domain"]["devices"]:
                    state = next(iter(self.state_claims(name)), None) or self.add_state_claim(name)
                    status["tpm"] = state["metadata"]["uid"]
                self.add(
                    kinds.VMI,
                    {"metadata": metadata, "spec": template["spec"], "status": status},
                )

    def can_boot(self, machine):
        has_config = all(name in self.objects[kind] for kind, name in configs_of(machine))
        return has_config and all(map(self._is_made, disks_of(machine)))

    def is_shared(self, claim):
        return "ReadWriteMany" in self.objects[kinds.CLAIM].get(claim, {"spec": {}})["spec"].get(
            "accessModes", ()
        )

    def _migratable(self, vmi):
        if all(map(self.is_shared, disks_of(vmi))):
            return {"type": "LiveMigratable", "status": "True"}
        return {"type": "LiveMigratable", "status": "False", "message": "a claim is not shared"}

    def node_affinities(self, vmi):
        claims = (self.objects[kinds.CLAIM].get(name, {"spec": {}}) for name in disks_of(vmi))
        volumes = (
            self.objects[kinds.PERSISTENT_VOLUME].get(each["spec"].get("volumeName")) for each in claims
        )
        return [each["spec"]["nodeAffinity"]["required"] for each in volumes if each]

    def _set_status(self, obj, status):
        if obj.get("status") != status:
            self.touched(obj)["status"] = copied(status)

    def add_stranger(self, name, claim, writes=True):
        """A VirtualMachine that is not Gridwire's."""
        disk = {"name": "a", "disk": {} if writes else {"readonly": True}}
        volume = {"name": "a", "persistentVolumeClaim": {"claimName": claim}}
        template = {"spec": {"domain": {"devices": {"disks": [disk]}}, "volumes": [volume]}}
        self.add(
            kinds.VM, {"metadata": {"name": name}, "spec": {"runStrategy": "Always", "template": template}}
        )

    def add_claim(self, name):
        self.add(
            kinds.CLAIM, {"metadata": {"name": name}, "spec": {"resources": {"requests": {"storage": "1Gi"}}}}
        )

    def state_claims(self, vm):
        claims = (each for each in self.objects[kinds.CLAIM].values() if not is_terminating(each))
        return [each for each in claims if each["metadata"].get("labels", {}).get(labels.STATE_OF_VM) == vm]

    def add_state_claim(self, vm):
        """A blank one for its TPM, which the VirtualMachine owns."""
        owner = {"apiVersion": kinds.VM.api_version, "kind": kinds.VM.name, "controller": True}
        metadata = {
            "name": f"{labels.STATE_OF_VM}-{vm}-{next(self._numbers)}",
            "labels": {labels.STATE_OF_VM: vm},
            "ownerReferences": [owner | {"uid": self.objects[kinds.VM][vm]["metadata"]["uid"]}],
        }
        spec = {"resources": {"requests": {"storage": "10Mi"}}}
        return self.add(kinds.CLAIM, {"apiVersion": "v1", "metadata": metadata, "spec": spec})

    def children(self, application):
        return {
            kind: {
                name: obj
                for name, obj in self.objects[kind].items()
                if obj["metadata"].get("labels", {}).get(labels.APPLICATION) == application
            }
            for kind in kinds.CHILDREN
        }

    def instances(self, kind):
        return {
            name: obj for obj in self.objects[kind].values() if (name := annotation(obj, labels.INSTANCE))
        }


def _macs(vm):
    return {each.get("macAddress") for each in spec_of(vm)["domain"]["devices"].get("interfaces", ())} - {
        None
    }
