# For a self-hosted runner that has an NPU, Rust, and CANN's set_env.sh in its environment.
# It starts only by hand, so that a stranger's pull request never runs on that machine.
name: hardware
on: workflow_dispatch
permissions:
  contents: read
jobs:
  matrix:
    runs-on: [self-hosted, linux, ascend-npu]
    steps:
      - uses: actions/checkout@v4
      - run: cargo xtask matrix --hardware
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: hardware-report
          path: target/hardware-report.md
