"""Where the API server is and how to prove who we are.

The `kubernetes` library is imported only for plugins and pods: it takes longer than a whole `gridwire status`.
"""

import base64
import ssl
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from gridwire.kube import kubeconfig
from gridwire.kube.errors import KubeError


@dataclass(frozen=True, slots=True)
class Access:
    server: str
    namespace: str
    tls: ssl.SSLContext
    headers: list[tuple[str, str]] = field(repr=False)
    server_name: str | None = None
    proxy: str | None = field(default=None, repr=False)


class Credentials:
    """Loading may run an exec plugin, which blocks."""

    def __init__(self, load: Callable[[], Access], origin: str) -> None:
        self._load = load
        self._origin = origin
        self.reload()

    @classmethod
    def from_kubeconfig(cls, path: Path | str | None = None, context: str | None = None) -> "Credentials":
        """Without a path, $KUBECONFIG and then ~/.kube/config, as for kubectl."""
        paths = str(path or kubeconfig.default_paths())
        return cls(lambda: _from_kubeconfig(paths, context), f"the kubeconfig {paths}")

    @classmethod
    def in_cluster(cls) -> "Credentials":
        return cls(_in_cluster, "the pod's service account (outside a cluster, pass --kubeconfig)")

    @property
    def server(self) -> str:
        return self.access.server

    @property
    def namespace(self) -> str:
        return self.access.namespace

    def reload(self) -> None:
        """Picks up a rotated token or certificate."""
        try:
            self.access = self._load()
        except (OSError, ValueError) as error:
            raise KubeError(f"cannot use {self._origin}: {error}") from error
        except (TypeError, AttributeError) as error:
            raise KubeError(f"cannot use {self._origin}: a field has the wrong type") from error


def _from_kubeconfig(paths: str, context: str | None) -> Access:
    choice = kubeconfig.choose(paths, context)
    cluster, user = choice.cluster.fields, choice.user.fields
    if not cluster.get("server"):
        raise ValueError(f'the cluster of context "{choice.context}" has no server')
    certificate, key = choice.user.content("client-certificate"), choice.user.content("client-key")
    authorization = _static_authorization(choice.user)
    if not authorization and not certificate and (user.get("exec") or user.get("auth-provider")):
        authorization, certificate, key = _from_plugin(paths, choice.context)
    tls = _tls(choice.cluster.content("certificate-authority"), not cluster.get("insecure-skip-tls-verify"))
    if certificate:
        # The ssl module reads keys only from files.
        with tempfile.NamedTemporaryFile(buffering=0) as chain:
            chain.write(certificate + b"\n" + (key or b""))
            tls.load_cert_chain(chain.name)
    headers = [
        ("Authorization", authorization),
        ("Impersonate-User", user.get("as")),
        *(("Impersonate-Group", group) for group in user.get("as-groups") or ()),
    ]
    return Access(
        cluster["server"].rstrip("/"),
        choice.namespace,
        tls,
        [(name, value.strip()) for name, value in headers if value],
        cluster.get("tls-server-name"),
        cluster.get("proxy-url"),
    )


def _static_authorization(user: kubeconfig.Section) -> str:
    if path := user.fields.get("tokenFile"):
        return f"Bearer {(user.directory / path).read_text(encoding='utf-8')}"
    if token := user.fields.get("token"):
        return f"Bearer {token}"
    if name := user.fields.get("username"):
        return "Basic " + base64.b64encode(f"{name}:{user.fields.get('password', '')}".encode()).decode()
    return ""


def _from_plugin(paths: str, context: str) -> tuple[str, bytes | None, bytes | None]:
    from kubernetes import config

    loaded = _load_with(lambda into: config.load_kube_config(paths, context, into))
    certificate, key = (
        Path(path).read_bytes() if path else None for path in (loaded.cert_file, loaded.key_file)
    )
    if not (loaded.api_key or certificate):
        raise ValueError("its user's credential plugin gave no credentials")
    return loaded.api_key.get("BearerToken", ""), certificate, key


def _in_cluster() -> Access:
    from kubernetes.config import incluster_config

    loaded = _load_with(incluster_config.load_incluster_config)
    authority = Path(loaded.ssl_ca_cert)
    namespace = authority.with_name("namespace").read_text(encoding="utf-8").strip()
    headers = [("Authorization", loaded.api_key["BearerToken"].strip())]
    return Access(loaded.host, namespace, _tls(authority.read_bytes(), verify=True), headers)


def _load_with(loader: Callable[[Any], object]) -> SimpleNamespace:
    from kubernetes.config import ConfigException

    loaded = SimpleNamespace(api_key={}, cert_file=None, key_file=None)
    try:
        loader(loaded)
    except ConfigException as error:
        raise ValueError(str(error)) from error
    return loaded


def _tls(authority: bytes | None, verify: bool) -> ssl.SSLContext:
    # Not the default context, which from Python 3.13 refuses many clusters' authorities that kubectl accepts.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif authority:
        context.load_verify_locations(cadata=authority.decode("ascii", errors="ignore"))
    else:
        context.load_default_certs()
    return context
