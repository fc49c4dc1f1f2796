"""Finds the `opinfo` command, which the wheel installs beside this package."""

import os
import shutil
import sysconfig
from pathlib import Path


def find_command() -> str:
    """The command of this installation comes first, since its environment need not be active."""
    directories = [
        # `pip install --target` puts it here.
        str(Path(__file__).parents[1] / "bin"),
        sysconfig.get_path("scripts"),
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
        os.environ.get("PATH", ""),
    ]
    command = shutil.which("opinfo", path=os.pathsep.join(directories))
    if command is None:
        raise FileNotFoundError(
            "the `opinfo` command is not beside this package or on the PATH: "
            "install the package with pip, which brings the command along"
        )
    return command
