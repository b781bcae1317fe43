"""Compiles kernels with Numba, and caches them.

A kernel releases the GIL and allocates nothing: the caller owns every array.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from sparqlmine.runtime.progress import notice

Function = TypeVar("Function", bound=Callable[..., object])

unsigned = cast(Callable[[Any], int], np.uint32)
"""Marks an index in a kernel as not negative, which spares a test in a hot loop."""


AHEAD = 8
"""So many rows before its turn, a kernel prefetches what a row needs."""


def _prefetch(_: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        options = [ir.IntType(32)(n) for n in (0, 3, 1)]  # read data into every level of cache
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in (address, *options)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *options])

    return types.void(array, types.int64), generate


prefetch = cast(Callable[[Any, Any], None], intrinsic(_prefetch))
"""Asks the processor to load a place of an array, without waiting for it. The place may be out of
range. On a large graph, most kernels spend their time waiting for memory."""


class _QuickCache(FunctionCache):
    """Loads compiled code without importing Numba's whole compiler, which takes half a second.

    That is safe for code that calls nothing in Numba's runtime.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        if compiled is None:
            notice("Compiling the index's code. This takes some seconds, and happens only once.")
        return compiled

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
