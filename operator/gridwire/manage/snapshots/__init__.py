"""Takes and lists snapshots, and restores and clones applications from them."""
