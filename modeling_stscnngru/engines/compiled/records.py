"""How arrays reach the loops: in records of plain pointers, which take flat positions and check none."""

import ctypes
import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, dataclass_transform, get_args

import numpy as np

WIDTH, WORDS = 32, 16
"""The two sizes of lanes: a layer's units, and the words of a sentence that are matched at once."""
LOG2_E = math.log2(math.e)
Floats = Annotated[Any, np.float32]
Bytes = Annotated[Any, np.uint8]
Int8s = Annotated[Any, np.int8]
Int16s = Annotated[Any, np.int16]
UInt16s = Annotated[Any, np.uint16]
Int32s = Annotated[Any, np.int32]
Int64s = Annotated[Any, np.int64]


def element_of(annotation: Any) -> Any:
    """The type of an array's values, or None for anything else."""
    return get_args(annotation)[1] if get_args(annotation) else None


def address(array: np.ndarray) -> int:
    """Through a buffer where it can, which is several times quicker."""
    if array.flags.writeable and array.size:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]  # a buffer from 3.12 on
    return array.ctypes.data


@dataclass_transform()
class Record:
    """A dataclass of arrays, integers and other records. The loops see 64 bits for each field.

    An array of another type or order is copied, so one that the loops fill must be as its field says.
    """

    _elements: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        cls._elements = {name: element_of(kind) for name, kind in cls.__annotations__.items()}
        dataclass(cls, eq=False, repr=False)

    def __post_init__(self) -> None:
        fields = vars(self)
        values = []
        for name, element in self._elements.items():
            value = fields[name]
            if element:
                fields[name] = array = np.ascontiguousarray(value, element)
                value = address(array)
            values.append(ctypes.addressof(value._as_parameter_) if isinstance(value, Record) else value)
        self._as_parameter_: Any = (ctypes.c_int64 * len(values))(*values)


def floats(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    raw = np.zeros(math.prod(shape) + 16, dtype=np.float32)
    return raw[-raw.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)
