apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: log-collector-1.1.0}
spec:
  name: log-collector
  version: 1.1.0
  description: >-
    Collects syslog messages, on rsyslog, in the file `messages` on its volume. A full file becomes `messages.1`,
    and so on up to `keep`.
  maxReplicas: 1
  resources:
    cpu: {min: 50m, default: 100m, max: "16"}
    memory: {min: 128Mi, default: 192Mi, max: 8Gi}
  terminals:
    in: {direction: input, protocol: syslog, description: "Messages, over UDP or TCP."}
  properties:
    file_megabytes: {type: integer, default: 50, min: 1, max: 100000, description: The size at which a file is full.}
    keep: {type: integer, default: 9, min: 1, max: 1000, description: Full files to keep. Older ones are deleted.}
  volumes:
    data: {type: placeholder, mount: /srv/data, mandatory: true, description: The logs.}
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/rsyslog:1.0.0"}}
      build: {packages: [rsyslog]}
  files:
    /etc/rsyslog.conf:
      template: |
        global(net.enableDNS="off" net.ipprotocol="ipv4-only")
        module(load="imudp")
        module(load="imtcp")
        input(type="imudp" address="{{ terminals.in.address }}" port="514")
        input(type="imtcp" address="{{ terminals.in.address }}" port="514")
        $FileCreateMode 0640
        $outchannel messages,/srv/data/messages,{{ properties.file_megabytes }}000000,/usr/local/sbin/rotate-messages
        *.* :omfile:$messages
    /usr/local/sbin/rotate-messages:
      mode: "0755"
      template: |
        #!/bin/sh -e
        PATH=/usr/bin
        cd /srv/data
        for age in $(seq {{ properties.keep }} -1 2); do
          [ ! -e "messages.$((age - 1))" ] || mv "messages.$((age - 1))" "messages.$age"
        done
        mv messages messages.1
  hooks:
    start: rsyslogd -i /run/rsyslogd.pid
    stop: start-stop-daemon --stop --oknodo --name rsyslogd --retry TERM/30/KILL/5
    check: read -r pid </run/rsyslogd.pid || true; kill -0 "$pid"
  operations:
    tail: {run: tail -n 50 /srv/data/messages, description: Prints the latest messages.}
