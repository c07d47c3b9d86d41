apiVersion: v2
name: gridwire-example
description: A balancer, web servers and a database from the system catalog, as a chart to start your own from
type: application
version: 0.1.0
