name: Release build

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rustup update stable && rustup default stable
      - run: .ci/packages

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A program runs only where glibc is as new as where it was built.
          - os: ubuntu-latest
            container: rust:1-bookworm
          - os: macos-latest
          - os: windows-latest
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: cargo install --locked --path crates/al-cli --root dist
      - run: dist/bin/al train datasets/uci/iris.data -o dist/iris.json
      # An artifact's own zip loses the execute bit.
      - run: cp LICENSE-* dist/bin/ && tar -czf al.tar.gz -C dist/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: al-${{ runner.os }}-${{ runner.arch }}
          path: al.tar.gz
