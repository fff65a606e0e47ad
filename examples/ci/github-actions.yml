# Gates a pull request against its base. Copy it to .github/workflows/, and change the build step and the cases.
# The runner has gpupipe on its PATH.
name: performance
on: pull_request

jobs:
  gate:
    runs-on: [self-hosted, gpu]
    steps:
      - name: Forget the last run on this machine
        run: rm -rf gate install-old install-new
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        with:
          path: old
          ref: ${{ github.event.pull_request.base.sha }}
      - name: Build both sides
        run: for side in old new; do make -C "$side" install PREFIX="$PWD/install-$side"; done
      - name: Measure them side by side
        run: perf-gate --old install-old --new install-new --tolerance 3 --out gate < new/benchmarks/cases.txt
      - name: Show the report
        if: always() && hashFiles('gate/report.md') != ''
        run: cat gate/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: performance
          path: gate
