version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose # a leaked response holds a connection
    - depguard # imports run one way
    - errorlint # errors are matched by type, also when wrapped
    - exhaustive # a new outcome or status must be handled everywhere
    - forbidigo # rules gather nothing, and nothing else makes findings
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
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^gitops\.(Repo|Origin|Open|OpenStore|CheckStore|ClearStaleLocks|IsWorktree|RemoveAll|Version)$', msg: rules and evidence ask git nothing}
        - {pattern: '^change\.(Read|ReadDigest|Diff\.FindMissed|Diff\.Excerpts)$', msg: rules and evidence ask git nothing}
        - {pattern: '^probe\.(Runner|NewRunner|Session|Worktree|Sweep|Trim)$', msg: rules and evidence run nothing}
        - {pattern: '^record\.(Finding|Verdict|Record)$', msg: only rules makes findings}
        - {pattern: '^rules\.(Decide|StopFindings|WithMerges)$', msg: "only rules makes findings, and a step asks it a named question"}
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
        pure: # whatever isn't listed is refused: context, os, net, sync and time among them
          files: ["**/review/internal/rules/**", "**/review/internal/evidence/**", "!$test"]
          list-mode: strict
          allow: [cmp$, fmt$, maps$, path$, regexp$, slices$, strconv$, strings$, unicode, wavegate/gitops$, wavegate/probe$,
            wavegate/internal/glob, wavegate/internal/lang, wavegate/internal/lazy, wavegate/internal/lists, wavegate/internal/prose,
            wavegate/internal/words, wavegate/review/internal/]
          deny:
            - {pkg: wavegate/review/internal/execute, desc: &flow "imports run consult, merges → execute → rules → evidence → change, record"}
            - {pkg: wavegate/review/internal/consult, desc: *flow}
            - {pkg: wavegate/review/internal/merges, desc: *flow}
            - {pkg: wavegate/review/internal/progress, desc: rules and evidence report to nobody}
        shared:
          files: ["**/internal/lang/**"]
          deny:
            - {pkg: wavegate/gitops, desc: &alone "lang imports none of the product's layers"}
            - {pkg: wavegate/probe, desc: *alone}
            - {pkg: wavegate/review, desc: *alone}
            - {pkg: wavegate/app, desc: *alone}
            - {pkg: os/exec, desc: lang runs nothing}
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
      - linters: [forbidigo]
        text: rules and evidence
        path-except: review/internal/(rules|evidence)/
      - linters: [forbidigo]
        text: only rules makes findings
        path-except: review/internal/(execute|consult|merges)/
      - path: _test\.go
        linters: [gosec, misspell] # tests plant secrets, write scripts and make typos on purpose

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
