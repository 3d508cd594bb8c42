version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard # errcheck, ineffassign, staticcheck, unused
  disable:
    - govet # make lint runs go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forcetypeassert
    - funlen
    - gocognit
    - gocritic
    - gosec
    - misspell
    - nilnesserr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      rules:
        foundations-are-pure:
          files:
            - "**/internal/address/*.go"
            - "**/internal/ownership/*.go"
            - "**/internal/refusal/*.go"
            - "**/internal/workload/*.go"
          deny:
            - { pkg: github.com/hashicorp, desc: the foundations know nothing of Terraform }
            - { pkg: github.com/Azure, desc: the foundations know nothing of a cloud }
            - { pkg: github.com/aws, desc: the foundations know nothing of a cloud }
            - { pkg: k8s.io, desc: the foundations know nothing of Kubernetes }
        testbed-is-not-released:
          files:
            - "!$test"
            - "!**/internal/testbed/**"
            - "!**/internal/acceptance/**"
          deny:
            - pkg: github.com/lbfrontend/terraform-provider-lbfrontend/internal/testbed
              desc: the release binary holds no test code
        framework-only:
          deny:
            - { pkg: github.com/hashicorp/terraform-plugin-sdk, desc: use terraform-plugin-framework }
    funlen:
      lines: 60
      statements: -1
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: early-return
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A story or a table reads best in one piece.
      - path: _test\.go$
        linters: [funlen, gocognit, unparam]
      # So does a schema.
      - source: ^func .*(Schema|Attributes?)\(
        linters: [funlen]
      # Tests run programs, read files and make up credentials by design.
      - path: (_test\.go$|internal/testbed/|internal/acceptance/)
        linters: [gosec]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/lbfrontend/terraform-provider-lbfrontend

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
