"""Where the API server is and how to prove who we are. The `kubernetes` library does the reading."""

import os
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from kubernetes.config import ConfigException, incluster_config, kube_config

from gridwire.kube.errors import KubeError


@dataclass
class _Configuration:
    """The part of the library's Configuration that its loaders fill in."""

    host: str = ""
    api_key: dict[str, str] = field(default_factory=dict, repr=False)
    ssl_ca_cert: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    verify_ssl: bool = True
    tls_server_name: str | None = None
    proxy: str | None = None


class Credentials:
    """Loading may run an exec plugin, which blocks."""

    def __init__(self, load: Callable[[_Configuration], str], origin: str) -> None:
        self._load = load
        self._origin = origin
        self.reload()

    @classmethod
    def from_kubeconfig(cls, path: Path | str | None = None, context: str | None = None) -> "Credentials":
        """Without a path, $KUBECONFIG and then ~/.kube/config, as for kubectl."""
        paths = str(path or os.environ.get("KUBECONFIG") or Path.home() / ".kube" / "config")

        def load(configuration: _Configuration) -> str:
            merged = kube_config.KubeConfigMerger(paths)
            if merged.config is None:
                raise ConfigException("no such file")
            # The library lets the last file choose the context; kubectl lets the first.
            chosen = (file.get("current-context") for file in merged.config_files.values())
            loader = kube_config.KubeConfigLoader(
                merged.config, context or next(filter(None, chosen), None), config_base_path=None
            )
            loader.load_and_set(configuration)
            return str(loader.current_context["context"].get("namespace") or "default")

        return cls(load, f"the kubeconfig {paths}")

    @classmethod
    def in_cluster(cls) -> "Credentials":
        def load(configuration: _Configuration) -> str:
            incluster_config.load_incluster_config(configuration)
            token = Path(incluster_config.SERVICE_TOKEN_FILENAME)
            return token.with_name("namespace").read_text(encoding="utf-8").strip()

        return cls(load, "the pod's service account (outside a cluster, pass --kubeconfig)")

    def reload(self) -> None:
        """Picks up a rotated token or certificate."""
        loaded = _Configuration()
        try:
            self.namespace = self._load(loaded)
            self.tls = _tls_context(loaded)
        except yaml.YAMLError as error:
            # Its own text quotes the line, which may hold a token.
            mark = getattr(error, "problem_mark", None)
            where = f" at line {mark.line + 1}" if mark else ""
            raise KubeError(f"cannot use {self._origin}: it is not valid YAML{where}") from None
        except (ConfigException, OSError, ValueError, TypeError, AttributeError) as error:
            raise KubeError(f"cannot use {self._origin}: {error}") from error
        if not loaded.host:
            raise KubeError(f"cannot use {self._origin}: its cluster has no server")
        self.server = loaded.host.rstrip("/")
        self.server_name = loaded.tls_server_name
        self.proxy = loaded.proxy
        self.authorization = loaded.api_key.get("BearerToken", "").strip()


def _tls_context(loaded: _Configuration) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=loaded.ssl_ca_cert)
    # Python 3.13 would refuse the certificate authorities of many clusters that kubectl accepts.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not loaded.verify_ssl:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if loaded.cert_file:
        context.load_cert_chain(loaded.cert_file, loaded.key_file)
    return context
