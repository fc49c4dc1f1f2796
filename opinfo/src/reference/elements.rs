//! The elements of an array in memory: one plain list for each thing that is known of them.
//!
//! A list of errors, variances or marks is left empty while it would hold only zeros.

use super::integer::Integer;
use super::marks::Marks;
use super::number::Number;
use super::ordinary::{Ordinary, squared};
use super::real::Real;

#[derive(Clone)]
pub(crate) enum Elements {
    /// They stay exact under `+`, `-` and `*`. Most other steps make reals of them.
    Integers(Integers),
    Reals(Reals),
}

#[derive(Clone, Default)]
pub(crate) struct Integers {
    pub values: Vec<i128>,
    pub marks: Vec<Marks>,
}

#[derive(Clone, Default)]
pub(crate) struct Reals {
    pub values: Vec<f64>,
    /// The worst-case errors.
    pub errors: Vec<f64>,
    /// The squares of the typical errors.
    pub variances: Vec<f64>,
    pub marks: Vec<Marks>,
}

impl Elements {
    pub fn marks(&self) -> &[Marks] {
        match self {
            Self::Integers(integers) => &integers.marks,
            Self::Reals(reals) => &reals.marks,
        }
    }

    #[inline]
    pub fn at(&self, position: usize) -> Number {
        match self {
            Self::Reals(reals) => Number::Real(reals.at(position)),
            Self::Integers(integers) => match integers.at(position) {
                integer if integer.marks.intersects(Marks::UNKNOWN) => Number::Real(integer.real()),
                integer => Number::Integer(integer),
            },
        }
    }
}

#[inline(always)]
fn or_zero<T: Copy + Default>(list: &[T], position: usize) -> T {
    list.get(position).copied().unwrap_or_default()
}

/// Appends the marks of the element at `position`.
#[inline(always)]
fn push_marks(list: &mut Vec<Marks>, position: usize, marks: Marks) {
    if marks != Marks::NONE || !list.is_empty() {
        list.resize(position, Marks::NONE);
        list.push(marks);
    }
}

impl Integers {
    #[inline(always)]
    pub fn at(&self, position: usize) -> Integer {
        Integer { value: self.values[position], marks: or_zero(&self.marks, position) }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, integer: Integer) {
        push_marks(&mut self.marks, self.values.len(), integer.marks);
        self.values.push(integer.value);
    }
}

impl FromIterator<Integer> for Integers {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Integer>>(integers: I) -> Self {
        let integers = integers.into_iter();
        let mut all =
            Self { values: Vec::with_capacity(integers.size_hint().0), ..Self::default() };
        integers.for_each(|integer| all.push(integer));
        all
    }
}

impl Reals {
    pub fn exact(values: Vec<f64>) -> Self {
        Self { values, ..Self::default() }
    }

    pub(super) fn with_capacity(count: usize) -> Self {
        let list = || Vec::with_capacity(count);
        Self { values: list(), errors: list(), variances: list(), marks: Vec::new() }
    }

    #[inline(always)]
    pub fn at(&self, position: usize) -> Real {
        let (error, marks) = (or_zero(&self.errors, position), or_zero(&self.marks, position));
        Real { value: self.values[position], error, marks }
    }

    /// The element without its marks.
    #[inline(always)]
    pub(super) fn ordinary(&self, position: usize) -> Ordinary {
        Ordinary {
            value: self.values[position],
            error: or_zero(&self.errors, position),
            variance: or_zero(&self.variances, position),
        }
    }

    #[inline(always)]
    pub(super) fn marks_at(&self, position: usize) -> Marks {
        or_zero(&self.marks, position)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, real: Real, variance: f64) {
        push_marks(&mut self.marks, self.values.len(), real.marks);
        self.values.push(real.value);
        self.errors.push(real.error);
        self.variances.push(variance);
    }

    /// Appends an element whose typical error is not known, and so is taken to be the worst.
    #[inline(always)]
    pub(super) fn push_worst(&mut self, real: Real) {
        self.push(real, squared(real.error));
    }

    /// Frees the lists of errors if every element is exact, which saves later steps from reading
    /// them.
    pub(super) fn trimmed(mut self) -> Self {
        if self.errors.iter().all(|&error| error == 0.0) {
            (self.errors, self.variances) = (Vec::new(), Vec::new());
        }
        self
    }
}

impl FromIterator<Real> for Reals {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Real>>(reals: I) -> Self {
        let reals = reals.into_iter();
        let mut all = Self::with_capacity(reals.size_hint().0);
        reals.for_each(|real| all.push_worst(real));
        all.trimmed()
    }
}
