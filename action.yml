name: wavegate
description: Review a branch by re-running its checks and proving its criteria, with no server.
branding: {icon: check-circle, color: blue}

inputs:
  issue:
    description: >-
      The issue, as its number, its key or a file on the base branch, or "none". By default it is the task that the branch is named
      for, or else the issues that the pull request's body closes, or else the criteria in that body.
  token:
    description: Reads the issue.
    default: ${{ github.token }}
outputs:
  outcome:
    description: approve, changes-requested, questions-blocking or inconclusive.
    value: ${{ steps.review.outputs.outcome }}
  sarif:
    description: The path of the findings, as SARIF.
    value: ${{ steps.review.outputs.sarif }}
  junit:
    description: The path of the verdict, as JUnit XML.
    value: ${{ steps.review.outputs.junit }}

runs:
  using: composite
  steps:
    - id: sandbox
      shell: bash
      run: |
        command -v bwrap >/dev/null || { sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap; }
        bwrap --unshare-all --ro-bind / / true 2>/dev/null || sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

    # The runner's Go fetches the version that wavegate needs, and the job's own Go and its settings stay out of it.
    - id: build
      shell: bash
      run: CGO_ENABLED=0 GOFLAGS= GOTOOLCHAIN=auto GOWORK=off go build -C "$GITHUB_ACTION_PATH" -trimpath -o "$RUNNER_TEMP/wavegate" ./cmd/wavegate

    - id: review
      shell: bash
      env:
        ISSUE: ${{ inputs.issue }}
        GH_TOKEN: ${{ inputs.token }}
        BRANCH: ${{ github.head_ref || github.ref_name }}
        BASE: ${{ github.base_ref }}
        SHA: ${{ github.event.pull_request.head.sha || github.sha }}
        BODY: ${{ github.event.pull_request.body }}
      run: |
        export GH_REPO=$GITHUB_REPOSITORY WAVEGATE_GITHUB_URL=$GITHUB_SERVER_URL WAVEGATE_GITHUB_API_URL=$GITHUB_API_URL WAVEGATE_SANDBOX=bwrap
        WAVEGATE_HOME=$(mktemp -d "$RUNNER_TEMP/wavegate.XXXXXX") && export WAVEGATE_HOME
        [ -n "$BASE" ] || { echo "::error::wavegate reviews pull requests, and this run is for none"; exit 2; }
        if [ -z "$ISSUE" ] && [[ $BRANCH =~ ^(wave/|claude/issue-)([0-9]+)- ]]; then ISSUE=${BASH_REMATCH[2]}; fi
        row=branch issue=()
        if [[ $ISSUE =~ ^([A-Z][A-Z0-9_]*-)?[0-9]+$ ]]; then
          row=$ISSUE issue=(--issue "$ISSUE")
        elif [ -z "$ISSUE" ]; then
          printf '%s' "$BODY" >"$WAVEGATE_HOME/body.md"
          issue=(--pull-body "$WAVEGATE_HOME/body.md")
        elif [ "$ISSUE" != none ]; then # from the base, or the branch would write its own criteria
          git show "refs/remotes/origin/$BASE:$ISSUE" >"$WAVEGATE_HOME/issue.md"
          issue=(--issue "$WAVEGATE_HOME/issue.md")
        fi
        before=$(git rev-parse HEAD)
        trap 'git switch --quiet --detach "$before"' EXIT
        git switch --quiet --force-create "$BRANCH" "$SHA"

        # What the branch prints is no command to the runner.
        pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$pause"
        code=0
        "$RUNNER_TEMP/wavegate" review --id "$row" --sha "$SHA" --base "$BASE" "${issue[@]}" --format markdown 2>&1 >"$WAVEGATE_HOME/summary.md" || code=$?
        cat "$WAVEGATE_HOME/summary.md" >>"$GITHUB_STEP_SUMMARY"
        cat "$WAVEGATE_HOME/summary.md"
        for format in sarif junit; do
          if "$RUNNER_TEMP/wavegate" show "$row" --format "$format" >"$WAVEGATE_HOME/review.$format" 2>/dev/null; then
            echo "$format=$WAVEGATE_HOME/review.$format" >>"$GITHUB_OUTPUT"
          fi
        done
        echo "::$pause::"
        outcomes=([0]=approve [1]=changes-requested [3]=questions-blocking)
        echo "outcome=${outcomes[$code]:-inconclusive}" >>"$GITHUB_OUTPUT"
        exit "$code"
