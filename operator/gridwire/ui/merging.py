"""Tells what someone else has changed in the cluster from what the editor has, so that both edits can stand."""

from collections.abc import Iterator, Sequence
from typing import Any

from gridwire.model.kinds import Object
from gridwire.ui.analysis import scope_id
from gridwire.ui.answers import Stale, TheirEdit, Versions
from gridwire.ui.deployment import Write
from gridwire.ui.stored import as_written, version_of

_MOST_BASES = 500


class Bases:
    """The versions that the page has been told of, any of which its text may descend from."""

    def __init__(self) -> None:
        self._objects: dict[str, Object] = {}

    def remember(self, objects: Sequence[Object]) -> Versions:
        latest = {version_of(obj): obj | {"status": None} for obj in objects if "spec" in obj}
        older = [each for each in self._objects.items() if each[0] not in latest]
        self._objects = dict(older[-_MOST_BASES:]) | latest
        return {scope_id(obj): version_of(obj) for obj in objects}

    def stale(self, write: Write, seen: Versions) -> Stale:
        version, edits = seen[scope_id(write.given)], None
        base = self._objects.get(version)
        if write.live and not write.is_secret and (base or not version):
            mine, theirs = as_written(write.given)["spec"], as_written(write.live)["spec"]
            edits = list(their_edits(as_written(base)["spec"] if base else {}, mine, theirs))
        return Stale(id=scope_id(write.given), title=write.title, is_deleted=not write.live, edits=edits)


def their_edits(base: Any, mine: Any, theirs: Any, path: Sequence[str] = ()) -> Iterator[TheirEdit]:
    """What `mine` needs in order to hold their changes too. None stands for a field that is not there."""
    if theirs in (base, mine):
        return
    if isinstance(mine, dict) and isinstance(theirs, dict) and not _is_other_source(mine, theirs):
        before = base if isinstance(base, dict) else {}
        for key in {**theirs, **before}:
            yield from their_edits(before.get(key), mine.get(key), theirs.get(key), (*path, key))
    elif mine == base:
        yield TheirEdit(path=list(path), value=theirs, is_conflict=False)
    elif isinstance(mine, list) and isinstance(theirs, list):
        yield from _list_edits(base if isinstance(base, list) else [], mine, theirs, path)
    else:
        yield TheirEdit(path=list(path), value=theirs, is_conflict=True)


def _is_other_source(mine: Object, theirs: Object) -> bool:
    """A property's value has one source, so two of them do not add up."""
    sources = ({"from"}, {"generate"}, {"secretKeyRef"})
    return set(mine) != set(theirs) and set(mine) in sources and set(theirs) in sources


def _list_edits(
    base: list[Any], mine: list[Any], theirs: list[Any], path: Sequence[str]
) -> Iterator[TheirEdit]:
    """Items have no names, so one that has changed counts as removed and added."""
    added = [each for each in theirs if each not in base and each not in mine]
    removed = [each for each in base if each not in theirs]
    own = [each for each in mine if each not in base and each not in theirs]
    # Both have replaced one item, or one has changed what the other removed, or both have wired one output.
    rivals = [each for each in added if _source(each) and _source(each) in map(_source, own)]
    is_contested = any(each not in mine for each in removed) and (added or own)
    kept = [each for each in mine if each not in removed]
    if not rivals and not is_contested:
        if [*kept, *added] != mine:
            yield TheirEdit(path=list(path), value=[*kept, *added], is_conflict=False)
        return
    # The first leaves out only what is contested. The second, which comes after it, lets theirs win.
    lost = {_source(each) for each in (*rivals, *(each for each in removed if each not in mine))}
    uncontested = [each for each in added if _source(each) not in lost]
    yield TheirEdit(path=list(path), value=[*kept, *uncontested], is_conflict=False)
    winning = [each for each in kept if each not in own or _source(each) not in lost]
    if [*winning, *added] != [*kept, *uncontested]:
        yield TheirEdit(path=list(path), value=[*winning, *added], is_conflict=True)


def _source(item: Any) -> str | None:
    return str(item["from"]) if isinstance(item, dict) and "from" in item else None
