"""Where the API server is, which way leads to it, and how to prove who we are."""

import os
from dataclasses import dataclass

from kubernetes.client.rest import should_bypass_proxies


@dataclass(frozen=True, slots=True)
class Impersonation:
    """kubectl's --as, --as-group and --as-uid. Each overrides its field in the kubeconfig."""

    user: str = ""
    groups: tuple[str, ...] = ()
    uid: str = ""


NO_IMPERSONATION = Impersonation()


@dataclass(frozen=True, slots=True, repr=False)
class Access:
    server: str
    namespace: str
    headers: list[tuple[str, str]]
    authority: str
    """PEM. Empty for the system's authorities."""
    verify: bool = True
    certificate_and_key: str = ""
    server_name: str | None = None
    proxy: str | None = None


def choose_proxy(server: str, configured: str | None = None) -> str | None:
    """As kubectl does: the kubeconfig's, or else the environment's, which never carries loopback."""
    direct = "localhost,127.0.0.0/8,::1," + _variable("no_proxy").replace("*.", ".")
    ambient = "" if should_bypass_proxies(server, direct) else _variable(f"{server.partition(':')[0]}_proxy")
    proxy = configured or ambient
    if not proxy:
        return None
    scheme, separator, _ = proxy.partition("://")
    if separator and scheme.lower() not in ("http", "https"):
        kind = "SOCKS" if scheme.lower().startswith("socks") else scheme
        raise ValueError(
            f"{kind} proxies are not supported; use an HTTP proxy, or name the server in NO_PROXY"
        )
    return proxy if separator else f"http://{proxy}"


def _variable(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name, "")
