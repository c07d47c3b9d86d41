"""How one operator process runs."""

from dataclasses import dataclass
from pathlib import Path

from gridwire.model.settings import Settings


@dataclass(frozen=True, slots=True)
class Options:
    settings: Settings
    kubeconfig: Path | None
    namespaces: tuple[str, ...]
    """Empty for the whole cluster."""
    listen: tuple[str, int] | None
    identity: str
    leader_election: bool
    lease_seconds: int
    watch_seconds: int

    @property
    def scopes(self) -> tuple[str, ...]:
        """Where applications and their children are watched. "" is everywhere."""
        return self.namespaces or ("",)

    @property
    def definition_scopes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.namespaces + self.settings.catalogs)) if self.namespaces else ("",)

    def manages(self, namespace: str) -> bool:
        return not self.namespaces or namespace in self.namespaces
