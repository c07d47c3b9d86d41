apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: web-switch-1.0.0}
spec:
  name: web-switch
  version: 1.0.0
  description: >-
    Serves images from a cache, which fetches them through `img`, and balances all other requests over `out1`
    to `out4`.
  terminals:
    in: {direction: input, protocol: http, description: Requests.}
    img: {direction: output, protocol: http, mandatory: true, description: The server of images.}
    out1: {direction: output, protocol: http, mandatory: true, description: Web servers.}
    out2: {direction: output, protocol: http, description: Further web servers.}
    out3: {direction: output, protocol: http, description: Further web servers.}
    out4: {direction: output, protocol: http, description: Further web servers.}
    log: {direction: output, protocol: syslog, description: A line for each balanced request.}
  properties:
    image_pattern:
      default: '(?i)\.(avif|gif|ico|jpe?g|png|svg|webp)$'
      description: A PCRE expression that finds the paths of images.
    drop_image_cookies:
      type: boolean
      default: false
      description: Remove cookies from requests for images, so that all visitors are served from the cache.
  members:
    url:
      class: url-switch@1.0.0
      properties: {pattern1: {from: image_pattern}}
    cache:
      class: cache@1.0.0
      properties: {drop_cookies: {from: drop_image_cookies}}
    lb: {class: balancer@1.0.0}
  connections:
    - {from: in, to: url.in}
    - {from: url.out1, to: cache.in}
    - {from: url.aux, to: lb.in}
    - {from: cache.out, to: img}
    - {from: lb.out, to: out1}
    - {from: lb.out2, to: out2}
    - {from: lb.out3, to: out3}
    - {from: lb.out4, to: out4}
    - {from: lb.log, to: log}
