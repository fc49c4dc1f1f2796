//! The array type, and the ways into and out of it.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use super::elements::{Elements, Integers, Reals};
use super::gradient::Node;
use super::integer::Integer;
use super::marks::Marks;
use super::model::Model;
use super::number::Number;
use super::real::Real;
use crate::call::Misuse;
use crate::tensor::{Tensor, is_whole, nearest_f64};

/// What a [formula](crate::OpInfo::formula) computes with: a row-major array of numbers, each of
/// which knows how far a correct kernel may be from it.
///
/// Every step adds the error that it can have in the cell's dtype, and knows its own gradient. So a
/// formula gives the right answer, its bound and its gradients together.
///
/// The operators `+`, `-`, `*` and `/` take arrays, references to arrays and numbers, and broadcast
/// as NumPy's do. Axes count from zero. In an integer cell, `+`, `-`, `*` and sums are exact.
/// Cloning is cheap. Shapes that do not fit a step are an error of the run.
///
/// ```
/// use opinfo::Array;
///
/// fn rms_norm(input: &Array, weight: &Array) -> Array {
///     let mean_square = input.square().mean([input.rank() - 1]);
///     input * (mean_square + 1e-6).rsqrt() * weight
/// }
///
/// let normed = rms_norm(&Array::new([1, 2], &[3.0, -3.0]), &Array::new([2], &[1.0, 2.0]));
/// assert!((normed.values()[1] + 2.0).abs() < 1e-6);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Array {
    pub(super) shape: Rc<[usize]>,
    pub(crate) elements: Rc<Elements>,
    /// The step that made the array, if a gradient flows through it.
    pub(super) node: Option<Rc<Node>>,
    /// For a broadcast view and what is moved out of it, which element of the storage each element
    /// is. A maximum needs that to tell copies from ties.
    pub(super) origins: Option<Rc<Self>>,
}

impl Array {
    /// A constant, such as a mask or a table of frequencies. A value that the cell's dtype does not
    /// hold gets the error of rounding it.
    pub fn new(shape: impl AsRef<[usize]>, values: &[f64]) -> Self {
        let (shape, count) = (shape.as_ref(), values.len());
        if count != shape.iter().product() {
            Misuse::raise(format_args!("{count} values do not fill an array of shape {shape:?}"));
        }
        Self::of_reals(shape, values.iter().map(|&value| Real::constant(value)).collect())
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The true values in row-major order, without their errors and gradients.
    pub fn values(&self) -> Cow<'_, [f64]> {
        match &*self.elements {
            Elements::Reals(reals) => Cow::Borrowed(&reals.values),
            Elements::Integers(integers) => {
                integers.values.iter().map(|&value| nearest_f64(value)).collect()
            }
        }
    }

    /// The same values, through which no gradient flows.
    pub fn detach(&self) -> Self {
        Self::of(self.shape.clone(), self.elements.clone())
    }

    pub(super) fn of(shape: impl Into<Rc<[usize]>>, elements: impl Into<Rc<Elements>>) -> Self {
        Self { shape: shape.into(), elements: elements.into(), node: None, origins: None }
    }

    pub(crate) fn of_reals(shape: &[usize], reals: Reals) -> Self {
        Self::of(shape, Elements::Reals(reals))
    }

    pub(crate) fn of_real(real: Real) -> Self {
        match real.is_exactly(real.value) {
            true => Self::exact(&[], vec![real.value]),
            false => Self::of_reals(&[], Reals::from_iter([real])),
        }
    }

    /// Reals that every correct kernel has exactly.
    pub(crate) fn exact(shape: &[usize], values: Vec<f64>) -> Self {
        Self::of_reals(shape, Reals::exact(values))
    }

    pub(crate) fn of_integers(shape: &[usize], values: Vec<i128>) -> Self {
        Self::of(shape, Elements::Integers(Integers { values, marks: Vec::new() }))
    }

    pub(crate) fn of_indices(shape: &[usize], indices: impl IntoIterator<Item = usize>) -> Self {
        Self::of_integers(shape, indices.into_iter().map(|index| index as i128).collect())
    }

    /// A tensor's elements. Floats that the model's format does not hold get the error of rounding.
    pub(crate) fn of_tensor(tensor: &Tensor) -> Self {
        if let Some(format) = tensor.dtype().blocks() {
            return Self::of_blocks(format, tensor);
        }
        match tensor.integers() {
            Some(integers) => Self::of_integers(tensor.shape(), integers),
            None if tensor.dtype().format() == Some(Model::current().steps) => {
                Self::exact(tensor.shape(), tensor.floats())
            }
            None => Self::new(tensor.shape(), &tensor.floats()),
        }
    }

    /// A result that no one defines, and that is not judged.
    pub(crate) fn unknown() -> Self {
        Self::of_real(Real::UNKNOWN)
    }

    /// The elements, which are copied only if another array shares them.
    pub(crate) fn into_elements(self) -> Elements {
        Rc::unwrap_or_clone(self.elements)
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The length of an axis, which must exist.
    pub(crate) fn dim(&self, axis: usize) -> usize {
        let shape = self.shape();
        let missing =
            || Misuse::raise(format_args!("an array of shape {shape:?} has no axis {axis}"));
        shape.get(axis).copied().unwrap_or_else(missing)
    }

    /// The lengths of the axes, of which there must be `N`.
    pub(crate) fn dims<const N: usize>(&self) -> [usize; N] {
        self.shape().try_into().expect("the shape rule has checked the rank")
    }

    #[inline]
    pub(crate) fn at(&self, position: usize) -> Number {
        self.elements.at(position)
    }

    pub(crate) fn numbers(&self) -> impl ExactSizeIterator<Item = Number> + Clone {
        (0..self.len()).map(|position| self.at(position))
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.integers().is_some()
    }

    pub(super) fn integers(&self) -> Option<&Integers> {
        if let Elements::Integers(integers) = &*self.elements { Some(integers) } else { None }
    }

    /// The elements as reals in the model's format.
    pub(super) fn reals(&self) -> Cow<'_, Reals> {
        match &*self.elements {
            Elements::Reals(reals) => Cow::Borrowed(reals),
            Elements::Integers(integers) => {
                let limit = 1 << Model::current().steps.precision;
                let is_held = |value: &i128| (-limit..limit).contains(value);
                Cow::Owned(match integers.marks.is_empty() && integers.values.iter().all(is_held) {
                    true => Reals::exact(self.values().into_owned()),
                    false => (0..self.len()).map(|position| integers.at(position).real()).collect(),
                })
            }
        }
    }

    /// The same values as reals, for formulas whose steps are not integers.
    pub(crate) fn to_real(&self) -> Self {
        match self.reals() {
            Cow::Borrowed(_) => self.clone(),
            Cow::Owned(reals) => Self::of(self.shape.clone(), Elements::Reals(reals)),
        }
    }

    /// An integer for each element, by any rule.
    pub(crate) fn map_to_integers(&self, rule: impl Fn(Number) -> Integer) -> Self {
        Self::of(self.shape.clone(), Elements::Integers(self.numbers().map(rule).collect()))
    }

    /// A real for each element, by any rule. No gradient flows through it.
    pub(crate) fn map_to_reals(&self, rule: impl Fn(Real) -> Real) -> Self {
        let reals = self.reals();
        let mapped = (0..self.len()).map(|position| rule(reals.at(position))).collect();
        Self::of(self.shape.clone(), Elements::Reals(mapped))
    }

    /// Whole reals, such as indices and truth values, as integers. Others become unknown.
    pub(crate) fn to_integers(&self) -> Self {
        self.map_to_integers(|number| match number {
            Number::Integer(integer) => integer,
            Number::Real(real) if real.is_whole() => {
                Integer { value: (real.value as i64).into(), marks: real.marks }
            }
            Number::Real(real) => Integer { value: 0, marks: real.marks | Marks::UNKNOWN },
        })
    }
}

/// A scalar. Whole ones stay integers, so that `x * 2.0` is exact for an integer `x`.
impl From<f64> for Array {
    fn from(value: f64) -> Self {
        match is_whole(value) {
            true => Self::of_integers(&[], vec![(value as i64).into()]),
            false => Self::of_real(Real::constant(value)),
        }
    }
}

/// A scalar, such as the length of an axis.
impl From<usize> for Array {
    fn from(value: usize) -> Self {
        Self::of_indices(&[], [value])
    }
}

impl From<&Array> for Array {
    fn from(array: &Array) -> Self {
        array.clone()
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.shape, self.values())
    }
}
