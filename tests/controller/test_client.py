"""The API client: its verbs on the real API server, and its credentials and retries on a stand-in."""

import asyncio
import json
from datetime import UTC, datetime

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from gridwire.compiler.sources import FileSources
from gridwire.kube import client as api
from gridwire.kube import connection, errors
from gridwire.kube.client import Client
from gridwire.kube.credentials import Credentials
from gridwire.kube.published import read_settings
from gridwire.kube.sources import LiveSources
from gridwire.manage.applications.reading import read_observed
from gridwire.model.kinds import APPLICATION, CONFIG_MAP
from gridwire.planner.desired import desire
from gridwire.planner.plan import plan
from tests.controller import shop


def config_map(name, **fields):
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, "labels": {"a": "b"}},
        **fields,
    }


def write_kubeconfig(path, server="https://cluster.example", context="main", cluster=None, **user):
    config = {
        "current-context": context,
        "contexts": [{"name": context, "context": {"cluster": "c", "user": "u", "namespace": context}}],
        "clusters": [{"name": "c", "cluster": {"server": server, **(cluster or {})}}],
        "users": [{"name": "u", "user": user}],
    }
    path.write_text(json.dumps(config))
    return path


@pytest.fixture
async def kube(cluster):
    async with Client.from_kubeconfig(cluster.kubeconfig) as kube:
        yield kube


async def test_writes_are_strict_and_keep_their_preconditions(kube, namespace):
    where = (CONFIG_MAP, namespace.name)
    first = await kube.create(*where, config_map("x"))
    await kube.apply(*where, config_map("x", data={"k": "é🙂"}))
    for stale in (
        kube.create(*where, config_map("x")),
        kube.replace(*where, first),
        kube.delete(*where, "x", uid="u"),
    ):
        with pytest.raises(errors.Conflict):
            await stale
    with pytest.raises(errors.ApiError, match='unknown field "dta"'):
        await kube.create(*where, config_map("y", dta={}))
    with pytest.raises(errors.KubeError, match="not a valid name"):
        await kube.delete(*where, "")
    assert (await kube.patch(*where, "x", {"data": {"j": "1"}}))["data"] == {"k": "é🙂", "j": "1"}
    await kube.delete(*where, "x", uid=first["metadata"]["uid"])
    assert await kube.find(*where, "x") is None


async def test_lists_are_paged_and_watches_take_large_objects(kube, namespace, monkeypatch):
    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    where = (CONFIG_MAP, namespace.name)
    made = [await kube.create(*where, config_map(name, data={"k": name * 500_000})) for name in "abc"]
    assert await kube.list(*where, labels="a=b") == made
    events = kube.watch(*where, since=made[0]["metadata"]["resourceVersion"], labels="a=b")
    assert await anext(events) == ("ADDED", made[1])
    await events.aclose()


async def test_a_live_reading_plans_what_the_operator_did(kube, running_shop):
    shop.settle(running_shop, 0.1)
    observed = await read_observed(kube, await kube.get(APPLICATION, running_shop.name, "shop"))
    settings = await read_settings(kube)

    async def planned(*overlay):
        desired = await asyncio.to_thread(desire, observed, FileSources(overlay, LiveSources(kube)), settings)
        return plan(observed, desired, datetime.now(UTC))

    as_it_is = await planned()
    assert (as_it_is.actions, as_it_is.status) == ([], observed.application["status"])
    edited = shop.objects()["shop-keys"] | {"stringData": {"api": "other"}}
    edited["metadata"]["namespace"] = running_shop.name
    assert (await planned(edited)).actions


async def test_overload_is_retried_and_a_rotated_token_is_read_again(tmp_path, monkeypatch):
    token, codes, pauses = tmp_path / "token", [429, 503, 200, *[500] * connection.ATTEMPTS], []

    async def serve(request):
        code = codes.pop(0) if request.headers["Authorization"] == "Bearer new" else 401
        return web.json_response({"message": "busy"}, status=code, headers={"Retry-After": "7"})

    monkeypatch.setattr(
        connection, "_pause", lambda *cause, pause=connection._pause: pauses.append(pause(*cause)) or 0
    )
    token.write_text("old\n")
    async with RawTestServer(serve) as server:
        path = write_kubeconfig(tmp_path / "config", str(server.make_url("/")), tokenFile="token")
        async with Client.from_kubeconfig(path) as kube:
            token.write_text("new\n")
            await kube.get(CONFIG_MAP, "a", "x")
            assert pauses == [7, 7]
            with pytest.raises(errors.Unavailable, match="busy"):
                await kube.get(CONFIG_MAP, "a", "x")
    assert codes == []


async def test_a_redirect_is_a_refusal_in_words(tmp_path):
    async def serve(request):
        return web.Response(status=302, headers={"Location": "/login"})

    async with RawTestServer(serve) as server:
        path = write_kubeconfig(tmp_path / "config", str(server.make_url("/")), token="t")
        async with Client.from_kubeconfig(path) as kube:
            with pytest.raises(errors.ApiError, match=r'answered "Found"$'):
                await kube.create(CONFIG_MAP, "a", config_map("x"))


async def test_the_server_is_verified(cluster, tmp_path):
    server = f"https://127.0.0.1:{cluster.ports.apiserver}"
    async with Client.from_kubeconfig(write_kubeconfig(tmp_path / "config", server, token="t")) as kube:
        with pytest.raises(errors.Unreachable, match="certificate verify failed"):
            await kube.get(CONFIG_MAP, "a", "x")


async def test_a_client_certificate_is_presented(cluster, tmp_path):
    """etcd answers no one without one."""
    files = {
        "client-certificate": str(cluster.pki / "server.crt"),
        "client-key": str(cluster.pki / "server.key"),
    }
    authority = {"certificate-authority": str(cluster.pki / "ca.crt")}
    path = write_kubeconfig(
        tmp_path / "config", f"https://127.0.0.1:{cluster.ports.etcd}", cluster=authority, **files
    )
    async with Client.from_kubeconfig(path) as kube:
        assert b"etcdserver" in await kube.request("GET", "/version")


def test_a_pod_uses_its_service_account(cluster, tmp_path, monkeypatch):
    from kubernetes.config import incluster_config

    for name, text in (
        ("token", "t"),
        ("namespace", "home"),
        ("ca.crt", (cluster.pki / "ca.crt").read_text()),
    ):
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", str(tmp_path / "token"))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", str(tmp_path / "ca.crt"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "cluster.example")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "443")
    access = Credentials.in_cluster().access
    assert (access.server, access.namespace) == ("https://cluster.example:443", "home")
    assert access.headers == [("Authorization", "bearer t")]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no current-context"),
        ("current-context: gone", 'no context "gone"'),
        ("users:\n- token: 'hunter2\n", "not valid YAML at line"),
        ("current-context: a\ncontexts: hunter2", "wrong type"),
        ("current-context: a\nusers: [{name: null, user: {token: hunter2}}]", 'no context "a"'),
    ],
)
def test_a_bad_kubeconfig_is_explained_and_not_quoted(tmp_path, text, complaint):
    (tmp_path / "config").write_text(text)
    with pytest.raises(errors.KubeError, match=complaint) as raised:
        Credentials.from_kubeconfig(tmp_path / "config")
    assert "hunter2" not in str(raised.value)
