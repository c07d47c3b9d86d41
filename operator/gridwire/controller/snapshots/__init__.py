"""Takes ApplicationSnapshots. `planner.snapshots` decides, and this carries it out."""
