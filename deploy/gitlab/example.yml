# Has the Workflow `review` judge each merge request. Add it to .gitlab-ci.yml.
# REMIT_IMAGE has a shell, remit and jq. KUBECONFIG is a variable of the type File, or comes from GitLab's agent.
review:
  image: $REMIT_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_STRATEGY: none
  timeout: 1h
  script:
    - >-
      jq --null-input '{commit: env.CI_COMMIT_SHA, title: env.CI_MERGE_REQUEST_TITLE}' |
      remit submit review --wait --input-file - --fail-on BLOCK --summary review.md
      --key "$CI_PROJECT_PATH/$CI_PIPELINE_ID/$CI_JOB_NAME"
  artifacts:
    when: always
    expose_as: review
    paths: [review.md]
