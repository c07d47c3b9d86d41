"""Runs applications made of wired virtual appliances on KubeVirt."""
