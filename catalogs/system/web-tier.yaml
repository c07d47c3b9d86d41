apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: web-tier-1.1.0}
spec:
  name: web-tier
  version: 1.1.0
  description: >-
    A balancer in front of two to eight web servers. A server is added while they use over 75% of their CPU,
    and one is removed while they use under 20%.
  terminals:
    in: {direction: input, protocol: http, description: Requests.}
    db: {direction: output, protocol: postgresql, description: The site's database.}
    fs: {direction: output, protocol: cifs, description: "Shared files, mounted at /srv/shared."}
    log: {direction: output, protocol: syslog, description: A line for each request.}
  properties:
    title: {default: Welcome, description: The site's name.}
    document_root: {default: /srv/www, description: The directory to serve.}
    sticky: {type: boolean, default: false, description: A cookie keeps each client on one server.}
    db_name: {default: app, description: The database to use.}
    db_user: {default: app, description: The user to connect as.}
    db_password: {secret: true, mandatory: false, description: That user's password.}
  volumes:
    content: {description: The site's files. Without it the servers show a sample page.}
  members:
    lb:
      class: balancer@1.1.0
      properties: {sticky: {from: sticky}}
    web:
      class: web@1.1.0
      scaling: {min: 2, max: 8, slas: [{metric: cpu, low: 20, high: 75}]}
      properties:
        title: {from: title}
        document_root: {from: document_root}
        db_name: {from: db_name}
        db_user: {from: db_user}
        db_password: {from: db_password}
      volumes: {content: content}
  connections:
    - {from: in, to: lb.in}
    - {from: lb.out, to: web.in}
    - {from: lb.log, to: log}
    - {from: web.db, to: db}
    - {from: web.fs, to: fs}
