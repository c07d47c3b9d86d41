"""Small manifests to vary."""

import pytest

from gridwire.compiler.compile import compile_application
from gridwire.compiler.sources import FileSources
from gridwire.manifests.render import render
from gridwire.model import labels
from gridwire.model.faults import Invalid
from gridwire.model.settings import Settings

HTTP_IN = {"direction": "input", "protocol": "http"}
HTTP_OUT = {"direction": "output", "protocol": "http"}
SQL_OUT = {"direction": "output", "protocol": "postgresql", "mandatory": True}
PASSWORD = "correct-horse-battery"


def resource(kind, name, spec, namespace="default"):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": labels.API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}


def boot(image="base:1", **more):
    return {
        "boot": True,
        "size": "1Gi",
        "source": {"registry": {"url": f"docker://registry.example/{image}"}},
        **more,
    }


def appliance(name, volumes=None, **spec):
    return resource(
        "ApplianceClass", name, {"volumes": {"boot": boot(disposable=True), **(volumes or {})}, **spec}
    )


def assembly(name, **spec):
    return resource("Assembly", name, spec)


def application(members, name="app", **spec):
    return resource("Application", name, {"members": members, **spec})


def wire(source, target, **more):
    return {"from": source, "to": target, **more}


def secret(name, **values):
    metadata = {"name": name, "namespace": "default"}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values}


class Tiers:
    """A balancer, two web servers and a database, with its parts at hand for editing."""

    def __init__(self):
        backends = "{% for peer in terminals.out.peers %}\nserver {{ peer.address }}\n{% endfor %}\n"
        password = {"secretKeyRef": {"name": "db", "key": "password"}}
        self.objects = [
            appliance(
                "lb",
                delivery="live",
                terminals={"in": dict(HTTP_IN), "out": HTTP_OUT | {"mandatory": True}},
                files={"/etc/backends": {"template": backends}},
            ),
            appliance(
                "web",
                terminals={
                    "in": dict(HTTP_IN),
                    "db": dict(SQL_OUT),
                    "log": {"direction": "output", "protocol": "syslog"},
                },
                properties={
                    "title": {"default": "Hello"},
                    "workers": {"type": "integer", "default": 2, "max": 8},
                    "password": {"secret": True},
                },
                resources={"memory": {"min": "128Mi", "default": "256Mi", "max": "1Gi"}},
                files={
                    "/etc/title": {"template": "{{ properties.title }}"},
                    "/etc/db": {"template": "{{ properties.password }}"},
                },
            ),
            appliance(
                "db",
                volumes={
                    "boot": boot("db:1"),
                    "data": {"type": "placeholder", "mount": "/data", "mandatory": True},
                },
                terminals={"in": {"direction": "input", "protocol": "postgresql"}},
                properties={"password": {"secret": True}},
            ),
            secret("db", password=PASSWORD),
            application(
                {
                    "lb": {"class": "lb"},
                    "web": {"class": "web", "replicas": 2, "properties": {"password": dict(password)}},
                    "db": {
                        "class": "db",
                        "properties": {"password": dict(password)},
                        "volumes": {"data": "rows"},
                    },
                },
                connections=[wire("lb.out", "web.in"), wire("web.db", "db.in")],
                volumes={"rows": {"size": "1Gi"}},
                expose={"www": {"to": "lb.in"}},
            ),
        ]
        self.lb, self.web, self.db = (obj["spec"] for obj in self.objects[:3])
        self.secret = self.objects[3]["stringData"]
        self.spec = self.objects[4]["spec"]
        self.members = self.spec["members"]

    def add(self, *objects):
        self.objects[:0] = objects

    def __iter__(self):
        return iter(self.objects)


def compiled(objects, after=None, **settings):
    """Compiles the last object. `after` is the Topology whose ledger it starts from."""
    objects = list(objects)
    past = (after.allocations, after.generated) if after else ()
    return compile_application(objects[-1], FileSources(objects), Settings(**settings), *past)


def faults(objects, **settings):
    with pytest.raises(Invalid) as caught:
        compiled(objects, **settings)
    return [str(fault) for fault in caught.value.faults]


def guests(topology):
    return {instance.name: instance.guest for instance in topology.instances}


def of_kind(topology, kind):
    return {obj["metadata"]["name"]: obj for obj in render(topology) if obj["kind"] == kind}


def vms(topology):
    return {
        vm["metadata"]["annotations"][labels.INSTANCE]: vm
        for vm in of_kind(topology, "VirtualMachine").values()
    }


def changed_vms(before, after):
    old, new = vms(before), vms(after)
    return sorted(name for name in old.keys() & new.keys() if old[name] != new[name])
