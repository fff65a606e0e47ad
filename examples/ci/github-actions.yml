# Gates a pull request against its base. Copy it to .github/workflows/, and change the build command and the cases.
# The runner has gpupipe and gh on its PATH.
name: performance
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  gate:
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      # HEAD is the request merged into its target, so its first parent differs by the request alone.
      # The event's base.sha can be older, and would blame the request for others' commits.
      - name: Build both sides and measure them side by side
        run: perf-gate --git 'HEAD^1..HEAD' --build 'make install' --tolerance 3 --out gate < benchmarks/cases.txt
      # A fork's token, and Dependabot's, cannot comment. Their reports are in the job's summary.
      - name: Keep one comment on the pull request up to date
        if: >-
          always() && hashFiles('gate/report.md') != '' &&
          github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
        run: |
          ours='.[] | select(.user.type == "Bot" and (.body | contains("<!-- gpupipe perf-diff -->"))) | .id'
          comment=$(gh api --paginate "$ISSUES/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$comment" ]; then
            gh api --method PATCH "$ISSUES/comments/$comment" --field body=@gate/report.md
          else
            gh api "$ISSUES/$NUMBER/comments" --field body=@gate/report.md
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
      - name: Show the report
        if: always() && hashFiles('gate/report.md') != ''
        run: cat gate/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: performance
          path: gate
