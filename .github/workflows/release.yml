name: Release the command line

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - name: Install the tools
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          rustup update stable
          rustup target add "$TARGET"
          pipx install 'maturin>=1.9,<2'
      - run: .ci/package "$TARGET"
      - name: Install the wheel and ask a question
        working-directory: ${{ runner.temp }}
        run: |
          python3 -m venv venv
          venv/bin/pip install --no-index --find-links "$GITHUB_WORKSPACE/target/packages" slurmscope
          file venv/bin/slurmscope | grep -E 'statically linked|static-pie linked'
          venv/bin/slurmscope why "$GITHUB_WORKSPACE/web/examples/idle-node.case" 5 | grep 'Slurm says: Priority'
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$(venv/bin/slurmscope --version)" = "slurmscope ${GITHUB_REF_NAME#v}" ]
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/packages

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum slurmscope-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes slurmscope-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
