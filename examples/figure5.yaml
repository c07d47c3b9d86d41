# The web switch: images come from a cache, other requests are balanced, and each of those is logged.
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: figure5}
spec:
  volumes:
    logs: {size: 1Gi}
  members:
    switch: {class: system/web-switch}
    images: {class: system/web}
    web1: {class: system/web}
    web2: {class: system/web}
    logs: {class: system/log-collector, volumes: {data: logs}}
  connections:
    - {from: switch.img, to: images.in}
    - {from: switch.out1, to: web1.in}
    - {from: switch.out2, to: web2.in}
    - {from: switch.log, to: logs.in}
  expose:
    www: {to: switch.in}
