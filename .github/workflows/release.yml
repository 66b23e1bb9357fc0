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

  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64 }
          - { os: ubuntu-24.04-arm, target: aarch64 }
          - { os: macos-latest, target: universal2-apple-darwin }
          - { os: windows-latest, target: x64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          manylinux: "2_28"
          args: --release --locked --manifest-path crates/al-python/Cargo.toml --out dist
      - run: bash .ci/wheels dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ runner.os }}-${{ matrix.target }}
          path: dist

  source-package:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --manifest-path crates/al-python/Cargo.toml --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: source-package
          path: dist
