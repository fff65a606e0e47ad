# Gates a merge request against its base. Add it to .gitlab-ci.yml, and change the build commands and the cases.
# The runner has gpupipe on its PATH.
performance:
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - mkdir old && git archive "$CI_MERGE_REQUEST_DIFF_BASE_SHA" | tar -x -C old
    - make -C old install PREFIX="$PWD/install-old"
    - make install PREFIX="$PWD/install-new"
    - perf-gate --old install-old --new install-new --tolerance 3 --out gate < benchmarks/cases.txt
  artifacts:
    when: always
    paths: [gate/]
    reports:
      junit: gate/report.xml
