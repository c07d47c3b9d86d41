apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: scaling-1.0.0}
spec:
  name: scaling
  version: 1.0.0
  description: >-
    A policy for a member with an HTTP input. It puts a balancer, MEMBER-balancer, in front of that input,
    and moves the number of replicas to keep a watch between two marks.
  properties:
    min: {type: integer, default: 1, min: 1, description: The fewest replicas.}
    max: {type: integer, default: 4, min: 1, description: The most replicas.}
    metric: {default: cpu, description: The watch.}
    low: {type: number, default: 20, description: Below this a replica is removed.}
    high: {type: number, default: 80, description: Above this a replica is added.}
    duration: {default: 30s, description: How long a mark must stay passed.}
    cooldown: {default: 2m, description: The least time between two steps.}
    input: {default: in, description: The member's HTTP input.}
  plugin:
    type: policy
    template: |
      {% set balancer = member.name ~ "-balancer" %}
      member:
        scaling:
          min: {{ properties.min }}
          max: {{ properties.max }}
          cooldown: {{ properties.cooldown | tojson }}
          slas:
            - metric: {{ properties.metric | tojson }}
              low: {{ properties.low }}
              high: {{ properties.high }}
              duration: {{ properties.duration | tojson }}
      members:
        {{ balancer }}: {class: system/balancer}
      connections:
        - {from: {{ balancer }}.out, to: {{ (member.name ~ "." ~ properties.input) | tojson }}}
      intercept:
        {{ properties.input | tojson }}: {{ balancer }}.in
