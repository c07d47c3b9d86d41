# Lets an upgrade change a version that is already installed, which restarts the instances that use it.
allowRestarts: false
