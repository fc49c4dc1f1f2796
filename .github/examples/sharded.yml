# Copy this to .github/workflows/. It splits the gate over four machines, and joins their results.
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
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      # For a worker in another language: opinfo run -- python worker.py
      - run: cargo test --test conformance
        env:
          OPINFO_SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: opinfo-part-${{ matrix.shard }}
          path: ${{ env.OPINFO_OUT }}/*.json

  # Make this the required check. It fails if a shard failed the gate or left no result, and if a
  # known defect occurred in none.
  gate:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      # Set these two variables of the repository to the source of opinfo in your Cargo.lock.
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
      # A backend that no shard could start has left no part to miss.
      - if: needs.shard.result != 'success'
        run: exit 1
