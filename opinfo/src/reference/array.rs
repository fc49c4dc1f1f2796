//! Dense arrays of [`Num`]. Shapes that do not fit reject the sample as invalid, through `require`.

use std::borrow::Cow;

use super::answer::require;
use super::packed::Num;
use super::tape::Node;
use crate::tensor::{for_each_index, strided_positions, strides};

#[derive(Debug, Clone)]
pub(crate) struct Array {
    shape: Vec<usize>,
    values: Vec<Num>,
}

/// The shape that both broadcast to, by NumPy's rule.
pub(crate) fn broadcast_shape(a: &[usize], b: &[usize]) -> Vec<usize> {
    let from_end =
        |shape: &[usize], back: usize| shape.iter().rev().nth(back).copied().unwrap_or(1);
    let length = |back| match (from_end(a, back), from_end(b, back)) {
        (1, other) | (other, 1) => other,
        (a, b) => {
            require(a == b, "shapes do not broadcast");
            a
        }
    };
    (0..a.len().max(b.len())).rev().map(length).collect()
}

impl Array {
    pub fn new(shape: &[usize], values: Vec<Num>) -> Self {
        require(values.len() == shape.iter().product(), "the elements do not fill the shape");
        Self { shape: shape.to_vec(), values }
    }

    pub fn scalar(value: Num) -> Self {
        Self::new(&[], vec![value])
    }

    pub fn from_fn(shape: &[usize], mut element: impl FnMut(&[usize]) -> Num) -> Self {
        let mut values = Vec::with_capacity(shape.iter().product());
        for_each_index(shape, |index| values.push(element(index)));
        Self::new(shape, values)
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn values(&self) -> &[Num] {
        &self.values
    }

    /// The length of an axis, which must exist.
    pub fn dim(&self, axis: usize) -> usize {
        require(axis < self.rank(), "an axis is out of range");
        self.shape[axis]
    }

    /// The lengths of the axes, of which there must be `N`.
    pub fn dims<const N: usize>(&self) -> [usize; N] {
        require(self.rank() == N, "an operand has the wrong rank");
        std::array::from_fn(|axis| self.shape[axis])
    }

    /// The array, which must have this shape.
    pub fn shaped(&self, shape: &[usize]) -> &Self {
        require(self.shape == shape, "an operand has the wrong shape");
        self
    }

    /// The flat position of an index, which must be in range.
    #[inline]
    pub fn position(&self, index: &[usize]) -> usize {
        require(index.len() == self.rank(), "an operand has the wrong rank");
        index.iter().zip(&self.shape).fold(0, |position, (&along_axis, &length)| {
            require(along_axis < length, "an index is out of range");
            position * length + along_axis
        })
    }

    #[inline]
    pub fn at(&self, index: &[usize]) -> Num {
        self.values[self.position(index)]
    }

    pub fn map(&self, function: impl FnMut(Num) -> Num) -> Self {
        Self {
            shape: self.shape.clone(),
            values: self.values.iter().copied().map(function).collect(),
        }
    }

    /// Combines two arrays element by element, broadcasting them.
    pub fn zip(&self, other: &Self, function: impl Fn(Num, Num) -> Num) -> Self {
        Self::zip_all([self, other], |[a, b]| function(a, b))
    }

    pub fn zip_all<const N: usize>(arrays: [&Self; N], function: impl Fn([Num; N]) -> Num) -> Self {
        let shape =
            arrays.iter().fold(vec![], |shape, array| broadcast_shape(&shape, &array.shape));
        let arrays = arrays.map(|array| match array.shape == shape || array.values.len() == 1 {
            true => Cow::Borrowed(array),
            false => Cow::Owned(array.broadcast_to(&shape)),
        });
        let sources = arrays.each_ref().map(|array| &array.values[..]);
        // A single element stands for all.
        let operand = |which: usize, at: usize| sources[which][at.min(sources[which].len() - 1)];
        let mut latest = Num::ZERO;
        let element = |index: usize| {
            // Long samples mostly repeat one value, so the previous result is reused. A result that
            // is on the gradient tape cannot be, since it needs a node of its own.
            let is_repeated = index > 0
                && (0..N).all(|which| operand(which, index).is_copy_of(operand(which, index - 1)));
            if !is_repeated || latest.node() != Node::NONE {
                latest = function(std::array::from_fn(|which| operand(which, index)));
            }
            latest
        };
        let values = (0..shape.iter().product()).map(element).collect();
        Self { shape, values }
    }

    pub fn broadcast_to(&self, shape: &[usize]) -> Self {
        if self.shape == shape {
            return self.clone();
        }
        require(broadcast_shape(&self.shape, shape) == shape, "shapes do not broadcast");
        let kept = self.shape.iter().zip(strides(&self.shape));
        let kept = kept.map(|(&length, stride)| if length == 1 { 0 } else { stride });
        self.strided(
            shape,
            &vec![0; shape.len() - self.rank()].into_iter().chain(kept).collect::<Vec<_>>(),
        )
    }

    fn strided(&self, shape: &[usize], strides: &[usize]) -> Self {
        Self::new(
            shape,
            strided_positions(shape, strides, 0).into_iter().map(|at| self.values[at]).collect(),
        )
    }

    pub fn reshape(&self, shape: &[usize]) -> Self {
        Self::new(shape, self.values.clone())
    }

    /// Axis `i` of the result is axis `axes[i]` of this array.
    pub fn permute(&self, axes: &[usize]) -> Self {
        self.permuted(axes).into_owned()
    }

    fn permuted(&self, axes: &[usize]) -> Cow<'_, Self> {
        let complete = (0..self.rank()).all(|axis| axes.contains(&axis));
        require(complete && axes.len() == self.rank(), "the axes are not a permutation");
        if axes.is_sorted() {
            return Cow::Borrowed(self);
        }
        let shape: Vec<usize> = axes.iter().map(|&axis| self.shape[axis]).collect();
        let strides = strides(&self.shape);
        Cow::Owned(
            self.strided(&shape, &axes.iter().map(|&axis| strides[axis]).collect::<Vec<_>>()),
        )
    }

    /// An array of `shape` made of this one's elements. For each index of the result, `source`
    /// pushes the index to read from onto an empty list.
    pub fn rearranged(&self, shape: &[usize], source: impl Fn(&[usize], &mut Vec<usize>)) -> Self {
        let mut from = Vec::new();
        Self::from_fn(shape, |index| {
            from.clear();
            source(index, &mut from);
            self.at(&from)
        })
    }

    /// The shape with one axis changed.
    pub fn shape_with(&self, axis: usize, length: usize) -> Vec<usize> {
        self.dim(axis);
        let mut shape = self.shape.clone();
        shape[axis] = length;
        shape
    }

    /// Reduces the elements that differ only along `axes` to one.
    pub fn reduce(&self, axes: &[usize], keepdim: bool, function: impl Fn(&[Num]) -> Num) -> Self {
        self.reduce_by(axes, keepdim, &function)
    }

    /// Takes `dyn Fn` so that it is compiled only once. An indirect call for each row costs little.
    fn reduce_by(&self, axes: &[usize], keepdim: bool, function: &dyn Fn(&[Num]) -> Num) -> Self {
        let length: usize = axes.iter().map(|&axis| self.dim(axis)).product();
        let kept = (0..self.rank()).filter(|axis| !axes.contains(axis));
        let rows = self.permuted(&kept.chain(axes.iter().copied()).collect::<Vec<_>>());
        let reduced =
            |axis| if axes.contains(&axis) { keepdim.then_some(1) } else { Some(self.shape[axis]) };
        let shape: Vec<usize> = (0..self.rank()).filter_map(reduced).collect();
        let row = |row: usize| function(&rows.values[row * length..][..length]);
        Self::new(&shape, (0..shape.iter().product()).map(row).collect())
    }

    /// Replaces each row along `axis` by one of `length` elements.
    pub fn along(
        &self,
        axis: usize,
        length: usize,
        function: &mut dyn FnMut(&[Num]) -> Vec<Num>,
    ) -> Self {
        let shape = self.shape_with(axis, length);
        let (old, inner) = (self.shape[axis], strides(&self.shape)[axis]);
        let mut values = vec![Num::ZERO; shape.iter().product()];
        for row in 0..values.len().checked_div(length).unwrap_or(0) {
            let (outer, offset) = (row / inner, row % inner);
            let element = |index| self.values[(outer * old + index) * inner + offset];
            let new = match inner {
                1 => function(&self.values[outer * old..][..old]),
                _ => function(&(0..old).map(element).collect::<Vec<_>>()),
            };
            assert_eq!(new.len(), length, "a row has the wrong length");
            for (index, value) in new.into_iter().enumerate() {
                values[(outer * length + index) * inner + offset] = value;
            }
        }
        Self::new(&shape, values)
    }

    /// Replaces each row along `axis` by one as long.
    pub fn map_rows(&self, axis: usize, mut function: impl FnMut(&[Num]) -> Vec<Num>) -> Self {
        self.along(axis, self.dim(axis), &mut function)
    }
}
