apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: notes}
spec:
  properties:
    db_password: {generate: true}
  volumes:
    notes: {size: 1Gi}
  members:
    balancer: {class: system/balancer@1.1.0}
    web:
      class: system/web@1.1.0
      properties:
        db_password: {from: db_password}
    database:
      class: system/postgresql@1.1.0
      properties:
        password: {from: db_password}
      volumes: {data: notes}
  connections:
    - {from: balancer.out, to: web.in}
    - {from: web.db, to: database.in}
  expose:
    www: {to: balancer.in}
