"""Listing, purging, copying and cloning volumes."""
