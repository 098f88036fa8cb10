"""The functions of `model/reading.py`, compiled as they stand."""

import inspect

from ...model import reading
from .lanes import callable_from_kernels, kernel

for _, _function in inspect.getmembers(reading, inspect.isfunction):
    if _function.__module__ == reading.__name__ and _function is not reading.read:
        callable_from_kernels(_function)
read = kernel(reading.read)
