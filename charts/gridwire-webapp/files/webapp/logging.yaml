apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: logging-1.0.0}
spec:
  name: logging
  version: 1.0.0
  description: A policy that adds a log collector, MEMBER-logs, and wires the member's syslog output to it.
  properties:
    volume: {description: The application volume that keeps the logs.}
    output: {default: log, description: The member's syslog output.}
  plugin:
    type: policy
    template: |
      members:
        {{ member.name }}-logs:
          class: system/log-collector
          volumes: {data: {{ properties.volume | tojson }}}
      connections:
        - {from: {{ (member.name ~ "." ~ properties.output) | tojson }}, to: {{ member.name }}-logs.in}
