# Builds every package, and for a tag such as v0.1.0 puts them in a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  # Android needs a later Rust than the workspace's minimum.
  RUSTUP_TOOLCHAIN: stable

jobs:
  desktop:
    name: Program and wheel (${{ matrix.runner }})
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: packaging/binary
      - run: packaging/wheel
      - name: Use both outside the checkout
        run: |
          checkout=$PWD
          cd "$(mktemp -d)"
          tar --strip-components 1 -xzf "$checkout"/dist/*.tar.gz
          ./nearlore --home home --model none demo
          python -m pip install "$checkout"/dist/*.whl
          python -X utf8 "$checkout/examples/python/bookshop.py"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: dist/*
          if-no-files-found: error

  android:
    name: AAR
    # The image has the NDK, in ANDROID_NDK_HOME, and kotlinc.
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: >-
          rustup toolchain install stable --profile minimal --no-self-update
          --target aarch64-linux-android,x86_64-linux-android
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends libjna-java
      - run: packaging/android
        env:
          JNA_JAR: /usr/share/java/jna.jar
      - uses: actions/upload-artifact@v5
        with:
          name: android
          path: dist/*.aar
          if-no-files-found: error

  apple:
    name: XCFramework
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: >-
          rustup toolchain install stable --profile minimal --no-self-update
          --target aarch64-apple-ios,aarch64-apple-ios-sim,aarch64-apple-darwin
      - run: packaging/apple
      - name: Compile the Swift bindings against it
        run: swift build --package-path dist/Nearlore --scratch-path "$RUNNER_TEMP/swift"
      - run: ditto -c -k --keepParent dist/Nearlore dist/Nearlore-swift-package.zip
      - uses: actions/upload-artifact@v5
        with:
          name: apple
          path: dist/*.zip
          if-no-files-found: error

  release:
    name: Draft release
    if: github.ref_type == 'tag'
    needs: [desktop, android, apple]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names the packages' version
        run: ls "dist/nearlore-${GITHUB_REF_NAME#v}.aar"
      - working-directory: dist
        run: sha256sum -- * >../SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
