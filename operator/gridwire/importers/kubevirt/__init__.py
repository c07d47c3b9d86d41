"""Manifests for VirtualMachines that exist already."""
