name: Test and bundle

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: packaging/test

  bundle-linux:
    runs-on: ubuntu-latest
    container: debian:12 # The bundle takes its PoCL from here, and needs a glibc as new as this.
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: packaging/bundle
      - run: packaging/check-bundle
      - uses: actions/upload-artifact@v4
        with:
          name: interslice-linux
          path: dist/*.tar.xz
          compression-level: 0
          if-no-files-found: error

  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: windows
            program: dist/interslice/interslice.exe
          - system: macos
            program: dist/Interslice.app/Contents/MacOS/interslice
    runs-on: ${{ matrix.system }}-latest
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install ".[bundle]"
      - run: python packaging/freeze/build.py
      - name: Check what needs neither an OpenCL device nor a window
        env:
          INTERSLICE_BUNDLE: ${{ matrix.program }}
        run: |
          python -m pip install ".[test]"
          python -m pytest tests/install/check_bundle.py -k "not opencl and not window"
      - uses: actions/upload-artifact@v4
        with:
          name: interslice-${{ matrix.system }}
          path: dist/*.zip
          compression-level: 0
          if-no-files-found: error
