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
    runs-on: ubuntu-latest
    permissions: { actions: read, checks: read, contents: read, pull-requests: read, statuses: read }
    outputs:
      report: ${{ steps.classify.outputs.report }}
    steps:
      - id: classify
        uses: OWNER/ci-flake-classifier@main
      - if: steps.classify.outputs.report
        uses: actions/upload-artifact@v7
        with: { name: report, path: "${{ steps.classify.outputs.report }}", retention-days: 1 }

  publish:
    needs: classify
    if: needs.classify.outputs.report
    runs-on: ubuntu-latest
    permissions: { pull-requests: write }
    steps:
      - uses: actions/download-artifact@v8
        with: { name: report }
      - uses: OWNER/ci-flake-classifier@main
        with: { report: report.json, comment: true }
