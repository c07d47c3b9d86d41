"""The nine invariants of docs/architecture.md, after every step of random lives of one application.

What each instance should have is worked out from the owner's design and from what the guests were seen to get.
GRIDWIRE_TEST_STEPS sets the length of a run, and GRIDWIRE_TEST_SEED makes it another.
"""

import base64
import json
import os
import re
from collections import Counter, defaultdict
from unittest import mock

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from gridwire.errors import GridwireError
from gridwire.manifests import machines
from gridwire.model import kinds, labels
from gridwire.model.faults import Invalid
from gridwire.model.objects import annotation, is_terminating
from tests.core.memory_cluster import configs_of, disks_of, is_on, is_running, spec_of
from tests.core.memory_nodes import node_of
from tests.core.samples import application, compiled
from tests.core.world import World
from tests.planner import node_events, switching
from tests.planner.design import CLASSES, NO_SUCH_IMAGE, OUTSIDE_CLAIM, POISON, Design, Member

STEPS_PER_LIFE = 25
REMEMBERED_EDITS = 8
"""The ledger keeps an address that nothing uses for ten revisions."""
TALLY = Counter()

firsts = st.sampled_from("abc")
volumes = st.sampled_from("vw")
picks = st.integers(0, 11)
paces = st.sampled_from([None, None, None, 0, 1, 2, 4])
"""How many passes the operator gets before the next step. None is as many as it wants."""


def changes_to(part, keys, **fields):
    return st.one_of(st.tuples(st.just(part), keys, st.just(name), values) for name, values in fields.items())


settings_of_members = changes_to(
    "members",
    firsts,
    mark=st.sampled_from(["new", "new", POISON]),
    memory=st.sampled_from([256, 128]),
    label=st.sampled_from(["x", None]),
    pod_label=st.sampled_from(["x", None]),
)
shapes_of_members = changes_to(
    "members",
    firsts,
    class_name=st.sampled_from(CLASSES),
    replicas=st.integers(0, 2),
    server=firsts | st.none(),
    is_renamed=st.booleans(),
    exists=st.booleans(),
    on_drain=st.sampled_from(["Block", None]),
)
uses_of_volumes = changes_to("members", firsts, volume=volumes | st.none()) | st.tuples(
    st.just("swap"), firsts, firsts, st.none()
)
of_classes = changes_to(
    "classes",
    st.sampled_from(CLASSES),
    is_disposable=st.booleans(),
    has_tpm=st.booleans(),
    image=st.sampled_from(["two", "one", NO_SUCH_IMAGE]),
    size=st.sampled_from([2, 1]),
)
of_volumes = changes_to(
    "volumes",
    volumes,
    size=st.sampled_from([2, 1]),
    is_disposable=st.booleans(),
    is_per_replica=st.booleans(),
    source=st.sampled_from(["one", None, NO_SUCH_IMAGE]),
    claim=st.sampled_from([OUTSIDE_CLAIM, None, "mistyped"]),
)
of_secrets = st.tuples(st.just("secret"), st.none(), st.none(), st.sampled_from(["rotated", None, "key"]))
of_wires = st.tuples(st.just("wires"), st.none(), st.none(), st.sampled_from(["bridge", None, "vxlan"]))
changes = (
    of_wires
    | settings_of_members
    | shapes_of_members
    | uses_of_volumes
    | of_classes
    | of_volumes
    | of_secrets
)


def editing(what):
    """A rule for each kind of edit, so that many of the steps are edits."""

    def edit(self, changes, pace):
        self.edit(changes, pace)

    return rule(changes=what, pace=paces)(edit)


def pick(choices, number):
    return sorted(choices)[number % len(choices)]


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.renderer = None

    def set_up(self, wires, access_mode):
        self.design = Design()
        self.earlier, self.environments = [self.design], {}
        self.allowed_marks = self.design.marks()
        self.world = world = World(
            [*self.design.definitions(), application({}) | {"spec": self.design.spec() | {"wires": wires}}],
            False,
        )
        self.cluster, self.objects, self.spec = world.cluster, world.children, world.application["spec"]
        self.nodes, self.cluster.access_modes = self.cluster.nodes, [access_mode]
        for name in ("node-b", "node-c"):
            self.nodes.add(name)
        self.cluster.add_claim(OUTSIDE_CLAIM)
        self.cluster.has_image = lambda url: not url.endswith(NO_SUCH_IMAGE)
        self.cluster.is_healthy = lambda vmi: self.told(vmi).get("mark") != POISON
        self.cluster.on_end = self.check_loss
        world.says = lambda instance: {"ready": self.cluster.is_healthy(world.running[instance])}
        world.before_write, world.after_write = self.check_stop, lambda action: self.check_writers()
        self.precious = {self.objects[kinds.CLAIM][OUTSIDE_CLAIM]["metadata"]["uid"]: OUTSIDE_CLAIM}
        self.lost, self.disks, self.identities, self.tpms = set(), {}, {}, {}
        self.refused, self.edits = None, 0
        self.renderer = self.taken = None
        self.go()

    def teardown(self):
        if self.renderer:
            self.renderer.stop()

    # What the guests have

    def told(self, machine):
        texts = []
        for kind, name in configs_of(machine):
            # A guest keeps what it was told when the object is deleted.
            if obj := self.objects[kind].get(name):
                self.environments[kind, name] = obj["data"].get("environment", "")
            text = self.environments.get((kind, name), "")
            texts.append(base64.b64decode(text).decode() if kind is kinds.SECRET else text)
        return dict(re.findall(r"export (\w+)=(.*)", "".join(texts)))

    def claim_uid(self, machine, disk):
        volume = next(each for each in spec_of(machine)["volumes"] if each["name"] == f"v-{disk}")
        name = volume.get("dataVolume", {}).get("name") or volume["persistentVolumeClaim"]["claimName"]
        return self.objects[kinds.CLAIM][name]["metadata"]["uid"], name

    def is_serving(self, vmi):
        return is_running(vmi) and self.cluster.is_healthy(vmi)

    def uids(self):
        return {name: vmi["metadata"]["uid"] for name, vmi in self.world.running.items()}

    def is_converged(self):
        return self.is_at_rest and self.world.phase == "Running"

    def is_undisturbed(self):
        strangers = self.objects[kinds.VM].keys() & {"stranger"}
        return self.is_converged() and not (
            self.refused or strangers or self.cluster.node["spec"] or self.lost
        )

    def go(self, pace=None):
        self.is_at_rest = pace is None
        if pace is None:
            self.world.settle()
        for _ in range(pace or 0):
            self.world.step()

    def come_to_rest(self):
        if not self.is_at_rest:
            self.go()

    # Steps

    def apply(self, design):
        self.design, self.edits = design, self.edits + 1
        self.earlier.append(design)
        switches = {key: self.spec[key] for key in ("state", "updatePolicy", "wires") if key in self.spec}
        self.spec.clear()
        self.spec |= design.spec() | switches
        self.world.objects[:-1] = design.definitions()
        self.world.edited(settle=False)
        # A first revision needs no approval.
        if self.spec.get("updatePolicy") != "Manual" or not self.world.status.get("activeRevision"):
            self.accept()

    def accept(self):
        if self.design.marks() <= self.allowed_marks:
            return
        try:
            is_valid = not compiled(self.world.objects).waiting
        except Invalid:
            is_valid = False
        if is_valid:
            self.allowed_marks |= self.design.marks()

    edit_a_setting = editing(st.tuples(settings_of_members))
    edit_a_member = editing(st.tuples(shapes_of_members))
    edit_a_class = editing(st.tuples(of_classes))
    edit_a_volume = editing(st.tuples(of_volumes))
    move_a_volume = editing(st.tuples(uses_of_volumes))
    move_to_other_wires = editing(st.tuples(of_wires))
    edit_two_things = editing(st.tuples(changes, changes))
    edit_three_things = editing(st.tuples(changes, changes, changes))

    @initialize(
        is_manual=st.booleans(),
        wires=st.sampled_from(["vxlan", "bridge"]),
        access_mode=st.sampled_from(["ReadWriteOnce", "ReadWriteMany"]),
    )
    def begin(self, is_manual, wires, access_mode):
        self.set_up(wires, access_mode)
        self.set_policy(is_manual, None)

    def edit(self, edit, pace):
        design = self.design.copy()
        for part, key, name, value in edit:
            if part == "secret":
                design.api_key = value
            elif part == "wires":
                design.wires = value
            elif part == "swap":
                if key in design.members and name in design.members:
                    one, other = design.members[key], design.members[name]
                    one.volume, other.volume = other.volume, one.volume
            elif name == "exists" and not value:
                design.members.pop(key, None)
            elif part == "members":
                member = design.members.setdefault(key, Member("live"))
                setattr(member, name, f"m{self.edits}" if value == "new" else value)
            else:
                setattr(getattr(design, part)[key], name, value)
        self.change_to(design, pace)

    @rule(back=st.integers(2, 4), pace=paces)
    def revert(self, back, pace):
        self.change_to(self.earlier[-min(back, len(self.earlier))], pace)

    def change_to(self, design, pace):
        was, before, is_watched = self.design, self.uids(), self.is_undisturbed() and pace is None
        shape = self.shape()
        self.apply(design)
        foreseen = self.foresee() if is_watched else None
        self.go(pace)
        if not is_watched:
            return
        after = self.uids()
        restarted = {name for name in before.keys() & after.keys() if before[name] != after[name]}
        if self.world.phase in ("Invalid", "Waiting", "ChangesPending"):
            assert self.shape() == shape, "One gate: an edit that was not accepted has changed an object"
        for name in restarted:
            first, _ = design.instances()[name]
            assert was.reach(first) != design.reach(first), f"Quiet: nothing in the edit reaches {name}"
        poisoned = [
            name for name in before.keys() & after.keys() if not self.is_serving(self.world.running[name])
        ]
        assert len(poisoned) <= 1, "One gate: the rollout went on past a broken replica"
        if self.world.phase == "Running":
            assert foreseen is not None, "The plan is what happens: it refused an edit that went through"
            happened = {
                "restart": restarted,
                "create": after.keys() - before.keys() - self.stopped_instances(),
                "delete": was.instances().keys() - design.instances().keys(),
            }
            foreseen["create"] -= self.stopped_instances()
            assert {effect: foreseen[effect] for effect in happened} == happened, "The plan is what happens"

    def foresee(self):
        try:
            changes = self.world.preview().changes
        except GridwireError:
            return None
        foreseen = defaultdict(set)
        for change in (each for each in changes if each.kind == "Instance"):
            foreseen[change.effect].add(change.name)
        return foreseen

    def shape(self):
        return {
            (kind, name): (obj["metadata"]["uid"], json.dumps([obj.get("spec"), obj.get("data")]))
            for kind in kinds.CHILDREN
            for name, obj in self.objects[kind].items()
            if not name.endswith(("-ledger", "-usage", "-generated"))
        }

    @rule(is_manual=st.booleans(), pace=paces)
    def set_policy(self, is_manual, pace):
        self.spec["updatePolicy"] = "Manual" if is_manual else "Rolling"
        self.apply(self.design)
        self.go(pace)

    @precondition(lambda self: self.spec.get("updatePolicy") == "Manual")
    @rule(pace=paces)
    def approve(self, pace):
        self.come_to_rest()
        self.accept()
        self.annotations[labels.APPROVED] = self.world.status.get("revision", "")
        self.go(pace)

    @property
    def annotations(self):
        return self.world.application["metadata"]["annotations"]

    @rule(state=st.sampled_from(["Running", "Running", "Stopped"]), pace=paces)
    def set_state(self, state, pace):
        self.spec["state"] = state
        self.world.edited(settle=False)
        self.go(pace)

    def stopped_instances(self):
        asked = json.loads(self.annotations.get(labels.POWER) or "{}")
        return {name for name, state in asked.items() if state == "Stopped"}

    @precondition(lambda self: self.cluster.instances(kinds.VM))
    @rule(number=picks, is_stop=st.booleans(), pace=paces)
    def stop_or_start(self, number, is_stop, pace):
        stopped = (
            self.stopped_instances() | {pick(self.cluster.instances(kinds.VM), number)} if is_stop else ()
        )
        self.annotations[labels.POWER] = json.dumps(dict.fromkeys(stopped, "Stopped"))
        self.go(pace)

    @precondition(lambda self: self.world.running)
    @rule(number=picks, is_reset=st.booleans(), pace=paces)
    def restart_or_reset(self, number, is_reset, pace):
        name, before, is_watched = pick(self.world.running, number), self.uids(), self.is_undisturbed()
        vmi = self.world.running[name]
        if is_reset:
            uid, claim = self.claim_uid(vmi, "boot")
            made_by = self.objects[kinds.DATA_VOLUME].get(claim, {}).get("metadata", {}).get("uid", uid)
            self.annotations[labels.RECLONE] = f"{self.annotations.get(labels.RECLONE, '')},{uid},{made_by}"
            self.give_up(uid)
        else:
            self.annotations[labels.RESTART] = vmi["metadata"]["uid"]
        self.go(pace)
        if is_watched and self.is_converged():
            assert {each for each, uid in self.uids().items() if uid != before[each]} == {name}, "Quiet"

    @precondition(lambda self: self.is_undisturbed() and self.disks)
    @rule(number=picks, goes_back=st.booleans(), pace=paces)
    def put_a_volume_on_another_claim(self, number, goes_back, pace):
        """As `gridwire volume move` and `volume use` do."""
        claims, before = self.objects[kinds.CLAIM], self.uids()
        used = {claim for vmi in self.world.running.values() for claim in disks_of(vmi)}
        kept = {each.name: each for each in switching.active(self.world).claims if each.is_kept}
        if not used & kept.keys():
            return
        old = kept[pick(used & kept.keys(), number)]
        users = {name for name, vmi in self.world.running.items() if old.name in disks_of(vmi)}
        first = old.key.rpartition("@")[2]
        is_free = first in claims and first not in kept and not is_terminating(claims[first])
        new = first if goes_back and is_free else switching.copy_of(self.world, old.volume)
        was, uid = (claims[name]["metadata"]["uid"] for name in (old.name, new))
        self.precious[uid] = new
        self.disks = {key: uid if value == was else value for key, value in self.disks.items()}
        switching.switch(self.world, {old.volume: new})
        self.go(pace)
        if self.is_converged():
            assert {each for each, uid in self.uids().items() if uid != before[each]} == users, "Quiet"

    @precondition(lambda self: self.is_undisturbed())
    @rule()
    def take_a_snapshot(self):
        name = f"s{self.world.writes}"
        self.taken = name, self.design, dict(self.identities), *switching.snapshot(self.world, name)

    @precondition(
        lambda self: (
            self.taken and self.is_at_rest and not self.refused and self.spec.get("updatePolicy") != "Manual"
        )
    )
    @rule(is_declared=st.booleans(), pace=paces)
    def restore(self, is_declared, pace):
        """Whatever has been edited or broken since. The claims that it replaces stay precious."""
        name, design, identities, record, volumes = self.taken
        if is_declared and not (self.is_undisturbed() and design is self.design):
            return
        before = set(self.objects[kinds.CLAIM])
        self.apply(design)
        if is_declared:
            self.spec["restore"], pace = {"snapshot": name, "attempt": self.edits}, None
        else:
            switching.restore(self.world, record, volumes)
            self.identities = {
                key: (identity, self.edits)
                for key, (identity, _) in identities.items()
                if key in design.instances().values()
            }
        self.disks = {}
        self.go(pace)
        if self.is_converged():
            held = {each.name for each in volumes}
            claims = {each.name for each in switching.active(self.world).claims if each.volume in held}
            assert len(claims) == len(held) and not claims & before, "The plan is what happens"

    def give_up(self, uid):
        self.precious[uid] = None
        self.disks = {key: value for key, value in self.disks.items() if value != uid}

    @rule(
        kind=st.sampled_from(
            [kinds.VM, kinds.VM, kinds.VMI, kinds.CONFIG_MAP, kinds.SECRET, kinds.ATTACHMENT]
        ),
        number=picks,
    )
    def delete_a_child(self, kind, number):
        self.come_to_rest()
        names = [name for name in self.objects[kind] if name != "stranger" and not name.endswith("-usage")]
        if not names or self.refused:
            return
        name = pick(names, number)
        was = self.objects[kind][name]
        instance, mark = (
            annotation(was, labels.INSTANCE),
            self.told(was).get("mark") if kind is kinds.VM else None,
        )
        is_staying = not any(
            "removal" in each.get("pending", "") for each in self.world.status.get("instances", ())
        )
        if "-revision-" in name and not self.is_converged():
            return  # Nothing could make it again.
        before = self.uids()
        self.cluster.delete(kind, name, is_checked=False)
        self.go()
        if (
            kind is kinds.VM
            and is_staying
            and instance in self.design.instances()
            and is_on(was | {"metadata": {}})
        ):
            again = self.objects[kind].get(name)
            assert again, f"Repair always works: {name} has not come back"
            assert (
                mark == POISON
                or instance not in before
                or self.told(again).get("mark") != POISON
                or self.poisoned_now()
            ), "One gate"
        if kind in (kinds.CONFIG_MAP, kinds.SECRET, kinds.ATTACHMENT):
            assert self.uids() == before, f"Quiet: the loss of {name} has restarted an instance"

    def poisoned_now(self):
        """It is the first to have the change, whose turn came with the deletion."""
        return sum(not self.is_serving(vmi) for vmi in self.world.running.values()) <= 1

    @precondition(lambda self: self.is_converged() and self.disks)
    @rule(number=picks)
    def lose_a_disk(self, number):
        uid = pick(set(self.disks.values()), number)
        name = self.precious[uid]
        if name != OUTSIDE_CLAIM and any(name in disks_of(vmi) for vmi in self.world.running.values()):
            self.give_up(uid)
            self.lost.add(name)
            self.cluster.delete(kinds.CLAIM, name, is_checked=False)
            for vmi in [each for each in self.world.running.values() if name in disks_of(each)]:
                self.cluster.delete(kinds.VMI, vmi["metadata"]["name"], is_checked=False)
            self.go()
            assert name not in self.objects[kinds.CLAIM], "Kept stays kept: a lost disk has come back blank"
            assert self.refused or self.world.phase == "VolumeMissing"
            self.purge()

    def purge(self):
        """As `gridwire volume purge` does."""
        data = self.cluster.touched(self.objects[kinds.CONFIG_MAP]["app-ledger"])["data"]
        ledger = json.loads(data["ledger.json"])
        ledger["initialised"] = [name for name in ledger["initialised"] if name not in self.lost]
        data["ledger.json"] = json.dumps(ledger)
        self.lost.clear()
        self.go()

    @rule(
        refused=st.none()
        | st.sampled_from(
            ["growth", "templates", "ledger", "revisions", "configuration", "volumes", "attachments"]
        ),
        pace=paces,
    )
    def refuse(self, refused, pace):
        def refuses(verb, kind, obj):
            name = obj["metadata"]["name"]
            before = self.objects[kind].get(name) or {"spec": {}}
            return {
                "growth": kind is kinds.CLAIM and verb == "replace" and obj["spec"] != before["spec"],
                "templates": kind is kinds.VM
                and verb == "replace"
                and obj["spec"]["template"] != before["spec"].get("template"),
                "ledger": name == "app-ledger",
                "revisions": verb == "create" and "-revision-" in name,
                "configuration": verb == "create"
                and kind is kinds.SECRET
                and annotation(obj, labels.INSTANCE),
                "volumes": verb == "create" and kind is kinds.DATA_VOLUME,
                "attachments": verb == "create" and kind is kinds.ATTACHMENT,
            }.get(refused)

        self.refused, self.cluster.refuses = refused, refuses
        self.go(pace)

    @precondition(lambda self: self.refused != "templates")
    @rule(is_active=st.booleans())
    def install_a_webhook(self, is_active):
        def mutates(vm):
            spec = spec_of(vm)
            spec["tolerations"] = [{"key": "added"}]
            spec["domain"]["resources"]["requests"]["cpu"] = "1100m"

        if is_active:
            self.cluster.mutates = mutates
            for vm in (each for name, each in self.objects[kinds.VM].items() if name != "stranger"):
                if "tolerations" not in spec_of(vm):
                    self.cluster.replace(kinds.VM, vm)
            before = self.uids() if self.is_converged() else None
            self.go()
            assert before in (None, self.uids()), "Quiet"

    @rule(is_cordoned=st.booleans(), pace=paces)
    def cordon(self, is_cordoned, pace):
        self.come_to_rest()
        for node in self.nodes.by_name.values():
            node["spec"] = {"unschedulable": True} if is_cordoned else {}
        self.go(pace)

    def has_unaccepted_edits(self):
        return (
            self.refused
            or self.world.status.get("awaitsApproval")
            or self.world.plan.status["phase"] in ("Invalid", "Waiting", "WriteRefused")
        )

    @precondition(lambda self: self.is_undisturbed())
    @rule(number=picks, pace=paces)
    def drain_a_node_and_do_nothing_else(self, number, pace):
        self.drain_a_node(number, None, pace, migrations_fail=False)

    def a_busy_node(self, number):
        self.come_to_rest()
        busy = {node_of(vmi) for vmi in self.world.running.values()}
        return pick(busy, number) if busy and not self.cluster.node["spec"] else None

    @rule(number=picks, meanwhile=st.none() | st.tuples(changes), pace=paces, migrations_fail=st.booleans())
    def drain_a_node(self, number, meanwhile, pace, migrations_fail):
        if not (node := self.a_busy_node(number)):
            return
        was_undisturbed, before = self.is_undisturbed(), self.uids()
        foreseen = {each["name"]: each.get("onDrain") for each in self.world.status["instances"]}
        here = node_events.left_on(self.cluster, node)
        self.nodes.migrations_fail = migrations_fail
        self.nodes.drain(node)
        self.go(pace)
        if meanwhile:
            self.world.restart_operator()
            self.edit(meanwhile, 0)
        self.go()
        self.world.run(80 * migrations_fail, step=20)
        left = node_events.left_on(self.cluster, node)
        for name in () if self.refused else left:
            said = self.world.instance(name)
            assert re.search(node_events.EXCUSES, said.get("message", "")), f"Progress: {said}"
        if was_undisturbed and not (meanwhile or migrations_fail):
            TALLY["drains"] += 1
            restarted = {name for name, uid in self.uids().items() if uid != before[name]}
            assert left == {name for name in here if foreseen[name] == "Block"}, "Status is always true"
            assert restarted == {name for name in here if foreseen[name] in ("Roll", "Restart")}, "Quiet"
        self.nodes.migrations_fail = False
        self.nodes.uncordon(node)
        staying = {name: self.uids().get(name) for name in left}
        self.go()
        if was_undisturbed and not meanwhile:
            assert staying.items() <= self.uids().items(), (
                "Quiet: a drain has gone on after it was called off"
            )

    @rule(
        number=picks, meanwhile=st.none() | st.tuples(changes), by_force=st.booleans(), returns=st.booleans()
    )
    def lose_a_node(self, number, meanwhile, by_force, returns):
        if not (node := self.a_busy_node(number)):
            return
        was_undisturbed, before = self.is_undisturbed(), self.uids()
        here = node_events.left_on(self.cluster, node)
        self.nodes.kill(node)
        self.go()
        if is_forced := by_force and self.world.phase == "NodeLost" and not self.refused:
            self.nodes.delete_by_force(self.cluster.instances(kinds.VMI)[pick(here, number)])
        if meanwhile:
            self.world.restart_operator()
            self.edit(meanwhile, 0)
        self.world.run(400, step=200)
        if was_undisturbed and not meanwhile:
            assert self.world.phase == "NodeLost" and "out-of-service" in self.world.message, "Progress"
        if not returns:
            self.nodes.fence(node)
            self.go()
        self.nodes.revive(node)
        self.go()
        if was_undisturbed and not (meanwhile or is_forced):
            TALLY["losses"] += 1
            restarted = {name for name, uid in before.items() if self.uids()[name] != uid}
            assert restarted == (set() if returns else here), "Quiet"

    @rule(number=picks, writes=st.booleans(), pace=paces)
    def a_stranger_comes_or_goes(self, number, writes, pace):
        self.come_to_rest()
        free = [
            name
            for name, claim in self.objects[kinds.CLAIM].items()
            if name not in self.users()
            and self.precious.get(claim["metadata"]["uid"])
            and not is_terminating(claim)
        ]
        if "stranger" in self.objects[kinds.VM]:
            self.cluster.delete(kinds.VM, "stranger", is_checked=False)
        elif free:
            self.cluster.add_stranger("stranger", pick(free, number), writes)
        self.go(pace)

    @rule(is_upgrade=st.booleans())
    def restart_the_operator(self, is_upgrade):
        before = self.uids() if self.is_converged() and not self.refused else None
        if is_upgrade and before is not None:
            self.teardown()
            render, release = machines._platform, f"release-{self.world.writes}"
            self.renderer = mock.patch.object(
                machines, "_platform", lambda *given: render(*given) | {"subdomain": release}
            )
            self.renderer.start()
        self.world.restart_operator()
        self.go()
        assert before in (None, self.uids()), "Quiet: a new operator has restarted an instance"

    @precondition(lambda self: not self.refused)
    @rule(back=st.integers(1, 2), pace=paces)
    def delete_and_apply_again(self, back, pace):
        self.world.delete()
        assert not self.cluster.instances(kinds.VMI), "Stop always works"
        self.world.create()
        self.apply(self.earlier[-min(back, len(self.earlier))])
        self.go(pace)

    @rule()
    def put_everything_right(self):
        self.refuse(None, 0)
        for node in self.nodes.by_name.values():
            node["spec"] = {}
        if "stranger" in self.objects[kinds.VM]:
            self.cluster.delete(kinds.VM, "stranger", is_checked=False)
        self.spec |= {"state": "Running", "updatePolicy": "Rolling"}
        self.annotations.pop(labels.POWER, None)
        sound = next(each for each in reversed(self.earlier) if self.is_sound(each))
        self.apply(sound)
        self.go()
        assert self.world.phase == ("Running" if sound.instances() else "Stopped"), (
            f"Progress: {self.world.message}"
        )

    def is_sound(self, design):
        if re.search(f"{POISON}|{NO_SUCH_IMAGE}|mistyped", repr(design)) or not design.api_key:
            return False
        try:
            compiled([*design.definitions(), application({}) | {"spec": design.spec()}])
        except Invalid:
            return False
        return True

    # Checks

    def users(self):
        users = defaultdict(dict)
        for machine in (*filter(is_on, self.objects[kinds.VM].values()), *self.objects[kinds.VMI].values()):
            for claim, writes in disks_of(machine).items():
                name = machine["metadata"]["name"]
                users[claim][name] = writes or users[claim].get(name)
        return users

    def check_writers(self):
        node_events.check_ghosts(self.cluster)
        for claim, users in self.users().items():
            assert len(users) == 1 or not any(users.values()), f"One writer: {sorted(users)} have {claim}"

    def check_loss(self, obj):
        name = self.precious.get(obj["metadata"]["uid"])
        assert not name, f"Kept stays kept: {name} has been deleted"

    def check_stop(self, action):
        """Of a guest that serves, for the sake of a change."""
        vm, vmi = (self.objects[kind].get(action.name) for kind in (kinds.VM, kinds.VMI))
        is_restart = action.kind is kinds.VMI and action.verb == "delete"
        is_halt = action.kind is kinds.VM and action.body and action.body["spec"]["runStrategy"] == "Halted"
        if not (is_restart or is_halt) or not (vm and vmi and is_on(vm) and self.is_serving(vmi)):
            return
        if node_events.is_for_a_node(action):
            if not self.nodes.is_silent(vmi):
                node_events.check_eviction(self, action, vmi)
            return
        is_asked = (
            self.spec.get("state") == "Stopped" or annotation(vm, labels.INSTANCE) in self.stopped_instances()
        )
        is_asked = is_asked or switching.is_under_way(self.world)
        if is_halt and (is_asked or is_terminating(self.world.application)):
            return
        assert not all(each["spec"] for each in self.nodes.by_name.values()), (
            f"Look before stopping: no node can take {action.name}"
        )
        for claim in disks_of(vm) if is_restart else ():
            volume = self.objects[kinds.DATA_VOLUME].get(claim)
            assert claim in self.objects[kinds.CLAIM], f"Look before stopping: there is no claim {claim}"
            source = volume and volume["spec"]["source"].get("pvc", {}).get("name")
            if source and volume["status"]["phase"] != "Succeeded":
                image = self.objects[kinds.DATA_VOLUME][source]
                assert image["status"]["phase"] == "Succeeded", f"Look before stopping: {claim} has no image"

    @invariant()
    def hold(self):
        TALLY["steps"] += 1
        self.check_writers()
        for vm in self.cluster.instances(kinds.VM).values():
            mark = self.told(vm).get("mark")
            assert mark in (None, *self.allowed_marks), f"One gate: {mark} was never valid and approved"
        if self.is_at_rest:
            self.check_rest()
        if self.is_converged():
            TALLY["converged"] += 1
            self.check_instances()

    def check_rest(self):
        """That it has come to rest shows that it writes nothing there."""
        world = self.world
        vmis = self.cluster.instances(kinds.VMI)
        off = vmis.keys() if self.spec.get("state") == "Stopped" else self.stopped_instances()
        assert not vmis.keys() & off, "Stop always works"
        said = {each["name"] for each in world.status.get("instances", ()) if each["state"] == "Ready"}
        assert said == {name for name, vmi in vmis.items() if self.is_serving(vmi)}, "Status is always true"
        TALLY[world.phase] += 1
        if world.phase not in ("Running", "Stopped"):
            named = (
                "approve|Application/|Secret|denied|mistyped|cordoned|stranger|cannot pull|stopped before|Waiting"
                "|starting|deleted"
            )
            if POISON in self.allowed_marks:
                named += "|start timeout"
            assert re.search(named, f"{world.message}{world.status.get('instances')}"), (
                f"Progress: {world.message}"
            )

    def check_instances(self):
        """It has converged, so each instance is as designed, with what it had before."""
        design, running = self.design, self.world.running
        assert running.keys() == design.instances().keys() - self.stopped_instances(), "Progress"
        for name, vmi in running.items():
            first, index = design.instances()[name]
            member, told = design.members[first], self.told(vmi)
            kind, volume = design.classes[member.class_name], design.volumes.get(member.volume)
            assert (told["mark"], told["api"]) == (member.mark, design.api_key), "The plan is what happens"
            assert spec_of(vmi)["domain"]["memory"]["guest"] == f"{member.memory}Mi", (
                "The plan is what happens"
            )

            identity, seen_at = self.identities.get((first, index), (None, 0))
            now = told["GRIDWIRE_ADDRESS_in"], told["password"]
            assert identity in (None, now) or self.edits - seen_at > REMEMBERED_EDITS, (
                f"A revert is a revert: {name}"
            )
            self.identities[first, index] = now, self.edits

            vm = self.objects[kinds.VM][vmi["metadata"]["name"]]
            teams = [each["metadata"]["labels"].get("team") for each in (vm, vmi)]
            assert teams == [member.label, member.pod_label], "The plan is what happens"
            if kind.has_tpm:
                state = vmi["status"]["tpm"]
                assert self.tpms.setdefault((first, index), state) == state, (
                    f"Kept stays kept: the TPM of {name}"
                )

            kept = {} if kind.is_disposable else {(first, index): "boot"}
            if volume and (volume.claim or not volume.is_disposable):
                whose = (first, index) if volume.is_per_replica and not volume.claim else ()
                kept[volume.claim or member.volume, *whose] = "data"
            for owner, disk in kept.items():
                uid, claim = self.claim_uid(vmi, disk)
                if self.precious.setdefault(uid, claim):
                    assert self.disks.setdefault(owner, uid) == uid, (
                        f"A revert is a revert: {name} is on {claim}"
                    )
            if kind.is_disposable:
                uid, claim = self.claim_uid(vmi, "boot")
                assert not self.precious.get(uid), f"Kept stays kept: {claim} has become disposable"


def test_the_invariants_hold_through_random_lives():
    steps, seed = (
        int(os.environ.get("GRIDWIRE_TEST_STEPS", 1000)),
        int(os.environ.get("GRIDWIRE_TEST_SEED", 0)),
    )
    settings = hypothesis.settings(
        max_examples=steps // STEPS_PER_LIFE,
        stateful_step_count=STEPS_PER_LIFE,
        derandomize=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate],
    )
    run_state_machine_as_test(hypothesis.seed(seed)(Life), settings=settings)
    print(dict(TALLY))
    assert TALLY["steps"] > TALLY["converged"] > TALLY["steps"] / 10
