"""The parts of an ADL component or assembly: terminals, properties, volumes, resources and files."""

import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from gridwire.compiler import protocols, values
from gridwire.importers.adl_syntax import Statement
from gridwire.importers.drafts import Draft, compact, fit
from gridwire.model import units
from gridwire.model.kinds import Object

_TYPES = {"string": "string", "integer": "integer", "ip_addr": "ip", "ip_owned": "ip"}
_RESOURCES = {"cpu": "cpu", "mem": "memory", "bw": "bandwidth"}
_VOLUME_SIZE = "10Gi"


def settle(statement: Statement) -> Statement:
    """Settings in a block say the same as attributes after the colon."""
    for row in statement.take("="):
        for name, value in row.attributes.items():
            statement.set(name, value, row.line)
    return statement


def note_rest(statement: Statement, draft: Draft) -> None:
    if statement.attributes:
        title = f'{statement.kind} "{statement.name}"' if statement.name else "this line"
        draft.notes.add(statement.line, f"not carried over from {title}: {', '.join(statement.attributes)}")
    for each in statement.body:
        draft.notes.add(each.line, f"not carried over: {each.kind} {each.name} {' '.join(each.attributes)}")


def named(statements: Iterable[Statement], draft: Draft) -> Iterator[tuple[str, Statement]]:
    """Each with its name in Gridwire. What the caller leaves unread is noted."""
    seen: dict[str, Statement] = {}
    for each in statements:
        if not each.name:
            raise each.line.fault(f"this {each.kind} has no name")
        name = fit(each.name, "property" if each.kind == "property" else "member")
        if seen.setdefault(name, each) is not each:
            raise each.line.fault(
                f'the name "{each.name}" is repeated: line {seen[name].line.number} has it too'
            )
        if name != each.name:
            draft.notes.add(each.line, f'{each.kind} "{each.name}" is now "{name}"')
        yield name, settle(each)
        note_rest(each, draft)


def terminals(owner: Statement, draft: Draft) -> dict[str, Object]:
    found = {}
    for name, each in named(owner.take("input", "output"), draft):
        protocol, alias = each.attributes.pop("protocol", protocols.ANY), each.attributes.pop("alias", "")
        if protocols.canonical(protocol) not in protocols.WELL_KNOWN:
            draft.notes.add(
                each.line, f'the ports of protocol "{protocol}" are not known, so "{name}" passes any'
            )
            protocol = protocols.ANY
        found[name] = compact(
            {
                "direction": each.kind,
                "protocol": protocol.lower(),
                "mandatory": each.flag("mandatory") or None,
                "gateway": (each.kind == "output" and each.flag("gateway")) or None,
                "aliases": [alias] if alias else [],
            }
        )
    return found


def typed(text: str, kind: str, name: str, statement: Statement) -> values.Scalar:
    if kind != "integer":
        return text
    if not re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        raise statement.line.fault(f'{name} must be an integer, not "{text[:60]}"')
    return int(text)


def properties(owner: Statement, draft: Draft) -> dict[str, Object]:
    return {name: _property(each, draft) for name, each in named(owner.take("property"), draft)}


def _property(each: Statement, draft: Draft) -> Object:
    given = each.attributes
    kind = _TYPES.get(written := given.pop("type", "string"), "string")
    if written == "ip_owned":
        draft.notes.add(each.line, f'"{each.name}" is a plain address: Gridwire reserves none for it')
    elif written not in _TYPES:
        draft.notes.add(each.line, f'the type "{written}" is not known, so "{each.name}" is a string')
    declared: Object = {"type": kind}
    default = given.pop("dflt", None)
    if default == "" and (kind != "string" or {"values", "filter"} & given.keys()):
        declared["mandatory"] = False
    elif default is not None:
        declared["default"] = typed(default, kind, "dflt", each)
    if "mandatory" in given:
        declared["mandatory"] = each.flag("mandatory")
    for bound in ("min", "max"):
        if kind == "integer" and bound in given:
            declared[bound] = typed(given.pop(bound), kind, bound, each)
    if "values" in given:
        declared["values"] = [typed(text, kind, "values", each) for text in given.pop("values").split("|")]
    if pattern := given.pop("filter", ""):
        try:
            values.compile_pattern(pattern)
            declared["pattern"] = pattern
        except ValueError as error:
            draft.notes.add(each.line, f'not carried over: the filter of "{each.name}", which {error}')
    return declared


def volumes(owner: Statement, class_name: str, draft: Draft) -> Object:
    """The volumes of a component, and the order of their disks."""
    declared = owner.take("volume") or [Statement(owner.line, "volume", "boot")]
    devices, boot = {}, None
    found: dict[str, Object] = {}
    for name, each in named(declared, draft):
        devices[name] = each.attributes.pop("dev", "~")
        boot = name if each.flag("boot") else boot
        url = draft.image_url(f"{class_name}-{fit(name, 'object')}")
        found[name] = {"size": _VOLUME_SIZE, "source": {"registry": {"url": url}}}
        was = f", and it is no longer at {devices[name]}" if devices[name] != "~" else ""
        draft.notes.add(each.line, f'publish volume "{name}" as {url}; it is taken to be {_VOLUME_SIZE}{was}')
    order = sorted(devices, key=devices.__getitem__)
    boot = boot or order[0]
    found[boot] = {"boot": True, **found[boot]}
    return {"volumes": found, "machine": {"diskOrder": order} if len(order) > 1 else None}


def _quantity(text: str, resource: str, statement: Statement) -> int | str:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{0,9})?|\.[0-9]{1,9})([KMG]?)", text.upper())
    if not match or (resource == "cpu" and match[2]):
        raise statement.line.fault(f'"{text[:60]}" is not an amount of {resource}')
    amount = Decimal(match[1]) * (1024 if resource == "memory" else 1000) ** ("", *"KMG").index(match[2])
    if resource == "cpu":
        return units.format_millicores(math.ceil(amount * 1000))
    return units.format_bytes(math.ceil(amount))


def resources(owner: Statement, draft: Draft) -> dict[str, Object]:
    ranges = {}
    for name, each in named(owner.take("resource"), draft):
        if resource := _RESOURCES.get(name):
            ranges[resource] = {
                field: _quantity(each.attributes.pop(key), resource, each)
                for key, field in (("min", "min"), ("dflt", "default"), ("max", "max"))
                if key in each.attributes
            }
    return ranges


def files(owner: Statement, draft: Draft) -> Object:
    found = {}
    for table in owner.take("cfgfiles"):
        for row in table.take("="):
            if "path" in row.attributes:
                found["/" + row.attributes.pop("path").lstrip("/")] = {"markup": True}
            note_rest(row, draft)
        note_rest(table, draft)
    return found
