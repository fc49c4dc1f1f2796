//! Sums, whose bound holds for any order of addition.

use super::marks::Marks;
use super::model::Model;
use super::narrow::NarrowSum;
use super::packed::{Num, NumKind};
use super::real::Real;
use super::tape::{self, Node, Slope};
use crate::backend::conventions::Overflow;
use crate::tensor::FloatFormat;

/// A sum of reals in progress.
#[derive(Debug, Clone, Copy)]
pub(super) struct Accumulator {
    total: f64,
    /// The errors that the terms came with.
    carried: f64,
    /// The sums of the finite terms above and below zero, which bound every partial sum.
    positive: f64,
    negative: f64,
    /// Zeros add no error, so they are not counted.
    nonzero_terms: f64,
    has_fractions: bool,
    marks: Marks,
}

impl Accumulator {
    pub const EMPTY: Self = Self {
        total: 0.0,
        carried: 0.0,
        positive: 0.0,
        negative: 0.0,
        nonzero_terms: 0.0,
        has_fractions: false,
        marks: Marks::NONE,
    };

    #[inline(always)]
    pub fn push(&mut self, term: Real, model: &Model) {
        let (term, finite) = match term.is_plain(model.steps) {
            true => (term, term.value),
            false => {
                let term = term.out_of_line(term, |term, _| term.check_overflow());
                (term, if term.value.is_finite() { term.value } else { 0.0 })
            }
        };
        self.total += term.value;
        self.carried += term.error;
        self.positive += if finite > 0.0 { finite } else { 0.0 };
        self.negative -= if finite < 0.0 { finite } else { 0.0 };
        self.nonzero_terms += f64::from(term.value != 0.0 || term.error != 0.0);
        self.has_fractions = self.has_fractions || !term.is_whole();
        self.marks |= term.marks;
    }

    /// This sum, with the total that emulating a narrow accumulator gave.
    pub fn emulated(self, narrow: &NarrowSum) -> Self {
        Self { total: narrow.total(), ..self }
    }

    pub fn total(&self) -> f64 {
        self.total
    }

    #[inline(always)]
    pub fn merge(&mut self, other: &Self) {
        self.total += other.total;
        self.carried += other.carried;
        self.positive += other.positive;
        self.negative += other.negative;
        self.nonzero_terms += other.nonzero_terms;
        self.has_fractions |= other.has_fractions;
        self.marks |= other.marks;
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { total: -self.total, positive: self.negative, negative: self.positive, ..self }
    }

    /// Allows for each term having been rounded by itself.
    pub fn round_terms(&mut self) {
        if self.has_fractions {
            self.carried += Model::with(|model| model.steps.unit) * (self.positive + self.negative);
        }
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.nonzero_terms == 0.0 && self.marks == Marks::NONE
    }

    #[inline(always)]
    pub fn finish(&self, model: &Model) -> Real {
        let magnitude = self.positive + self.negative + self.carried;
        if magnitude == f64::INFINITY {
            return Real { marks: self.marks, ..Real::UNKNOWN };
        }
        let exact_in = |format: &FloatFormat| !self.has_fractions && magnitude * format.unit <= 1.0;
        let additions = (self.nonzero_terms - 1.0).max(0.0);
        let error = match self.total.is_finite() {
            true if exact_in(model.sums) => 0.0,
            true => self.carried + additions * magnitude * model.sums.unit,
            false => 0.0,
        };
        // If the total itself is too large, the answer overflows. An intermediate overflows only if
        // a partial sum is too large and later terms cancel it.
        let partial = self.positive.max(self.negative);
        let cancelled = self.total.abs() < partial || !self.total.is_finite();
        let overflow = if cancelled { Marks::overflow(partial, model) } else { Marks::NONE };
        let total = Real { marks: self.marks | overflow, ..Real::near(self.total, error) };
        if exact_in(model.steps) { total } else { total.rounded_in(model.steps, model.steps.unit) }
    }
}

/// A sum that stays exact while every term is an integer.
struct Total {
    /// The sums of the integers above and below zero.
    integers: (i128, i128),
    marks: Marks,
    reals: Accumulator,
    narrow: Option<NarrowSum>,
    has_reals: bool,
    node: Node,
    model: Model,
}

impl Total {
    #[inline(always)]
    fn new() -> Self {
        let model = Model::with(|model| *model);
        Self {
            integers: (0, 0),
            marks: Marks::NONE,
            reals: Accumulator::EMPTY,
            narrow: NarrowSum::under(&model),
            has_reals: false,
            node: Node::NONE,
            model,
        }
    }

    #[inline(always)]
    fn push(&mut self, term: Num) {
        match term.kind() {
            NumKind::Int(value, marks) => {
                self.integers = (self.integers.0 + value.max(0), self.integers.1 + value.min(0));
                self.marks |= marks;
            }
            NumKind::Real(real) => {
                self.has_reals = true;
                self.reals.push(real, &self.model);
                if let Some(narrow) = &mut self.narrow {
                    narrow.push(real.value);
                }
                tape::link(&mut self.node, real.node, Slope::One);
            }
        }
    }

    /// Pushes `a * b`. An ordinary product gets no node of its own, which halves the length of the
    /// gradient tape.
    #[inline(always)]
    fn push_product(&mut self, a: Num, b: Num) {
        if let Some((a, b)) = a.both_unmarked_reals(b)
            && a.error + b.error == 0.0
            && let Some(product) = a.ordinary_product(b, self.model.steps)
        {
            self.push(Num::of(product));
            tape::link(&mut self.node, a.node, Slope::Of(b));
            tape::link(&mut self.node, b.node, Slope::Of(a));
        } else {
            self.push(a.narrow_product(b).unwrap_or_else(|| a * b));
        }
    }

    /// The sum so far, after which more terms may be pushed.
    #[inline(always)]
    fn subtotal(&mut self) -> Num {
        let subtotal = self.finish();
        let earlier = std::mem::replace(&mut self.node, Node::NONE);
        tape::link(&mut self.node, earlier, Slope::One);
        subtotal
    }

    fn finish(&self) -> Num {
        let (above, below) = self.integers;
        if self.has_reals {
            let mut reals = self.narrow.as_ref().map_or(self.reals, |n| self.reals.emulated(n));
            for part in [above, below] {
                if part != 0 {
                    reals.push(Num::marked_int(part, self.marks).real(), &self.model);
                }
            }
            let total = reals.finish(&self.model);
            return Num::of(Real { marks: total.marks | self.marks, node: self.node, ..total });
        }
        // Unless integers wrap, the order of addition decides what a partial sum out of range does.
        let ((low, high), overflow) = (self.model.integers, self.model.overflow);
        let order_matters = overflow != Overflow::Wraps && above > 0 && below < 0;
        let undefined = order_matters && (above > high || below < low);
        Num::fitted(above + below, None, if undefined { Marks::UNDEFINED } else { self.marks })
    }
}

pub(crate) fn sum(terms: impl IntoIterator<Item = Num>) -> Num {
    let mut total = Total::new();
    for term in terms {
        total.push(term);
    }
    total.finish()
}

/// The sum of each prefix.
pub(crate) fn running_sums(terms: &[Num]) -> Vec<Num> {
    let mut total = Total::new();
    let prefix = |&term| {
        total.push(term);
        total.subtotal()
    };
    terms.iter().map(prefix).collect()
}

pub(crate) fn mean(terms: &[Num]) -> Num {
    average(terms, terms.len())
}

/// The sum of `terms` divided by `count`. It is not exact even for whole numbers, since a kernel
/// may divide each term.
pub(crate) fn average(terms: &[Num], count: usize) -> Num {
    let mut total = Total::new();
    for &term in terms {
        total.push(term);
    }
    total.reals.has_fractions = true;
    total.finish() / count
}

/// A sum of products as a matrix unit computes it, with an optional bias among the terms.
pub(crate) fn dot(pairs: impl IntoIterator<Item = (Num, Num)>, bias: Option<Num>) -> Num {
    let mut total = Total::new();
    let steps = total.model.steps;
    let tf32 = total.model.tf32 && *steps == FloatFormat::F32;
    // The dot-product instructions of x86 read a subnormal bf16 as zero.
    let flushed_below = if *steps == FloatFormat::BF16 { steps.min_normal } else { 0.0 };
    for (a, b) in pairs {
        total.push_product(as_read(a, flushed_below, tf32), as_read(b, flushed_below, tf32));
    }
    let Some(bias) = bias else { return total.finish() };
    let products = total.subtotal();
    total.push(bias);
    // The bias is added to the rounded products, or is where the accumulator starts.
    (products + bias).or(total.finish())
}

/// A factor as a matrix unit reads it.
#[inline(always)]
fn as_read(factor: Num, flushed_below: f64, tf32: bool) -> Num {
    match factor.as_real() {
        Some(real) if real.value.abs() < flushed_below => {
            factor.out_of_line(factor, |x, _| x.flushable())
        }
        Some(_) if tf32 => factor.out_of_line(factor, |x, _| match x.real() {
            real if FloatFormat::TF32.round(real.value) == real.value => x,
            // The error is twice that of a rounding, since tensor cores truncate.
            real => Num::of(real.rounded_in(&FloatFormat::TF32, 2.0 * FloatFormat::TF32.unit)),
        }),
        _ => factor,
    }
}
