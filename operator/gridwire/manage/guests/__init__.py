"""Reaching a guest, and running one for a single job."""
