version: "2"
run:
  build-tags: [e2e, guest]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # Imports point toward the pure packages. CONTRIBUTING.md has the map.
    depguard:
      rules:
        pure:
          files: ["**/internal/core/**", "**/internal/ledger/**", "**/internal/model/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/bobbin-project/bobbin/internal/core
            - github.com/bobbin-project/bobbin/internal/model
          deny:
            - {pkg: os, desc: the state machines and their model do no I/O}
            - {pkg: net/http, desc: the state machines and their model do no I/O}
            - {pkg: sync, desc: one goroutine owns each state machine}
        policies:
          files: ["**/internal/core/*/*.go", "**/internal/ledger/**", "**/internal/model/**", "!$test"]
          deny:
            - {pkg: github.com/bobbin-project/bobbin/internal/core$, desc: a policy reads its own view and returns a proposal}
        foundations:
          files: ["**/internal/platform/**", "**/internal/security/**", "**/internal/hadoop/**", "**/conf/**", "**/yarnproto/**", "!$test"]
          deny:
            - {pkg: github.com/bobbin-project/bobbin/internal/core$, desc: what the loops are built from knows no state machine}
            - {pkg: github.com/bobbin-project/bobbin/internal/ledger, desc: what the loops are built from knows no state machine}
            - {pkg: github.com/bobbin-project/bobbin/internal/cluster, desc: what the loops are built from knows no cluster manager}
        security:
          files: ["**/internal/security/**", "!$test"]
          deny:
            - {pkg: github.com/bobbin-project/bobbin/yarnproto, desc: yarnproto imports Kerberos}
        loops:
          files: ["!**/cmd/**", "!**/internal/cli/**", "!**/scheduler/**", "!**/nmexecutor/**", "!$test"]
          deny:
            - {pkg: github.com/bobbin-project/bobbin/scheduler, desc: only the commands start a scheduler}
            - {pkg: github.com/bobbin-project/bobbin/nmexecutor, desc: only the commands start an executor}
            - {pkg: github.com/bobbin-project/bobbin/internal/cli, desc: nothing builds on the commands}
        seam:
          files: ["**/scheduler/**", "**/nmexecutor/**", "!**/manager.go", "!$test"]
          deny:
            - {pkg: github.com/bobbin-project/bobbin/internal/cluster/mesos, desc: only manager.go may know which cluster manager is in use}
            - {pkg: github.com/bobbin-project/bobbin/internal/cluster/kubernetes, desc: only manager.go may know which cluster manager is in use}
        client-go:
          files: ["!**/internal/cluster/kubernetes/*.go", "!**/kubeapi/**", "!**/kubernetes/records/**", "!**/internal/local/**", "!**/test/**", "!$test"]
          deny:
            - {pkg: k8s.io, desc: "Kubernetes's types stay behind the seam, and out of its state machines"}
        clientset:
          deny:
            - {pkg: k8s.io/client-go/kubernetes, desc: "it links every API group into the program, so use kubeapi"}
        messages:
          files: ["!**/internal/cluster/mesos/**", "!**/internal/local/**", "!**/test/**", "!$test"]
          deny:
            - {pkg: github.com/bobbin-project/bobbin/internal/cluster/mesos/agentpb, desc: Mesos's messages stay behind the seam}
            - {pkg: github.com/bobbin-project/bobbin/internal/cluster/mesos/executorpb, desc: Mesos's messages stay behind the seam}
            - {pkg: github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb, desc: Mesos's messages stay behind the seam}
            - {pkg: github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb, desc: Mesos's messages stay behind the seam}
            - {pkg: github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb, desc: Mesos's messages stay behind the seam}
        product:
          files: ["!**/test/**", "!$test"]
          deny:
            - {pkg: github.com/bobbin-project/bobbin/test, desc: only tests use the kit}
        stand-ins:
          files: ["!**/cmd/**", "!**/internal/cli/**", "!**/internal/local/**", "!**/test/**", "!$test"]
          deny:
            - {pkg: github.com/bobbin-project/bobbin/internal/local, desc: the local cluster is for the demo and the tests}
    gocognit:
      min-complexity: 25
    testifylint:
      # Amounts are whole thousandths, and helpers may fail a test from a goroutine.
      disable: [float-compare, require-error]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/bobbin-project/bobbin]
