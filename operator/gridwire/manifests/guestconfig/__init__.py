"""Guest -> the files of its ConfigMap and Secret. The operator compiles; the kit only applies."""

from gridwire.manifests.guestconfig.files import guest_files
from gridwire.manifests.guestconfig.kit import cloud_init_data, kit_digest

__all__ = ["cloud_init_data", "guest_files", "kit_digest"]
