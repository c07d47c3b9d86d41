"""Lays out a guest's ConfigMap and Secret."""

from collections.abc import Iterator

from gridwire.compiler.guest import Guest
from gridwire.guest.protocol import SNAPSHOT_KEY, TOKEN_KEY
from gridwire.manifests.guestconfig import environment, network
from gridwire.manifests.guestconfig.firewall import firewall
from gridwire.manifests.guestconfig.kit import kit_files
from gridwire.manifests.guestconfig.plan import plan


def guest_files(guest: Guest, revision: str, snapshot_key: str = "") -> tuple[dict[str, str], dict[str, str]]:
    """The data of the ConfigMap and of the Secret, which is empty unless the guest has secrets."""
    config = {
        **kit_files(guest, has_snapshots=bool(snapshot_key)),
        **dict(_scripts(guest)),
        **environment.public_files(guest),
        "revision": f"{revision}\n",
        "plan": plan(guest),
        "hosts": network.hosts(guest),
        "addresses": network.addresses(guest),
        "firewall": firewall(guest),
    }
    if shaping := network.shaping(guest):
        config["shaping"] = shaping
    if snapshot_key and not guest.token:
        config[SNAPSHOT_KEY] = snapshot_key
    if guest.authorized_keys:
        config["authorized_keys"] = "".join(f"{key.strip()}\n" for key in guest.authorized_keys)

    secret = {"revision": f"{revision}\n", **environment.secret_files(guest)} if guest.has_secrets else {}
    if guest.token:
        secret[TOKEN_KEY] = guest.token
    for number, file in enumerate(guest.files):
        if file.content is not None:
            (secret if file.secret else config)[f"file.{number}"] = file.content
    return config, secret


def _scripts(guest: Guest) -> Iterator[tuple[str, str]]:
    scripts = {
        **{f"role.{name}.{hook}": text for name, hooks in guest.roles.items() for hook, text in hooks},
        **{f"part.{name}.{hook}": text for name, part in guest.node_parts.items() for hook, text in part},
        **{f"post-start.{name}": script.run for name, script in guest.post_start.items()},
        **{f"operation.{name}": script.run for name, script in guest.operations.items()},
        **{f"watch.{name}": watch.exec for name, watch in guest.watches.items()},
        "readiness": guest.readiness and guest.readiness.exec,
    }
    return ((key, f"{text}\n") for key, text in scripts.items() if isinstance(text, str))
