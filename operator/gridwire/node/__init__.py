"""The node agent, which the chart's DaemonSet runs. It joins wires across nodes, and keeps their ports apart."""
