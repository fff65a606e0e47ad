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
          fetch-depth: 0
      - name: Build both sides and measure them side by side
        run: perf-gate --git "$BASE..HEAD" --build 'make install' --tolerance 3 --out gate < benchmarks/cases.txt
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
      - name: Keep one comment on the pull request up to date
        if: always() && hashFiles('gate/report.md') != ''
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
