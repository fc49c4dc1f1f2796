#!/usr/bin/env python3
"""A `RUSTC_WRAPPER` that appends each compilation's crate and CPU time to `RUSTC_CLOCK_LOG`."""

import json
import os
import sys

_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
if crate := os.environ.get("CARGO_CRATE_NAME"):
    package = f"{os.environ['CARGO_PKG_NAME']} v{os.environ['CARGO_PKG_VERSION']}"
    with open(os.environ["RUSTC_CLOCK_LOG"], "a") as log:
        print(json.dumps([package, crate, usage.ru_utime + usage.ru_stime]), file=log)
sys.exit(os.waitstatus_to_exitcode(status))
