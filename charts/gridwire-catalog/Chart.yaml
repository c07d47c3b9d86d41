apiVersion: v2
name: gridwire-catalog
description: Gridwire's system catalog of appliances and assemblies
type: application
version: 0.1.0
