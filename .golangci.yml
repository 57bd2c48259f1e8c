version: "2"

run:
  build-tags: [cluster]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [comments]
    rules:
      # A deferred Close only releases. Where Close makes data durable, call it in line and check it.
      - linters: [errcheck]
        source: '^\s*defer .*Close\(\)'
      - linters: [errcheck]
        path: _test\.go
        text: 'Close` is not checked'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [bucketsink]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
