"""Shortens the start and the end of the `podium` process, which are most of a quick command's time.

It changes the whole process, so only `main` calls it.
"""

import atexit
import gc
import os
import sys
from importlib.util import find_spec, module_from_spec

# Their __init__ imports all that is in them, including the synchronous client with requests, urllib3 and oauthlib.
_EAGER_PACKAGES = ("kubernetes", "kubernetes.aio")
# They show no schema, and run no user's program, which would inherit their variables.
_QUICK_COMMANDS = ("apply", "leaderboard", "logs", "submit")
_OBJECTS_BETWEEN_COLLECTIONS = 250_000  # more than the imports create


def prepare_process(command: str | None) -> None:
    """Keeps the garbage collector from searching the imported modules, and leaves out what the command never uses."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if command in _QUICK_COMMANDS:
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # finding them reads every package's metadata
        os.environ["PODIUM_FIELD_DESCRIPTIONS"] = "no"  # see api/common.py
    for name in _EAGER_PACKAGES:
        # Register the package without running its __init__. Its modules are imported as usual.
        if name not in sys.modules and (spec := find_spec(name)):
            sys.modules[name] = module_from_spec(spec)
