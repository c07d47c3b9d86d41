"""The `kubernetes` package's kubeconfig loader, made to agree with kubectl.

Its errors quote whole entries, tokens included, so none of their text is passed on but a plugin's own complaint.
"""

import base64
import os
import urllib.parse
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import yaml
from kubernetes.config import ConfigException
from kubernetes.config.exec_provider import ExecProvider
from kubernetes.config.kube_config import ConfigNode, FileOrData, KubeConfigLoader, KubeConfigMerger

from gridwire.kube.access import Access, Impersonation, choose_proxy
from gridwire.model.kinds import Object


@dataclass(frozen=True, slots=True)
class Context:
    name: str
    namespace: str


def default_paths() -> str:
    return os.environ.get("KUBECONFIG") or str(Path.home() / ".kube" / "config")


class Kubeconfig(KubeConfigMerger):  # type: ignore[misc]
    """Of several files, the first to say a thing wins. Faults are ValueErrors whose text holds no credential."""

    def __init__(self, paths: str) -> None:
        self._sections = ConfigNode("kubeconfig", {"clusters": [], "contexts": [], "users": []})
        super().__init__(paths)

    def load_config(self, path: str) -> None:
        """The library's own refuses an empty file, UTF-16 and JSON with tabs, all of which kubectl takes."""
        try:
            content = yaml.load(Path(path).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            raise ValueError("it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
        self.config_merged, self.config_files[path] = self._sections, content
        for section in self._sections.value:
            self._merge(section, content.get(section) or [], path)

    @property
    def current_context(self) -> str | None:
        return next(filter(None, (file.get("current-context") for file in self.config_files.values())), None)

    def contexts(self) -> list[Context]:
        names = [entry["name"] for entry in self._sections.value["contexts"]]
        return [self.context(name) for name in names]

    def context(self, name: str) -> Context:
        return Context(name, self._section("context", name).safe_get("namespace") or "default")

    def access(self, context: str | None, impersonation: Impersonation) -> Access:
        if not self.paths:
            raise ValueError("no such file")
        if not (context := context or self.current_context):
            raise ValueError("it has no current-context")
        chosen = self._section("context", context).value
        cluster = self._section("cluster", chosen.get("cluster", ""))
        user = self._section("user", chosen["user"]) if chosen.get("user") else ConfigNode("", {}, "")
        if not (server := cluster.safe_get("server")):
            raise ValueError(f'the cluster of context "{context}" has no server')
        authorization = self._authorization(user)
        certificate, key = _pem(user, "client-certificate"), _pem(user, "client-key")
        if not (authorization or certificate):
            if "exec" in user:
                authorization, certificate, key = _run_plugin(user, cluster)
            elif "auth-provider" in user:
                raise ValueError("its user's auth-provider gave no credentials")
        headers = [("Authorization", authorization), *_impersonation_headers(user.value, impersonation)]
        return Access(
            server=server.rstrip("/"),
            namespace=self.context(context).namespace,
            headers=[(name, value.strip()) for name, value in headers if value],
            authority=_pem(cluster, "certificate-authority"),
            verify=not cluster.safe_get("insecure-skip-tls-verify"),
            certificate_and_key=f"{certificate}\n{key}" if certificate else "",
            server_name=cluster.safe_get("tls-server-name"),
            proxy=choose_proxy(server, cluster.safe_get("proxy-url")),
        )

    def _section(self, kind: str, name: str) -> ConfigNode:
        entry = self._sections[f"{kind}s"].get_with_name(name, safe=True)
        if entry is None:
            raise ValueError(f'it has no {kind} "{name}"')
        fields = {key: value for key, value in (entry.safe_get(kind) or {}).items() if value}
        return ConfigNode(kind, fields, entry.path)

    def _authorization(self, user: ConfigNode) -> str:
        """The loader sees only the tokens: it would swallow a plugin's failure, and leave keys in /tmp."""
        fields = {
            key: value for key, value in user.value.items() if key in ("auth-provider", "tokenFile", "token")
        }
        if "tokenFile" in fields:
            fields.pop("token", None)
        alone = {
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": {}}],
            "users": [{"name": "it", "user": fields}],
        }
        loaded = SimpleNamespace(api_key={})
        loader = KubeConfigLoader(
            alone, "it", config_base_path=_directory(user), config_persister=self.save_changes
        )
        loader.load_and_set(loaded)
        if not loaded.api_key and "username" in user:
            # The loader's own is Latin-1.
            return (
                "Basic "
                + base64.b64encode(f"{user['username']}:{user.value.get('password', '')}".encode()).decode()
            )
        return str(loaded.api_key.get("BearerToken", ""))


def _directory(section: ConfigNode) -> Path:
    """A path is relative to the file that holds it. The loader takes the cluster's file for the user's too."""
    return Path(section.path).absolute().parent


def _pem(section: ConfigNode, name: str) -> str:
    encoded = FileOrData(section, name, file_base_path=_directory(section)).as_data()
    return base64.b64decode(encoded or "").decode("ascii", errors="ignore")


def _run_plugin(user: ConfigNode, cluster: ConfigNode) -> tuple[str, str, str]:
    plugin = user.value["exec"]
    if os.sep in (command := plugin.get("command", "")):
        plugin = plugin | {"command": str(_directory(user) / command)}
    try:
        status = ExecProvider(ConfigNode("exec", plugin), None, cluster).run()
    except FileNotFoundError:
        hint = plugin.get("installHint", "")
        raise ValueError(f"its user's credential plugin {command} is not installed. {hint}".strip()) from None
    except (ConfigException, AttributeError) as error:
        # On a terminal the plugin has said why itself, and the library trips over having nothing to quote.
        cause = f": {error}" if isinstance(error, ConfigException) else ""
        raise ValueError(f"its user's credential plugin gave no credentials{cause}") from None
    token, certificate = status.get("token"), status.get("clientCertificateData", "")
    if not (token or certificate):
        raise ValueError("its user's credential plugin gave no credentials")
    return f"Bearer {token}" if token else "", certificate, status.get("clientKeyData", "")


def _impersonation_headers(user: Object, given: Impersonation) -> list[tuple[str, str]]:
    name = given.user or user.get("as", "")
    details = [
        ("Impersonate-Uid", given.uid or user.get("as-uid", "")),
        *(("Impersonate-Group", group) for group in given.groups or user.get("as-groups", ())),
        *(
            (f"Impersonate-Extra-{urllib.parse.quote(key, safe='')}", value)
            for key, values in user.get("as-user-extra", {}).items()
            for value in values
        ),
    ]
    if not name and any(value for _, value in details):
        raise ValueError("a group, uid or extra is impersonated but no user; add --as")
    return [("Impersonate-User", name), *details]
