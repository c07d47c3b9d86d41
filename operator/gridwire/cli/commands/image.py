"""Build appliance images from Debian packages, and publish them."""

from collections import Counter

import click

from gridwire.errors import GridwireError
from gridwire.images import progress
from gridwire.images.build import build_images
from gridwire.images.push import Existing, push_disk, relocate
from gridwire.images.selection import catalog_recipes, recipes_for
from gridwire.model.files import read_manifests
from gridwire.model.recipe import Recipe

_classes = click.argument("classes", nargs=-1, metavar="[CLASS]...")
_files = click.option(
    "-f",
    "--filename",
    "paths",
    multiple=True,
    type=click.Path(allow_dash=True),
    help="Classes, or an Application that uses them. The default is the system catalog.",
)


@click.group(help=__doc__)
def command() -> None:
    pass


@command.command()
@_files
@_classes
@click.option("--refresh", is_flag=True, help="Build again from today's packages.")
def build(paths: tuple[str, ...], classes: tuple[str, ...], refresh: bool) -> None:
    """Build the images that are not in the cache, and print each URL with its qcow2 file."""
    recipes = _recipes(paths, classes)
    with progress.shown() as show:
        disks = build_images(recipes, refresh=refresh, progress=show)
    for url, disk in disks.items():
        click.echo(f"{url} {disk}")


@command.command()
@_files
@_classes
@click.option("--registry", metavar="HOST/PATH", help="Replaces all of each URL before the image's name.")
@click.option(
    "--existing",
    type=click.Choice(["refuse", "keep", "replace"]),
    default="refuse",
    show_default=True,
    help="What to do when a tag already holds another disk.",
)
@click.option("--insecure", is_flag=True, help="Allow plain HTTP and unverified certificates.")
def push(
    paths: tuple[str, ...], classes: tuple[str, ...], registry: str | None, existing: Existing, insecure: bool
) -> None:
    """Build images and publish them as containerDisks. Log in first with podman, docker or skopeo."""
    recipes = _recipes(paths, classes)
    targets = {url: relocate(url, registry) if registry else url for url in recipes}
    for target, count in Counter(targets.values()).items():
        if count > 1:
            raise GridwireError(f"{count} images would be pushed to {target}; give each its own name")
        if target.startswith("docker://registry.example/"):
            raise GridwireError(f"{target} is a placeholder; say where to push with --registry HOST/PATH")
    with progress.shown() as show:
        for url, disk in build_images(recipes, progress=show).items():
            show(url, "pushing")
            show(url, push_disk(disk, targets[url], existing=existing, insecure=insecure))
    for target in targets.values():
        click.echo(target)


def _recipes(paths: tuple[str, ...], names: tuple[str, ...]) -> dict[str, Recipe]:
    # `-f *.yaml` leaves all files but the first among the arguments.
    more_paths = [name for name in names if paths and name.endswith((".yaml", ".yml", ".json"))]
    classes = [name for name in names if name not in more_paths]
    recipes = (
        recipes_for(read_manifests((*paths, *more_paths)), classes) if paths else catalog_recipes(*classes)
    )
    if not recipes:
        raise GridwireError("Nothing to build: no class there has a volume with `build`.")
    return recipes
