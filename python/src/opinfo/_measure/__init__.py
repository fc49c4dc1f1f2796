"""Measures how far rounding can move the answer of a reference.

The reference runs in f64, first as it is and then several times with the noise of rounding added to
each step. docs/internals/measured.md has the method. The verdict is the Rust judge's.

`runs.py` drives the runs of any library. The files of a library import it, so they are imported
only when its arrays are in use.
"""
