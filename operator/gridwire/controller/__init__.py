"""The operator: watches the cluster, asks the planner what to do and does it."""
