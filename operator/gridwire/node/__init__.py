"""What the chart's DaemonSet runs on each node."""
