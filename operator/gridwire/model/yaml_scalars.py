"""The type that kubectl gives to a scalar without quotes: YAML 1.1's words, Go's numbers, and then JSON's."""

import math
import re
from decimal import Decimal

Scalar = str | int | float | bool | None


def _spellings(*words: str) -> list[str]:
    return [each for word in words for each in (word, word.title(), word.upper())]


_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(_spellings("y", "yes", "true", "on"), True),
    **dict.fromkeys(_spellings("n", "no", "false", "off"), False),
    **dict.fromkeys(_spellings("", "~", "null")),
    **dict.fromkeys(_spellings(".inf", "+.inf", "-.inf"), math.inf),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_INTEGER = re.compile(
    r"([-+]?)(?:0[xX](?P<x>[0-9a-fA-F]+)|0[bB](?P<b>[01]+)|0[oO]?(?P<o>[0-7]+)|(?P<d>[0-9]{1,20}))"
)
_BASES = {"x": 16, "b": 2, "o": 8, "d": 10}
_SIGNED_BINARY = re.compile(r"0b([-+][01]{1,63})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_STRAY_UNDERSCORE = re.compile(r"(?<![0-9])_|_(?![0-9])")


def read_plain(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or (text[0] == "." and _STRAY_UNDERSCORE.search(text)):
        return text
    bare = text.replace("_", "")
    if (match := _INTEGER.fullmatch(bare)) and match.lastgroup:
        whole = int(match[1] + match[match.lastgroup], _BASES[match.lastgroup])
        if -(2**63) <= whole < 2**63:
            return whole
        if not match[1] and whole < 2**64:
            return float(whole)
    if match := _SIGNED_BINARY.fullmatch(bare):
        return int(match[1], 2)
    if not _FLOAT.fullmatch(bare) or math.isinf(number := float(bare)):
        return text
    # JSON has one kind of number, so 2.0 arrives as 2.
    return int(Decimal(repr(number))) if number.is_integer() and abs(number) < 2**63 else number
