//! Matrix products, as a matrix unit computes them.

use std::borrow::Cow;

use super::array::Array;
use super::bulk_product::{BulkProduct, Matrix, integer_sums};
use super::elements::{Elements, Integers, Reals};
use super::gradient::Flow;
use super::integer::Integer;
use super::marks::Marks;
use super::model::Model;
use super::ordinary::{Ordinary, pick, squared};
use super::real::Real;
use super::sum::{Accumulator, IntegerSum};
use crate::call::Misuse;
use crate::tensor::{FloatFormat, Strided, broadcast_shape};

/// The sizes of a batch of products of `[rows, depth]` and `[depth, columns]` matrices.
struct Products {
    rows: usize,
    depth: usize,
    columns: usize,
    /// For each product, the flat positions at which its two factors start.
    starts: Vec<[usize; 2]>,
    shape: Vec<usize>,
}

impl Products {
    fn of(left: &Array, right: &Array) -> Self {
        let split = |array: &Array| {
            let (batch, &matrix) = array.shape().split_last_chunk::<2>()?;
            Some((batch.to_vec(), matrix))
        };
        let fitted = || {
            let ((left, [rows, depth]), (right, [inner, columns])) = (split(left)?, split(right)?);
            let batch = broadcast_shape(&left, &right).filter(|_| depth == inner)?;
            let [left, right] =
                [left, right].map(|own| Strided::broadcast(&own, &batch).positions());
            let start = |(left, right)| [left * rows * depth, right * depth * columns];
            let starts = left.into_iter().zip(right).map(start).collect();
            Some(Self {
                rows,
                depth,
                columns,
                starts,
                shape: [batch, vec![rows, columns]].concat(),
            })
        };
        fitted().unwrap_or_else(|| {
            let (a, b) = (left.shape(), right.shape());
            Misuse::raise(format_args!(
                "arrays of the shapes {a:?} and {b:?} have no matrix product"
            ))
        })
    }

    /// The flat positions of the two factors of each term of one element.
    #[inline]
    fn terms(
        &self,
        starts: [usize; 2],
        row: usize,
        column: usize,
    ) -> impl Iterator<Item = [usize; 2]> {
        let (left, right, columns) =
            (starts[0] + row * self.depth, starts[1] + column, self.columns);
        (0..self.depth).map(move |k| [left + k, right + k * columns])
    }

    fn elements(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let columns = self.columns;
        (0..self.rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
    }
}

impl Array {
    /// The matrix product over the last two axes. Leading axes broadcast, and a vector counts as one
    /// row on the left and as one column on the right.
    pub fn matmul(&self, other: &Self) -> Self {
        match (self.rank(), other.rank()) {
            (_, 1) => {
                let product = self.matmul(&other.unsqueeze(1));
                product.squeeze([product.rank() - 1])
            }
            (1, _) => self.unsqueeze(0).matmul(other).squeeze([other.rank().saturating_sub(2)]),
            _ => self.matmul_adding(other, None),
        }
    }

    /// The product of two batches of matrices, plus a bias that broadcasts to it.
    pub(crate) fn matmul_adding(&self, other: &Self, bias: Option<&Self>) -> Self {
        let products = Products::of(self, other);
        if let (Some(a), Some(b), true) =
            (self.integers(), other.integers(), bias.is_none_or(Self::is_integer))
        {
            let bias = bias.map(|bias| bias.broadcast_to(&products.shape));
            let sums = of_integers(&products, [a, b], bias.as_ref().and_then(Self::integers));
            return Self::of(products.shape, Elements::Integers(sums));
        }
        let transposed =
            |array: &Self| array.detach().transpose(array.rank() - 2, array.rank() - 1);
        let sums =
            Self::of_reals(&products.shape, of_reals(&products, [&as_read(self), &as_read(other)]))
                .with_rule(self, Flow::Scales, |_| {
                    let other = other.detach();
                    move |gradient| gradient.matmul(&transposed(&other))
                })
                .with_rule(other, Flow::Scales, |_| {
                    let own = self.detach();
                    move |gradient| transposed(&own).matmul(gradient)
                });
        bias.map_or(sums.clone(), |bias| sums.plus_bias(bias, products.depth))
    }

    /// These sums of so many terms, plus a bias. A kernel may start its accumulator at the bias, so
    /// that every addition rounds the bias too.
    pub(crate) fn plus_bias(&self, bias: &Self, terms: usize) -> Self {
        let (total, unit, terms) = (self + bias, Model::current().sums.unit, terms as f64);
        if total.is_integer() {
            return total;
        }
        let short = move |[total, bias]: [Ordinary; 2]| {
            let each = pick(total.error == 0.0, 0.0, unit * bias.value.abs());
            let (error, variance) =
                (total.error + terms * each, total.variance + terms * squared(each));
            Ordinary { error, variance, ..total }.only_if(total.reach() <= f64::MAX)
        };
        Self::arithmetic([&total, bias], short, |[total, _]| total).with_gradient_of(&total)
    }
}

/// Integers may overflow in a partial sum, so their bias counts among the terms.
fn of_integers(products: &Products, [a, b]: [&Integers; 2], bias: Option<&Integers>) -> Integers {
    let (model, mut sums) = (Model::current(), Integers::default());
    for &starts in &products.starts {
        let Products { rows, depth, columns, .. } = *products;
        let factors =
            [&a.values[starts[0]..][..rows * depth], &b.values[starts[1]..][..depth * columns]];
        let is_unmarked = a.marks.is_empty() && b.marks.is_empty();
        let bulk = is_unmarked
            .then(|| integer_sums(factors, [rows, depth, columns], model.integers))
            .flatten();
        for (row, column) in products.elements() {
            let mut sum = IntegerSum::default();
            match &bulk {
                Some(bulk) => {
                    bulk[row * columns + column].into_iter().for_each(|part| sum.push(part.into()))
                }
                None => products.terms(starts, row, column).for_each(|[left, right]| {
                    let (a, b) = (a.at(left), b.at(right));
                    sum.push(Integer::product(a.value, b.value, &model).marked(a.marks | b.marks));
                }),
            }
            let without_bias = sum.finish(&model);
            bias.iter().for_each(|bias| sum.push(bias.at(sums.values.len())));
            sums.push(sum.finish(&model).marked(without_bias.marks));
        }
    }
    sums
}

fn of_reals(products: &Products, [a, b]: [&Reals; 2]) -> Reals {
    let Products { rows, depth, columns, .. } = *products;
    let (mut sums, mut accumulator) =
        (Reals::with_capacity(products.shape.iter().product()), Accumulator::new());
    let Model { steps, repeats_terms, rounds_sums, .. } = accumulator.model;
    // A gradient is often one product for each batch entry, and then their sum. In 8 bits, allowing
    // for that would leave hardly any gradient judged.
    let may_be_stored_in_parts =
        repeats_terms && !rounds_sums && steps.precision >= FloatFormat::BF16.precision;
    for &starts in &products.starts {
        let left = Matrix { reals: a, start: starts[0], rows, columns: depth };
        let right = Matrix { reals: b, start: starts[1], rows: depth, columns };
        let bulk =
            if accumulator.emulates() { None } else { BulkProduct::new(&left, &right, steps) };
        for (row, column) in products.elements() {
            accumulator.clear();
            match bulk.as_ref().and_then(|bulk| bulk.sum(row, column)) {
                Some(sum) => accumulator.sum = sum,
                None => {
                    let term = |[left, right]: [usize; 2]| product(a, left, b, right, steps);
                    accumulator.extend(products.terms(starts, row, column).map(term));
                }
            }
            if may_be_stored_in_parts {
                accumulator.sum.allow_stored_parts(steps);
            }
            let (real, variance) = accumulator.finish();
            sums.push(real, variance);
        }
    }
    sums.trimmed()
}

#[inline(always)]
fn product(
    a: &Reals,
    left: usize,
    b: &Reals,
    right: usize,
    steps: &FloatFormat,
) -> (Ordinary, Marks) {
    let product = a.ordinary(left).mul(b.ordinary(right), steps);
    if !product.error.is_nan() && a.marks_at(left) | b.marks_at(right) == Marks::NONE {
        return (product, Marks::NONE);
    }
    let Real { value, error, marks } = a.at(left).mul(b.at(right));
    (Ordinary { value, error, variance: squared(error) }, marks)
}

/// A factor as a matrix unit reads it.
fn as_read(factor: &Array) -> Cow<'_, Reals> {
    let (model, mut reals) = (Model::current(), factor.reals());
    let is_tf32 = model.tf32 && *model.steps == FloatFormat::F32;
    // The dot-product instructions of x86 read a subnormal bf16 as zero.
    let flushes = *model.steps == FloatFormat::BF16;
    let is_changed = |value: f64| match is_tf32 {
        true => value.is_finite() && FloatFormat::TF32.round(value) != value,
        false => value != 0.0 && value.abs() < model.steps.min_normal,
    };
    if (is_tf32 || flushes) && reals.values.iter().copied().any(is_changed) {
        // The error of TF32 is twice that of a rounding, since tensor cores truncate.
        let (format, relative) = if is_tf32 {
            (&FloatFormat::TF32, 2.0 * FloatFormat::TF32.unit)
        } else {
            (model.steps, 0.0)
        };
        let mut read = Reals::with_capacity(factor.len());
        for at in 0..factor.len() {
            let x = reals.ordinary(at);
            let x = if is_changed(x.value) { x.rounded(relative, format) } else { x };
            read.push(
                Real { value: x.value, error: x.error, marks: reals.marks_at(at) },
                x.variance,
            );
        }
        reals = Cow::Owned(read);
    }
    reals
}
