apiVersion: v2
name: gridwire-webapp
description: Links and policies for web applications, on top of Gridwire's system catalog
type: application
version: 0.1.0
annotations:
  gridwire.io/prerequisites: system/web system/balancer system/postgresql system/log-collector
