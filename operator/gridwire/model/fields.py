"""Field types that several kinds use."""

import ipaddress
import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema

from gridwire.model import limits, units

EXPECTED = {
    r"^docker://[!-~]+$": "an image URL that begins with docker://, such as docker://registry.example/web:1",
    r"^https?://[!-~]+$": "a URL that begins with http:// or https://",
    r"^[ -~]+$": "printable ASCII text",
    r"^[A-Za-z0-9_.+-]*$": "letters, digits, _, ., + and -",
}
"""What each pattern wants, in words, so that no message has to show a regular expression."""


def _shaped(pattern: str, max_length: int, expected: str) -> tuple[AfterValidator, WithJsonSchema]:
    """A pattern whose error says in words what it wants."""
    compiled = re.compile(pattern)
    EXPECTED[pattern] = expected

    def check(text: str) -> str:
        if len(text) > max_length:
            raise ValueError(f"must have at most {max_length} characters")
        if not compiled.fullmatch(text):
            raise ValueError(f"must be {expected}")
        return text

    return AfterValidator(check), WithJsonSchema(
        {"type": "string", "pattern": pattern, "maxLength": max_length}
    )


def _int_or_string(
    parse: Callable[[int | str], object], pattern: str
) -> tuple[PlainValidator, WithJsonSchema]:
    def check(value: object) -> int | str:
        if isinstance(value, bool) or not isinstance(value, int | str):
            raise ValueError("must be a whole number or a string; put quotes around a fraction")
        parse(value)
        return value

    return PlainValidator(check), WithJsonSchema({"x-kubernetes-int-or-string": True, "pattern": pattern})


def _check_address(text: str) -> str:
    try:
        ipaddress.IPv4Address(text)
    except ValueError:
        raise ValueError(_not_ipv4(text, "address such as 10.0.0.5")) from None
    return text


def _check_subnet(text: str) -> str:
    try:
        interface = ipaddress.IPv4Interface(text)
    except ValueError:
        raise ValueError(_not_ipv4(text, "subnet such as 10.0.0.0/24")) from None
    if interface.ip != interface.network.network_address:
        raise ValueError(
            f'must begin with the first address of the subnet; did you mean "{interface.network}"?'
        )
    if len(text) > _SUBNET_CHARS:
        raise ValueError(f'must end in a prefix length; did you mean "{interface.network}"?')
    return text


def _not_ipv4(text: str, wanted: str) -> str:
    return f"must be an IPv4 {wanted}" + ("; IPv6 is not supported" if text.count(":") > 1 else "")


_SUBNET_CHARS = 18
_NAME = r"[A-Za-z][A-Za-z0-9_-]{0,62}"
_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_VERSION = r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,3}(?:-[0-9A-Za-z.-]+)?"
_CLASS = r"[A-Za-z0-9][A-Za-z0-9_.-]*"

Name = Annotated[str, *_shaped(f"^{_NAME}$", 63, "a letter followed by letters, digits, _ or -")]
PropertyName = Annotated[
    str, *_shaped(r"^[A-Za-z_][A-Za-z0-9_]*$", 63, "letters, digits and _, with no digit first")
]
DnsLabel = Annotated[str, *_shaped(f"^{_LABEL}$", 63, "lower-case letters, digits and -")]
ObjectName = Annotated[
    str, *_shaped(rf"^{_LABEL}(?:\.{_LABEL})*$", 253, "lower-case letters, digits, - and .")
]
HostName = Annotated[str, *_shaped(r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", 253, "a host name or an IPv4 address")]
ClassName = Annotated[str, *_shaped(f"^{_CLASS}$", 253, "letters, digits, _, - and .")]
Version = Annotated[str, *_shaped(f"^{_VERSION}$", 63, "a version such as 1.2.0")]
ClassRef = Annotated[
    str,
    *_shaped(
        f"^(?:{_LABEL}/)?{_CLASS}(?:@{_VERSION})?$", 400, "NAME or CATALOG/NAME, optionally with @VERSION"
    ),
]
_STEP = rf"(?:{_NAME}|[1-9][0-9]{{0,3}})"
MemberPath = Annotated[
    str, *_shaped(rf"^{_NAME}(?:\.{_STEP})*$", 2048, "a name, or a path such as back.store or back.1.store")
]
InnerPath = Annotated[
    str, *_shaped(rf"^{_STEP}(?:\.{_STEP})*$", 2048, "a path such as store, or 1.store in the second copy")
]
TerminalRef = Annotated[str, *_shaped(rf"^{_NAME}(?:\.{_NAME})?$", 127, "MEMBER.TERMINAL or TERMINAL")]
Protocol = Annotated[str, *_shaped(r"^[A-Za-z][A-Za-z0-9_+-]*$", 32, "a protocol name such as http")]
GuestPath = Annotated[str, *_shaped(r"^(?:/[^/\x00-\x1f]+)+/?$", 255, "an absolute path such as /srv/www")]
FileMode = Annotated[str, *_shaped(r"^0?[0-7]{3}$", 4, 'an octal mode such as "0644"')]
FileOwner = Annotated[
    str, *_shaped(r"^[a-z0-9_][a-z0-9_.-]*(?::[a-z0-9_][a-z0-9_.-]*)?$", 65, "USER or USER:GROUP")
]
UrlPath = Annotated[str, *_shaped(r"^/[!-~]*$", 1024, "a URL path such as /healthz")]
Mac = Annotated[
    str,
    *_shaped(
        r"^[0-9A-Fa-f][02468aceACE](?:[:-][0-9A-Fa-f]{2}){5}$", 17, "a unicast MAC such as 02:00:00:aa:bb:cc"
    ),
    AfterValidator(lambda mac: mac.replace("-", ":")),
]
Uuid = Annotated[str, *_shaped(r"^[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$", 36, "a UUID")]
SshKey = Annotated[
    str, *_shaped(r"^(?:ssh|ecdsa|sk)-[!-~]+ [A-Za-z0-9+/=]+(?: [^\n\r]*)?\n?$", 8192, "a public SSH key")
]
Address = Annotated[str, AfterValidator(_check_address), WithJsonSchema({"type": "string", "maxLength": 15})]
Subnet = Annotated[
    str, AfterValidator(_check_subnet), WithJsonSchema({"type": "string", "maxLength": _SUBNET_CHARS})
]
PortNumber = Annotated[int, Field(ge=1, le=65535)]
Text = Annotated[str, Field(max_length=limits.TEXT_CHARS)]
Description = Annotated[str, Field(max_length=4096)]
_LABEL_WORD = r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
_LabelKey = Annotated[
    str, *_shaped(rf"^(?:{_LABEL}(?:\.{_LABEL})*/)?{_LABEL_WORD}$", 316, "a label such as example.com/zone")
]
_LabelValue = Annotated[str, *_shaped(f"^(?:{_LABEL_WORD})?$", 63, "letters, digits, _, - and .")]
Labels = Annotated[dict[_LabelKey, _LabelValue], Field(max_length=32)]
Annotations = Annotated[dict[_LabelKey, Annotated[str, Field(max_length=4096)]], Field(max_length=32)]
DomainName = Annotated[
    str, *_shaped(rf"^(?:\*\.)?{_LABEL}(?:\.{_LABEL})*$", 253, "a lower-case name such as www.example.com")
]
Quantity = Annotated[int | str, *_int_or_string(units.amount, units.QUANTITY_PATTERN)]
Duration = Annotated[int | str, *_int_or_string(units.seconds, units.DURATION_PATTERN)]
# A CRD cannot say "scalar or object", so the compiler checks these.
AnyValue = Annotated[Any, WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True})]
AnyObject = Annotated[
    dict[str, Any], WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})
]
