//! One call of a kernel, and the style in which it rounds and adds.

use std::ops::{Deref, Index};

use opinfo_core::{Attr, Attrs, Call, DType, Tensor};

use super::{Array, Format, Number};
use crate::tensors::viewed;

/// How a kernel rounds and adds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Style {
    /// The dtype that every step is rounded to.
    pub steps: DType,
    /// The dtype that sums are accumulated in.
    pub sums: DType,
    pub order: Order,
    pub form: Form,
    pub quirk: Quirk,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Order {
    Sequential,
    Pairwise,
    /// Eight running sums, as in a vector register.
    Blocked,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    /// The formula as it is taught, with two passes where it needs them.
    Textbook,
    /// Fused products, reciprocals, online softmax, Welford's variance and folded norms.
    Tuned,
}

/// A departure from careful arithmetic.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quirk {
    None,
    Tf32,
    EpsilonOutsideRoot,
    NoMaxSubtraction,
    NoPivoting,
    /// The mean of the squares less the square of the mean.
    OnePassVariance,
    /// The variance is stored in the dtype, however wide the steps are.
    VarianceInDType,
}

impl Style {
    /// Computes in f32, or f64 for f64, and rounds once.
    pub fn wide(dtype: DType) -> Self {
        let wide = if dtype == DType::F64 { dtype } else { DType::F32 };
        let (order, form) = (Order::Sequential, Form::Textbook);
        Self { steps: wide, sums: wide, order, form, quirk: Quirk::None }
    }

    /// Rounds every step to the dtype, but accumulates wide.
    pub fn stepwise(dtype: DType) -> Self {
        Self { steps: dtype, ..Self::wide(dtype) }
    }

    /// Accumulates in the dtype too.
    pub fn narrow(dtype: DType) -> Self {
        Self { sums: dtype, ..Self::stepwise(dtype) }
    }
}

/// One call, with its operands loaded in the style's format.
pub struct Job<'a> {
    call: &'a Call,
    pub style: Style,
    operands: Vec<(&'a str, Array)>,
}

impl<'a> Job<'a> {
    pub fn new(call: &'a Call, style: Style) -> Self {
        let load = |tensor: &Tensor| {
            let held = if tensor.dtype().is_float() { style.steps } else { DType::F64 };
            let format = Format::of(held);
            Array::new(tensor.shape(), tensor.to_f64().into_iter().map(|x| format.round(x)))
        };
        let inputs = call.inputs.iter().map(|input| {
            let (shape, positions) = viewed(input);
            (input.name.as_str(), Array::new(&shape, load(&input.storage).at(&positions)))
        });
        let upstream = call.upstream.iter().map(|upstream| ("upstream", load(upstream)));
        Self { call, style, operands: inputs.chain(upstream).collect() }
    }

    /// The op's name, without its variant.
    pub fn op(&self) -> &str {
        self.call.op.split('.').next().unwrap()
    }

    pub fn get(&self, name: &str) -> Option<&Array> {
        self.operands.iter().find(|operand| operand.0 == name).map(|operand| &operand.1)
    }

    pub fn attr(&self, name: &str) -> Option<&Attr> {
        self.iter().find(|attr| attr.0 == name).map(|attr| attr.1)
    }

    /// The attribute `axes`, or else `axis`.
    pub fn axes(&self) -> Vec<usize> {
        self.attr("axes").map_or_else(|| vec![self.size("axis")], |_| self.sizes("axes").to_vec())
    }

    pub fn is_tuned(&self) -> bool {
        self.style.form == Form::Tuned
    }

    pub fn step(&self, value: f64) -> Number {
        Format::of(self.style.steps).round(value)
    }

    /// A forward result as the backward kernel reads it back.
    pub fn saved(&self, result: Number) -> Number {
        self.step(Format::of(self.call.dtype).round(result.0).0)
    }

    /// The value in f32, or in f64 for f64. No library iterates or sums a series in less.
    pub fn wide(&self, value: f64) -> Number {
        Format::of(Style::wide(self.style.steps).steps).round(value)
    }

    pub fn accumulator(&self, value: f64) -> Number {
        Format::of(self.style.sums).round(value)
    }

    pub fn divide(&self, a: Number, b: Number) -> Number {
        if self.is_tuned() { a * b.recip() } else { a / b }
    }

    /// Adds up `terms` in the style's order. The total stays in the accumulator's format.
    fn accumulate<T>(&self, terms: &[T], add: &impl Fn(Number, &T) -> Number) -> Number {
        let zero = self.accumulator(0.0);
        match self.style.order {
            Order::Pairwise if terms.len() > 2 => {
                let (left, right) = terms.split_at(terms.len() / 2);
                self.accumulate(left, add) + self.accumulate(right, add)
            }
            Order::Blocked if terms.len() > 8 => {
                let lane = |lane: usize| terms[lane..].iter().step_by(8).fold(zero, add);
                (0..8).map(lane).fold(zero, |total, lane| total + lane)
            }
            _ => terms.iter().fold(zero, add),
        }
    }

    pub fn total(&self, terms: &[Number]) -> Number {
        self.accumulate(terms, &|total, &term| total + term)
    }

    pub fn sum(&self, terms: &[Number]) -> Number {
        self.step(self.total(terms).0)
    }

    pub fn sum_of(&self, row: &[Number], term: impl Fn(Number) -> Number) -> Number {
        self.step(self.accumulate(row, &|total, &x| total + term(x)).0)
    }

    /// The sum of `terms` divided by `count`, which a wide accumulator holds exactly. A tuned
    /// kernel that computes wide scales each term instead.
    pub fn average(&self, terms: &[Number], count: usize) -> Number {
        let is_wide = self.style.steps == self.style.sums && self.style.sums.size() >= 4;
        if self.is_tuned() && is_wide && count > 0 {
            return self.sum_of(terms, |term| term * (1.0 / count as f64));
        }
        self.step(self.divide(self.total(terms), self.accumulator(count as f64)).0)
    }

    pub fn mean(&self, terms: &[Number]) -> Number {
        self.average(terms, terms.len())
    }

    pub fn product(&self, factors: impl Iterator<Item = Number>) -> Number {
        self.step(factors.fold(self.accumulator(1.0), |product, x| product * x).0)
    }

    pub fn dot(&self, pairs: impl IntoIterator<Item = (Number, Number)>) -> Number {
        let factor = |x: Number| match self.style.quirk {
            Quirk::Tf32 => x.like(Format::TF32.truncate(x.0)),
            _ => x,
        };
        let pairs: Vec<_> = pairs.into_iter().map(|(a, b)| (factor(a), factor(b))).collect();
        let add = |total: Number, &(a, b): &(Number, Number)| match self.style.form {
            Form::Tuned => total.mul_add(a, b),
            Form::Textbook => total + a * b,
        };
        self.step(self.accumulate(&pairs, &add).0)
    }
}

impl Index<&str> for Job<'_> {
    type Output = Array;

    fn index(&self, name: &str) -> &Array {
        self.get(name).unwrap_or_else(|| panic!("there is no operand {name}"))
    }
}

impl Deref for Job<'_> {
    type Target = Attrs;

    fn deref(&self) -> &Attrs {
        &self.call.attrs
    }
}
