version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose # a leaked response holds a connection
    - depguard # imports run one way
    - errorlint # errors are matched by type, also when wrapped
    - exhaustive # a new outcome or status must be handled everywhere
    - gosec # this program runs others' code and holds keys
    - misspell
    - noctx # every process and request can be cancelled
    - nolintlint # an exception gives its reason
    - revive # what is exported is documented
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gosec:
      excludes:
        - G204 # starting programs is the job
        - G304 # so is reading the files that a user names
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        gitops:
          files: ["**/gitops/**"]
          deny: [{pkg: wavegate/probe, desc: &way "imports run cmd → app → review → probe → gitops"}, {pkg: wavegate/review, desc: *way}, {pkg: wavegate/app, desc: *way}, {pkg: wavegate/cmd, desc: *way}]
        probe:
          files: ["**/probe/**"]
          deny: [{pkg: wavegate/review, desc: *way}, {pkg: wavegate/app, desc: *way}, {pkg: wavegate/cmd, desc: *way}]
        review:
          files: ["**/review/**"]
          deny:
            - {pkg: wavegate/app, desc: *way}
            - {pkg: wavegate/cmd, desc: *way}
            - {pkg: net/http, desc: review never talks to a forge}
            - {pkg: database/sql, desc: review keeps no state}
            - {pkg: os/exec, desc: review starts programs only through probe and gitops}
        app:
          files: ["**/app/**"]
          deny: [{pkg: wavegate/cmd, desc: *way}]
        github:
          files: ["$all", "!**/app/internal/forge/**"]
          deny: [{pkg: github.com/google/go-github, desc: only forge speaks to GitHub}]
        fixtures:
          files: ["**/fixtures/**"]
          deny:
            - {pkg: wavegate/gitops, desc: &apart "fixtures share no code, and so no mistake, with the product"}
            - {pkg: wavegate/probe, desc: *apart}
            - {pkg: wavegate/review, desc: *apart}
            - {pkg: wavegate/app, desc: *apart}
        product:
          files: ["$all", "!$test", "!**/cmd/wavegate/demo*.go", "!**/cmd/wavegate/judge.go", "!**/fixtures/**"]
          deny: [{pkg: wavegate/fixtures, desc: "only tests, the demo and the judge's score use fixtures"}]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gosec, misspell] # tests plant secrets, write scripts and make typos on purpose

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
