//! Makes a failing sample small and simple, for as long as it keeps failing in the same way.

use std::collections::VecDeque;

use crate::call::Attr;
use crate::op::{Op, TiedAxes, greatest_common_divisor};
use crate::samples::{Layout, Manner, Sample};
use crate::tensor::{DType, Scalar, Tensor, Window};

/// Elements are simplified one by one only in operands that have at most this many.
const FEW_ELEMENTS: usize = 24;
/// How many rejected candidates are kept, and about how many elements they may hold.
const MAX_REMEMBERED: usize = 128;
const REMEMBERED_ELEMENTS: usize = 1 << 21;

/// How finely values are simplified.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Granularity {
    /// All elements of an operand at once.
    Operands,
    /// Whole operands first, and then each element of a small one.
    Elements,
}

/// What decides whether a step is kept.
pub(super) enum Guide<'a> {
    /// Whether a candidate fails the same way. Once the budget is spent it says no to all.
    StillFails(&'a mut dyn FnMut(&Sample) -> bool),
    /// The [`Shrinker::kept`] of an earlier search.
    Recorded(&'a [bool]),
}

pub(super) struct Shrinker<'a> {
    /// The simplest sample so far that still fails.
    pub best: Sample,
    /// For each step so far, whether it was kept.
    pub kept: Vec<bool>,
    guide: Guide<'a>,
    /// The latest candidates that did not fail. Each round of shortening would try them again.
    rejected: VecDeque<Sample>,
}

fn is_same_call(a: &Sample, b: &Sample) -> bool {
    (&a.tensors, &a.layouts, a.manner, &a.case.attrs)
        == (&b.tensors, &b.layouts, b.manner, &b.case.attrs)
}

impl<'a> Shrinker<'a> {
    pub fn new(best: Sample, guide: Guide<'a>) -> Self {
        Self { best, kept: Vec::new(), guide, rejected: VecDeque::new() }
    }

    /// Keeps a change if the sample still fails, and returns whether it did.
    fn attempt(&mut self, change: impl FnOnce(&mut Sample)) -> bool {
        let is_kept = self.decide(change);
        self.kept.push(is_kept);
        is_kept
    }

    fn decide(&mut self, change: impl FnOnce(&mut Sample)) -> bool {
        // A piece of an operand that has structure, such as rising offsets, is not valid. So those
        // are drawn again.
        let change = |sample: &mut Sample| {
            change(sample);
            sample.draw().is_ok()
        };
        let still_fails = match &mut self.guide {
            Guide::StillFails(still_fails) => still_fails,
            Guide::Recorded(kept) => {
                let is_kept = kept.get(self.kept.len()) == Some(&true);
                if is_kept {
                    change(&mut self.best);
                }
                return is_kept;
            }
        };
        let mut candidate = self.best.clone();
        if !change(&mut candidate)
            || self.rejected.iter().chain([&self.best]).any(|seen| is_same_call(seen, &candidate))
        {
            return false;
        }
        let still_fails = still_fails(&candidate);
        if still_fails {
            self.best = candidate;
        } else {
            self.rejected
                .truncate(MAX_REMEMBERED.min(REMEMBERED_ELEMENTS / (1 + candidate.elements())));
            self.rejected.push_front(candidate);
        }
        still_fails
    }

    pub fn make_plain(&mut self) {
        if self.best.manner != Manner::Plain {
            self.attempt(|sample| sample.manner = Manner::Plain);
        }
        for index in 0..self.best.layouts.len() {
            self.attempt(|sample| sample.layouts[index] = Layout::Contiguous);
        }
    }

    pub fn reset_attrs(&mut self, op: &Op, dtype: DType) {
        for (name, default) in op.attrs.iter() {
            let value = match default {
                Attr::Float(float) => Attr::Float(op.scalar_in(dtype, *float)),
                other => other.clone(),
            };
            self.attempt(|sample| sample.case.attrs.set(name, value));
        }
    }

    /// Shortens axes. Tied axes are first cut together. They are then cut singly and in pairs, since
    /// one may broadcast, and since axes that are tied by their lengths may be unrelated.
    pub fn shorten(&mut self) {
        let mut dimensions = TiedAxes::all(&self.best.case);
        dimensions.sort_by_key(|dimension| std::cmp::Reverse(dimension.length));
        // For a dimension that must be a multiple of a step, how long a step is on its first axis.
        let units = Vec::from_iter(dimensions.iter().map(|dimension| {
            let (index, axis) = dimension.axes[0];
            let steps = (dimension.length / dimension.step).max(1);
            if dimension.step > 1 {
                (self.best.tensors[index].shape()[axis] / steps).max(1)
            } else {
                1
            }
        }));
        for _ in 0..2 {
            for (dimension, &unit) in dimensions.iter().zip(&units) {
                self.shorten_axes(&dimension.axes, unit);
            }
        }
        for dimension in TiedAxes::all(&self.best.case).iter().filter(|d| d.axes.len() > 1) {
            for (index, &first) in dimension.axes.iter().enumerate() {
                self.shorten_axes(&[first], 1);
                dimension.axes[index + 1..]
                    .iter()
                    .for_each(|&second| self.shorten_axes(&[first, second], 1));
            }
        }
    }

    /// Cuts ever smaller pieces off either end of these axes, each given by operand and axis. The
    /// first axis loses only multiples of `unit`.
    fn shorten_axes(&mut self, axes: &[(usize, usize)], unit: usize) {
        // Axes keep their proportions, so each is cut in `count` equal slices.
        let lengths = Vec::from_iter(
            axes.iter().map(|&(index, axis)| self.best.tensors[index].shape()[axis]),
        );
        let mut count = lengths.iter().copied().fold(lengths[0] / unit, greatest_common_divisor);
        let slices = Vec::from_iter(lengths.iter().map(|length| length / count.max(1)));
        let splits_blocks = |(&(index, axis), slice): (&(usize, usize), &usize)| {
            let tensor = &self.best.tensors[index];
            axis + 1 == tensor.shape().len() && !slice.is_multiple_of(tensor.dtype().block_len())
        };
        let mut step = if axes.iter().zip(&slices).any(splits_blocks) { 0 } else { count / 2 };
        while step > 0 {
            let kept = count - step;
            let mut cut = |start| {
                self.attempt(|sample| {
                    for (&(index, axis), slice) in axes.iter().zip(&slices) {
                        sample.set(
                            index,
                            narrowed(&sample.tensors[index], axis, start * slice, kept * slice),
                        );
                    }
                })
            };
            (count, step) =
                if cut(0) || cut(step) { (kept, step.min(kept / 2)) } else { (count, step / 2) };
        }
    }

    /// Tries to replace values by ones, zeros and whole numbers.
    pub fn simplify_values(&mut self, granularity: Granularity) {
        let whole = |value: Scalar| match value {
            Scalar::Float(float) => Scalar::Float(float.round()),
            Scalar::Complex(real, imaginary) => Scalar::Complex(real.round(), imaginary.round()),
            int => int,
        };
        for index in 0..self.best.tensors.len() {
            let operand = &self.best.case.operands[index].operand;
            // Zero is always a valid index or mask. Data that must stay in its domain is not
            // changed.
            let constants: &[i128] = match (operand.stressed, operand.is_data()) {
                (true, _) => &[1, 0],
                (false, true) => continue,
                (false, false) if operand.is_drawn => continue,
                (false, false) => &[0],
            };
            let is_constant = |tensor: &Tensor| {
                constants.iter().any(|&c| tensor.scalars().all(|s| s.to_f64() == c as f64))
            };
            if is_constant(&self.best.tensors[index])
                || constants.iter().any(|&c| self.rewrite(index, |_, _| Scalar::Int(c)))
            {
                continue;
            }
            // Other values would only be quantized again.
            if self.best.tensors[index].dtype().blocks().is_some() {
                continue;
            }
            self.rewrite(index, |_, value| whole(value));
            let count = self.best.tensors[index].len();
            if granularity == Granularity::Operands || count > FEW_ELEMENTS {
                continue;
            }
            for element in 0..count {
                let present = self.best.tensors[index].scalars().nth(element).map(Scalar::to_f64);
                let simpler = constants.iter().rev().take_while(|&&c| present != Some(c as f64));
                simpler.into_iter().any(|&c| {
                    self.rewrite(
                        index,
                        |at, value| if at == element { Scalar::Int(c) } else { value },
                    )
                });
            }
        }
    }

    fn rewrite(&mut self, index: usize, element: impl Fn(usize, Scalar) -> Scalar) -> bool {
        self.attempt(|sample| {
            let tensor = &sample.tensors[index];
            let values = tensor.scalars().enumerate().map(|(at, value)| element(at, value));
            sample.set(index, Tensor::from_scalars(tensor.dtype(), tensor.shape(), values));
            sample.is_random = false;
        })
    }
}

/// `length` elements along an axis, from `start` on.
fn narrowed(tensor: &Tensor, axis: usize, start: usize, length: usize) -> Tensor {
    Window::whole(tensor.shape()).narrowed(axis, start, length).read(tensor)
}
