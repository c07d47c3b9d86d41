apiVersion: gridwire.io/v1alpha1
kind: Application
metadata:
  name: {{ quote .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
spec:
  state: {{ .Values.state }}
  properties:
    # The operator makes it once. Helm's randAlphaNum would make another at every render.
    db_password: {generate: true}
  volumes:
    notes: {size: {{ .Values.dataSize }} }
  members:
    balancer: {class: system/balancer}
    web:
      class: system/web
      replicas: {{ .Values.replicas }}
      properties:
        title: {{ quote .Values.title }}
        db_password: {from: db_password}
    database:
      class: system/postgresql
      properties:
        password: {from: db_password}
      volumes: {data: notes}
  connections:
  - {from: balancer.out, to: web.in}
  - {from: web.db, to: database.in}
  expose:
    www: {to: balancer.in, type: {{ .Values.serviceType }} }
