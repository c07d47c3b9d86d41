"""Finds the context, cluster and user that kubectl would use."""

import base64
import os
from dataclasses import dataclass
from pathlib import Path

import yaml

from gridwire.model.kinds import Object


@dataclass(frozen=True, slots=True, repr=False)
class Section:
    fields: Object
    directory: Path
    """That of the file which holds it, against which its paths are resolved."""

    def content(self, name: str) -> bytes | None:
        """A certificate or key, given inline or as a path."""
        if inline := self.fields.get(f"{name}-data"):
            return base64.b64decode(inline)
        return (self.directory / self.fields[name]).read_bytes() if self.fields.get(name) else None


@dataclass(frozen=True, slots=True, repr=False)
class Choice:
    context: str
    namespace: str
    cluster: Section
    user: Section


def default_paths() -> str:
    return os.environ.get("KUBECONFIG") or str(Path.home() / ".kube" / "config")


def choose(paths: str, context: str | None) -> Choice:
    """Of several files, the first to say a thing wins. Raises ValueError, whose text holds no credential."""
    files = [
        (path, _read(path)) for path in map(Path, filter(None, paths.split(os.pathsep))) if path.exists()
    ]
    if not files:
        raise ValueError("no such file")

    def section(kind: str, name: str) -> Section:
        for path, file in files:
            for entry in file.get(f"{kind}s") or ():
                if entry.get("name") == name:
                    return Section(entry.get(kind) or {}, path.parent)
        raise ValueError(f'it has no {kind} "{name}"')

    context = context or next(filter(None, (file.get("current-context") for _, file in files)), None)
    if not context:
        raise ValueError("it has no current-context")
    chosen = section("context", context).fields
    user = section("user", chosen["user"]) if chosen.get("user") else Section({}, Path())
    return Choice(
        context, chosen.get("namespace") or "default", section("cluster", chosen.get("cluster", "")), user
    )


def _read(path: Path) -> Object:
    try:
        content = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except yaml.YAMLError as error:
        # Its own text quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        raise ValueError("it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
    if not isinstance(content, dict):
        raise ValueError("it is not a YAML mapping")
    return content
