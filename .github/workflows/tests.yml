name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: python:3.11-bookworm
      # The rig's phones and boards live in namespaces that the tests make.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        # Some tests run the last release's client and agent.
        with: {fetch-depth: 0}
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
