version: "2"

run:
  build-tags: [e2e, sdjournal]
  timeout: 15m

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    # The direction of imports between the layers of docs/architecture.md.
    depguard:
      rules:
        # The model imports no layer.
        model:
          files: ["${base-path}/internal/model/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/nodediag/nodediag/internal/redact/safetext]
        # The engine does no I/O, and knows neither its inputs nor its outputs.
        engine:
          files:
            - "${base-path}/internal/engine/**"
            - "!$test"
          deny:
            - pkg: os
            - pkg: io/fs
            - pkg: net$
            - pkg: net/http
            - pkg: syscall
            - pkg: golang.org/x/sys
            - pkg: github.com/nodediag/nodediag/collector
            - pkg: github.com/nodediag/nodediag/probes
            - pkg: github.com/nodediag/nodediag/exporter
            - pkg: github.com/nodediag/nodediag/internal/render
            - pkg: github.com/nodediag/nodediag/internal/agent
            - pkg: github.com/nodediag/nodediag/internal/analyze
            - pkg: github.com/nodediag/nodediag/internal/bundle
            - pkg: github.com/nodediag/nodediag/internal/host
            - pkg: github.com/nodediag/nodediag/internal/journalfile
            - pkg: github.com/nodediag/nodediag/internal/kube
            - pkg: github.com/nodediag/nodediag/internal/localfile
            - pkg: github.com/nodediag/nodediag/internal/sleep
        # A source knows no other source, and nothing that judges or shows what it saw.
        collectors:
          files:
            - "${base-path}/collector/**"
            - "!$test"
          deny:
            - pkg: github.com/nodediag/nodediag/collector
            - pkg: github.com/nodediag/nodediag/probes
            - pkg: github.com/nodediag/nodediag/exporter
            - pkg: github.com/nodediag/nodediag/internal/render
            - pkg: github.com/nodediag/nodediag/internal/agent
            - pkg: github.com/nodediag/nodediag/internal/analyze
            - pkg: github.com/nodediag/nodediag/internal/bundle
            - pkg: github.com/nodediag/nodediag/internal/engine
            - pkg: github.com/nodediag/nodediag/internal/rules
        # The same holds for the checks, which share their runner.
        probes:
          files:
            - "${base-path}/probes/**"
            - "!$test"
          deny:
            - pkg: github.com/nodediag/nodediag/collector
            - pkg: github.com/nodediag/nodediag/exporter
            - pkg: github.com/nodediag/nodediag/internal/render
            - pkg: github.com/nodediag/nodediag/internal/agent
            - pkg: github.com/nodediag/nodediag/internal/analyze
            - pkg: github.com/nodediag/nodediag/internal/bundle
            - pkg: github.com/nodediag/nodediag/internal/engine
            - pkg: github.com/nodediag/nodediag/internal/rules
        # An output gets finished reports.
        outputs:
          files:
            - "${base-path}/exporter/**"
            - "${base-path}/internal/render/**"
            - "!$test"
          deny:
            - pkg: github.com/nodediag/nodediag/collector
            - pkg: github.com/nodediag/nodediag/probes
            - pkg: github.com/nodediag/nodediag/internal/agent
            - pkg: github.com/nodediag/nodediag/internal/analyze
            - pkg: github.com/nodediag/nodediag/internal/engine
        # Saved files are read without the live node.
        analyze:
          files:
            - "${base-path}/internal/analyze/**"
            - "!$test"
          deny:
            - pkg: github.com/nodediag/nodediag/collector
            - pkg: github.com/nodediag/nodediag/probes
            - pkg: github.com/nodediag/nodediag/exporter
            - pkg: github.com/nodediag/nodediag/internal/agent
            - pkg: github.com/nodediag/nodediag/internal/kube
        # The rules, the host and the formats lie below all of those.
        foundations:
          files:
            - "${base-path}/internal/bundle/**"
            - "${base-path}/internal/crilog/**"
            - "${base-path}/internal/host/**"
            - "${base-path}/internal/journalfile/**"
            - "${base-path}/internal/kube/**"
            - "${base-path}/internal/localfile/**"
            - "${base-path}/internal/logline/**"
            - "${base-path}/internal/manifest/**"
            - "${base-path}/internal/npd/**"
            - "${base-path}/internal/redact/**"
            - "${base-path}/internal/rules/**"
            - "!$test"
          deny:
            - pkg: github.com/nodediag/nodediag/collector
            - pkg: github.com/nodediag/nodediag/probes
            - pkg: github.com/nodediag/nodediag/exporter
            - pkg: github.com/nodediag/nodediag/internal/render
            - pkg: github.com/nodediag/nodediag/internal/agent
            - pkg: github.com/nodediag/nodediag/internal/analyze
            - pkg: github.com/nodediag/nodediag/internal/engine
        # Only tests use the tests' helpers.
        product:
          files: [$all, "!$test", "!${base-path}/test/**"]
          deny:
            - pkg: github.com/nodediag/nodediag/test
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
