# Compares the models of a merge request with those of its base, and posts the summary.
# Include it in .gitlab-ci.yml. docs/guides/ci.md lists the variables.
performance-gate:
  image: python:3.11-bookworm
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: ["models/**/*"]
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update && apt-get install -y git-lfs && git lfs install
    - pip install "$AILAB_SOURCE"
  script:
    # A runner may keep its checkout, and with it the record of the last job's worktree.
    - git worktree prune
    - git worktree add --detach control "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - >-
      ailab compare --control control/models --treatment models
      --control-commit "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --commit "$CI_COMMIT_SHA"
      --devices "$AILAB_DEVICES" --markdown summary.md --junit report.xml
  after_script:
    - >-
      curl --fail --silent --show-error --output /dev/null
      --header "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@summary.md
      "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
  artifacts:
    when: always
    paths: [summary.md]
    reports:
      junit: report.xml
