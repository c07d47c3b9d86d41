"""Lays a recipe out as the files that the build scripts read."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from gridwire.model.recipe import Recipe, RecipeFile

SCRIPTS = Path(__file__).parent / "scripts"
_INIT = Path(__file__).parent / "init"
_BOOTSTRAP = Path(__file__).parent.parent / "guest" / "bootstrap.sh"


@dataclass(frozen=True)
class StagedFile:
    content: bytes
    mode: int = 0o644


def staged_files(recipe: Recipe) -> dict[str, StagedFile]:
    """Everything that goes into the image besides the base, by path under the build's recipe directory."""
    init = _kit_init() if recipe.init == "kit" else _cloud_init()
    packages = sorted({*init.packages, *recipe.packages})
    return {
        "packages": StagedFile("\n".join(packages).encode()),
        "script.sh": StagedFile(f"{init.script}\n{recipe.script}".encode()),
        **{name: StagedFile((SCRIPTS / name).read_bytes()) for name in ("install.sh", "finish.sh")},
        **{
            f"files{file.path}": StagedFile(file.content.encode(), int(file.mode, 8))
            for file in (*init.files, *recipe.files)
        },
    }


def fingerprint(files: dict[str, StagedFile]) -> str:
    """Changes with the recipe and with the scripts that build it."""
    scripts = [script.read_bytes() for script in sorted(SCRIPTS.glob("*.sh"))]
    return hashlib.sha256(repr((sorted(files.items()), scripts)).encode()).hexdigest()[:32]


def write(files: dict[str, StagedFile], directory: Path) -> None:
    for name, file in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        path.chmod(file.mode)


def _kit_init() -> Recipe:
    def copy(source: Path, path: str, mode: str = "0644") -> RecipeFile:
        return RecipeFile(path=path, content=source.read_text(encoding="utf-8"), mode=mode)

    programs = [_BOOTSTRAP, *sorted(_INIT.glob("*.sh"))]
    return Recipe(
        packages=["busybox-static", "dropbear-bin", "nftables"],
        files=[
            *(copy(program, f"/usr/lib/gridwire/{program.stem}", "0755") for program in programs),
            copy(_INIT / "acpid.conf", "/usr/lib/gridwire/acpid.conf"),
            copy(_INIT / "inittab", "/etc/inittab"),
            copy(_INIT / "fstab", "/etc/fstab"),
        ],
        script=(SCRIPTS / "kit.sh").read_text(encoding="utf-8"),
    )


def _cloud_init() -> Recipe:
    return Recipe(
        packages=[
            "cloud-guest-utils",
            "cloud-init",
            "dbus",
            "ifupdown",
            "isc-dhcp-client",
            "nftables",
            "openssh-server",
            "systemd-sysv",
            "udev",
        ],
        files=[
            RecipeFile(
                path="/etc/cloud/cloud.cfg.d/99_datasource.cfg", content="datasource_list: [NoCloud]\n"
            ),
            # Finding RSA and DSA primes takes half a minute under emulation.
            RecipeFile(
                path="/etc/cloud/cloud.cfg.d/99_host_keys.cfg", content="ssh_genkeytypes: [ed25519]\n"
            ),
            RecipeFile(path="/etc/fstab", content=""),
        ],
    )
