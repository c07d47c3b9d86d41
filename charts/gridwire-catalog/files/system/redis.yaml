apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: redis-1.1.0}
spec:
  name: redis
  version: 1.1.0
  description: >-
    Redis 7. With a `data` volume it saves every write within a second, and refuses writes when half of the
    appliance's memory is full. Without one it is a cache: it saves nothing and evicts the least recently used keys.
  maxReplicas: 1
  resources:
    cpu: {min: 50m, default: 100m, max: "16"}
    memory: {min: 128Mi, default: 256Mi, max: 512Gi}
  terminals:
    in: {direction: input, protocol: redis, description: Clients.}
  properties:
    password:
      secret: true
      pattern: '(?s).+'
      patternDescription: at least one character
      description: The password of the default user.
  volumes:
    data: {type: placeholder, mount: /srv/data, description: The append-only file.}
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/redis:1.0.0"}}
      build: {packages: [redis-server]}
  hooks:
    configure: |
      read -r _ memory_kb _ </proc/meminfo
      digest=$(printf %s "$password" | sha256sum)
      echo 1 >/proc/sys/vm/overcommit_memory
      install -d -o redis -g redis -m 700 /run/redis
      cat >/run/redis/redis.conf <<END
      bind in
      unixsocket /run/redis/redis.sock
      daemonize yes
      pidfile /run/redis/redis.pid
      save ""
      maxmemory $((memory_kb / 2))kb
      user default on #${digest%% *} ~* &* +@all
      END
      if mountpoint -q /srv/data; then
        mkdir -p /srv/data/redis
        chown -R redis: /srv/data/redis
        printf 'dir /srv/data/redis\nappendonly yes\n'
      else
        printf 'dir /run/redis\nmaxmemory-policy allkeys-lru\n'
      fi >>/run/redis/redis.conf
    start: setpriv --reuid redis --regid redis --clear-groups env -i /usr/bin/redis-server /run/redis/redis.conf
    stop: start-stop-daemon --stop --oknodo --name redis-server --retry TERM/100
    check: read -r pid </run/redis/redis.pid && kill -0 "$pid"
  # The port opens while a large data set is still loading.
  readiness:
    exec: |
      [ "$(REDISCLI_AUTH=$password redis-cli -s /run/redis/redis.sock ping)" = PONG ]
