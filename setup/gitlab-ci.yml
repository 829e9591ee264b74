# Include or paste this job. For a note on the merge request, set GITLAB_TOKEN: see docs/gitlab.md.
diffbot:
  # Name another if the pipeline has no such stage. GitLab runs no pipeline whose only jobs are in .pre or .post.
  stage: test
  image:
    name: ghcr.io/org/diffbot:v1
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # GitLab lists a merge request's findings only if its target branch has a report too.
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      allow_failure: true
  needs: []
  interruptible: true
  variables:
    XDG_CACHE_HOME: $CI_PROJECT_DIR/.diffbot-cache
    # The note links to the HTML page if --report-dir names this folder.
    DIFFBOT_ARTIFACT_DIR: diffbot-report
  # The project's defaults are written for other images. Its runner tags still apply.
  services: []
  before_script: []
  after_script: []
  script:
    - diffbot ci --report-dir diffbot-report
  cache:
    key: diffbot
    when: always
    paths: [.diffbot-cache/diffbot]
  artifacts:
    when: always
    paths: [diffbot-report/report.json, diffbot-report/report.html]
    reports:
      codequality: diffbot-report/code-quality.json
