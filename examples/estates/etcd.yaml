# A three-node etcd cluster. Each node has a disk of its own, and a change restarts one node at a time.
#   gridwire image build -f examples/estates/etcd.yaml
#   kubectl apply -f examples/estates/etcd.yaml
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: etcd}
spec:
  description: One member of an etcd cluster.
  resources:
    cpu: {default: 250m}
    memory: {min: 256Mi, default: 256Mi}
  terminals:
    client: {direction: input, protocol: etcd}
    mesh: {direction: peer, protocol: tcp, ports: [{port: 2380}]}
  properties:
    election_timeout: {type: integer, default: 2500, min: 1000, max: 50000, description: In milliseconds.}
  volumes:
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/estates/etcd:1"}}
      build: {packages: [etcd-server]}
    data: {type: placeholder, mount: /var/lib/etcd, mandatory: true}
  files:
    /etc/etcd.yaml:
      # Replica N is the host mesh-N to all of them. etcd reads the initial-* lines only on its first start,
      # so a later change of `replicas` also needs `etcdctl member add` or `member remove`.
      template: |
        name: mesh-{{ instance.index }}
        data-dir: /var/lib/etcd/data
        election-timeout: {{ properties.election_timeout }}
        heartbeat-interval: {{ properties.election_timeout // 10 }}
        pre-vote: true
        enable-grpc-gateway: true
        listen-client-urls: http://0.0.0.0:2379
        advertise-client-urls: http://{{ terminals.client.address }}:2379
        listen-peer-urls: http://{{ terminals.mesh.address }}:2380
        initial-advertise-peer-urls: http://mesh-{{ instance.index }}:2380
        initial-cluster: {% for peer in terminals.mesh.peers %}mesh-{{ peer.index }}=http://mesh-{{ peer.index }}:2380{{ "," if not loop.last }}{% endfor %}

  hooks:
    start: start-stop-daemon --start --background --make-pidfile --pidfile /run/etcd.pid --output /var/log/etcd.log --exec /usr/bin/etcd -- --config-file /etc/etcd.yaml
    stop: start-stop-daemon --stop --oknodo --retry 30 --pidfile /run/etcd.pid
    check: kill -0 "$(cat /run/etcd.pid)"
  # /health succeeds only on a member that is part of a quorum, so the next one waits for that.
  readiness: {terminal: client, path: /health}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: etcd}
spec:
  volumes:
    data: {size: 1Gi, perReplica: true}
  members:
    node:
      class: etcd
      replicas: 3
      volumes: {data: data}
  expose:
    client: {to: node.client, perReplica: true}
