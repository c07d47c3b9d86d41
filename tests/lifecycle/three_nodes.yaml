# Two replicas that cannot migrate, in front of a store of rows that can.
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: front}
spec:
  resources: {memory: {default: 128Mi}}
  terminals:
    in: {direction: input, protocol: http}
    store: {direction: output, protocol: rows, ports: [{port: 80}, {port: 7}, {port: 9, protocol: UDP}], mandatory: true}
  volumes:
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/linux:1.0.0"}}
      build: {}
  files:
    /srv/www/cgi-bin/add:
      mode: "0755"
      content: |
        #!/bin/sh
        printf 'Content-Type: text/plain\r\n\r\n'
        [ -e /run/connected ] || echo the lasting connection has ended
        exec busybox wget -qO- "http://store/cgi-bin/add?$QUERY_STRING"
  hooks:
    start: |
      touch /run/connected
      { while echo hello; do sleep 1; done | busybox nc store 7 >/dev/null || true; rm /run/connected; } &
      busybox httpd -f -p 80 -h /srv/www &
      echo $! >/run/www.pid
    stop: |
      kill "$(cat /run/www.pid)"
      while busybox netstat -tn | grep -q ':80 .*ESTABLISHED'; do sleep 0.2; done
  readiness: {terminal: in}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: store}
spec:
  resources: {memory: {default: 128Mi}}
  terminals:
    in: {direction: input, protocol: rows, ports: [{port: 80}, {port: 7}, {port: 9, protocol: UDP}]}
  volumes:
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/linux:1.0.0"}}
      build: {}
      storageClass: sandbox-block
    data: {type: placeholder, mount: /srv/data}
  files:
    /srv/www/cgi-bin/add:
      mode: "0755"
      content: |
        #!/bin/sh
        printf 'Content-Type: text/plain\r\n\r\n'
        echo "$QUERY_STRING" >>/srv/data/rows && sync /srv/data/rows && echo committed
  hooks:
    start: |
      busybox nc -ll -p 7 -e cat &
      busybox httpd -p 80 -h /srv/www
  readiness: {terminal: in}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: app}
spec:
  wires: vxlan
  volumes:
    rows: {size: 64Mi, storageClass: sandbox-block}
  members:
    front: {class: front, replicas: 2}
    store: {class: store, volumes: {data: rows}}
  connections:
  - {from: front.store, to: store.in}
  expose:
    www: {to: front.in}
