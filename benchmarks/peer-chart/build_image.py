"""Builds the chart's disk image for the sandbox: the demo's own software, on Debian with cloud-init."""

from gridwire import paths
from gridwire.images.build import build_image
from gridwire.model.files import read_manifests
from gridwire.model.recipe import Recipe

URL = "docker://registry.example/gridwire/peer:1.0.0"
CLASSES = ("gateway", "balancer", "web", "postgresql")
# Each machine's cloud-init turns on what its role needs. Without their System V scripts, systemctl is quicker.
ALL_OFF = """
for service in nginx haproxy php8.2-fpm postgresql; do
  systemctl disable "$service"
  rm "/etc/init.d/$service"
done
"""


def recipe() -> Recipe:
    classes = read_manifests([paths.CATALOGS / "system" / f"{name}.yaml" for name in CLASSES], "system")
    parts = [Recipe.model_validate(each["spec"]["volumes"]["boot"]["build"]) for each in classes]
    return Recipe(
        init="cloud-init",
        # The catalog's scripts use busybox, and the benchmark runs them on this image too.
        packages=["busybox", *(package for part in parts for package in part.packages)],
        files=[file for part in parts for file in part.files],
        script="\n".join([*(part.script for part in parts), ALL_OFF]),
    )


if __name__ == "__main__":
    print(build_image(URL, recipe()))
