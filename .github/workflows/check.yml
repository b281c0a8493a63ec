name: check
on: [push, pull_request]
permissions:
  contents: read
jobs:
  xtask:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        task: [lint, codegen --check, sim-lib --check, matrix, package]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo xtask ${{ matrix.task }}
