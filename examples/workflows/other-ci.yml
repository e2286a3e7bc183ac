# Comments when another CI system finishes: an app's checks (check_suite) or a commit status (status).
# The job that reads logs cannot write, the job that writes reads no logs, and neither checks out the pull request.
name: CI flake classifier, for other CI

on:
  check_suite:
    types: [completed]
  status:

permissions: {}

# These events name a commit, and no head repository.
concurrency:
  group: ci-flake:${{ github.event.check_suite.head_sha || github.event.sha }}

jobs:
  classify:
    # Not for a check that has only started, or for a commit of the default branch.
    if: >-
      github.event.state != 'pending' &&
      github.event.check_suite.head_branch != github.event.repository.default_branch &&
      !contains(github.event.branches.*.name, github.event.repository.default_branch)
    runs-on: ubuntu-latest
    permissions: { actions: read, checks: read, contents: read, pull-requests: read, statuses: read }
    outputs:
      needs-publishing: ${{ steps.classify.outputs.needs-publishing }}
    steps:
      - uses: actions/cache/restore@v5 # What flake-ledger.yml saves. Without it, nothing is restored.
        with: { path: ledger, key: flake-ledger-, restore-keys: flake-ledger- }
      - id: classify
        uses: OWNER/ci-flake-classifier@main
        with: { ledger: ledger/ledger.sqlite }
      - if: steps.classify.outputs.needs-publishing == 'true'
        uses: actions/upload-artifact@v7
        with: { name: report, path: "${{ steps.classify.outputs.report }}", retention-days: 1 }

  publish:
    needs: classify
    if: needs.classify.outputs.needs-publishing == 'true'
    runs-on: ubuntu-latest
    permissions: { actions: read, pull-requests: write }
    steps:
      - uses: actions/download-artifact@v8
        with: { name: report }
      - uses: OWNER/ci-flake-classifier@main
        with: { report: report.json, comment: true }
