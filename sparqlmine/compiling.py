"""Compiles kernels with Numba, and caches them.

A kernel releases the GIL and allocates nothing: the caller owns every array.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., object])

unsigned = cast(Callable[[Any], int], np.uint32)
"""Marks an index in a kernel as not negative, which spares a test in a hot loop."""


class _QuickCache(FunctionCache):
    """Loads compiled code without importing Numba's whole compiler, which takes half a second.

    That is safe for code that calls nothing in Numba's runtime.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # such as a full disk
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def kernel(function: Function) -> Function:
    """The cache notices a change only in the function's own file, not in those that it calls."""
    # Without its runtime, Numba counts no references to the arrays, which threads would fight over.
    options: dict[str, Any] = {"nogil": True, "_nrt": False}
    compiled: Any = njit(**options)(function)
    with suppress(RuntimeError):  # no folder can be written, so each run compiles for itself
        compiled._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)
