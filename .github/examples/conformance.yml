# Copy this to .github/workflows/. It runs the gate of a test target named `conformance`.
name: conformance

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  OPINFO_REQUIRE: all
  OPINFO_OUT: ${{ github.workspace }}/opinfo-results

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      # For a worker in another language: opinfo run -- python worker.py
      - run: cargo test --test conformance
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: opinfo-results
          path: ${{ env.OPINFO_OUT }}
