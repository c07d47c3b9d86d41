"""Properties and facts about the instance, as the environment of hooks and login shells."""

import re
from collections.abc import Mapping
from shlex import quote

from gridwire.compiler.guest import Guest, GuestProperty
from gridwire.manifests.guestconfig.network import device

# Under its own name, such a property would change how every hook and login shell runs.
_RESERVED = re.compile(
    r"PATH|IFS|HOME|ENV|SHELL|PWD|OLDPWD|CDPATH|OPTIND|OPTARG|LINENO|PS[0-4]|PROMPT_COMMAND|_"
    r"|E?UID|PPID|GROUPS|RANDOM|SECONDS|SHLVL|SHELLOPTS|BASH.*|LD_.*|GRIDWIRE_.*"
)
# Linux starts no program that has a variable of 128 KiB.
_MAX_VARIABLE_BYTES = 130_000
_SHORTEST_MASKED_LINE = 4


def variable(name: str) -> str:
    return f"GRIDWIRE_PROPERTY_{name}" if _RESERVED.fullmatch(name) else name


def fits_variable(value: GuestProperty) -> bool:
    return "\0" not in value.text and len(value.text.encode()) <= _MAX_VARIABLE_BYTES


def public_files(guest: Guest) -> dict[str, str]:
    facts = {
        "GRIDWIRE_APPLICATION": guest.application,
        "GRIDWIRE_INSTANCE": guest.instance,
        "GRIDWIRE_INDEX": str(guest.index),
    }
    for terminal in guest.terminals:
        suffix = terminal.name.replace("-", "_")
        facts[f"GRIDWIRE_ADDRESS_{suffix}"] = terminal.address
        facts[f"GRIDWIRE_DEVICE_{suffix}"] = device(terminal)
        facts[f"GRIDWIRE_PEERS_{suffix}"] = " ".join(peer.address for peer in terminal.peers)
    return _files(facts, [p for p in guest.properties if not p.secret], "/run/gridwire/current")


def secret_files(guest: Guest) -> dict[str, str]:
    secrets = [p for p in guest.properties if p.secret]
    masks = {guest.token}
    for secret in secrets:
        lines = [line.strip() for line in re.split(r"[\n\0]", secret.text.strip())]
        masks.update(line for line in lines if len(lines) == 1 or len(line) >= _SHORTEST_MASKED_LINE)
    return {
        **_files({}, secrets, "/run/gridwire/private/current"),
        "masks": "".join(f"{mask}\n" for mask in sorted(masks) if mask),
    }


def _files(facts: Mapping[str, str], properties: list[GuestProperty], directory: str) -> dict[str, str]:
    files, variables = {}, dict(facts)
    for value in properties:
        if fits_variable(value):
            variables[variable(value.name)] = value.text
        else:
            files[f"property.{value.name}"] = value.text
            variables[f"GRIDWIRE_FILE_{value.name}"] = f"{directory}/property.{value.name}"
    files["environment"] = "".join(f"export {name}={quote(text)}\n" for name, text in variables.items())
    return files
