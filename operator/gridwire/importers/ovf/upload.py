"""Makes class images of a package's disks."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from gridwire import paths
from gridwire.images.build import link_image, store_disk
from gridwire.images.push import push_disk
from gridwire.importers.drafts import DEFAULT_REGISTRY, Draft
from gridwire.importers.ovf.disks import convert
from gridwire.importers.ovf.package import Package
from gridwire.importers.ovf.volumes import Image

_TAG_CHARS = 12


def upload_images(images: Iterable[Image], package: Package, draft: Draft, insecure: bool) -> None:
    """Each is tagged with its digest, so that no import replaces the image of another."""
    paths.cache_dir().mkdir(parents=True, exist_ok=True)
    for image in images:
        with tempfile.TemporaryDirectory(prefix="import-", dir=paths.cache_dir()) as folder:
            disk, size = convert(image, package, Path(folder))
            stored = store_disk(disk)
        url = draft.image_url(image.name, stored.stem[:_TAG_CHARS])
        link_image(url, stored)
        image.point_at(url, size)
        if draft.registry == DEFAULT_REGISTRY:
            draft.notes.add(
                image.layers[0].file.line, "only the sandbox has this image; --registry publishes it"
            )
        else:
            push_disk(stored, url, existing="keep", insecure=insecure)
