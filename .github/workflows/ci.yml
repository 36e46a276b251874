name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: node:${{ matrix.node }}-bookworm
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19", "22", "24"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # In a container, the checkout belongs to another user than the one who runs git.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        id: audit
        with:
          path: examples/allow-only/project
          fail-on: never
      - run: test -s "$REPORTS/report.html"
        env:
          REPORTS: ${{ steps.audit.outputs.reports }}
