"""Small applications for the planner's tests in memory."""

from gridwire.model import kinds
from tests.core.memory_cluster import disks_of
from tests.core.samples import HTTP_IN, HTTP_OUT, appliance, application, boot
from tests.core.world import World

V = {"v": {"size": "1Gi"}}


def box(name="box", image="base:1", disposable=True, size="1Gi", **spec):
    volumes = {
        "boot": boot(image, disposable=disposable, size=size),
        "data": {"type": "placeholder", "mount": "/d"},
    }
    terminals = {"in": HTTP_IN, "out": HTTP_OUT}
    return appliance(name, volumes, terminals=terminals, properties={"word": {"default": "one"}}, **spec)


def member(class_name="box", data=None, word=None, **more):
    return {
        "class": class_name,
        **({"volumes": {"data": data}} if data else {}),
        **({"properties": {"word": word}} if word else {}),
        **more,
    }


class Edits(World):
    """A running application. A guest that is told the word "poison" never becomes ready."""

    def __init__(self, members, classes=(), **spec):
        super().__init__([*(classes or [box()]), application(members, **spec)], settle=False)
        self.spec = self.application["spec"]
        self.cluster.is_healthy = lambda vmi: "poison" not in self.config(vmi)
        self.says = lambda instance: {"ready": self.cluster.is_healthy(self.running[instance])}
        self.settle()
        self.new_boots()

    def config(self, machine):
        volumes = machine["spec"].get("template", machine)["spec"]["volumes"]
        names = (each["configMap"]["name"] for each in volumes if "configMap" in each)
        return "".join(self.children[kinds.CONFIG_MAP][name]["data"].get("environment", "") for name in names)

    def write(self, **spec):
        """Changes the manifest, and lets the operator see nothing of it yet."""
        self.spec |= spec
        return self

    def edit(self, **spec):
        self.write(**spec).edited()
        return self.new_boots()

    def disks(self, instance):
        """The UIDs of its claims, the boot disk's first."""
        return [self.claims()[name] for name in disks_of(self.running[instance])]

    def claims(self):
        return {name: claim["metadata"]["uid"] for name, claim in self.children[kinds.CLAIM].items()}

    def remove(self, kind, name):
        self.cluster.delete(kind, name, is_checked=False)
        self.settle()
        return self.new_boots()

    def foreseen(self):
        preview = self.preview()
        return (
            [f"{each.effect} {each.name}: {each.reason}" for each in preview.changes]
            + preview.notes
            + preview.faults
        )
