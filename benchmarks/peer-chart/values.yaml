image: docker://registry.example/gridwire/peer:1.0.0
bootSize: 1Gi
dataSize: 1Gi
title: Gridwire demo
runStrategy: Always
# Each wire is a /24, given by its first three numbers.
wires:
  front: 198.18.0
  web: 198.18.1
  db: 198.18.2
# A role's replicas take the addresses from `host` on, on each of its wires. `port` is probed.
roles:
  gateway: {replicas: 1, host: 2, wires: [front], port: 80, cpu: 100m, memory: 256Mi}
  balancer: {replicas: 1, host: 3, wires: [front, web], port: 80, cpu: 100m, memory: 256Mi}
  database: {replicas: 1, host: 4, wires: [db], port: 5432, cpu: 500m, memory: 512Mi, data: true}
  web: {replicas: 2, host: 10, wires: [web, db], port: 80, cpu: 250m, memory: 256Mi}
