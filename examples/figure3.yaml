# Shared file storage: two web servers serve the files of one NAS. Each reaches the NAS, and not the other.
# Put a page there with: gridwire ssh figure3 app1 -- 'echo hello >/srv/shared/index.html'
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: figure3}
spec:
  volumes:
    files: {size: 1Gi}
  members:
    app1: {class: system/web, properties: {document_root: /srv/shared}}
    app2: {class: system/web, properties: {document_root: /srv/shared}}
    nas1: {class: system/nas, volumes: {data: files}}
  connections:
    - {from: app1.fs, to: nas1.cifs}
    - {from: app2.fs, to: nas1.cifs}
  expose:
    app1: {to: app1.in}
    app2: {to: app2.in}
