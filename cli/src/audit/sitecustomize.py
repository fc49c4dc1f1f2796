"""Starts the audit in each Python process of a program that `opinfo audit` runs."""

import importlib.util
import os
import sys

directory = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != directory]

# A Python without PyTorch may be a launcher, which starts the real one.
if importlib.util.find_spec("torch"):
    try:
        from opinfo._audit.startup import audit_this_process
    except ImportError:
        message = f"error: {sys.executable} lacks the package of this release of opinfo: install it"
        print(message, file=sys.stderr, flush=True)
        os._exit(2)
    audit_this_process(directory)

# The installation may have a module of this name too.
ours = sys.modules.pop(__name__)
if importlib.util.find_spec(__name__):
    importlib.import_module(__name__)
else:
    sys.modules[__name__] = ours
