# Include or paste this job. For a note on the merge request, set GITLAB_TOKEN: see docs/gitlab.md.
diffbot:
  image:
    name: ghcr.io/org/diffbot:v1
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  needs: []
  interruptible: true
  variables:
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.diffbot-cache
  script:
    - diffbot ci --report-dir diffbot-report
  cache:
    key: diffbot
    when: always
    paths: [.diffbot-cache]
  artifacts:
    when: always
    paths: [diffbot-report/report.json]
    reports:
      codequality: diffbot-report/code-quality.json
