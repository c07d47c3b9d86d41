"""A shop that is changed at random, with a record of what must be true of it after each change."""

import base64
import contextlib
import json
import re
from collections import Counter

from gridwire.model import kinds, labels
from tests.cli.running import Gridwire, manifest
from tests.controller import shop
from tests.support.cluster import condition

LEDGER = "shop-ledger"
CHILD_KINDS = [kind.plural for kind in kinds.CHILDREN if kind not in (kinds.WIRE_POLICY, kinds.HTTP_ROUTE)]


class World:
    def __init__(self, namespace, random):
        self.namespace = namespace
        self.random = random
        self.exists = False
        self.is_running = True
        self.replicas = 2
        self.title = "title-0."
        self.key = shop.SECRET_VALUE
        self.causes = Counter()
        """How many boots each instance has had a cause for since the last check."""
        self.volumes = {}
        self._boots_checked = 0
        self._identities = {}
        self._generated = None
        self._edits = 0
        self._title_before = "title-before."
        self._restarted = None
        objects = shop.objects()
        # The balancer alone can migrate.
        objects["balancer"]["spec"]["volumes"]["boot"]["storageClass"] = "sandbox-block"
        namespace.apply(*(obj for name, obj in objects.items() if name != "shop"))

    @property
    def web(self):
        return [f"front.web.{number}" for number in range(self.replicas)]

    @property
    def instances(self):
        return ["front.lb.0", *self.web, "store.0"] if self.exists else []

    def possible_changes(self):
        if not self.exists:
            return ["create"]
        return (
            ["rollout", "rotate", "scale", "revert", "restart", "scale", "power", "delete"]
            if self.is_running
            else ["power"]
        )

    def create(self):
        self.exists = self.is_running = True
        self.causes.update(self.instances)
        self._apply()

    def rollout(self):
        self._edits += 1
        self._retitle(f"title-{self._edits}.")

    def revert(self):
        self._retitle(self._title_before)

    def _retitle(self, title):
        self._title_before, self.title = self.title, title
        self.causes.update(self.web)
        self._apply()

    def restart(self):
        vmi = self.random.choice(shop.children(self.namespace, "virtualmachineinstances"))
        self.causes[shop.instance_of(vmi)] += 1
        self._restarted = vmi["metadata"]["uid"]
        self.namespace.patch(
            "gwapp", "shop", {"metadata": {"annotations": {labels.RESTART: self._restarted}}}
        )

    def rotate(self):
        self._edits += 1
        self.key = f"key-{self._edits}."
        self.causes.update(self.web)
        self.namespace.patch("secret", "shop-keys", {"stringData": {"api": self.key}})

    def scale(self):
        before = set(self.web)
        self.replicas = self.random.choice([count for count in (1, 2, 3, 4) if count != self.replicas])
        self.causes.update(set(self.web) - before)
        self.namespace.patch("gwasm", "web-tier", {"spec": {"members": {"web": {"replicas": self.replicas}}}})

    def power(self):
        self.is_running = not self.is_running
        self.causes.update(self.instances if self.is_running else ())
        self._apply()

    def delete(self):
        self.exists = False
        self.namespace.delete("gwapp", "shop", self.random.choice(["Background", "Foreground"]))

    def snapshot(self):
        self.namespace.apply(manifest("ApplicationSnapshot", "then", application="shop"))

    def snapshot_ends_ready(self):
        def phase():
            return {"Ready", "Failed"} & {self.namespace.get("gwsnap", "then")["status"]["phase"]}

        if self.namespace.wait(phase, "the snapshot to end") == {"Ready"}:
            return True
        self._until_no_part_is_left()
        return False

    def delete_snapshot(self):
        self.namespace.delete("gwsnap", "then")
        self._until_no_part_is_left()

    def _until_no_part_is_left(self):
        def parts():
            whole = [self.namespace.list(kind) for kind in ("volumesnapshots", "volumegroupsnapshots")]
            return any([*whole, self.namespace.list("secrets", labels.SNAPSHOT)])

        self.namespace.wait(lambda: not parts(), "the snapshot's parts to go")

    def clone(self):
        """In a namespace of its own, where its boots do not count."""
        with contextlib.closing(self.namespace.cluster.namespace("clone")) as other:
            Gridwire(self.namespace)(
                "clone", "shop", "twin", "--snapshot=then", "--to-namespace", other.name, "--wait"
            )

    def restore(self):
        self.causes.update(self.instances if self.is_running else ())
        Gridwire(self.namespace)("restore", "shop", "then", "--yes")

    def undo_restore(self):
        """Afterwards the shop must be on the very claims that it had."""

        def has_switched():
            ledger = json.loads(self.namespace.get("configmap", LEDGER)["data"]["ledger.json"])
            (store,) = (each for each in self.namespace.list("vm") if shop.instance_of(each) == "store.0")
            replacements = ledger["allocations"].get("replacements", {})
            return "switch" not in ledger and all(
                name in str(store["spec"]) for name in replacements.values()
            )

        self.namespace.wait(has_switched, "the restored claims to be in use")
        self.causes.update(self.instances if self.is_running else ())
        gridwire = Gridwire(self.namespace)
        gridwire("restore", "shop", "--undo", "--yes", "--wait")
        self.namespace.wait(
            lambda: (
                len(
                    [
                        each
                        for each in gridwire.json("volume", "list", "shop")["volumes"]
                        if each["state"] == "Retained"
                    ]
                )
                == 2
            )
        )
        gridwire("volume", "purge", "shop", "--all", "--yes")

    def _apply(self):
        application = shop.objects()["shop"]
        application["spec"]["members"]["front"]["properties"]["title"] = self.title
        application["spec"]["wires"] = "vxlan"
        application["spec"]["state"] = "Running" if self.is_running else "Stopped"
        self.namespace.apply(application)

    def check(self):
        """Waits for convergence, then asserts every invariant."""
        self.namespace.wait(self._has_converged, "convergence", timeout=180)
        self._check_boots()
        self._check_volumes()
        self._check_identities()

    def _has_converged(self):
        application = self.namespace.get("gwapp", "shop")
        if self.exists:
            shop.check_kstatus(application)
            ready = condition(application, "Ready")
            assert ready["observedGeneration"] == application["metadata"]["generation"]
            assert ready["reason"] == ("Running" if self.is_running else "Stopped"), ready
            assert len(application["status"]["instances"]) == len(self.instances)
            assert labels.FINALIZER in application["metadata"]["finalizers"]
        else:
            assert application is None
        found = {kind: shop.children(self.namespace, kind) for kind in CHILD_KINDS}
        self._assert_exactly_the_children(found, application)
        contents = self._contents(found)
        for vmi in found["virtualmachineinstances"]:
            assert condition(vmi, "Ready")["status"] == "True"
            assert vmi["metadata"]["uid"] != self._restarted
            booted_with = _config_of(vmi["spec"], contents)
            if shop.instance_of(vmi) in self.web:
                assert self.title in booted_with and self.key in booted_with, shop.instance_of(vmi)
        self._found = found
        return True

    def _assert_exactly_the_children(self, found, application):
        """Nothing is missing, doubled or left over."""

        def instances(kind):
            return sorted(filter(None, map(shop.instance_of, found[kind])))

        assert instances("virtualmachines") == self.instances
        assert instances("virtualmachineinstances") == (self.instances if self.is_running else [])
        assert instances("persistentvolumeclaims") == (self.instances or ["store.0"])
        assert instances("datavolumes") == [each for each in self.instances if each != "store.0"]
        configs = [
            each for each in found["configmaps"] if labels.CONFIG_REVISION in each["metadata"]["annotations"]
        ]
        assert sorted(map(shop.instance_of, configs)) == self.instances
        assert len(found["services"]) == self.exists
        assert bool(found["networkpolicies"]) == self.exists
        assert LEDGER in [each["metadata"]["name"] for each in found["configmaps"]]
        used = {
            network["multus"]["networkName"]
            for vm in found["virtualmachines"]
            for network in vm["spec"]["template"]["spec"]["networks"]
            if "multus" in network
        }
        assert used == {each["metadata"]["name"] for each in found["network-attachment-definitions"]}
        assert not any(
            "deletionTimestamp" in obj["metadata"] for objects in found.values() for obj in objects
        )
        for vm in found["virtualmachines"]:
            assert [each["uid"] for each in vm["metadata"]["ownerReferences"]] == [
                application["metadata"]["uid"]
            ]

    def _contents(self, found):
        texts = {
            ("configMap", each["metadata"]["name"]): each.get("data", {}) for each in found["configmaps"]
        }
        for secret in (each for each in found["secrets"] if each["type"] == "Opaque"):
            decoded = {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
            texts["secret", secret["metadata"]["name"]] = decoded
        return texts

    def _check_boots(self):
        boots = shop.boots(self.namespace)
        needless = Counter(filter(None, boots[self._boots_checked :])) - self.causes
        assert not needless, f"restarted without cause: {dict(needless)}"
        self._boots_checked, self.causes = len(boots), Counter()

    def _check_volumes(self):
        claims = {
            each["metadata"]["name"]: each["metadata"] for each in self._found["persistentvolumeclaims"]
        }
        precious = {
            name: claims[name]["uid"] for name in ("shop-store-0-boot", "shop-orders") if name in claims
        }
        assert len(precious) == 2, f"a volume is gone: {sorted(claims)}"
        assert precious == (self.volumes or precious), "a volume was replaced"
        self.volumes = precious
        generated = self._contents(self._found)["secret", "shop-generated"]
        assert generated == (self._generated or generated), "the generated password changed"
        self._generated = generated

    def _check_identities(self):
        contents = self._contents(self._found)
        for vm in self._found["virtualmachines"]:
            spec = vm["spec"]["template"]["spec"]
            macs = [each["macAddress"] for each in spec["domain"]["devices"]["interfaces"]]
            addresses = sorted(re.findall(r"GRIDWIRE_ADDRESS_\w+=\W*[\d.]+", _config_of(spec, contents)))
            assert addresses
            identity = json.dumps([macs, spec["domain"]["firmware"], addresses])
            assert self._identities.setdefault(shop.instance_of(vm), identity) == identity


def _config_of(spec, contents):
    """All that a machine is told."""
    names = [
        (kind, volume[kind][field])
        for volume in spec["volumes"]
        for kind, field in (("configMap", "name"), ("secret", "secretName"))
        if kind in volume
    ]
    return "\n".join(text for name in names for text in contents[name].values())
