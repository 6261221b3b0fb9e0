fullnameOverride: nodediag-edge
nameOverride: edge
global: {imageRegistry: mirror.example.com, imagePullSecrets: [pull]}
image: {repository: ops/nodediag, tag: 7}
metricsPort: 9800
settings:
  sources: {exec: false}
  ignore:
    - {problem: AsText, until: 2027-03-01}
rulePacks:
  text.yaml: |
    problems:
      - {name: AsText, severity: warning, title: 'Braces stay {{ as they are }}'}
  object:
    problems:
      - {name: AsObject, severity: warning, title: One, count: 3, hold: 30s}
plugins: [/bin/check]
alertmanager: {urls: ["http://am:9093"], labels: {cluster: "a: b"}}
extraArgs: [--log.format=json]
env: {GOMEMLIMIT: 160MiB}
dashboard: {enabled: true}
