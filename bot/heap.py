"""Keeps a long-running process's memory flat."""

import asyncio
import ctypes
import gc
import platform

_TIDY_SECONDS = 20
_MMAP_THRESHOLD, _ARENA_MAX = -3, -8  # from malloc.h


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def return_freed_blocks() -> None:
    """Left alone, glibc keeps an arena for each thread, and every large block that was freed."""
    if libc := _glibc():
        libc.mallopt(_MMAP_THRESHOLD, 128 * 1024)
        libc.mallopt(_ARENA_MAX, 1)


async def keep_small() -> None:
    """Collects by the clock, since collecting by count either holds up a burst or never comes."""
    libc = _glibc()
    gc.freeze()  # or every full collection would walk all that was imported
    gc.set_threshold(20_000)
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        gc.collect()
        if libc:
            libc.malloc_trim(0)
