# Runs the gate in one job. Copy this file to .github/workflows/.
name: conformance

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # A device that the runner lacks fails the job, instead of being skipped.
  OPINFO_REQUIRE: all
  # The directory for the result files and the reports.
  OPINFO_OUT: ${{ github.workspace }}/opinfo-results

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      # For kernels in another language, run `opinfo run -- python worker.py` instead.
      - run: cargo test --test conformance
      # Keep the reports, whether the gate passed or failed.
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: opinfo-results
          path: ${{ env.OPINFO_OUT }}
