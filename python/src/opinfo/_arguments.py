"""Passes the operands and attributes of a call to a user's function, by its parameters' names."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter
from typing import Any

from ._errors import AdapterError

CONTEXT_NAMES = ("dtype", "device", "switches")
"""What a parameter without a default can ask for, besides operands and attributes."""

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


@dataclass(slots=True)
class ArgumentPlan:
    """Which named value goes to which parameter."""

    by_position: list[str]
    by_keyword: dict[str, str]
    """The name of the value for each keyword."""
    context: list[str]
    """Those of `CONTEXT_NAMES` that the function asks for."""


class UserFunction:
    """A kernel or a reference.

    `label` names it in error messages, as in "its kernel". It may leave out the `implied`
    attributes, whose values a limit fixes.
    """

    def __init__(self, function: Callable[..., Any], label: str, implied: Collection[str]) -> None:
        if not callable(function):
            raise TypeError(f"{label} must be callable, but is {function!r}")
        self.function = function
        self.label = label
        self._implied = implied
        self._plans: dict[tuple[tuple[str, ...], tuple[str, ...]], ArgumentPlan] = {}

    def parameter_names(self) -> list[str]:
        return [item.name for item in _parameters(self.function) if not _is_variadic(item)]

    def plan(self, operands: tuple[str, ...], attrs: tuple[str, ...]) -> ArgumentPlan:
        """Matches these names to the parameters. It is cached, since inspection is slow."""
        plan = self._plans.get((operands, attrs))
        if plan is None:
            plan = self._plans[operands, attrs] = self._match(operands, attrs)
        return plan

    def call(self, plan: ArgumentPlan, values: Mapping[str, Any]) -> Any:
        positional = [values[name] for name in plan.by_position]
        if not plan.by_keyword:
            return self.function(*positional)
        keywords = {keyword: values[name] for keyword, name in plan.by_keyword.items()}
        return self.function(*positional, **keywords)

    def _match(self, operands: tuple[str, ...], attrs: tuple[str, ...]) -> ArgumentPlan:
        parameters = _parameters(self.function)
        named = {parameter.name for parameter in parameters if not _is_variadic(parameter)}
        unused_operands = [name for name in operands if name not in named]
        unused_attrs = [name for name in attrs if name not in named and name not in self._implied]
        plan = ArgumentPlan([], {}, [])
        # After a parameter that is left to its default, later ones must be passed by keyword.
        in_order = True
        for parameter in parameters:
            name, is_required = parameter.name, parameter.default is Parameter.empty
            if parameter.kind is Parameter.VAR_POSITIONAL:
                if in_order:
                    plan.by_position.extend(unused_operands)
                    unused_operands = []
                continue
            if parameter.kind is Parameter.VAR_KEYWORD:
                plan.by_keyword.update({name: name for name in unused_operands + unused_attrs})
                unused_operands, unused_attrs = [], []
                continue
            if name in operands or name in attrs:
                source = name
            elif not is_required:
                in_order = False
                continue
            elif name in CONTEXT_NAMES:
                source = name
                plan.context.append(name)
            elif parameter.kind in _POSITIONAL and unused_operands:
                source = unused_operands.pop(0)
            else:
                raise AdapterError(
                    f"{self.label} needs `{name}`, but this call has {_quoted(operands + attrs)}. "
                    "Give an optional operand a default, or declare `Limit.always`"
                )
            if in_order and parameter.kind in _POSITIONAL:
                plan.by_position.append(source)
            else:
                plan.by_keyword[name] = source
        if unused_operands or unused_attrs:
            raise AdapterError(
                f"{self.label} does not take {_quoted((*unused_operands, *unused_attrs))}. "
                "Add a parameter of that name, or declare a `Limit` that makes it needless"
            )
        return plan


def result_tensors(function: UserFunction, result: Any) -> Sequence[Any]:
    is_many = isinstance(result, (tuple, list))
    if result is None or (is_many and (not result or any(item is None for item in result))):
        raise AdapterError(f"{function.label} must return a tensor or several, not {result!r}")
    return result if is_many else (result,)


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        # Most functions written in C have no signature. They get the operands in order.
        return [Parameter("operands", Parameter.VAR_POSITIONAL)]


def _is_variadic(parameter: Parameter) -> bool:
    return parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def _quoted(names: tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names) or "nothing"
