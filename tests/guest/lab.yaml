# Three guests of one class, and one on a cloud image.
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: node}
spec:
  delivery: live
  stopTimeout: 10m
  resources: {memory: {default: 160Mi}}
  terminals:
    in:
      direction: input
      protocol: lab
      aliases: [self.example]
      ports: &ports [{port: 80}, {port: 5000, protocol: UDP}]
    db: {direction: output, protocol: lab, ports: *ports, aliases: [database.example]}
    twin: {direction: output, protocol: lab, ports: *ports}
    a_long-terminal_name: {direction: output, protocol: http}
    far: {direction: output, protocol: http}
  properties:
    title: {default: Welcome}
    hostile: {default: ""}
    password: {secret: true, default: ""}
    PATH: {default: /nowhere}
    run: {default: /nowhere}
    refuse: {type: boolean, default: false}
  volumes:
    boot:
      boot: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/linux:1.0.0"}}
      build: {}
    data: {type: placeholder, mount: /srv/data}
    empty: {type: placeholder, mount: /srv/empty, readOnly: true}
    spare: {type: placeholder, mount: /srv/spare}
  files:
    /srv/www/index.html: {template: "{{ instance.name }}"}
    /etc/lab/password: {template: "{{ properties.password }}", owner: nobody}
    /etc/lab/marked.conf: {markup: true}
    /etc/lab/login.conf: {markup: true}
  nodeParts:
    a-first: {start: echo first >>/run/order}
    b-second: {start: echo second >>/run/order}
  hooks:
    install: |
      echo installed >>/var/lib/installs
      echo 'title=x # $$prop: "title=":-, x:title' >/etc/lab/marked.conf
      echo 'password=x # $$prop: "password=":-, x:password' >/etc/lab/login.conf
    configure: |
      echo configure >>/run/order
      printf %s "$hostile" >/srv/www/hostile
      truncate -s 2M /srv/www/big
      busybox httpd -p 81 -h /srv/www
    start: |
      echo start >>/run/order
      busybox httpd -f -p 80 -h /srv/www &
      echo $! >/run/www.pid
    stop: |
      echo stopped >>/var/lib/stops
      kill "$(cat /run/www.pid)"
    check: kill -0 "$(cat /run/www.pid)"
    changed: |
      [ "$refuse" = false ] || { printf 'no "way" \377 with %s\n' "$password"; exit 3; }
      echo "$title" >>/run/changes
  readiness: {terminal: in, path: /index.html}
  operations:
    greet: {run: 'echo "hello $title, $password"; exit 4'}
    dawdle: {run: sleep 600, timeout: 1s}
  watches:
    answer: {exec: echo 42.5}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: lab}
spec:
  classes:
    cloud:
      guest: cloud-init
      delivery: live
      stopTimeout: 10m
      resources: {memory: {default: 512Mi}}
      terminals:
        in: {direction: input, protocol: http}
        db: {direction: output, protocol: lab, ports: [{port: 80}], mandatory: true}
      properties:
        hostile: {secret: true}
      volumes:
        boot:
          boot: true
          size: 2Gi
          source: {registry: {url: "docker://registry.example/gridwire/cloud:1.0.0"}}
          build: {init: cloud-init}
        scratch: {type: blank, size: 32Mi, mount: /srv/www}
      hooks:
        start: |
          printf %s "$hostile" >/srv/www/hostile
          bash -c 'exec 3<>/dev/tcp/db/80; printf "GET / HTTP/1.0\r\n\r\n" >&3; tail -n 1 <&3' >/srv/www/db
          python3 -m http.server -d /srv/www 80 &
          sh -c 'trap "sleep 2; echo saved >>/srv/www/saves; exit" TERM; sleep 1d & wait' &
      readiness: {terminal: in, path: /db}
  volumes:
    data: {size: 64Mi}
    empty: {size: 16Mi}
    spare: {size: 16Mi, disposable: true}
  properties:
    hostile: "it's \"$(touch /run/injected)\" `id` \\n %s\n  é雪\n"
  members:
    a:
      class: node
      properties: {hostile: {from: hostile}}
      resources: {bandwidth: 4M}
      postStart:
        warm: {run: echo post-start >>/run/order}
    b: {class: node}
    c:
      class: node
      properties: {password: open-sesame}
      resources: {bandwidth: 4M}
      volumes: {data: data, empty: empty, spare: spare}
      postStart:
        # No stop hook ends it, and it takes longer than init would wait.
        saver:
          run: sh -c 'trap "sleep 7; echo saved >>/srv/data/saves; exit" TERM; sleep 1d & wait' &
    cloud: {class: cloud, properties: {hostile: {from: hostile}}}
  connections:
    - {from: a.db, to: b.in}
    - {from: a.twin, to: c.in}
    - {from: b.db, to: c.in}
    - {from: b.twin, to: c.in}
    - {from: cloud.db, to: c.in}
  expose:
    a: {to: a.in, ports: [{port: 80}]}
    cloud: {to: cloud.in}
