"""Finds the overflows, NaNs and underflows that change a program's results.

A result that is not finite, or has zeros, is computed again in a wider dtype. If that differs, the
result gets a shadow, and so do later results for as long as they differ from theirs. Most shadows
vanish, as that of a mask does in a softmax. A loss counts only once its shadow is far from the real
values in a product, in a weight, or where values leave the model.
"""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import torch
from torch import Tensor

from .._torch import NAMES
from .call import Call
from .findings import Findings, is_float
from .largest import finite_range, is_mask_value, note_largest
from .origins import origin_of
from .places import Site
from .shadows import NEAR_LIMIT, Loss, Shadow, limits_of, matters, set_shadow, shadow_of

# A change of fewer roundings than this does no harm.
_HARMLESS_UNITS = 16
# These underflow on ordinary operands even in a dtype with the range of f32.
_VANISHING = ("exp", "_softmax", "_safe_softmax", "sigmoid", "prod", "cumprod")
_CLAMPING = ("clamp", "clamp_min", "clamp_max", "nan_to_num", "minimum", "maximum", "hardtanh")
_UNSCALING = "_amp_foreach_non_finite_check_and_unscale_"
_LEFT_TO_SCALER = "the range of gradients is left to the program's GradScaler"


class Ranges:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._losses: dict[Hashable, Loss] = {}
        self._has_scaler = False

    def before(self, call: Call) -> list[tuple[Tensor, Shadow]]:
        """Returns the operands that have shadows."""
        found = [(t, s) for t in call.inputs if (s := shadow_of(t))] if self._losses else []
        if call.written and (found or not (call.traits.is_move or call.traits.is_cast)):
            call.preserve()
        return found

    def after(self, call: Call, shadowed: list[tuple[Tensor, Shadow]]) -> None:
        traits = call.traits
        for _, shadow in shadowed:
            _note_use(shadow)
        if traits.name == _UNSCALING:
            # A `GradScaler` lets gradients overflow on purpose, and then skips the step.
            self._has_scaler = True
            for tensor, _ in shadowed:
                set_shadow(tensor, None, frozenset())
            return
        if not call.site.is_backward:
            shadowed = [pair for pair in shadowed if not self._ends_as_gradient(*pair, call.site)]
        # A move into a cache adds nothing to its range, and reading all of it would take long.
        floats = [] if traits.is_move and call.written else call.results
        suspects = [
            _scan(call, tensor) for tensor in floats if is_float(tensor.dtype) and tensor.numel()
        ]
        is_suspect = any(suspects) and not traits.is_move
        if not (is_suspect or shadowed):
            return
        if not call.results or call.is_random or not traits.is_aten:
            for tensor, _ in shadowed:
                self.inspect(tensor, call.site)
            return
        if traits.is_product and not any(_differs_at_all(*pair) for pair in shadowed):
            shadowed = []
        if is_suspect or shadowed:
            self._follow(call, shadowed, is_suspect)

    def inspect(self, tensor: Tensor, site: Site) -> bool:
        """Notes that the program takes these values as they are. Returns whether they are off."""
        shadow = shadow_of(tensor) if self._losses else None
        if is_off := shadow is not None and _is_off(tensor, shadow):
            _blame(shadow.losses if shadow else (), site)
        return is_off

    def await_use(self, tensor: Tensor, site: Site) -> None:
        """Notes that these values count as a result of the program, unless some op uses them."""
        shadow = shadow_of(tensor) if self._losses else None
        if shadow and not shadow.unused_from and _is_off(tensor, shadow):
            shadow.unused_from = site
            for loss in shadow.losses:
                loss.unused[site] = loss.unused.get(site, 0) + 1

    def report(self) -> None:
        groups: dict[Hashable, list[Loss]] = {}
        for loss in self._losses.values():
            loss.shows_at = loss.shows_at or next(
                (s for s, n in loss.unused.items() if n > 0), None
            )
            if loss.shows_at and self._has_scaler and loss.site.is_backward:
                self._findings.notes[_LEFT_TO_SCALER] = None
            elif loss.shows_at:
                groups.setdefault((loss.kind, loss.dtype, loss.site.is_backward), []).append(loss)
        for key, losses in groups.items():
            self._findings.add(key, [loss.site for loss in losses], _describe(losses))

    def _ends_as_gradient(self, tensor: Tensor, shadow: Shadow, site: Site) -> bool:
        """A gradient that has vanished does harm, however little one step changes a weight."""
        if has_vanished := _is_of_gradients(shadow.losses):
            self.inspect(tensor, site)
            set_shadow(tensor, None, frozenset())
        return has_vanished

    def _follow(self, call: Call, shadowed: list[tuple[Tensor, Shadow]], is_suspect: bool) -> None:
        floats = [tensor.dtype for tensor in call.results if is_float(tensor.dtype)]
        is_short = floats and all(limits_of(dtype).has_short_range for dtype in floats)
        wide = torch.float32 if is_short else torch.float64
        shadows = {id(tensor): shadow.of(tensor) for tensor, shadow in shadowed}
        # The real result is within one rounding of what these give for the real operands.
        is_real_enough = call.traits.is_move or call.traits.operator.is_pointwise
        try:
            plain = call.repeat(wide, lambda _: None) if is_suspect or not is_real_enough else None
            true = call.repeat(wide, lambda tensor: shadows.get(id(tensor))) if shadowed else plain
        except RuntimeError:
            reason = "these have no wider dtype, so it is not known whether they left the range"
            self._findings.add_unjudged(reason, call.site)
            for tensor, _ in shadowed:
                self.inspect(tensor, call.site)
            return
        inherited = frozenset(loss for _, shadow in shadowed for loss in shadow.losses)
        _note_carrier(call, shadowed)
        for real, of_real, of_true in zip(
            call.results, plain or call.results, true or (), strict=False
        ):
            if real.shape != of_true.shape:
                _blame((loss for loss in inherited if loss.is_too_large), call.site)
            elif is_float(real.dtype) and real.dtype is not torch.float64 and real.numel():
                if shadowed and call.traits.operator.name in _CLAMPING:
                    of_true = _unclamped(real, of_true, shadows.get(id(call.inputs[0])))
                self._shade(call, real, of_real, of_true, inherited, is_suspect)
            elif real.dtype is not torch.bool and not torch.equal(of_real, of_true):
                _blame((loss for loss in inherited if loss.is_too_large), call.site)

    def _shade(
        self,
        call: Call,
        real: Tensor,
        plain: Tensor,
        true: Tensor,
        inherited: frozenset[Loss],
        is_suspect: bool,
    ) -> None:
        """Gives a result its shadow. `plain` is from the real operands, `true` from theirs."""
        limits, site = limits_of(real.dtype), call.site
        differs, losses = torch.zeros_like(real, dtype=torch.bool), frozenset[Loss]()
        if inherited:
            floor = limits.least if plain is real and not call.traits.is_move else 0.0
            differs = ~torch.isclose(
                plain.to(true.dtype), true, 2 * limits.unit, floor, equal_nan=True
            )
            if call.traits.is_product:
                differs &= ~self._settle(call, real, plain, true, differs, inherited)
            losses = inherited if differs.any() else losses
        if is_suspect and (own := self._own_loss(call, real, plain)):
            differs |= own[1]
            # Of several losses in one tensor, the earliest of the worst kind is the cause.
            if not any(loss.is_too_large for loss in losses):
                losses = frozenset([own[0]]) if own[0].is_too_large else losses | {own[0]}
        values = torch.where(differs, true, real.to(true.dtype)) if losses else None
        if (
            values is not None
            and _is_of_gradients(losses)
            and not _has_mostly_vanished(real, values)
        ):
            values = None
        set_shadow(real, values, losses)
        if values is None:
            return
        if any(loss.is_too_large for loss in losses):
            note_largest(site, real.dtype, *finite_range(values))
        origin = origin_of(real)
        if origin and origin.kind == "parameter":
            # A step that is too small for the dtype is lost in any weight of ordinary size too.
            is_tiny = bool(((values - real.to(values.dtype)).abs() < limits.least_normal).all())
            if not is_tiny and self.inspect(real, site):
                real.copy_(values)
            set_shadow(real, None, frozenset())
        elif site.is_backward or (
            site.module is None and any(loss.is_too_large for loss in losses)
        ):
            self.await_use(real, site)

    def _settle(
        self,
        call: Call,
        real: Tensor,
        plain: Tensor,
        true: Tensor,
        differs: Tensor,
        losses: frozenset[Loss],
    ) -> Tensor:
        """A product spreads a change for good. Returns the elements whose shadows end with that."""
        limits, sizes = limits_of(real.dtype), true.abs()
        fits = (sizes <= limits.greatest) & ((sizes >= limits.least) | (plain != 0))
        if matters(plain, true, limits, _harmless_error(losses), fits):
            _blame(losses, call.site)
            # The program goes on with the right values, so that one run shows every later loss.
            # But gradients may overflow on purpose.
            if not call.site.is_backward:
                real.copy_(torch.where(differs, true, real.to(true.dtype)))
        return fits

    def _own_loss(self, call: Call, real: Tensor, plain: Tensor) -> tuple[Loss, Tensor] | None:
        """What the call has lost of its real operands' result, and in which elements."""
        limits, real_values = limits_of(real.dtype), real.to(plain.dtype)
        lost = ~real_values.isfinite() & plain.isfinite()
        if lost.any():
            low, high = finite_range(plain.masked_fill(~lost, 0))
            size, is_mask = max(-low, high), high <= 0 and _has_mask(call, limits.greatest)
            has_inf = size > limits.greatest or real_values[lost].isinf().any()
            kind = "overflow" if has_inf else "nan"
        else:
            lost = (real_values == 0) & (plain != 0) & (plain.abs() < limits.least)
            if not lost.any():
                return None
            kind, size, is_mask = "underflow", float(plain.masked_fill(~lost, 0).abs().max()), False
        key = (call.site, kind, real.dtype, is_mask)
        loss = self._losses.setdefault(key, Loss(kind, call.site, real.dtype, is_mask, size))
        if not loss.shows_at:
            loss.first = size
        loss.largest = max(loss.largest, size)
        return loss, lost


def _scan(call: Call, result: Tensor) -> bool:
    """Notes a result's largest value. Returns whether it may have left the range of its dtype."""
    dtype, site, traits = result.dtype, call.site, call.traits
    limits, values = limits_of(dtype), result if dtype.itemsize > 1 else result.float()
    low, high = (float(end) for end in torch.aminmax(values))
    is_finite = math.isfinite(low) and math.isfinite(high)
    note_largest(site, dtype, *((low, high) if is_finite else finite_range(values)))
    if dtype is torch.float64 or not is_finite:
        return dtype is not torch.float64
    if low > 0 or high < 0 or (site.is_backward and not limits.has_short_range):
        return False
    if max(-low, high) < limits.least_normal:
        return True
    # Scattered zeros in a weight or in a product's result do no harm.
    is_prone = limits.has_short_range and not (
        traits.is_product or traits.is_cast or traits.is_move
    )
    return (is_prone or traits.operator.name in _VANISHING) and not values.all()


def _has_mask(call: Call, greatest: float) -> bool:
    """Whether an operand has a number that programs use for "as low as can be"."""
    if any(isinstance(arg, (int, float)) and arg <= -NEAR_LIMIT * greatest for arg in call.args):
        return True
    floats = (call.before.get(id(t), t) for t in call.inputs if is_float(t.dtype) and t.numel())
    lows = (finite_range(tensor.float())[0] for tensor in floats)
    return any(is_mask_value(low, greatest) for low in lows)


def _unclamped(real: Tensor, true: Tensor, operand: Tensor | None) -> Tensor:
    """A program that clamps an overflow to the limit hides it, and does not undo it."""
    if operand is None or operand.shape != real.shape:
        return true
    limit, operand = NEAR_LIMIT * limits_of(real.dtype).greatest, operand.to(true.dtype)
    return torch.where(
        (real.to(true.dtype).abs() >= limit) & (operand.abs() >= limit), operand, true
    )


def _is_of_gradients(losses: frozenset[Loss]) -> bool:
    return all(loss.kind == "underflow" and loss.site.is_backward for loss in losses)


def _has_mostly_vanished(real: Tensor, true: Tensor) -> bool:
    """Some elements of a gradient underflow in all training."""
    lost, whole = (torch.linalg.vector_norm(item) for item in (true - real.to(true.dtype), true))
    return bool(lost > whole / 2)


def _is_off(tensor: Tensor, shadow: Shadow) -> bool:
    limits, true = limits_of(tensor.dtype), shadow.of(tensor)
    has_masks_only = all(loss.is_mask for loss in shadow.losses)
    counts = true.abs() < NEAR_LIMIT * limits.greatest if has_masks_only else None
    return matters(tensor, true, limits, _harmless_error(shadow.losses), counts)


def _harmless_error(losses: frozenset[Loss]) -> float:
    """A value that has been in a narrow dtype is no more exact than that, whatever it is in now."""
    return _HARMLESS_UNITS * max(limits_of(loss.dtype).unit for loss in losses)


def _differs_at_all(tensor: Tensor, shadow: Shadow) -> bool:
    error = _harmless_error(shadow.losses) / _HARMLESS_UNITS
    return matters(tensor, shadow.of(tensor), limits_of(tensor.dtype), error)


def _blame(losses: Iterable[Loss], site: Site) -> None:
    losses = list(losses)
    for loss in [loss for loss in losses if loss.is_too_large] or losses:
        loss.shows_at = loss.shows_at or site


def _note_use(shadow: Shadow) -> None:
    site, shadow.unused_from = shadow.unused_from, None
    for loss in shadow.losses if site else ():
        if site in loss.unused:
            loss.unused[site] -= 1


def _note_carrier(call: Call, shadowed: list[tuple[Tensor, Shadow]]) -> None:
    """A pointwise op would promote its weights. Any other needs them in the wider dtype."""
    module, traits = call.site.module, call.traits
    if module is None or traits.operator.is_pointwise or traits.is_move:
        return
    if any((origin := origin_of(tensor)) and origin.name for tensor in call.inputs):
        for tensor, shadow in shadowed:
            if shadow.of(tensor).abs().max() > limits_of(tensor.dtype).greatest:
                for loss in shadow.losses:
                    loss.carriers[module] = None


def _describe(losses: list[Loss]) -> dict[str, Any]:
    first, limits = losses[0], limits_of(losses[0].dtype)
    own = [loss.site.module for loss in losses if loss.site.module and loss.site.module.path]
    modules = dict.fromkeys([*own, *(module for loss in losses for module in loss.carriers)])
    outermost = [
        m for m in modules if not any(other != m and other.contains(m) for other in modules)
    ]
    return {
        "cause": first.kind,
        "dtype": NAMES[first.dtype],
        "value": first.first,
        "largest": max(loss.largest for loss in losses),
        "limit": limits.least if first.kind == "underflow" else limits.greatest,
        "shows_at": first.shows_at and first.shows_at.describe(),
        "keep": [module.path for module in outermost],
        "wider": "f32" if limits.has_short_range or first.kind == "nan" else "f64",
    }
