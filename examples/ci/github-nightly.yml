# Keeps a history of the default branch, and publishes it on GitHub Pages, whose source must be GitHub Actions.
# Copy it to .github/workflows/ and the script nightly to benchmarks/, and change the build command and the cases.
name: nightly
on:
  schedule:
    - cron: '17 1 * * *'
  workflow_dispatch:

permissions:
  contents: write
  pages: write
  id-token: write

jobs:
  history:
    runs-on: [self-hosted, gpu]
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Measure, judge the history, and bisect a new step
        run: benchmarks/nightly benchmarks/cases.txt 'make install' --tolerance 5
      # The page matters most on a night that fails.
      - uses: actions/upload-pages-artifact@v3
        if: always() && hashFiles('nightly-out/site/index.html') != ''
        with:
          path: nightly-out/site
      - uses: actions/deploy-pages@v4
        if: always() && hashFiles('nightly-out/site/index.html') != ''
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: nightly
          path: |
            nightly-out/*.jsonl
            nightly-out/bisect-*
