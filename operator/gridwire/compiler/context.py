"""What the steps of one compilation share."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gridwire.compiler.former_names import StoragePaths
from gridwire.compiler.library import Definition
from gridwire.compiler.names import Names
from gridwire.compiler.properties import Binder, Enclosing
from gridwire.compiler.resolver import Resolver
from gridwire.compiler.sources import Sources
from gridwire.compiler.topology import End, Group, Link, Order, Stage
from gridwire.model import limits
from gridwire.model.faults import Faults, Place, TooLarge
from gridwire.model.ledger import Allocations
from gridwire.model.revision import Provider
from gridwire.model.settings import Backend, Settings
from gridwire.model.structure import Member

if TYPE_CHECKING:
    from gridwire.compiler.templates import Budget


@dataclass(frozen=True, slots=True)
class Scope:
    """The Application's interior, or that of one copy of an assembly."""

    place: Place
    values: Enclosing
    slots: Mapping[str, str | None]
    """The application volume behind each name that a member's volumes may use."""
    prefix: str = ""
    storage_prefix: str = ""
    stack: tuple[Definition, ...] = ()
    outer: Member | None = None
    order: Order = field(default_factory=Order)
    is_empty: bool = False
    """Inside an assembly with no replicas, which is checked all the same."""

    @property
    def definition(self) -> Definition | None:
        return self.stack[-1] if self.stack else None


class Past(NamedTuple):
    """What only a cluster can say, beside the ledger's allocations."""

    kept: Set[str] = frozenset()
    """The claims that may hold data."""
    has_storage_paths: bool = False
    """The ledger is known to go by storage paths, and not by names as in the first release."""
    providers: Mapping[str, Provider] = {}
    """Those of a stored revision."""
    first_backend: Backend | None = None
    """The wire backend on which the Application began."""


NO_PAST = Past()


class Context:
    def __init__(
        self,
        names: Names,
        sources: Sources,
        settings: Settings,
        allocations: Allocations,
        generated: Mapping[str, str],
        generate: Callable[[], str],
        past: Past = NO_PAST,
    ) -> None:
        self.names = names
        self.sources = sources
        self.settings = settings
        self.allocations = allocations
        self.faults = Faults()
        self.resolver = Resolver(names.namespace, sources, settings, self.faults, allocations.pins)
        self.binder = Binder(names.namespace, sources, self.faults, generated, generate)
        self.storage_paths = StoragePaths(self.faults)
        self.past = past
        self.providers = dict(past.providers)
        """Other Applications' shared services, once found."""
        self.groups: list[Group] = []
        self.links: dict[End, Link] = {}
        self.settled: set[End] = set()
        """Terminals that are connected, or whose fault has been reported."""
        self.earlier_gates: dict[str, str] = {}
        self.stages: list[Stage] = []
        self._parts = 0
        self._instances = 0

    def count(self, parts: int, place: Place, instances: int = 0) -> None:
        """Stops an expansion as soon as it passes a limit."""
        self._parts += parts
        self._instances += instances
        if self._instances > limits.INSTANCES:
            raise TooLarge.at(place, f"the application expands to more than {limits.INSTANCES:,} instances")
        if self._parts > limits.EXPANDED_PARTS:
            raise TooLarge.at(place, f"the application expands to more than {limits.EXPANDED_PARTS:,} parts")

    @cached_property
    def budget(self) -> "Budget":
        # Jinja takes long to import, and many applications have no template.
        from gridwire.compiler.templates import Budget

        return Budget()

    def variables_of(self, source: str, place: Place) -> frozenset[str] | None:
        """The names that a template uses, or None if it does not compile."""
        from gridwire.compiler.templates import TemplateFault

        try:
            return self.budget.admit(source).variables
        except TemplateFault as fault:
            self._report(place, str(fault))
            return None

    def render(
        self,
        source: str,
        variables: Mapping[str, object],
        place: Place,
        saw_secret: Callable[[], bool] = bool,
        weight: int = 0,
    ) -> str | None:
        """`weight` is what each character of the result will cost its reader, in steps."""
        from gridwire.compiler.templates import LimitPassed, TemplateFault

        try:
            text = self.budget.admit(source).render(variables, self.budget)
            self.budget.spend(weight * len(text))
        except TemplateFault as fault:
            hide = saw_secret() and not isinstance(fault, LimitPassed)
            self._report(
                place, "fails after reading a secret, so the cause is not shown" if hide else str(fault)
            )
            return None
        return text

    def _report(self, place: Place, message: str) -> None:
        self.faults.add(place, message)
        if self.budget.is_spent:
            self.faults.raise_any()
