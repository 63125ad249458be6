"""Spares the garbage collector work that cannot free anything."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For importing and loading: it would search the growing heap again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def kept_to_the_end() -> Iterator[None]:
    """What the block makes is never searched for garbage."""
    with collector_paused():
        yield
        gc.freeze()
