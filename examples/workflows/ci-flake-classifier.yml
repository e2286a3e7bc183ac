# Comments on red pull requests, forks included, and reruns what is flaky.
# Jobs that read logs cannot write, jobs that write read no logs, and none checks out the pull request.
name: CI flake classifier

on:
  workflow_run:
    workflows: [CI] # The names of your workflows.
    types: [completed]

permissions: {}

# A fork's event has no pull request number. Nothing is cancelled, since a run may be waiting for its rerun.
# A new push ends that wait.
concurrency:
  group: ci-flake:${{ github.event.workflow_run.head_repository.full_name }}:${{ github.event.workflow_run.head_branch }}

jobs:
  classify:
    # A fork's branch may have the default branch's name.
    if: >-
      startsWith(github.event.workflow_run.event, 'pull_request') ||
      github.event.workflow_run.head_branch != github.event.repository.default_branch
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
        with: { name: first, path: "${{ steps.classify.outputs.report }}", retention-days: 1 }

  publish:
    needs: classify
    if: needs.classify.outputs.needs-publishing == 'true'
    runs-on: ubuntu-latest
    permissions: { actions: write, pull-requests: write }
    outputs:
      reran: ${{ steps.publish.outputs.reran }}
    steps:
      - uses: actions/download-artifact@v8
        with: { name: first }
      - id: publish
        uses: OWNER/ci-flake-classifier@main
        with: { report: report.json, rerun: true, comment: true }

  # A rerun that this workflow starts may trigger no workflow_run. Without `rerun`, delete everything from here on.
  wait:
    needs: publish
    if: ${{ !cancelled() && needs.publish.outputs.reran == 'true' }}
    runs-on: ubuntu-latest
    permissions: { actions: read, checks: read, contents: read, pull-requests: read, statuses: read }
    outputs:
      report: ${{ steps.classify.outputs.report }}
    steps:
      - uses: actions/cache/restore@v5
        with: { path: ledger, key: flake-ledger-, restore-keys: flake-ledger- }
      - id: classify
        uses: OWNER/ci-flake-classifier@main
        with: { ledger: ledger/ledger.sqlite, wait: 60m } # Longer than your CI takes.
      - if: steps.classify.outputs.report
        uses: actions/upload-artifact@v7
        with: { name: second, path: "${{ steps.classify.outputs.report }}", retention-days: 1 }

  update:
    needs: wait
    if: ${{ !cancelled() && needs.wait.outputs.report }}
    runs-on: ubuntu-latest
    permissions: { actions: read, pull-requests: write }
    steps:
      - uses: actions/download-artifact@v8
        with: { name: second }
      - uses: OWNER/ci-flake-classifier@main
        with: { report: report.json, comment: true }
