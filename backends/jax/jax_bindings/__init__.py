"""Each standard op as the call that a user of JAX would make. None repairs the library.

Where JAX has no one function for a layer, its users join two or three, and so does the binding.
"""

from opinfo import Jax

from . import arrays, elementwise, layers, linalg, random


def bind_all(backend: Jax) -> None:
    for family in (elementwise, arrays, layers, linalg, random):
        family.bind(backend)
