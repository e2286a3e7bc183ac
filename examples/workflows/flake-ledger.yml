# Brings a ledger of flaky tests up to date each hour. Once a day, it publishes the week's digest, the quarantine
# tracker, a Slack message and, if they are turned on, the dashboard and a proposal to quarantine.
# The job that reads logs cannot write, and the jobs that write read no logs.
name: Flake ledger

on:
  schedule:
    # The run that also publishes. DAILY below must name the same time.
    - cron: "17 6 * * *"
    # A token's budget is by the hour, so on a busy repository one sync a day would never catch up.
    - cron: "17 0-5,7-23 * * *"
  workflow_dispatch:

permissions: {}

# Two runs at once would each save a ledger without the other's additions.
concurrency:
  group: flake-ledger

jobs:
  sync:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions: { actions: read, checks: read, contents: read, pull-requests: read }
    env:
      DAILY: ${{ github.event.schedule == '17 6 * * *' || github.event_name == 'workflow_dispatch' }}
    outputs:
      daily: ${{ steps.reports.outcome == 'success' }}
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
        id: reports
        if: env.DAILY == 'true'
        run: |
          mkdir flakes
          ci-flake-classifier ledger report --ledger ledger/ledger.sqlite --format json > flakes/all.json
          ci-flake-classifier ledger report --ledger ledger/ledger.sqlite --format json --since 7d > flakes/week.json
          ci-flake-classifier ledger report --ledger ledger/ledger.sqlite --format html > flakes/dashboard.html
          ci-flake-classifier ledger export --ledger ledger/ledger.sqlite > flakes/ledger.jsonl
      - if: env.DAILY == 'true'
        uses: actions/upload-artifact@v7
        with: { name: flakes, path: flakes, overwrite: true, retention-days: 14 }

  publish:
    needs: sync
    if: needs.sync.outputs.daily == 'true'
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

  # Off until the repository variable FLAKE_PAGES is "true". Under Settings, Pages, the source must be GitHub Actions.
  # WARNING: a Pages site may be public even when the repository is private, and the dashboard shows test names,
  # errors and owners. This also replaces any Pages site that the repository has.
  pages:
    needs: sync
    if: needs.sync.outputs.daily == 'true' && vars.FLAKE_PAGES == 'true'
    runs-on: ubuntu-latest
    permissions: { pages: write, id-token: write }
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v8
        with: { name: flakes }
      - run: mkdir site && cp dashboard.html site/index.html
      - uses: actions/upload-pages-artifact@v5
        with: { path: site }
      - id: deploy
        uses: actions/deploy-pages@v5

  # GitHub would keep each hour's cache for a week, and evict the repository's other caches to make room.
  delete-old-caches:
    needs: sync
    if: needs.sync.outputs.daily == 'true'
    runs-on: ubuntu-latest
    permissions: { actions: write }
    steps:
      - name: Keep the newest two copies of the ledger
        shell: bash
        run: |
          gh cache list --key flake-ledger- --ref "$GITHUB_REF" --sort created_at --order desc --limit 200 \
            --json id --jq '.[2:][].id' | xargs --no-run-if-empty --max-args 1 gh cache delete
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
