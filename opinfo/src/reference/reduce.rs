//! The steps that add elements up: along axes, into positions, and as running sums.

use super::array::Array;
use super::elements::{Elements, Integers, Reals};
use super::gradient::Flow;
use super::model::{Emulation, Model};
use super::moves::ABSENT;
use super::ordinary::{Ordinary, pick, squared};
use super::real::Real;
use super::sum::{Accumulator, IntegerSum, Sum};

/// What a sum allows for, beside the errors of its additions.
#[derive(Clone, Copy, PartialEq)]
enum Terms {
    /// Small whole terms add exactly.
    AsTheyAre,
    /// A kernel may scale each term first, so even whole terms do not add exactly.
    MayBeScaled,
    /// A lone term is copied, and not rounded.
    MayBeLone,
}

impl Array {
    /// The sums over `axes`, which stay with length 1. The bound holds for any order of addition.
    pub fn sum(&self, axes: impl AsRef<[usize]>) -> Self {
        self.sum_rows(axes.as_ref(), Terms::AsTheyAre)
    }

    /// The means over `axes`, which stay with length 1.
    pub fn mean(&self, axes: impl AsRef<[usize]>) -> Self {
        let count: usize = axes.as_ref().iter().map(|&axis| self.dim(axis)).product();
        self.sum_divided(axes.as_ref(), &count.into())
    }

    /// The sums over `axes`, divided by `count`. A kernel may divide each term instead.
    pub(crate) fn sum_divided(&self, axes: &[usize], count: &Self) -> Self {
        self.sum_rows(axes, Terms::MayBeScaled) / count
    }

    /// How many elements over `axes` are not zero. The counts are exact in any dtype.
    pub(crate) fn count(&self, axes: &[usize]) -> Self {
        let (rows, shape) = self.detach().rows_over(axes);
        let ([count, length], values) = (rows.dims(), rows.values());
        let of_row =
            |row: usize| values[row * length..][..length].iter().filter(|x| **x != 0.0).count();
        Self::of_indices(&shape, (0..count).map(of_row))
    }

    /// The running sums along `axis`.
    pub fn cumsum(&self, axis: usize) -> Self {
        let result = self.detach().by_rows(axis, |rows| {
            let (length, count) = (self.dim(axis), rows.len());
            let elements = match &*rows.elements {
                Elements::Integers(integers) => {
                    let (model, mut sum) = (Model::current(), IntegerSum::default());
                    let prefix = |position| {
                        if position % length == 0 {
                            sum = IntegerSum::default();
                        }
                        sum.push(integers.at(position));
                        sum.finish(&model)
                    };
                    Elements::Integers((0..count).map(prefix).collect())
                }
                Elements::Reals(reals) => {
                    let (mut sum, mut sums) = (Accumulator::new(), Reals::with_capacity(count));
                    for start in (0..count).step_by(length.max(1)) {
                        sum.clear();
                        for at in start..start + length {
                            sum.extend([(reals.ordinary(at), reals.marks_at(at))].into_iter());
                            let (real, variance) = sum.finish();
                            sums.push(real, variance);
                        }
                    }
                    Elements::Reals(sums)
                }
            };
            Self::of(rows.shape.clone(), elements)
        });
        result.with_rule(self, Flow::Passes, |_| move |g| g.flip(axis).cumsum(axis).flip(axis))
    }

    /// An array with `length` slices along `axis`. Slice `i` of this array is added to slice
    /// `positions[i]`, unless that is [`ABSENT`].
    pub(crate) fn add_into(&self, axis: usize, positions: &[usize], length: usize) -> Self {
        // The slices that go to position `p` are `sources[ends[p]..ends[p + 1]]`.
        let present = || positions.iter().enumerate().filter(|(_, position)| **position != ABSENT);
        let mut ends = vec![0; length + 2];
        present().for_each(|(_, position)| ends[position + 2] += 1);
        let has_repeats = ends.iter().any(|&count| count > 1);
        (1..ends.len()).for_each(|position| ends[position] += ends[position - 1]);
        let mut sources = vec![0; ends[length + 1]];
        for (source, position) in present() {
            sources[ends[position + 1]] = source;
            ends[position + 1] += 1;
        }
        let members = |position: usize| &sources[ends[position]..ends[position + 1]];
        if !has_repeats {
            let only = |position| members(position).first().copied().unwrap_or(ABSENT);
            return self.take(axis, &Vec::from_iter((0..length).map(only)));
        }

        let (outer, inner) = self.around(axis);
        let mut sums = Sums::new(self, Terms::MayBeLone, outer * length * inner);
        for start in (0..outer).map(|outer| outer * positions.len() * inner) {
            for members in (0..length).map(members) {
                for offset in start..start + inner {
                    sums.add(members.iter().map(|source| offset + source * inner));
                }
            }
        }
        Self::of(self.shape_with(axis, length), sums.finish()).with_rule(self, Flow::Passes, |_| {
            let positions = positions.to_vec();
            move |gradient| gradient.take(axis, &positions)
        })
    }

    /// Computes sums of sums as one long sum, which is rounded to the dtype only at the end. `add`
    /// adds up to `count` of the sums that `parts` gives into each result.
    pub(crate) fn as_one_sum(
        count: usize,
        parts: impl FnOnce() -> Self,
        add: impl FnOnce(Self) -> Self,
    ) -> Self {
        let model = Model::current();
        let unrounded = Model { rounds_sums: false, ..model };
        Model { joined_sums: count.saturating_sub(1), ..unrounded }.install();
        let parts = parts();
        unrounded.install();
        let total = add(parts);
        model.install();
        if total.is_integer() { total } else { total.stored().with_gradient_of(&total) }
    }

    /// Two terms of a gradient, added as in one long sum: without rounding to the dtype.
    pub(super) fn plus_term(&self, other: &Self) -> Self {
        let model = Model::current();
        let (steps, unit) = (*model.steps, model.sums.unit);
        let is_narrow = matches!(model.emulation, Emulation::NarrowSums { .. });
        let general =
            |[a, b]: [Real; 2]| Sum::default().with_general(a).with_general(b).finish(&model).0;
        let short = move |[a, b]: [Ordinary; 2]| {
            let magnitude = a.reach() + b.reach();
            let is_exact = (a.reach() == 0.0)
                | (b.reach() == 0.0)
                | a.is_whole() & b.is_whole() & (magnitude * unit <= 1.0);
            let added = pick(is_exact, 0.0, magnitude * unit);
            let variance = a.variance + b.variance + squared(added);
            let sum =
                Ordinary { value: a.value + b.value, error: a.error + b.error + added, variance };
            sum.only_if(a.fits(&steps) & b.fits(&steps) & (magnitude <= f64::MAX))
        };
        let sum = Self::arithmetic([self, other], short, general);
        if !is_narrow {
            return sum;
        }
        let mut reals = sum.reals().into_owned();
        reals.values.iter_mut().for_each(|value| *value = steps.round(*value));
        Self::of_reals(sum.shape(), reals)
    }

    /// Undoes a broadcast from `shape`, as a gradient must.
    pub(super) fn sum_to(&self, shape: &[usize]) -> Self {
        if self.shape() == shape {
            return self.clone();
        }
        let added = self.rank() - shape.len();
        let was_broadcast =
            |&axis: &usize| self.dim(axis) != 1 && (axis < added || shape[axis - added] == 1);
        match &Vec::from_iter((0..self.rank()).filter(was_broadcast))[..] {
            [] => self.reshape(shape),
            axes => self.sum(axes).reshape(shape),
        }
    }

    fn sum_rows(&self, axes: &[usize], terms: Terms) -> Self {
        let (rows, shape) = self.detach().rows_over(axes);
        let [count, length] = rows.dims();
        let mut sums = Sums::new(&rows, terms, count);
        (0..count).for_each(|row| sums.add(row * length..(row + 1) * length));
        Self::of(shape, sums.finish()).with_rule(self, Flow::Passes, |_| {
            let shape = self.shape.clone();
            move |gradient| gradient.broadcast_to(&shape)
        })
    }
}

/// Collects sums of elements of one array.
enum Sums<'a> {
    Integers { of: &'a Integers, model: Model, sums: Integers },
    Reals { of: &'a Reals, terms: Terms, accumulator: Box<Accumulator>, sums: Reals },
}

impl<'a> Sums<'a> {
    fn new(array: &'a Array, terms: Terms, count: usize) -> Self {
        match &*array.elements {
            Elements::Integers(of) => {
                Self::Integers { of, model: Model::current(), sums: Integers::default() }
            }
            Elements::Reals(of) => {
                let accumulator = Box::new(Accumulator::new());
                Self::Reals { of, terms, accumulator, sums: Reals::with_capacity(count) }
            }
        }
    }

    /// Appends the sum of the elements at these flat positions.
    #[inline]
    fn add(&mut self, mut positions: impl ExactSizeIterator<Item = usize>) {
        match self {
            Self::Integers { of, model, sums } => {
                let mut sum = IntegerSum::default();
                positions.for_each(|at| sum.push(of.at(at)));
                sums.push(sum.finish(model));
            }
            Self::Reals { of, terms, accumulator, sums } => {
                if *terms == Terms::MayBeLone
                    && positions.len() == 1
                    && let Some(at) = positions.next()
                {
                    return sums.push(of.at(at), of.ordinary(at).variance);
                }
                accumulator.clear();
                accumulator.sum.has_fractions = *terms == Terms::MayBeScaled;
                accumulator.extend(positions.map(|at| (of.ordinary(at), of.marks_at(at))));
                let (real, variance) = accumulator.finish();
                sums.push(real, variance);
            }
        }
    }

    fn finish(self) -> Elements {
        match self {
            Self::Integers { sums, .. } => Elements::Integers(sums),
            Self::Reals { sums, .. } => Elements::Reals(sums.trimmed()),
        }
    }
}
