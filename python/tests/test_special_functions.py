"""The references of the special functions, beside mpmath's values rounded to f64."""

import shutil

import exact_functions


def test_each_special_function_agrees_with_mpmath(gate):
    shutil.copy(exact_functions.__file__, gate.directory / "worker.py")
    output = gate.run(OPINFO_DTYPES="f64", OPINFO_WORKERS="2").stdout
    cells = {
        cell["op"]: cell
        for cell in gate.cells()
        if cell["pass"] == "forward" and cell["dtype"] == "f64" and not cell["with"]
    }
    for name in exact_functions.NAMES:
        cell = cells[name]
        failed = [finding for finding in cell["findings"] if finding["status"] != "partial"]
        assert not failed, output
        assert cell["passed"] >= 3, name
        # The rest of the bound is left to the kernel.
        assert cell["accuracy"]["over_bound"] <= 0.5, name
