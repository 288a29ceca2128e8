"""Keep Python's garbage collector away from the libraries, which make many objects that last."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Import heavy modules within the block. It is for a program's entry point, not a library."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # with the next line, this makes them all old without going over them
        gc.unfreeze()
        gc.enable()
    atexit.register(gc.freeze)  # or the last collection would take half a second
