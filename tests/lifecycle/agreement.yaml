# A writer that commits each step to one database and then to another.
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: writer}
spec:
  resources: {memory: {default: 192Mi}}
  terminals:
    a: {direction: output, protocol: postgresql}
    b: {direction: output, protocol: postgresql}
  properties:
    password: {secret: true}
  volumes:
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/postgresql:1.0.0"}}
  files:
    /usr/local/bin/writer:
      mode: "0755"
      content: |
        #!/bin/sh -e
        cd /run
        export PGPASSWORD="$password"
        mkfifo a.in a.out b.in b.out
        for host in a b; do
          sql="/usr/lib/postgresql/15/bin/psql -XqAt -v ON_ERROR_STOP=1 -h $host -U app app"
          # The three guests boot side by side.
          until $sql </dev/null; do busybox sleep 1; done
          $sql <$host.in >$host.out &
        done
        exec 3>a.in 4<a.out 5>b.in 6<b.out
        on_a() { echo "$1" >&3 && read -r answer <&4; }
        on_b() { echo "$1" >&5 && read -r answer <&6; }
        look='CREATE TABLE IF NOT EXISTS steps (n int PRIMARY KEY); SELECT count(*) FROM steps;'
        on_a "$look" && in_a=$answer
        on_b "$look" && in_b=$answer
        echo "$in_a $in_b" >found
        step=$in_b
        while :; do
          if [ -e pause ]; then
            : >paused
            while [ -e pause ]; do busybox sleep 0.1; done
            rm paused
          fi
          step=$((step + 1))
          insert="INSERT INTO steps VALUES ($step) ON CONFLICT DO NOTHING; SELECT 1;"
          on_a "$insert"
          on_b "$insert"
          echo $step >>steps
        done
  hooks:
    start: writer &
    quiesce: |
      [ ! -e /run/refuse ] || exit 3
      [ ! -e /run/carry-on ] || exit 0
      : >/run/pause
      until [ -e /run/paused ]; do busybox sleep 0.1; done
    resume: rm -f /run/pause
  readiness: {exec: test -s /run/steps}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: pair}
spec:
  properties:
    password: {generate: true}
  volumes:
    # This class has no group snapshots, so only the freeze makes the two cuts one moment.
    first: {size: 1Gi, storageClass: sandbox-block}
    second: {size: 1Gi, storageClass: sandbox-block}
  members:
    a: {class: system/postgresql, volumes: {data: first}, properties: {password: {from: password}}}
    b: {class: system/postgresql, volumes: {data: second}, properties: {password: {from: password}}}
    writer: {class: writer, properties: {password: {from: password}}}
  connections:
  - {from: writer.a, to: a.in}
  - {from: writer.b, to: b.in}
