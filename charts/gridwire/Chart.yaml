apiVersion: v2
name: gridwire
description: Runs applications made of wired virtual appliances on KubeVirt
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [kubevirt, operator, virtual-machines]
