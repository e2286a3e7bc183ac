# The tests meet only a stand-in. This meets GitHub itself, and only reads.
name: Real GitHub

on:
  schedule:
    - cron: "43 5 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  classify:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions: { actions: read, checks: read, contents: read, pull-requests: read, statuses: read }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/toolchain
      - uses: ./
        with: { install-only: true }
      - run: .ci/classify-recent
        env:
          GH_TOKEN: ${{ github.token }}
