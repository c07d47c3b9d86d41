apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: desktop}
spec:
  guest: none
  machine:
    firmware: efi
    secureBoot: true
    diskBus: sata
    nicModel: e1000e
    nicOrder: [site, db]
    diskOrder: [tools, system]
    managementNic: false
    configDisk: sysprep
  terminals:
    backup: {direction: output}
    db: {direction: output, protocol: postgresql}
    site: {direction: output}
  properties:
    password: {secret: true, generate: true}
  files:
    /autounattend.xml: {template: "<unattend>{{ properties.password | e }}</unattend>"}
  readiness: {guestAgent: true}
  volumes:
    system: {boot: true, size: 1Gi, source: {registry: {url: "docker://registry.example/desktop:1"}}}
    tools: {type: common, cdrom: true, size: 1Gi, source: {registry: {url: "docker://registry.example/tools:1"}}}
    data: {type: blank, size: 1Gi, bus: scsi}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: firewall}
spec:
  guest: none
  terminals:
    lan: {direction: input, forwarding: true}
  readiness: {delay: 2s}
  volumes:
    boot: {boot: true, size: 1Gi, source: {registry: {url: "docker://registry.example/firewall:1"}}}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: database}
spec:
  terminals:
    in: {direction: input, protocol: postgresql}
    mesh: {direction: peer}
  volumes:
    boot: {boot: true, size: 1Gi, source: {registry: {url: "docker://registry.example/database:1"}}}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: reporter}
spec:
  terminals:
    db: {direction: output, protocol: postgresql}
  files:
    /etc/servers: {template: "servers={% for peer in terminals.db.peers %}{{ peer.name }};{% endfor %}end"}
  volumes:
    boot: {boot: true, size: 1Gi, source: {registry: {url: "docker://registry.example/reporter:1"}}}
---
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata: {name: vlan20}
spec:
  config: '{"cniVersion": "0.3.1", "name": "vlan20", "type": "bridge", "bridge": "br20"}'
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: office}
spec:
  networks:
    site: {attachment: vlan20}
    lan: {subnet: 172.20.0.0/24, dhcp: true}
  members:
    firewall:
      class: firewall
      startOrder: 1
      identity: {managementMac: "00:50:56:00:00:02"}
    pc:
      class: desktop
      identity:
        uuid: 42000000-0000-4000-8000-00000000000A
        serial: VMware-42 00
        macs: {site: "00:50:56:00:00:01"}
    db: {class: database, replicas: 2}
    reporter: {class: reporter}
  connections:
    - {from: pc.site, network: site}
    - {from: pc.backup, network: lan, address: 172.20.0.77}
    - {from: firewall.lan, network: lan}
    - {from: pc.db, to: db.in}
    - {from: reporter.db, to: db.in, replica: 1}
