"""Builds appliance images from Debian packages and publishes them."""
