"""Giving memory back to the system between the stages of a large job."""

import ctypes
import platform


def return_freed_memory() -> None:
    """glibc would keep what the earlier stages freed, in pieces too small for the next one."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
