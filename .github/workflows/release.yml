# Builds the program for three systems, also as wheels, and for a tag `v*` attaches it to a release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, program: tine }
          - { runner: macos-latest, target: aarch64-apple-darwin, program: tine }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, program: tine.exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: ${{ matrix.program }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
      - run: cargo +stable build --locked --release --target "$TARGET"
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$("target/$TARGET/release/$PROGRAM" --version)" = "tine ${GITHUB_REF_NAME#v}"
      - name: Check that the built-in models get the verdicts that they expect
        run: '"target/$TARGET/release/$PROGRAM" check crates/tine/models --expect'
      - name: Pack
        run: |
          mkdir "tine-$TARGET"
          cp -R "target/$TARGET/release/$PROGRAM" README.md CHANGELOG.md LICENSE-* docs "tine-$TARGET"
          scripts/notices "$TARGET" > "tine-$TARGET/THIRD-PARTY-NOTICES"
          tar -czf "tine-$TARGET.tar.gz" "tine-$TARGET"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: tine-*.tar.gz

  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: RUSTUP_TOOLCHAIN=stable scripts/notices "$TARGET" > LICENSE-THIRD-PARTY
      # On Linux this builds in a container with an old C library, so that the wheel runs anywhere.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          rust-toolchain: stable
          args: --locked --release --out wheels
      - name: Check that the wheel installs, and gives the built-in models their verdicts
        run: |
          python -m pip install --no-index wheels/*.whl
          tine check crates/tine/models --expect
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.target }}
          path: wheels/*.whl

  publish:
    if: github.ref_type == 'tag'
    needs: [build, wheels, page]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum tine-*.tar.gz tine_*.whl > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" tine-*.tar.gz tine_*.whl SHA256SUMS --verify-tag --notes ""
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  page:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal --target wasm32-unknown-unknown --no-self-update
      - run: RUSTUP_TOOLCHAIN=stable scripts/build-page tine-page
      - name: Check that it is under 3 MB compressed
        run: |
          tar -czf tine-page.tar.gz tine-page
          test "$(wc -c < tine-page.tar.gz)" -lt 3000000
      - uses: actions/upload-artifact@v6
        with:
          name: page
          path: tine-page.tar.gz

  publish-page:
    if: github.ref_type == 'tag' && vars.PUBLISH_PAGE == 'true'
    needs: publish
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: page
      - run: tar -xzf tine-page.tar.gz
      - uses: actions/upload-pages-artifact@v4
        with:
          path: tine-page
      - id: deployment
        uses: actions/deploy-pages@v4
