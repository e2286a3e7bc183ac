# Keeps a ledger of flaky tests, and publishes a weekly digest, a quarantine tracker and a daily Slack message.
# The job that reads logs cannot write, and the job that writes reads no logs.
name: Flake ledger

on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions: {}

# Two runs at once would each save a ledger without the other's additions.
concurrency:
  group: flake-ledger

jobs:
  sync:
    runs-on: ubuntu-latest
    permissions: { actions: read, checks: read, contents: read, pull-requests: read }
    steps:
      - uses: OWNER/ci-flake-classifier@main
        with: { install-only: true }
      # A cache cannot be overwritten, so each run restores the newest and saves its own.
      - uses: actions/cache/restore@v5
        with:
          path: ledger
          key: flake-ledger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: flake-ledger-
      - run: mkdir -p ledger && ci-flake-classifier ledger sync --ledger ledger/ledger.sqlite
        env:
          GH_TOKEN: ${{ github.token }}
      # A sync that failed halfway has still made progress.
      - if: ${{ !cancelled() && hashFiles('ledger/ledger.sqlite') }}
        uses: actions/cache/save@v5
        with:
          path: ledger
          key: flake-ledger-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Write the reports
        run: |
          mkdir flakes
          ci-flake-classifier ledger report --ledger ledger/ledger.sqlite --format json > flakes/all.json
          ci-flake-classifier ledger report --ledger ledger/ledger.sqlite --format json --since 7d > flakes/week.json
          ci-flake-classifier ledger report --ledger ledger/ledger.sqlite --format html > flakes/dashboard.html
          ci-flake-classifier ledger export --ledger ledger/ledger.sqlite > flakes/ledger.jsonl
      - uses: actions/upload-artifact@v7
        with: { name: flakes, path: flakes, overwrite: true }

  publish:
    needs: sync
    runs-on: ubuntu-latest
    permissions: { issues: write, pull-requests: read }
    steps:
      - uses: OWNER/ci-flake-classifier@main
        with: { install-only: true }
      - uses: actions/download-artifact@v8
        with: { name: flakes }
      - name: Publish the issues
        run: |
          ci-flake-classifier publish tracker all.json
          ci-flake-classifier publish digest week.json
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Tell Slack, if there is a webhook
        run: if [ -n "$SLACK_WEBHOOK_URL" ]; then ci-flake-classifier publish slack all.json; fi
        env:
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}

  # Off until the repository variable QUARANTINE_MODE is "skip" or "list". It proposes, and a person merges.
  quarantine:
    needs: publish
    if: vars.QUARANTINE_MODE
    runs-on: ubuntu-latest
    permissions: { contents: write, issues: read, pull-requests: write }
    steps:
      - uses: OWNER/ci-flake-classifier@main
        with: { install-only: true }
      - uses: actions/download-artifact@v8
        with: { name: flakes }
      - name: Propose quarantines
        run: |
          ci-flake-classifier ledger import ledger.jsonl
          ci-flake-classifier quarantine --pr --mode "$MODE"
        env:
          GH_TOKEN: ${{ github.token }}
          MODE: ${{ vars.QUARANTINE_MODE }}
