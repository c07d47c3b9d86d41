# Where `gridwire image push` put the disk images, such as registry.example.com/gridwire. Required.
registry: ""
# For a private registry: a Secret with accessKeyId and secretKey, in each application's namespace.
secretRef: ""
# For a private certificate authority: a ConfigMap that holds it, in each application's namespace.
certConfigMap: ""
# Lets an upgrade change a version that is already installed, which restarts the instances that use it.
allowRestarts: false
