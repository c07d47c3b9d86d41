"""Each fault makes one change to the world and breaks something while the operator works on it."""

import contextlib
import itertools
import json
import os
import random
import signal
import threading
from collections import Counter

import pytest

from gridwire.model import labels
from gridwire.sandbox.api import ApiError
from gridwire.sandbox.layout import KILLED
from tests.chaos.replica import Replica, sandbox_without_operator
from tests.chaos.world import CHILD_KINDS, World
from tests.controller import shop

WEIGHTS = {
    "kill_operator": 18,
    "inject_errors": 42,
    "delete_unwatched": 25,
    "kill_leader": 3,
    "freeze_leader": 4,
    "restore_application": 3,
    "restore_everything": 3,
    "restart_api_server": 2,
    "refuse_writes": 10,
    "mutate_machines": 6,
    "edit_badly": 6,
    "await_approval": 6,
    "let_a_stranger_in": 4,
    "drain_node": 6,
    "lose_node": 4,
    "interrupt_snapshot": 5,
    "interrupt_restore": 5,
}
_WRITES_IN = {
    "create": 36,
    "rollout": 20,
    "revert": 20,
    "restart": 3,
    "rotate": 20,
    "scale": 8,
    "power": 8,
    "delete": 5,
    "snapshot": 7,
    "restore": 14,
}
_NEED_THE_SHOP = (
    *("drain_node", "lose_node"),
    *("delete_unwatched", "restore_application", "restore_everything"),
    *("edit_badly", "await_approval", "let_a_stranger_in", "interrupt_snapshot", "interrupt_restore"),
)
_OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"
_BLOCK_STORAGE = {"storageClassName": "sandbox-block", "volumeMode": "Block"}
_FLAGS = ("--lease-seconds", "2", "--watch-seconds", "20")
# The order of Velero, which brings the Application back before its disks and machines.
_RESTORE_ORDER = [
    *("persistentvolumeclaims", "secrets", "configmaps", "applianceclasses", "gwapp", "assemblies"),
    *("datavolumes", "network-attachment-definitions", "networkpolicies", "poddisruptionbudgets", "services"),
    "virtualmachines",
]


@contextlib.contextmanager
def chaos(directory, seed):
    with sandbox_without_operator(directory, nodes=3) as cluster, contextlib.ExitStack() as stack:
        replicas = [
            stack.enter_context(contextlib.closing(Replica(cluster, name, *_FLAGS)))
            for name in ("operator-a", "operator-b")
        ]
        yield Chaos(cluster, replicas, seed)


class Chaos:
    def __init__(self, cluster, replicas, seed):
        self.cluster = cluster
        self.random = random.Random(seed)
        self.namespace = cluster.namespace("chaos")
        self.world = World(self.namespace, self.random)
        self.leader, self.spare = replicas
        self.survived = Counter()
        self.leader.start()

    def run(self, fault=None, change=None):
        """One fault during one change, each random unless given, and then every invariant."""
        fault = fault or self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
        if not self.world.exists and fault in _NEED_THE_SHOP:
            self.world.create()
            self.world.check()
        change = change or self.random.choice(self.world.possible_changes())
        print(f"{self.survived.total() + 1}: {fault} during {change}", flush=True)
        getattr(self, fault)(change)
        self.world.check()
        for replica in (self.leader, self.spare):
            replica.proxy.behave()
            assert not replica.process.log.exists() or not replica.crashes()
        assert self.leader.process.pid, "the operator exited"
        self.survived[fault] += 1

    def kill_operator(self, change):
        self._strike(change, self.leader.process, signal.SIGKILL)
        self.leader.process.kill()
        self.leader.start()

    def kill_leader(self, change):
        self._start_spare()
        self._strike(change, self.leader.process, signal.SIGKILL)
        self.leader.process.kill()
        self.leader, self.spare = self.spare, self.leader

    def freeze_leader(self, change):
        """It wakes in the middle of its work, and perhaps of its successor's."""
        self._start_spare()
        self._strike(change, self.leader.process, signal.SIGSTOP)
        self.namespace.wait(lambda: self.spare.is_leader, "the spare to lead")
        if self.random.random() < 0.5:
            self.world.check()
        self.leader.process.send(signal.SIGCONT)
        self.leader, self.spare = self.spare, self.leader
        self.world.check()
        self.spare.process.stop()

    def restart_api_server(self, change):
        self._strike(change, self.cluster.apiserver, signal.SIGKILL)
        self.cluster.apiserver.kill()
        if self.world.exists and change != "create":
            self.cluster.delete_in_etcd("services", self.namespace.name, "shop-www")
        self.cluster.apiserver.start()
        # The garbage collector would back off for longer than it takes to start it again.
        self.cluster.controller_manager.restart()

    def inject_errors(self, change):
        """Some come instead of a write; others hide one that has happened."""
        dice, injected = random.Random(self.random.random()), itertools.count()
        struck = threading.Event()

        def injector(codes):
            def inject(method, path):
                if "/leases" in path or (struck.is_set() and dice.random() > 0.2) or next(injected) >= 12:
                    return None
                struck.set()
                return dice.choice([code for code in codes if code != 409 or method != "GET"])

            return inject

        self.leader.proxy.before = injector([409, 409, 429, 500, 503])
        self.leader.proxy.after = injector([500, 504])
        getattr(self.world, change)()
        assert struck.wait(60)

    def refuse_writes(self, change):
        """A policy forbids one kind of object for a while."""
        plural, refusals = self.random.choice(["configmaps", "secrets", "virtualmachines", "datavolumes"]), []

        def refuse(method, path):
            if method != "GET" and f"/{plural}" in path and len(refusals) < 6:
                refusals.append(path)
                return 403
            return None

        self.leader.proxy.before = refuse
        getattr(self.world, change)()

    def mutate_machines(self, change):
        def add_a_toleration(path, body):
            obj = json.loads(body or "{}")
            if obj.get("kind") == "VirtualMachine":
                spec = obj["spec"]["template"]["spec"]
                spec["tolerations"] = [{"key": "added", "operator": "Exists"}]
                spec["domain"]["resources"]["requests"]["cpu"] = "11m"
                return json.dumps(obj)
            return body

        self.leader.proxy.mutates = add_a_toleration
        getattr(self.world, change)()

    def edit_badly(self, change):
        """A machine is lost while the spec is invalid, under an operator that has never seen a valid one."""
        self.namespace.patch("gwapp", "shop", {"spec": {"members": {"typo": {"class": "no-such-class"}}}})
        shop.wait_phase(self.namespace, "Invalid")
        self.leader.process.kill()
        lost = self.random.choice(shop.children(self.namespace, "virtualmachines"))["metadata"]
        self.namespace.delete("vm", lost["name"])
        self.world.causes[lost["annotations"][labels.INSTANCE]] += self.world.is_running
        self.leader.start()
        self.namespace.wait(
            lambda: self.namespace.get("vm", lost["name"])["metadata"]["uid"] != lost["uid"], "repair"
        )
        self.namespace.patch("gwapp", "shop", {"spec": {"members": {"typo": None}}})
        self.world.check()
        getattr(self.world, change)()

    def await_approval(self, change):
        def specs():
            return [vm["spec"] for vm in self.namespace.list("vm")]

        before = specs()
        self.namespace.patch("gwapp", "shop", {"spec": {"updatePolicy": "Manual"}})
        self.world.rollout()
        self.namespace.wait(
            lambda: self.namespace.get("gwapp", "shop")["status"]["awaitsApproval"], "the gate"
        )
        revision = self.namespace.get("gwapp", "shop")["status"]["revision"]
        self.leader.process.kill()
        assert specs() == before, "an edit went through unapproved"
        self.namespace.patch("gwapp", "shop", {"metadata": {"annotations": {labels.APPROVED: revision}}})
        self.leader.start()
        self.namespace.wait(
            lambda: "awaitsApproval" not in self.namespace.get("gwapp", "shop")["status"], "approval"
        )
        self.world.check()
        self.namespace.patch("gwapp", "shop", {"spec": {"updatePolicy": None}})
        getattr(self.world, change)()

    def let_a_stranger_in(self, change):
        """It takes the database's disk while the shop is off."""
        if self.world.is_running:
            self.world.power()
            self.world.check()
        disk = {"name": "a", "disk": {"bus": "virtio"}}
        domain = {"memory": {"guest": "64Mi"}, "devices": {"disks": [disk]}}
        spec = {
            "domain": domain,
            "volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "shop-orders"}}],
        }
        head = {"apiVersion": "kubevirt.io/v1", "kind": "VirtualMachine", "metadata": {"name": "stranger"}}
        self.namespace.apply(head | {"spec": {"runStrategy": "Always", "template": {"spec": spec}}})
        self.world.power()
        self.namespace.wait(lambda: "waits for stranger" in shop.message(self.namespace.get("gwapp", "shop")))
        assert self.namespace.get("vm", "shop-store-0")["spec"]["runStrategy"] == "Halted"
        self.namespace.delete("vm", "stranger")
        self.world.check()
        getattr(self.world, change)()

    def drain_node(self, change):
        """The operator dies between the evictions and their end."""
        node, launchers = self._a_busy_node()
        self.cluster.kubectl("cordon", node)
        for instance, pod in launchers.items():
            self.world.causes[instance] += instance != "front.lb.0"
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
            with pytest.raises(ApiError, match="evacuation"):
                self.cluster.api.request(
                    "POST", f"/api/v1/namespaces/{self.namespace}/pods/{pod}/eviction", eviction
                )
        self.kill_operator(change)
        self.namespace.wait(lambda: not self._launchers().get(node), "the node to empty")
        self.cluster.kubectl("uncordon", node)

    def lose_node(self, change):
        """Somebody deletes a pod by force while no operator runs, and nothing of that node boots before its fence."""
        node, launchers = self._a_busy_node()
        boots = len(shop.boots(self.namespace))
        self.cluster.set_outage(node, KILLED)
        lost = (each for each in self.namespace.list("vm") if shop.instance_of(each) in launchers)
        names = [each["metadata"]["name"] for each in lost]
        self.namespace.wait(
            lambda: {self.namespace.get("vm", name)["spec"]["runStrategy"] for name in names} == {"Manual"},
            "the hold",
        )
        self.leader.process.kill()
        instance, pod = self.random.choice(sorted(launchers.items()))
        self.namespace.kubectl("delete", "pod", pod, "--force", "--grace-period=0")
        self.leader.start()
        self.namespace.wait(
            lambda: all(
                each["status"]["phase"] == "Failed"
                for each in shop.children(self.namespace, "virtualmachineinstances")
                if shop.instance_of(each) == instance
            ),
            "KubeVirt to give the guest up",
        )
        shop.wait_phase(self.namespace, "NodeLost")
        assert not shop.boots(self.namespace)[boots:], "a second writer"
        self.world.causes.update(launchers.keys())
        self.cluster.kubectl("taint", "node", node, f"{_OUT_OF_SERVICE}=nodeshutdown:NoExecute")
        self.namespace.wait(lambda: not self._launchers().get(node), "the node's pods to go")
        self.world.check()
        getattr(self.world, change)()
        self.cluster.set_outage(node)
        self.cluster.kubectl("taint", "node", node, f"{_OUT_OF_SERVICE}-")

    def _a_busy_node(self):
        if not self.world.is_running:
            self.world.power()
            self.world.check()
        return self.random.choice(sorted(self._launchers().items()))

    def _launchers(self):
        """By node, the name of each instance's pod."""
        found = {}
        for pod in self.namespace.list("pods", labels.LAUNCHER):
            if pod.get("status", {}).get("phase") not in ("Succeeded", "Failed"):
                found.setdefault(pod["spec"].get("nodeName"), {})[shop.instance_of(pod)] = pod["metadata"][
                    "name"
                ]
        return found

    def interrupt_snapshot(self, change):
        """It ends Ready and can be cloned, or Failed with nothing left."""
        self.kill_operator("snapshot")
        if self.world.snapshot_ends_ready():
            self.world.clone()
        self.world.delete_snapshot()
        getattr(self.world, change)()

    def interrupt_restore(self, change):
        self.world.snapshot()
        assert self.world.snapshot_ends_ready()
        self.kill_operator("restore")
        self.world.undo_restore()
        self.world.delete_snapshot()
        self.world.check()
        getattr(self.world, change)()

    def delete_unwatched(self, change):
        self.leader.proxy.go_down()
        kinds = (
            "services",
            "networkpolicies",
            "network-attachment-definitions",
            "configmaps",
            "virtualmachines",
        )
        victims = [
            (kind, obj)
            for kind in kinds
            for obj in shop.children(self.namespace, kind)
            if labels.RETAIN not in obj["metadata"]["annotations"]
        ]
        for kind, obj in self.random.sample(victims, 3):
            self.namespace.delete(kind, obj["metadata"]["name"])
            if kind == "virtualmachines" and self.world.is_running:
                self.world.causes[shop.instance_of(obj)] += 1
        getattr(self.world, change)()
        marker = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "marker"}}
        written = self.namespace.apply(marker | {"data": {"at": str(self.survived.total())}})
        self.leader.proxy.come_back(expired_below=written["metadata"]["resourceVersion"])

    def restore_application(self, change):
        """Only the Application comes back with a new UID, so no machine has cause to restart."""
        application = self.namespace.get("gwapp", "shop")
        self.namespace.delete("gwapp", "shop", "Orphan")
        self.namespace.wait_gone("gwapp", "shop")
        self._restore("gwapp", application)
        self.world.check()
        getattr(self.world, change)()

    def restore_everything(self, change):
        backup = [(kind, obj) for kind in _RESTORE_ORDER for obj in self.namespace.list(kind)]
        self.leader.process.kill()
        self.namespace.patch("gwapp", "shop", {"metadata": {"finalizers": None}})
        for kind in _RESTORE_ORDER:
            self.namespace.delete(kind)
        self.namespace.wait(lambda: not any(self.namespace.list(kind) for kind in CHILD_KINDS), "the wipe")
        if self.random.random() < 0.5:
            self.leader.start()
        mark = self.cluster.audit_mark()
        for kind, obj in backup:
            # This backup holds no data: a DataVolume makes its claim again, and a block claim needs no content.
            if kind != "persistentvolumeclaims":
                self._restore(kind, obj)
            elif "ownerReferences" not in obj["metadata"]:
                self._restore(kind, obj | {"spec": obj["spec"] | _BLOCK_STORAGE})
        self.leader.start()
        self.world.volumes = {}
        self.world.causes.update(self.world.instances if self.world.is_running else ())
        self.world.check()
        made_anew = [
            event["objectRef"]
            for event in self.cluster.requests(mark, verbs=("create", "delete"))
            if event["objectRef"].get("name") in self.world.volumes
        ]
        assert not made_anew, "the operator did not wait for a restored volume"
        getattr(self.world, change)()

    def _restore(self, kind, obj):
        kept = ("name", "labels", "annotations")
        body = {key: value for key, value in obj.items() if key != "status"}
        body["metadata"] = {key: value for key, value in obj["metadata"].items() if key in kept}
        for assigned in ("clusterIP", "clusterIPs", "volumeName"):
            body.get("spec", {}).pop(assigned, None)
        try:
            self.cluster.api.request("POST", self.cluster.api.resource(kind).path(self.namespace.name), body)
        except ApiError as error:
            if error.status != 409:
                raise

    def _start_spare(self):
        self.namespace.wait(lambda: self.leader.is_leader, "a leader")
        self.spare.start()
        # On a busy machine the Lease may have changed hands meanwhile.
        if self.spare.is_leader:
            self.leader, self.spare = self.spare, self.leader

    def _strike(self, change, daemon, number):
        """Makes the change, and sends the signal just before or after one of the writes that follow."""
        countdown = itertools.count(self.random.randrange(_WRITES_IN[change]), -1)
        pid, struck, once = daemon.pid, threading.Event(), threading.Lock()
        applied = threading.Event()

        def strike():
            if once.acquire(blocking=False):
                os.kill(pid, number)
                struck.set()

        def on_request(method, path):
            if method != "GET" and "/leases" not in path and next(countdown) <= 0 and applied.is_set():
                strike()

        setattr(self.leader.proxy, self.random.choice(["before", "after"]), on_request)
        getattr(self.world, change)()
        applied.set()
        # The change may need fewer writes than the countdown.
        writes = -1
        while writes != (writes := len(self.leader.proxy.writes)) and not struck.wait(0.5):
            pass
        strike()
        struck.wait()
        self.leader.proxy.behave()
