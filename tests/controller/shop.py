"""Applications for the operator's tests, and ways to look at what became of them."""

import time
from pathlib import Path

import urllib3
import yaml
from prometheus_client.parser import text_string_to_metric_families

from gridwire.model import labels
from tests.support.cluster import condition

MANIFEST = Path(__file__).with_name("shop.yaml")
SECRET_VALUE = "first-key-7f3a9c"
WEB = ["front.web.0", "front.web.1"]
INSTANCES = ["front.lb.0", *WEB, "store.0"]


def objects():
    """A fresh copy of each of the shop's objects, by name."""
    return {obj["metadata"]["name"]: obj for obj in yaml.safe_load_all(MANIFEST.read_text())}


def single(name="solo", **box):
    """An Application of one machine, which needs no other object."""
    boot = {"type": "instance", "boot": True, "disposable": True, "size": "1Gi"}
    boot["source"] = {"registry": {"url": "docker://images.example/box:1"}}
    box = {"guest": "kit", "volumes": {"boot": boot}, **box}
    spec = {"classes": {"box": box}, "members": {"box": {"class": "box"}}}
    return {"apiVersion": labels.API_VERSION, "kind": "Application", "metadata": {"name": name}, "spec": spec}


def check_kstatus(obj):
    """What kubectl, Argo CD and Flux rely on, at every moment."""
    status = obj["status"]
    conditions = {each["type"]: each for each in status["conditions"]}
    assert len(conditions) == len(status["conditions"])
    assert status["observedGeneration"] <= obj["metadata"]["generation"]
    assert {each["observedGeneration"] for each in conditions.values()} == {status["observedGeneration"]}
    assert all(each["reason"] and each["message"] for each in conditions.values())
    abnormal = [conditions[kind] for kind in ("Reconciling", "Stalled") if kind in conditions]
    assert [each["status"] for each in abnormal] in ([], ["True"])
    assert conditions["Ready"]["status"] == "False" or not abnormal


def wait_phase(namespace, phase, name="shop"):
    """Returns the Application once its status says so of its current generation."""
    __tracebackhide__ = True

    def reached():
        application = namespace.get("gwapp", name)
        status = application["status"]
        is_current = status["observedGeneration"] == application["metadata"]["generation"]
        return is_current and status["phase"] == phase and application

    application = namespace.wait(reached, f"{name} to be {phase}")
    check_kstatus(application)
    return application


def message(application):
    return condition(application, "Ready")["message"]


def instance_of(obj):
    return obj["metadata"].get("annotations", {}).get(labels.INSTANCE)


def children(namespace, kind, name="shop"):
    return namespace.list(kind, f"{labels.APPLICATION}={name}")


def by_instance(namespace, kind, name="shop"):
    return {instance_of(obj): obj for obj in children(namespace, kind, name)}


def uids(namespace, kind):
    return {obj["metadata"]["name"]: obj["metadata"]["uid"] for obj in namespace.list(kind)}


def boots(namespace):
    return [event["instance"] for event in namespace.power_events("boot")]


def retitle(namespace, title):
    namespace.patch("gwapp", "shop", {"spec": {"members": {"front": {"properties": {"title": title}}}}})


def settle(namespace, seconds=0.4):
    """Waits until the operator has stopped writing there, and returns an audit mark."""

    def is_quiet():
        mark = namespace.cluster.audit_mark()
        time.sleep(seconds)
        return not namespace.cluster.writes(mark, namespace=namespace.name)

    namespace.wait(is_quiet, "the operator to stop writing")
    return namespace.cluster.audit_mark()


def fetch(port, path):
    return urllib3.request("GET", f"http://127.0.0.1:{port}{path}", retries=False)


def metric(port, name, **wanted):
    """The sum of the samples with those labels, or None if there are none."""
    families = text_string_to_metric_families(fetch(port, "/metrics").data.decode())
    values = [
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == name and wanted.items() <= sample.labels.items()
    ]
    return sum(values) if values else None
