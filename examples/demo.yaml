# A request passes through a gateway, a balancer and one of two web servers to a database.
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: demo}
spec:
  properties:
    db_password: {generate: true}
  volumes:
    notes: {size: 1Gi}
  members:
    gateway: {class: system/gateway}
    balancer: {class: system/balancer}
    web:
      class: system/web
      replicas: 2
      properties:
        title: Gridwire demo
        db_password: {from: db_password}
    database:
      class: system/postgresql
      properties:
        password: {from: db_password}
      volumes: {data: notes}
  connections:
    - {from: gateway.out, to: balancer.in}
    - {from: balancer.out, to: web.in}
    - {from: web.db, to: database.in}
  expose:
    www: {to: gateway.in, ports: [{port: 80}]}
