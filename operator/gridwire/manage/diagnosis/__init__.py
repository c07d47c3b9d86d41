"""Checking a cluster."""
