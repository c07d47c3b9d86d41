"""kubectl and the client read the same kubeconfig, and a server on loopback compares what each of them sent."""

import asyncio
import base64
import contextlib
import json
import os
import ssl
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from gridwire.kube.access import choose_proxy
from gridwire.kube.client import Client
from gridwire.kube.connection import new_session
from gridwire.kube.errors import KubeError
from gridwire.sandbox import credentials, programs
from tests.cli.running import SCRIPTS

PLUGIN_API = "client.authentication.k8s.io/v1"
# It leads to this machine, but is not loopback, for which no proxy is ever used.
THIS_HOST = "0.0.0.0"
CLAIMS = base64.urlsafe_b64encode(b'{"exp":99999999999}').decode().rstrip("=")
# The token has not expired, so the issuer is never asked.
OIDC = {"idp-issuer-url": "https://issuer.invalid", "client-id": "c", "id-token": f"e30.{CLAIMS}.c2ln"}


@pytest.fixture(autouse=True)
def no_ambient_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def prefix():
    return programs.prefix()


@pytest.fixture
async def site(tmp_path, monkeypatch, prefix):
    """An API server that notes who asks, and a proxy that leads only to it."""
    credentials._write_certificates(tmp_path)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.crt")
    tls.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    tls.verify_mode = ssl.CERT_OPTIONAL
    site = SimpleNamespace(dir=tmp_path, prefix=prefix, seen=[], tunnels=0, accepts=lambda asker: True)

    async def serve(request):
        asker = sorted(
            (name.lower(), value)
            for name, value in request.headers.items()
            if name.lower().startswith(("authorization", "impersonate-"))
        )
        asker += [("certificate", "")] * bool(request.transport.get_extra_info("peercert"))
        site.seen.append(asker)
        if not site.accepts(asker):
            return web.json_response({"message": "who?"}, status=401)
        socket = web.WebSocketResponse(protocols=["plain"])
        if not socket.can_prepare(request):
            return web.json_response({"items": [], "metadata": {}})
        await socket.prepare(request)
        await socket.send_str(socket.ws_protocol)
        await socket.close()
        return socket

    async def carry(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            while data := await reader.read(65536):
                writer.write(data)

    async def tunnel(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        site.tunnels += 1
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", server.port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    server = RawTestServer(serve)
    await server.start_server(ssl=tls)
    async with await asyncio.start_server(tunnel, "127.0.0.1") as proxy:
        site.port, site.proxy = server.port, f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
        yield site
        await server.close()


def configure(site, user, host="127.0.0.1", **cluster):
    cluster |= {"server": f"https://{host}:{site.port}", "certificate-authority": "ca.crt"}
    config = {
        "current-context": "main",
        "contexts": [{"name": "main", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": cluster | {"tls-server-name": "localhost"}}],
        "users": [{"name": "u", "user": user}],
    }
    (site.dir / "config").write_text(json.dumps(config))
    return config


def plugin(folder, script):
    (folder / "plugin").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "plugin").chmod(0o755)
    return {"exec": {"apiVersion": PLUGIN_API, "command": "./plugin", "interactiveMode": "Never"}}


def answering(**status):
    return f"cat <<'END'\n{json.dumps({'apiVersion': PLUGIN_API, 'kind': 'ExecCredential', 'status': status})}\nEND"


def key_pair(site):
    files = {"clientCertificateData": "server.crt", "clientKeyData": "server.key"}
    return {field: (site.dir / name).read_text() for field, name in files.items()}


async def run(*command):
    process = await asyncio.create_subprocess_exec(*command, stdout=-1, stderr=-1)
    _, complaint = await process.communicate()
    return process.returncode, complaint.decode()


async def kubectl(site, *flags):
    return await run(site.prefix / "bin/kubectl", "get", "--raw", "/x", *flags)


async def as_kubectl(site):
    """A request, a websocket and kopf's session each come as kubectl's does. Returns how, and whether by proxy."""
    assert await kubectl(site) == (0, "")
    expected, is_proxied = site.seen.pop(), bool(site.tunnels)
    site.seen, site.tunnels = [], 0
    async with Client.from_kubeconfig() as kube, new_session(kube.credentials) as session:
        await kube.request("GET", "/x")
        async with kube.websocket("/x", "plain") as socket:
            assert await socket.receive_str() == "plain"
        await (await session.get(f"{kube.credentials.server}/x")).read()
    assert (site.seen, site.tunnels) == ([expected] * 3, 3 * is_proxied)
    return dict(expected), is_proxied


@pytest.mark.parametrize(
    ("user", "fields"),
    [
        ({"token": "t"}, 1),
        ({"token": "stale", "tokenFile": "token"}, 1),
        ({"auth-provider": {"name": "oidc", "config": OIDC}}, 1),
        ({"username": "ann", "password": "é"}, 1),
        ({"client-certificate": "server.crt", "client-key": "server.key", "token": "t"}, 2),
        ({"token": "t", "as": "ann", "as-uid": "7", "as-groups": ["a", "b"]}, 4),
        ({"token": "t", "as": "ann", "as-user-extra": {"example.com/why": ["a", "b"]}}, 3),
    ],
)
async def test_a_user_is_presented(site, user, fields):
    (site.dir / "token").write_text("fresh\n")
    configure(site, user)
    asker, _ = await as_kubectl(site)
    assert len(asker) == fields


@pytest.mark.parametrize("kind", ["files", "plugin"])
async def test_of_split_files_the_first_wins_and_paths_are_relative_to_their_own(site, monkeypatch, kind):
    config, folder = configure(site, {"token": "second"}), site.dir / "users"
    folder.mkdir()
    for name in ("server.crt", "server.key"):
        (folder / f"my-{name}").write_text((site.dir / name).read_text())
    user = {"client-certificate": "my-server.crt", "client-key": "my-server.key", "token": "first"}
    if kind == "plugin":
        user = plugin(folder, answering(token="first", **key_pair(site)))
    (folder / "config").write_text(
        json.dumps({"current-context": "main", "users": [{"name": "u", "user": user}]})
    )
    (site.dir / "config").write_text(json.dumps(config | {"current-context": "other"}, indent="\t"), "utf-16")
    (site.dir / "empty").touch()
    paths = (site.dir / "absent", site.dir / "empty", folder / "config", site.dir / "config")
    monkeypatch.setenv("KUBECONFIG", ":".join(map(str, paths)))
    assert await as_kubectl(site) == ({"authorization": "Bearer first", "certificate": ""}, False)


@pytest.mark.parametrize(
    ("script", "complaint"),
    [("echo 'log in first' >&2; exit 1", "log in first"), ("echo hunter2", "gave no credentials")],
)
async def test_a_failing_plugin_stops_the_request(site, script, complaint):
    configure(site, plugin(site.dir, script))
    assert (await kubectl(site))[0]
    with pytest.raises(KubeError, match=complaint) as raised:
        Client.from_kubeconfig()
    assert "hunter2" not in str(raised.value)
    assert site.seen == []


@pytest.mark.parametrize("renewed", ["authorization", "certificate"])
@pytest.mark.parametrize("way", ["request", "websocket"])
async def test_refused_credentials_are_read_again(site, way, renewed):
    configure(site, plugin(site.dir, answering(token="old")))
    async with Client.from_kubeconfig() as kube:
        await kube.request("GET", "/x")
        plugin(
            site.dir, answering(token="new") if renewed == "authorization" else answering(**key_pair(site))
        )
        site.accepts = lambda asker: asker != [("authorization", "Bearer old")]
        if way == "request":
            await kube.request("GET", "/x")
        else:
            async with kube.websocket("/x", "plain"):
                pass
    assert [dict(asker).keys() for asker in site.seen] == [{"authorization"}, {"authorization"}, {renewed}]


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_proxied"),
    [
        (THIS_HOST, "10.0.0.0/8", True),
        (THIS_HOST, "example.com, 0.0.0.0/8", False),
        (THIS_HOST, f"{THIS_HOST}:1", True),
        (THIS_HOST, "*", False),
        ("127.0.0.1", "", False),
    ],
)
async def test_the_environments_proxy(site, monkeypatch, host, no_proxy, is_proxied):
    configure(site, {"token": "t"}, host)
    monkeypatch.setenv("HTTPS_PROXY", site.proxy)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (await as_kubectl(site))[1] == is_proxied


async def test_the_kubeconfigs_proxy_outranks_no_proxy(site, monkeypatch):
    configure(site, {"token": "t"}, **{"proxy-url": f"http://{site.proxy}"})
    monkeypatch.setenv("NO_PROXY", "*")
    assert (await as_kubectl(site))[1]


@pytest.mark.parametrize(
    ("rule", "is_direct"), [("example.com", True), ("*.example.com", True), ("ample.com", False)]
)
def test_no_proxy_names_domains(monkeypatch, rule, is_direct):
    monkeypatch.setenv("https_proxy", "http://proxy.example")
    monkeypatch.setenv("no_proxy", rule)
    assert (choose_proxy("https://api.example.com:6443") is None) == is_direct


async def test_socks_is_refused_by_name(site):
    configure(site, {"token": "t"}, **{"proxy-url": f"socks5://ann:hunter2@{site.proxy}"})
    with pytest.raises(KubeError, match="SOCKS proxies are not supported") as raised:
        Client.from_kubeconfig()
    assert "hunter2" not in str(raised.value)


async def test_the_command_line_impersonates(site):
    configure(site, {"token": "t", "as": "ann", "as-groups": ["old"], "as-user-extra": {"why": ["test"]}})
    flags = ("--as", "bob", "--as-group", "a", "--as-group=b", "--as-uid", "7")
    assert (await kubectl(site, *flags))[0] == 0
    assert (await run(SCRIPTS / "gridwire", *flags, "status"))[0] == 0
    assert site.seen[0] == site.seen[-1]
    assert ("impersonate-group", "b") in site.seen[-1]

    configure(site, {"token": "t"})
    assert (await kubectl(site, "--as-group", "a"))[0]
    assert "add --as" in (await run(SCRIPTS / "gridwire", "status", "--as-group", "a"))[1]
