# Splits the gate over four machines, and merges their results. Copy this file to .github/workflows/.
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
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      # For kernels in another language, run `opinfo run -- python worker.py` instead.
      - run: cargo test --test conformance
        env:
          OPINFO_SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: opinfo-part-${{ matrix.shard }}
          path: ${{ env.OPINFO_OUT }}/*.json

  # Make this job the required check. It fails if a shard failed the gate or left no result, and if
  # no shard saw one of the known defects, whose entry is then stale.
  gate:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      # Define OPINFO_GIT and OPINFO_REV as variables of your repository. They are the URL and the
      # commit that your Cargo.lock has for opinfo.
      - run: cargo install --locked opinfo-cli --git "$OPINFO_GIT" --rev "$OPINFO_REV"
        env:
          OPINFO_GIT: ${{ vars.OPINFO_GIT }}
          OPINFO_REV: ${{ vars.OPINFO_REV }}
      - uses: actions/download-artifact@v7
        with:
          pattern: opinfo-part-*
          path: parts
      - run: opinfo merge parts
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: opinfo-results
          path: ${{ env.OPINFO_OUT }}
      # If a backend failed to start in every shard, it left no result, and merging cannot notice that.
      - if: needs.shard.result != 'success'
        run: exit 1
