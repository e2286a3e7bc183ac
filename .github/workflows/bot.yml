# Our own bot: examples/workflows/ci-flake-classifier.yml, built from source.
# Each job checks out the default branch, and never the pull request.
name: CI flake classifier

on:
  workflow_run:
    workflows: [CI]
    types: [completed]

permissions: {}

# A fork's event has no pull request number. Nothing is cancelled, since a run may be waiting for its rerun.
concurrency:
  group: ci-flake:${{ github.event.workflow_run.head_repository.full_name }}:${{ github.event.workflow_run.head_branch }}

jobs:
  classify:
    # A fork's branch may have the default branch's name.
    if: >-
      startsWith(github.event.workflow_run.event, 'pull_request') ||
      github.event.workflow_run.head_branch != github.event.repository.default_branch
    runs-on: ubuntu-24.04
    permissions: { actions: read, checks: read, contents: read, pull-requests: read, statuses: read }
    outputs:
      needs-publishing: ${{ steps.classify.outputs.needs-publishing }}
    steps:
      - uses: actions/checkout@v6
        with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }
      - uses: ./.github/actions/toolchain
      - id: classify
        uses: ./
      - if: steps.classify.outputs.needs-publishing == 'true'
        uses: actions/upload-artifact@v7
        with: { name: first, path: "${{ steps.classify.outputs.report }}", retention-days: 1 }

  publish:
    needs: classify
    if: needs.classify.outputs.needs-publishing == 'true'
    runs-on: ubuntu-24.04
    permissions: { actions: write, contents: read, pull-requests: write }
    outputs:
      reran: ${{ steps.publish.outputs.reran }}
    steps:
      - uses: actions/checkout@v6
        with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }
      - uses: ./.github/actions/toolchain
      - uses: actions/download-artifact@v8
        with: { name: first }
      - id: publish
        uses: ./
        with: { report: report.json, rerun: true, comment: true }

  # A rerun that this workflow starts may trigger no workflow_run.
  wait:
    needs: publish
    if: ${{ !cancelled() && needs.publish.outputs.reran == 'true' }}
    runs-on: ubuntu-24.04
    permissions: { actions: read, checks: read, contents: read, pull-requests: read, statuses: read }
    outputs:
      report: ${{ steps.classify.outputs.report }}
    steps:
      - uses: actions/checkout@v6
        with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }
      - uses: ./.github/actions/toolchain
      - id: classify
        uses: ./
        with: { wait: 60m }
      - if: steps.classify.outputs.report
        uses: actions/upload-artifact@v7
        with: { name: second, path: "${{ steps.classify.outputs.report }}", retention-days: 1 }

  update:
    needs: wait
    if: ${{ !cancelled() && needs.wait.outputs.report }}
    runs-on: ubuntu-24.04
    permissions: { actions: read, contents: read, pull-requests: write }
    steps:
      - uses: actions/checkout@v6
        with: { ref: "${{ github.event.repository.default_branch }}", persist-credentials: false }
      - uses: ./.github/actions/toolchain
      - uses: actions/download-artifact@v8
        with: { name: second }
      - uses: ./
        with: { report: report.json, comment: true }
