name: Full replication

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  replicate:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - uses: Swatinem/rust-cache@v2
      # The publisher builds the plankton archive on demand, which is slow, so it is kept.
      - uses: actions/cache@v4
        with:
          path: datasets/cache
          key: datasets-${{ hashFiles('datasets/manifest.toml') }}
      - run: cargo xtask fetch soybean plankton
      - run: cargo xtask replicate --strict --check
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: replication
          path: target/replication
