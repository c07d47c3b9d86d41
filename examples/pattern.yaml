# An archive, a database and one scaling policy. `gridwire render --topology -f` shows what they come to.
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: pattern}
spec:
  volumes:
    rows: {size: 1Gi}
  members:
    site:
      class: system/web
      policies:
        - class: webapp/archive
          properties:
            url: https://releases.example/site.tar.gz
            sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
        - class: webapp/scaling
          properties: {max: 4}
    database: {class: system/postgresql, volumes: {data: rows}}
  connections:
    - {from: site.db, to: database.in, link: {class: webapp/database}}
  expose:
    www: {to: site.in}
