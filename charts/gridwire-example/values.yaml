title: Notes
replicas: 2
# It may grow, and never shrinks. The volume outlives the release, and the next one of that name finds it.
dataSize: 1Gi
serviceType: ClusterIP
# Stopped powers everything off and keeps every disk.
state: Running
