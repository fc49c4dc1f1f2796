"""The backend for kernels over JAX's arrays."""

import dataclasses
import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np

from ._backend import Backend
from ._conventions import Conventions
from ._device import Device, Hardware
from ._dtypes import TABLE
from ._errors import AdapterError, raise_location
from ._numpy_arrays import from_array, numpy_dtype, to_array
from ._tensor import HostTensor

_DTYPES = {
    name: jnp.dtype(row.spelling)
    for name, row in TABLE.items()
    if row.in_numpy or hasattr(ml_dtypes, row.spelling)
}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
# Each compiled kernel maps some pages of its own, and Linux gives a process only 65,530 mappings.
_MOST_COMPILED = 300
_NEEDS_VALUES = (jax.errors.ConcretizationTypeError, jax.errors.TracerArrayConversionError)


class Jax(Backend[jax.Array]):
    """A backend whose kernels take and return JAX's arrays. It turns on `jax_enable_x64`.

    Devices have the names of JAX's platforms, and get few shapes unless they say otherwise. Each
    kernel runs under `jax.jit`, with its attributes as constants, unless `jit` is False or it needs
    the values of its operands. Gradients come from `jax.vjp`, unless `autograd` is False.

    >>> kernels = Jax("kernels", "1.0", devices=["cpu", Device("cuda", optional=True)])
    >>> @kernels.bind("silu")
    ... def silu(x):
    ...     return x * jax.nn.sigmoid(x)
    """

    preset = "jax"

    def __init__(
        self,
        name: str,
        version: str,
        *,
        devices: Iterable[str | Device] = ("cpu",),
        conventions: Conventions | None = None,
        other_dtypes: Iterable[str] = (),
        autograd: bool = True,
        jit: bool = True,
    ) -> None:
        super().__init__(
            name, version, devices=devices, conventions=conventions, other_dtypes=other_dtypes
        )
        self.devices = [
            dataclasses.replace(device, few_shapes=device.few_shapes is not False)
            for device in self.devices
        ]
        self.autograd, self.jit = autograd, jit
        self._compiled: dict[Hashable, Callable[..., Any]] = {}
        jax.config.update("jax_enable_x64", True)  # type: ignore[no-untyped-call]

    def open(self, device: str) -> Any:
        # JAX would take most of a GPU's memory for the first worker.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        opened = jax.devices(device)[0]
        jax.config.update("jax_default_device", opened)  # type: ignore[no-untyped-call]
        return opened

    def hardware(self, device: Any) -> Hardware | None:
        if device.platform == "cpu":
            return None
        return Hardware(device.device_kind, device.client.platform_version)

    def dtype(self, name: str) -> np.dtype[Any]:
        return numpy_dtype(name, _DTYPES)

    def _keeps_as_bytes(self, dtype: str) -> bool:
        return dtype not in _DTYPES

    def upload(self, tensor: HostTensor, device: Any) -> jax.Array:
        uploaded: jax.Array = jax.device_put(to_array(tensor, _DTYPES), device)
        return uploaded

    def download(self, tensor: jax.Array) -> HostTensor:
        if not isinstance(tensor, jax.Array):
            raise AdapterError(f"it returned a {type(tensor).__name__}, and not a jax.Array")
        return from_array(tensor, _NAMES)

    def vjp(
        self, function: Callable[..., jax.Array], operands: Sequence[jax.Array], upstream: jax.Array
    ) -> Sequence[jax.Array | None]:
        result, pull_back = jax.vjp(function, *operands)
        # The upstream gradient holds small integers, so no cast changes it.
        gradients = pull_back(upstream.astype(result.dtype).conj())
        # JAX's complex gradients are the conjugates of the protocol's, coming in and going out.
        return [gradient.conj() for gradient in gradients]

    def panic_location(self, error: Exception) -> str | None:
        is_internal = isinstance(error, jax.errors.JaxRuntimeError) and "INTERNAL:" in str(error)
        return raise_location(error) if is_internal else super().panic_location(error)

    def _run(self, key: Hashable, compute: Callable[..., Any], tensors: Sequence[Any]) -> Any:
        if not self.jit:
            return compute(*tensors)
        key = (key, *((tensor.shape, tensor.dtype) for tensor in tensors))
        if key not in self._compiled:
            if len(self._compiled) == _MOST_COMPILED:
                self._compiled.clear()
                jax.clear_caches()  # type: ignore[no-untyped-call]
            self._compiled[key] = jax.jit(compute)
        try:
            return self._compiled[key](*tensors)
        except _NEEDS_VALUES:
            self._compiled[key] = compute
            return compute(*tensors)
