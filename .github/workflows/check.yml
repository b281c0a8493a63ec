name: check
on: [push, pull_request]
permissions:
  contents: read
jobs:
  cargo:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        command:
          - test --workspace
          - xtask lint
          - xtask codegen --check
          - xtask sim-lib --check
          - xtask matrix
          - xtask package
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo ${{ matrix.command }}
  compat:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          # The released commit is read from the history.
          fetch-depth: 0
      # The newest version, since it must read the JSON of the runner's rustdoc.
      - run: cargo install --locked cargo-semver-checks
      - run: cargo xtask compat
