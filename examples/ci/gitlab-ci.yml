# Gates a merge request against its base. Add it to .gitlab-ci.yml, and change the build commands and the cases.
# The runner has gpupipe, curl and jq on its PATH. NOTES_TOKEN is a project access token with the api scope.
performance:
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    # A merged-results pipeline tests the request merged into its target, and only then is the first variable set.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - perf-gate --git "$base..HEAD" --build 'make install' --tolerance 3 --out gate < benchmarks/cases.txt
  # This keeps one comment on the merge request up to date. A fork's pipeline has no token.
  after_script:
    - |
      if [ -z "$NOTES_TOKEN" ] || [ ! -s gate/report.md ]; then exit 0; fi
      notes=$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      api() { curl --silent --show-error --fail --header "PRIVATE-TOKEN: $NOTES_TOKEN" "$@"; }
      note=$(api "$notes?per_page=100" | jq '.[] | select(.body | contains("<!-- gpupipe perf-diff -->")) | .id' | head -n 1)
      if [ -n "$note" ]; then
        api --request PUT --data-urlencode body@gate/report.md "$notes/$note"
      else
        api --data-urlencode body@gate/report.md "$notes"
      fi
  artifacts:
    when: always
    paths: [gate/]
    reports:
      junit: gate/report.xml
