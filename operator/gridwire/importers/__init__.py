"""Turns descriptors of other systems into manifests: OVF and OVA, AppLogic ADL, and SDF."""
