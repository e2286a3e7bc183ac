name: CI flake classifier
description: Says whether a pull request's failing checks are flaky or real, and can comment and rerun.
branding:
  icon: activity
  color: yellow

inputs:
  pull-request:
    description: The pull request's number. Without this, `run` or `report`, it is the event's.
    default: ""
  run:
    description: The id of a workflow run, whose pull request is classified.
    default: ""
  report:
    description: The path of a report from an earlier job. Nothing is classified, and no log is read.
    default: ""
  commits:
    description: Where an event or a run belongs to no pull request, classify its commit, as for a push or a schedule.
    default: "false"
  deep:
    description: Read all the failed logs in the window, not only the most promising.
    default: "false"
  since:
    description: How far back to look for the same failure.
    default: 7d
  ledger:
    description: The path of a ledger, whose history is used too. Where there is no such file, the step goes on without.
    default: ""
  wait:
    description: How long to wait for every check to finish, as in `30m`. A push to the pull request ends the wait.
    default: ""
  comment:
    description: Keep one comment on the pull request. Needs write access to pull requests.
    default: "false"
  rerun:
    description: Rerun the runs in which every failure was cleared. Needs write access to actions.
    default: "false"
  fail-on-blocking:
    description: Fail the step when the status is `blocking`.
    default: "false"
  install-only:
    description: Only put the binary on PATH, for later steps to run.
    default: "false"
  token:
    description: The token for GitHub's API.
    default: ${{ github.token }}
  download-token:
    description: A token that can read the action's own repository, if that is private and `token` cannot.
    default: ""

outputs:
  status:
    description: The report's status, or `no_pull_request` when the event belongs to none and `commits` is off.
    value: ${{ steps.run.outputs.status }}
  report:
    description: The path of the JSON report. Empty when nothing was classified.
    value: ${{ steps.run.outputs.report }}
  needs-publishing:
    description: Whether the report has a failure, or would change the comment. With `false`, no job need publish it.
    value: ${{ steps.run.outputs.needs-publishing }}
  reran:
    description: Whether a rerun was started, as `true` or `false`.
    value: ${{ steps.run.outputs.reran }}

runs:
  using: composite
  steps:
    - name: Download ci-flake-classifier
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/download.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_DOWNLOAD_TOKEN: ${{ inputs.download-token }}
    # This step has no token, since it may run the build scripts of dependencies.
    - name: Build ci-flake-classifier, if there is no release
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
    - name: Run ci-flake-classifier
      id: run
      if: inputs.install-only != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        GH_TOKEN: ${{ inputs.token }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_COMMITS: ${{ inputs.commits }}
        INPUT_DEEP: ${{ inputs.deep }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_LEDGER: ${{ inputs.ledger }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_RERUN: ${{ inputs.rerun }}
        INPUT_FAIL_ON_BLOCKING: ${{ inputs.fail-on-blocking }}
