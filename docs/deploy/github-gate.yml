# Compares the models of a pull request with those of its base, and posts the summary.
# Save it as .github/workflows/gate.yml. docs/guides/ci.md lists the variables and the secret.
name: Performance gate

on:
  pull_request:
    paths: ["models/**"]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    # A fork's pull request gets no secrets, and so no token for the lab.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: control
          lfs: true
      - uses: actions/checkout@v4
        with:
          path: treatment
          lfs: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install
        env:
          AILAB_SOURCE: ${{ vars.AILAB_SOURCE }}
        run: pip install "$AILAB_SOURCE"

      - name: Compare
        env:
          AILAB_SERVER: ${{ vars.AILAB_SERVER }}
          AILAB_TOKEN: ${{ secrets.AILAB_TOKEN }}
          DEVICES: ${{ vars.AILAB_DEVICES }}
        run: >-
          ailab compare --control control/models --treatment treatment/models
          --control-commit "$(git -C control rev-parse HEAD)"
          --commit "$(git -C treatment rev-parse HEAD)"
          --devices "$DEVICES" --markdown summary.md

      - name: Post the summary
        if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          cat summary.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$PULL_REQUEST" --body-file summary.md --edit-last --create-if-none
