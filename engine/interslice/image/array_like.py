"""Lets an object that holds an array be compared, indexed and computed with as that array is."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray


class ArrayLikeMixin(NDArrayOperatorsMixin):
    """Passes NumPy's operators, indexing and commonest methods on to `voxels`.

    Every result is a plain array, as it would be for `voxels` itself.
    """

    voxels: NDArray[Any]

    __hash__ = object.__hash__  # Defining == would otherwise take it away.

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.voxels, dtype=dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        outputs = options.get("out", ())
        options = {name: _unwrap(value) for name, value in options.items()}
        result = getattr(ufunc, method)(*_unwrap(inputs), **options)
        return outputs[0] if len(outputs) == 1 else result  # So that += keeps the object.

    def __getitem__(self, index: Any) -> Any:
        return self.voxels[_unwrap(index)]

    def __setitem__(self, index: Any, value: Any) -> None:
        self.voxels[_unwrap(index)] = value

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter(self.voxels)

    def __len__(self) -> int:
        return len(self.voxels)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.voxels.dtype

    @property
    def ndim(self) -> int:
        return self.voxels.ndim

    @property
    def size(self) -> int:
        return self.voxels.size

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return self.voxels.astype(*arguments, **options)

    def any(self, *arguments: Any, **options: Any) -> Any:
        return self.voxels.any(*arguments, **options)

    def all(self, *arguments: Any, **options: Any) -> Any:
        return self.voxels.all(*arguments, **options)

    def min(self, *arguments: Any, **options: Any) -> Any:
        return self.voxels.min(*arguments, **options)

    def max(self, *arguments: Any, **options: Any) -> Any:
        return self.voxels.max(*arguments, **options)

    def sum(self, *arguments: Any, **options: Any) -> Any:
        return self.voxels.sum(*arguments, **options)

    def mean(self, *arguments: Any, **options: Any) -> Any:
        return self.voxels.mean(*arguments, **options)


def _unwrap(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unwrap, value))
    return value.voxels if isinstance(value, ArrayLikeMixin) else value
