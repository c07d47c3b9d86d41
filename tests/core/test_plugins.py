"""Links and policies."""

import json

from gridwire import paths
from gridwire.compiler.compile import compile_application
from gridwire.compiler.describe import describe
from gridwire.compiler.properties import random_secret
from gridwire.compiler.sources import FileSources
from gridwire.model.files import read_manifests
from gridwire.model.settings import Settings
from tests.core.samples import Tiers, assembly, faults, guests

LINK = {"class": "webapp/database"}


def pattern():
    (application,) = read_manifests([paths.EXAMPLES / "pattern.yaml"])
    return application


def compiled(application):
    settings = Settings(catalogs=("system", "webapp"))
    return compile_application(application, FileSources([]), settings, generate=random_secret)


def properties(topology, instance):
    return {each.name: each.text for each in guests(topology)[instance].properties}


def policy(template, **spec):
    tiers = Tiers()
    tiers.add(assembly("mine", plugin={"type": "policy", "template": template}, **spec))
    tiers.members["web"]["policies"] = [{"class": "mine"}]
    return tiers


def test_an_archive_a_database_and_a_scaling_policy_yield_the_whole_topology():
    topology = compiled(pattern())
    stages = describe(topology)
    assert [each["plugin"] for each in stages["links"] + stages["policies"]] == [
        "database",
        "archive",
        "scaling",
    ]
    assert list(stages["instances"]) == ["database.0", "site.0", "site-balancer.0"]
    assert stages["wires"]["site.in"]["clients"] == ["site-balancer.out"]
    assert [str(end) for end in topology.endpoints[0].ends] == ["site-balancer.in"]
    assert properties(topology, "site.0")["db_password"] not in json.dumps(stages)


def test_each_linked_client_gets_its_own_account():
    application = pattern()
    application["spec"]["members"]["blog"] = {"class": "system/web", "properties": {"db_name": "mine"}}
    application["spec"]["connections"].append({"from": "blog.db", "to": "database.in", "link": LINK})
    topology = compiled(application)
    site, blog, server = (properties(topology, f"{name}.0") for name in ("site", "blog", "database"))
    assert (site["db_name"], site["db_user"], blog["db_name"], blog["db_user"]) == (
        "site",
        "site",
        "mine",
        "blog",
    )
    assert (server["link_site"], server["link_blog"]) == (site["db_password"], blog["db_password"])
    assert len({site["db_password"], blog["db_password"], server["password"]}) == 3


def test_the_logging_policy_adds_and_wires_a_collector():
    application = pattern()
    application["spec"]["volumes"]["logs"] = {"size": "1Gi"}
    application["spec"]["members"]["site"]["policies"].append(
        {"class": "webapp/logging", "properties": {"volume": "logs"}}
    )
    assert describe(compiled(application))["wires"]["site-logs.in"]["clients"] == ["site.log"]


def test_two_plug_ins_that_disagree_are_refused():
    tiers = policy("member: {properties: {title: one}}")
    tiers.add(assembly("other", plugin={"type": "policy", "template": "member: {properties: {title: two}}"}))
    tiers.members["web"]["policies"].append({"class": "other"})
    (fault,) = faults(tiers)
    assert 'policies[1]: spec.members.web.policies[0] gives property "title" of "web" another value' in fault


def test_what_a_plug_in_yields_is_checked_like_any_input():
    assert "yields bad YAML" in faults(policy("member: ["))[0]
    assert 'memebr: unknown field; did you mean "member"?' in faults(policy("memebr: {}"))[0]
    assert "forbidden path" in faults(policy("member: {virtualMachine: {volumes: []}}"))[0]
    assert 'unknown addition "volumes"' in faults(policy("class: {volumes: {}}"))[0]
    assert "that name is taken" in faults(policy("members: {db: {class: db}}"))[0]
    secret = {"pw": {"secret": True, "generate": True}}
    assert '"pw" is not defined' in faults(policy("{{ properties.pw }}", properties=secret))[0]


def test_a_class_is_no_policy_and_a_policy_is_no_class():
    tiers = policy("")
    tiers.members["web"]["policies"] = [{"class": "db"}]
    tiers.members["extra"] = {"class": "mine"}
    assert [fault.rpartition(": ")[2] for fault in faults(tiers)] == [
        '"db" is not a policy',
        '"mine" is a policy, not a class',
    ]
