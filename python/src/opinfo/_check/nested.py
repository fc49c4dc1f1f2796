"""Finds and replaces the values that are nested in tuples, lists, dicts and dataclasses."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Path = tuple[Any, ...]


def leaves(item: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each value that holds no others, with the keys that lead to it."""
    if isinstance(item, Mapping):
        for key, value in item.items():
            yield from leaves(value, (*path, key))
    elif isinstance(item, (tuple, list)):
        for index, value in enumerate(item):
            yield from leaves(value, (*path, index))
    elif dataclasses.is_dataclass(item) and not isinstance(item, type):
        for field in dataclasses.fields(item):
            yield from leaves(getattr(item, field.name, None), (*path, field.name))
    else:
        yield path, item


def with_replaced(item: Any, others: Mapping[int, Any]) -> Any:
    """A copy in which each value is replaced by the entry for its `id`, if there is one."""
    if id(item) in others:
        return others[id(item)]
    if not any(id(leaf) in others for _, leaf in leaves(item)):
        return item
    if isinstance(item, Mapping):
        return {key: with_replaced(value, others) for key, value in item.items()}
    if isinstance(item, (tuple, list)):
        make: Callable[[Any], Any] = getattr(item, "_make", type(item))
        return make([with_replaced(value, others) for value in item])
    names = [field.name for field in dataclasses.fields(item) if field.init]
    return dataclasses.replace(item, **{n: with_replaced(getattr(item, n), others) for n in names})
