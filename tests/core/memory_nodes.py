"""The nodes of the cluster in memory: the scheduler, evictions, migrations and nodes that die."""

from gridwire.model import kinds
from gridwire.model.objects import is_terminating, timestamp

HOST = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
OUT_OF_SERVICE = {"key": "node.kubernetes.io/out-of-service", "value": "nodeshutdown", "effect": "NoExecute"}


def node_of(vmi):
    return vmi["status"].get("nodeName")


def _selects(selector, labels):
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(each["key"]) in each["values"] for each in selector.get("matchExpressions", ())
    )


class Nodes:
    def __init__(self, cluster):
        self._cluster = cluster
        self.by_name = cluster.objects[kinds.NODE]
        self.draining = set()
        self.ghosts = []
        """Guests on silent nodes whose records have been deleted by force. They may still write."""
        self.migrations_fail = False
        self.migrated = []

    @property
    def _vmis(self):
        return self._cluster.objects[kinds.VMI]

    def add(self, name, labels=()):
        self.by_name[name] = {
            "metadata": {
                "name": name,
                "labels": {"kubevirt.io/schedulable": "true", HOST: name, **dict(labels)},
            },
            "spec": {},
            "status": {"allocatable": {"cpu": "9000", "memory": "9Ti"}},
        }
        return self.by_name[name]

    def is_alive(self, name):
        node = self.by_name.get(name)
        return bool(node) and all(each["status"] == "True" for each in node["status"].get("conditions", ()))

    def is_silent(self, vmi):
        return bool(node_of(vmi)) and not self.is_alive(node_of(vmi))

    def is_fenced(self, name):
        return name not in self.by_name or OUT_OF_SERVICE in self.by_name[name]["spec"].get("taints", ())

    def drain(self, name):
        """As kubectl does, which asks again until it is interrupted."""
        self.by_name[name]["spec"]["unschedulable"] = True
        self.draining.add(name)

    def uncordon(self, name):
        self.by_name[name]["spec"].pop("unschedulable", None)
        self.draining.discard(name)

    def evict(self, vmi):
        """KubeVirt's webhook, and for the first release's instances an API server with no budget in the way."""
        if vmi["spec"].get("evictionStrategy") != "External":
            self._cluster.delete(kinds.VMI, vmi["metadata"]["name"], is_checked=False)
        elif "evacuationNodeName" not in vmi["status"]:
            self._cluster.touched(vmi)["status"]["evacuationNodeName"] = node_of(vmi)

    def kill(self, name):
        self._report(name, "Unknown")
        for vmi in self._vmis.values():
            if node_of(vmi) == name:
                ready = next(
                    each
                    for each in self._cluster.touched(vmi)["status"]["conditions"]
                    if each["type"] == "Ready"
                )
                ready |= {"status": "False", "lastTransitionTime": timestamp(self._cluster.now)}

    def fence(self, name):
        self.by_name[name]["spec"]["taints"] = [OUT_OF_SERVICE]

    def revive(self, name):
        self.by_name[name]["spec"].pop("taints", None)
        if not self.is_alive(name):
            self._report(name, "True")

    def delete_by_force(self, vmi):
        self.ghosts.append(self._vmis.pop(vmi["metadata"]["name"]))

    def _report(self, name, status):
        self._cluster.now += 50
        ready = {"type": "Ready", "status": status, "lastTransitionTime": timestamp(self._cluster.now)}
        self.by_name[name]["status"]["conditions"] = [ready]

    def step(self):
        self.ghosts = [
            each for each in self.ghosts if self.is_silent(each) and not self.is_fenced(node_of(each))
        ]
        for vmi in self._vmis.values():
            if node_of(vmi) in self.draining and not is_terminating(vmi):
                self.evict(vmi)
        for migration in self._cluster.objects[kinds.MIGRATION].values():
            if migration.get("status", {}).get("phase") not in ("Succeeded", "Failed"):
                self._cluster.touched(migration)["status"] = self._migrate(migration)

    def _migrate(self, migration):
        vmi = self._vmis.get(migration["spec"]["vmiName"])
        if not vmi or is_terminating(vmi) or self.is_silent(vmi) or not node_of(vmi):
            return {"phase": "Failed"}
        status = self._cluster.touched(vmi)["status"]
        if "status" not in migration:
            if not (target := self.choose(vmi)):
                return {"phase": "Failed"}
            status["migrationState"] = {"sourceNode": node_of(vmi), "targetNode": target}
            return {"phase": "Running"}
        state = status.setdefault("migrationState", {})
        state["completed"] = True
        if self.migrations_fail or not self.is_alive(state.get("targetNode")):
            state |= {"failed": True, "failureReason": "the link is too slow"}
            return {"phase": "Failed", "migrationState": dict(state)}
        status["nodeName"] = state["targetNode"]
        status.pop("evacuationNodeName", None)
        self.migrated.append(vmi["metadata"]["name"])
        return {"phase": "Succeeded"}

    def choose(self, vmi):
        """Any node but its own. Like the scheduler, it knows nothing of who has a ReadWriteOnce claim attached."""
        affinity = vmi["spec"].get("affinity", {})
        preferred = affinity.get("podAntiAffinity", {}).get(PREFERRED, ())

        def crowding(node):
            return sum(
                each["weight"] * len(self._beside(node, [each["podAffinityTerm"]])) for each in preferred
            )

        fit = [node for name, node in self.by_name.items() if name != node_of(vmi) and self._fits(node, vmi)]
        return min(fit, key=crowding)["metadata"]["name"] if fit else None

    def _fits(self, node, vmi):
        spec, labels = vmi["spec"], node["metadata"]["labels"]
        affinity = spec.get("affinity", {})
        together = affinity.get("podAffinity", {}).get(REQUIRED, ())
        is_first = not any(self._beside(each, together) for each in self.by_name.values() if together)
        apart = affinity.get("podAntiAffinity", {}).get(REQUIRED, ())
        node_terms = [affinity.get("nodeAffinity", {}).get(REQUIRED), *self._cluster.node_affinities(vmi)]
        return (
            self.is_alive(node["metadata"]["name"])
            and not node["spec"].get("unschedulable")
            and spec.get("nodeSelector", {}).items() <= labels.items()
            and all(
                any(_selects(term, labels) for term in each["nodeSelectorTerms"])
                for each in node_terms
                if each
            )
            and (is_first or bool(self._beside(node, together)))
            and not any(self._beside(node, [term]) for term in apart)
        )

    def _beside(self, node, terms):
        """The instances that meet all the terms, in the node's topology."""

        def meets(vmi, term):
            key, state = term["topologyKey"], vmi["status"].get("migrationState", {})
            pods = map(
                self.by_name.get, (node_of(vmi), not state.get("completed") and state.get("targetNode"))
            )
            place = node["metadata"]["labels"].get(key)
            is_near = place and any(each and each["metadata"]["labels"].get(key) == place for each in pods)
            return is_near and _selects(term["labelSelector"], vmi["metadata"].get("labels", {}))

        return [vmi for vmi in self._vmis.values() if all(meets(vmi, term) for term in terms)]
