"""Credentials that can be read again, and the `kubernetes` package's clients that present them."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace

from kubernetes.aio.client import ApiClient, Configuration
from kubernetes.config import ConfigException, load_incluster_config

from gridwire.kube.access import NO_IMPERSONATION, Access, Impersonation, choose_proxy
from gridwire.kube.errors import KubeError
from gridwire.kube.kubeconfig import Kubeconfig, default_paths


@contextlib.contextmanager
def explained(origin: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise KubeError(f"cannot use {origin}: {error}") from error
    except (ConfigException, LookupError, TypeError, AttributeError):
        raise KubeError(f"cannot use {origin}: a field is missing or has the wrong type") from None


class Credentials:
    """Loading may run an exec plugin, which blocks."""

    def __init__(self, load: Callable[[], Access], origin: str) -> None:
        self._load = load
        self._origin = origin
        self.reload()

    @classmethod
    def from_kubeconfig(
        cls,
        path: Path | str | None = None,
        context: str | None = None,
        impersonation: Impersonation = NO_IMPERSONATION,
    ) -> "Credentials":
        """Without a path, $KUBECONFIG and then ~/.kube/config, as for kubectl."""
        paths = str(path or default_paths())
        return cls(lambda: Kubeconfig(paths).access(context, impersonation), f"the kubeconfig {paths}")

    @classmethod
    def in_cluster(cls) -> "Credentials":
        return cls(_in_cluster, "the pod's service account (outside a cluster, pass --kubeconfig)")

    @property
    def server(self) -> str:
        return self.access.server

    def reload(self) -> None:
        """Picks up a rotated token or certificate."""
        with explained(self._origin):
            self.access = self._load()

    def api_client(self, of_class: type[ApiClient] = ApiClient) -> ApiClient:
        """It holds the TLS settings as they are now. The headers are the caller's to send."""
        access = self.access
        configuration = Configuration(
            access.server, ca_cert_data=access.authority or None, verify_ssl=access.verify
        )
        # From Python 3.13 the default refuses many clusters' authorities that kubectl accepts.
        configuration.disable_strict_ssl_verification = True
        with explained(self._origin):
            api = of_class(configuration)
            if access.certificate_and_key:
                # The ssl module reads keys only from files.
                with tempfile.NamedTemporaryFile(buffering=0) as chain:
                    chain.write(access.certificate_and_key.encode())
                    api.rest_client.ssl_context.load_cert_chain(chain.name)
        return api


def _in_cluster() -> Access:
    loaded = SimpleNamespace(api_key={})
    try:
        load_incluster_config(loaded)
    except ConfigException as error:
        raise ValueError(str(error)) from error
    authority = Path(loaded.ssl_ca_cert)
    return Access(
        server=loaded.host,
        namespace=authority.with_name("namespace").read_text(encoding="utf-8").strip(),
        headers=[("Authorization", loaded.api_key["BearerToken"].strip())],
        authority=authority.read_text(encoding="ascii", errors="ignore"),
        proxy=choose_proxy(loaded.host),
    )
