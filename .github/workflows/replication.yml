name: Full replication

on:
  schedule:
    # Twice a week, since a cache that goes unused for seven days is deleted.
    - cron: "17 3 * * 1,4"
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
        with:
          cache-on-failure: true
      # The publisher builds the plankton archive on demand, which is slow, so it is kept.
      - uses: actions/cache/restore@v4
        id: datasets
        with:
          path: datasets/cache
          key: datasets-${{ hashFiles('datasets/manifest.toml') }}
      - run: cargo xtask fetch soybean plankton
      # It is saved at once, so that a failed replication does not lose it.
      - uses: actions/cache/save@v4
        if: ${{ steps.datasets.outputs.cache-hit != 'true' }}
        with:
          path: datasets/cache
          key: ${{ steps.datasets.outputs.cache-primary-key }}
      - run: cargo xtask replicate --strict --check
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: replication
          path: target/replication
