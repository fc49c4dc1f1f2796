"""Hands the operands and attributes of a call to a function, by the names of its parameters."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from inspect import Parameter
from typing import Any

from ._failure import AdapterError

CONTEXT = ("dtype", "device", "switches")
"""What a parameter without a default can ask for, besides operands and attributes."""

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


@dataclass(slots=True)
class Plan:
    """The names of the values to pass."""

    by_position: list[str]
    by_keyword: dict[str, str]
    context: list[str]


class Callee:
    """A kernel or a reference. `role` names it in errors; it need not take `implied` attributes."""

    def __init__(self, function: Callable[..., Any], role: str, implied: Collection[str]) -> None:
        if not callable(function):
            raise TypeError(f"{role} must be callable, but is {function!r}")
        self.function = function
        self.role = role
        self._implied = implied
        self._plans: dict[tuple[tuple[str, ...], tuple[str, ...]], Plan] = {}

    def plan(self, operands: tuple[str, ...], attrs: tuple[str, ...]) -> Plan:
        plan = self._plans.get((operands, attrs))
        if plan is None:
            plan = self._plans[operands, attrs] = self._match(operands, attrs)
        return plan

    def __call__(self, plan: Plan, values: Mapping[str, Any]) -> Any:
        positional = [values[name] for name in plan.by_position]
        if not plan.by_keyword:
            return self.function(*positional)
        keywords = {keyword: values[name] for keyword, name in plan.by_keyword.items()}
        return self.function(*positional, **keywords)

    def _match(self, operands: tuple[str, ...], attrs: tuple[str, ...]) -> Plan:
        parameters = _parameters(self.function)
        named = {parameter.name for parameter in parameters if not _is_variadic(parameter)}
        spare_operands = [name for name in operands if name not in named]
        spare_attrs = [name for name in attrs if name not in named and name not in self._implied]
        plan, in_order = Plan([], {}, []), True
        for parameter in parameters:
            name, is_needed = parameter.name, parameter.default is Parameter.empty
            if parameter.kind is Parameter.VAR_POSITIONAL:
                if in_order:
                    plan.by_position.extend(spare_operands)
                    spare_operands = []
                continue
            if parameter.kind is Parameter.VAR_KEYWORD:
                plan.by_keyword.update({name: name for name in spare_operands + spare_attrs})
                spare_operands, spare_attrs = [], []
                continue
            if name in operands or name in attrs:
                source = name
            elif not is_needed:
                in_order = False
                continue
            elif name in CONTEXT:
                source = name
                plan.context.append(name)
            elif parameter.kind in _POSITIONAL and spare_operands:
                source = spare_operands.pop(0)
            else:
                raise AdapterError(
                    f"{self.role} needs `{name}`, but this call has {_list(operands + attrs)}. "
                    "Give an optional operand a default, or declare `Limit.always`"
                )
            if in_order and parameter.kind in _POSITIONAL:
                plan.by_position.append(source)
            else:
                plan.by_keyword[name] = source
        if spare_operands or spare_attrs:
            raise AdapterError(
                f"{self.role} does not take {_list((*spare_operands, *spare_attrs))}. "
                "Add a parameter of that name, or declare a `Limit` that makes it needless"
            )
        return plan


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        # Most functions written in C have no signature.
        return [Parameter("operands", Parameter.VAR_POSITIONAL)]


def _is_variadic(parameter: Parameter) -> bool:
    return parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def _list(names: tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names) or "nothing"
