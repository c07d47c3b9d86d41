"""Runs applications of catalog classes in real guests."""

import contextlib

import urllib3

from gridwire.images.build import build_images
from gridwire.images.selection import recipes_for
from gridwire.model.files import parse_manifests, read_manifests
from gridwire.paths import EXAMPLES

BOOT_TIMEOUT = 540
AWKWARD = 'it\'s "$(reboot)" `id` \\n; %s <b>é雪'


def application(members, **spec):
    return {
        "apiVersion": "gridwire.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "test"},
        "spec": {"members": members, **spec},
    }


class Deployment:
    def __init__(self, namespace, objects):
        self.namespace, self.objects = namespace, objects
        (self.application,) = [obj for obj in objects if obj["kind"] == "Application"]
        self.name = self.application["metadata"]["name"]

    def apply(self):
        self.namespace.apply(*self.objects)

    def change(self, **spec):
        self.namespace.patch("gwapp", self.name, {"spec": spec})

    def wait_ready(self):
        return self.namespace.wait_condition("gwapp", self.name, timeout=BOOT_TIMEOUT)

    def vm(self, instance):
        (vm,) = [
            vm["metadata"]["name"]
            for vm in self.namespace.list("vm")
            if vm["metadata"]["annotations"]["gridwire.io/instance"] == instance
        ]
        return vm

    def shell(self, instance, command):
        return self.namespace.shell(self.vm(instance), command)

    def succeeds(self, instance, command):
        return self.namespace.shell(self.vm(instance), command, check=False)[0] == 0

    def boots(self):
        return [event["instance"] for event in self.namespace.power_events("boot")]

    def url(self, exposed="www", port=None):
        return self.namespace.url(f"{self.name}-{exposed}", port)

    def request(self, path="/", exposed="www", method="GET", **options):
        return urllib3.request(method, self.url(exposed) + path, retries=False, timeout=120, **options)


def example(name):
    return read_manifests([EXAMPLES / f"{name}.yaml"])


def manifests(text):
    return parse_manifests(text, "test")


@contextlib.contextmanager
def applied(cluster, objects):
    """Does not wait, so that several applications can boot side by side."""
    build_images(recipes_for(objects))
    with contextlib.closing(cluster.namespace()) as namespace:
        placed = [obj | {"metadata": obj["metadata"] | {"namespace": namespace.name}} for obj in objects]
        deployment = Deployment(namespace, placed)
        deployment.apply()
        yield deployment


@contextlib.contextmanager
def running(cluster, objects):
    with applied(cluster, objects) as deployment:
        deployment.wait_ready()
        yield deployment
