//! Sums, whose bound holds for any order of addition.

use super::model::{Emulation, Model};
use super::num::{Marks, Num};
use super::real::Real;
use super::tape::{self, Node, Slope};
use crate::conventions::Overflow;
use crate::float::FloatFormat;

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
    pub fn push(&mut self, term: Real) {
        let term = term.consumed();
        let finite = if term.value.is_finite() { term.value } else { 0.0 };
        self.total += term.value;
        self.carried += term.error;
        self.positive += finite.max(0.0);
        self.negative -= finite.min(0.0);
        self.nonzero_terms += f64::from(term.value != 0.0 || term.error != 0.0);
        self.has_fractions |= !term.is_whole();
        self.marks |= term.marks;
        Model::with(|model| {
            if model.emulation == Emulation::NarrowSums {
                self.total = model.steps.round(self.total);
            }
        });
    }

    pub fn merge(&mut self, other: &Self) {
        self.total += other.total;
        self.carried += other.carried;
        self.positive += other.positive;
        self.negative += other.negative;
        self.nonzero_terms += other.nonzero_terms;
        self.has_fractions |= other.has_fractions;
        self.marks |= other.marks;
    }

    pub fn negated(self) -> Self {
        Self { total: -self.total, positive: self.negative, negative: self.positive, ..self }
    }

    /// Allows for each term having been rounded by itself.
    pub fn round_terms(&mut self) {
        if self.has_fractions {
            self.carried += Model::with(|model| model.steps.unit) * (self.positive + self.negative);
        }
    }

    pub fn is_zero(&self) -> bool {
        self.nonzero_terms == 0.0 && self.marks == Marks::NONE
    }

    #[inline]
    pub fn finish(&self) -> Real {
        let model = Model::with(|model| *model);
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
        // A total that is too large is the answer's overflow. Only a cancelled one is an intermediate's.
        let partial = self.positive.max(self.negative);
        let cancelled = self.total.abs() < partial || !self.total.is_finite();
        let overflow = if cancelled { Marks::overflow(partial, &model) } else { Marks::NONE };
        let total = Real { marks: self.marks | overflow, ..Real::near(self.total, error) };
        if exact_in(model.steps) { total } else { total.rounded(1.0) }
    }
}

/// A sum that stays exact while every term is an integer.
struct Total {
    /// The sums of the integers above and below zero.
    integers: (i128, i128),
    marks: Marks,
    reals: Option<Accumulator>,
    node: Node,
}

impl Total {
    const EMPTY: Self =
        Self { integers: (0, 0), marks: Marks::NONE, reals: None, node: Node::NONE };

    #[inline(always)]
    fn push(&mut self, term: Num) {
        match term {
            Num::Int(value, marks) => {
                self.integers = (self.integers.0 + value.max(0), self.integers.1 + value.min(0));
                self.marks |= marks;
            }
            Num::Real(real) => {
                self.reals.get_or_insert(Accumulator::EMPTY).push(real);
                tape::link(&mut self.node, real.node, Slope::One);
            }
        }
    }

    /// Pushes `a * b`. An ordinary product gets no node of its own, which halves a long tape.
    #[inline(always)]
    fn push_product(&mut self, a: Num, b: Num) {
        if let (Num::Real(a), Num::Real(b)) = (a, b)
            && a.error + b.error == 0.0
            && let Some(product) = a.ordinary_product(b)
        {
            self.push(Num::Real(product));
            tape::link(&mut self.node, a.node, Slope::Of(b.detached()));
            tape::link(&mut self.node, b.node, Slope::Of(a.detached()));
        } else {
            self.push(a * b);
        }
    }

    /// The sum so far, after which more terms may be pushed.
    fn subtotal(&mut self) -> Num {
        let subtotal = self.finish();
        let earlier = std::mem::replace(&mut self.node, Node::NONE);
        tape::link(&mut self.node, earlier, Slope::One);
        subtotal
    }

    fn finish(&self) -> Num {
        let (above, below) = self.integers;
        if let Some(mut reals) = self.reals {
            for part in [above, below].into_iter().filter(|part| *part != 0) {
                reals.push(Num::Int(part, self.marks).real());
            }
            let total = reals.finish();
            return Num::Real(Real { marks: total.marks | self.marks, node: self.node, ..total });
        }
        // Unless integers wrap, the order of addition decides what a partial sum out of range does.
        let ((low, high), overflow) = Model::with(|model| (model.integers, model.overflow));
        let order_matters = overflow != Overflow::Wraps && above > 0 && below < 0;
        let undefined = order_matters && (above > high || below < low);
        Num::fitted(above + below, None, if undefined { Marks::UNDEFINED } else { self.marks })
    }
}

pub(crate) fn sum(terms: impl IntoIterator<Item = Num>) -> Num {
    let mut total = Total::EMPTY;
    terms.into_iter().for_each(|term| total.push(term));
    total.finish()
}

/// The sum of each prefix.
pub(crate) fn running_sums(terms: &[Num]) -> Vec<Num> {
    let mut total = Total::EMPTY;
    let prefix = |&term| {
        total.push(term);
        total.subtotal()
    };
    terms.iter().map(prefix).collect()
}

pub(crate) fn mean(terms: &[Num]) -> Num {
    average(terms, terms.len())
}

/// A sum over a count. Even of whole numbers it is not exact, as a kernel may divide each term.
pub(crate) fn average(terms: &[Num], count: usize) -> Num {
    let mut total = Total::EMPTY;
    terms.iter().for_each(|&term| total.push(term));
    total.reals.iter_mut().for_each(|reals| reals.has_fractions = true);
    total.finish() / count
}

/// A sum of products as a matrix unit computes it, with an optional bias among the terms.
pub(crate) fn dot(pairs: impl IntoIterator<Item = (Num, Num)>, bias: Option<Num>) -> Num {
    let tf32 = Model::with(|model| model.tf32 && *model.steps == FloatFormat::F32);
    let is_bf16 = Model::with(|model| *model.steps == FloatFormat::BF16);
    let factor = |factor: Num| match factor {
        // The dot-product instructions of x86 read a subnormal bf16 as zero.
        Num::Real(real) if is_bf16 && real.value.abs() < FloatFormat::BF16.min_normal => {
            Num::Real(real.rounded(0.0))
        }
        Num::Real(real) if tf32 && FloatFormat::TF32.round(real.value) != real.value => {
            // Two units, since tensor cores truncate.
            Num::Real(real.rounded_in(&FloatFormat::TF32, 2.0 * FloatFormat::TF32.unit))
        }
        _ => factor,
    };
    let mut total = Total::EMPTY;
    pairs.into_iter().for_each(|(a, b)| total.push_product(factor(a), factor(b)));
    let Some(bias) = bias else { return total.finish() };
    let products = total.subtotal();
    total.push(bias);
    // The bias is added to the rounded products, or is where the accumulator starts.
    (products + bias).or(total.finish())
}
