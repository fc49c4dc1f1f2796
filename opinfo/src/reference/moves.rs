//! The steps that move elements without computing on them: views, gathers and joins.

use std::rc::Rc;

use super::array::Array;
use super::elements::{Elements, Integers, Reals};
use super::gradient::Flow;
use crate::call::Misuse;
use crate::tensor::{Strided, broadcast_shape, strides};

/// The position of a zero that is no element of the array, as padding is.
pub(crate) const ABSENT: usize = usize::MAX;

/// Where the elements of a result come from.
enum Move<'a> {
    Strided(Strided),
    /// Slices of `inner` elements, of which each of the `outer` blocks has `length`.
    Slices {
        outer: usize,
        length: usize,
        inner: usize,
        positions: &'a [usize],
    },
}

impl Move<'_> {
    /// Moves one list of an array. An empty list stands for zeros, and stays empty.
    fn list<T: Copy + Default>(&self, list: &[T]) -> Vec<T> {
        let mut moved = Vec::new();
        match *self {
            _ if list.is_empty() => {}
            Self::Strided(ref strided) => strided.copy(list, 0..strided.len(), &mut moved),
            Self::Slices { outer, length, inner, positions } => {
                moved.reserve_exact(outer * positions.len() * inner);
                for block in list.chunks_exact(length * inner) {
                    if inner == 1 {
                        moved.extend(
                            positions.iter().map(|&at| block.get(at).copied().unwrap_or_default()),
                        );
                        continue;
                    }
                    for &position in positions {
                        match position {
                            ABSENT => moved.resize(moved.len() + inner, T::default()),
                            _ => moved.extend_from_slice(&block[position * inner..][..inner]),
                        }
                    }
                }
            }
        }
        moved
    }
}

impl Array {
    /// The same elements in row-major order, in another shape.
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Self {
        self.reshaped(shape.as_ref())
    }

    fn reshaped(&self, shape: &[usize]) -> Self {
        if self.shape() == shape {
            return self.clone();
        }
        if self.len() != shape.iter().product() {
            Misuse::raise(format_args!(
                "an array of shape {:?} cannot take the shape {shape:?}",
                self.shape
            ));
        }
        let origins = self.origins.as_ref().map(|origins| Rc::new(origins.reshaped(shape)));
        let result = Self { origins, ..Self::of(shape, self.elements.clone()) };
        result.with_rule(self, Flow::Passes, |_| {
            let shape = self.shape.clone();
            move |gradient| gradient.reshaped(&shape)
        })
    }

    /// The array without `axes`, which must have length 1, as they do after a reduction.
    pub fn squeeze(&self, axes: impl AsRef<[usize]>) -> Self {
        let kept = (0..self.rank()).filter(|axis| !axes.as_ref().contains(axis));
        self.reshaped(&Vec::from_iter(kept.map(|axis| self.dim(axis))))
    }

    /// The array with a new axis of length 1, which becomes `axis`.
    pub fn unsqueeze(&self, axis: usize) -> Self {
        if axis > self.rank() {
            self.dim(axis);
        }
        self.reshaped(&[&self.shape[..axis], &[1], &self.shape[axis..]].concat())
    }

    /// The array stretched to `shape`, by NumPy's rule.
    pub fn broadcast_to(&self, shape: impl AsRef<[usize]>) -> Self {
        self.stretched(shape.as_ref())
    }

    fn stretched(&self, shape: &[usize]) -> Self {
        if self.shape() == shape {
            return self.clone();
        }
        if broadcast_shape(&self.shape, shape).is_none_or(|common| common != shape) {
            Misuse::raise(format_args!(
                "the shape {:?} does not broadcast to {shape:?}",
                self.shape
            ));
        }
        let result = self.moved(shape, &Move::Strided(Strided::broadcast(&self.shape, shape)));
        result.with_rule(self, Flow::Passes, |_| Self::clone)
    }

    /// Axis `i` of the result is axis `axes[i]` of this array.
    pub fn permute(&self, axes: impl AsRef<[usize]>) -> Self {
        self.permuted(axes.as_ref())
    }

    fn permuted(&self, axes: &[usize]) -> Self {
        let inverse = (0..self.rank()).map(|axis| axes.iter().position(|&other| other == axis));
        let Some(inverse) =
            inverse.collect::<Option<Vec<_>>>().filter(|_| axes.len() == self.rank())
        else {
            Misuse::raise(format_args!(
                "{axes:?} is no order of the axes of shape {:?}",
                self.shape
            ));
        };
        let shape = Vec::from_iter(axes.iter().map(|&axis| self.shape[axis]));
        if axes.iter().filter(|&&axis| self.shape[axis] != 1).is_sorted() {
            return self.reshaped(&shape);
        }
        let strides = strides(&self.shape);
        let strided = Strided::new(axes.iter().map(|&axis| (self.shape[axis], strides[axis])), 0);
        let result = self.moved(&shape, &Move::Strided(strided));
        result.with_rule(self, Flow::Passes, |_| move |gradient| gradient.permuted(&inverse))
    }

    /// The array with two axes swapped.
    pub fn transpose(&self, first: usize, second: usize) -> Self {
        self.dim(first.max(second));
        let mut axes = Vec::from_iter(0..self.rank());
        axes.swap(first, second);
        self.permuted(&axes)
    }

    /// `length` slices along `axis`, from `start` on.
    pub fn narrow(&self, axis: usize, start: usize, length: usize) -> Self {
        self.take(axis, &Vec::from_iter(start..start + length))
    }

    /// The array reversed along `axis`.
    pub fn flip(&self, axis: usize) -> Self {
        self.take(axis, &Vec::from_iter((0..self.dim(axis)).rev()))
    }

    /// The slices along `axis` that `indices` names. The shape of `indices` replaces that axis.
    pub fn index_select(&self, axis: usize, indices: &Self) -> Self {
        let slices = self.take(axis, &indices.indices(self.dim(axis)));
        slices.reshaped(&[&self.shape[..axis], indices.shape(), &self.shape[axis + 1..]].concat())
    }

    /// `out[i, j] = self[indices[i, j], j]` for an `axis` of 0, and likewise for other axes and
    /// ranks.
    pub fn gather(&self, axis: usize, indices: &Self) -> Self {
        self.flatten().take(0, &self.flat_positions(axis, indices)).reshaped(indices.shape())
    }

    /// The arrays joined along `axis`.
    pub fn concat(parts: &[&Self], axis: usize) -> Self {
        let Some(first) = parts.first() else { Misuse::raise("there are no arrays to join") };
        let shape = first.shape_with(axis, parts.iter().map(|part| part.dim(axis)).sum());
        if let Some(odd) = parts.iter().find(|part| part.shape_with(axis, shape[axis]) != shape) {
            let (a, b) = (first.shape(), odd.shape());
            Misuse::raise(format_args!(
                "the shapes {a:?} and {b:?} cannot be joined along axis {axis}"
            ));
        }
        let (outer, inner) = first.around(axis);
        let widths = Vec::from_iter(parts.iter().map(|part| part.dim(axis) * inner));
        let elements = match parts.iter().map(|part| part.integers()).collect::<Option<Vec<_>>>() {
            Some(all) => Elements::Integers(Integers {
                values: joined(&all, |part| &part.values, outer, &widths),
                marks: joined(&all, |part| &part.marks, outer, &widths),
            }),
            None => {
                let all = Vec::from_iter(parts.iter().map(|part| part.reals()));
                Elements::Reals(Reals {
                    values: joined(&all, |part| &part.values, outer, &widths),
                    errors: joined(&all, |part| &part.errors, outer, &widths),
                    variances: joined(&all, |part| &part.variances, outer, &widths),
                    marks: joined(&all, |part| &part.marks, outer, &widths),
                })
            }
        };
        let (mut result, mut start) = (Self::of(shape, elements), 0);
        for part in parts {
            let length = part.dim(axis);
            result =
                result.with_rule(part, Flow::Passes, |_| move |g| g.narrow(axis, start, length));
            start += length;
        }
        result
    }

    /// The slices along `axis` at `positions`. An [`ABSENT`] position gives a slice of zeros.
    pub(crate) fn take(&self, axis: usize, positions: &[usize]) -> Self {
        let (length, (outer, inner)) = (self.dim(axis), self.around(axis));
        if let Some(position) = positions.iter().find(|&&at| at >= length && at != ABSENT) {
            Misuse::raise(format_args!(
                "axis {axis} of shape {:?} has no index {position}",
                self.shape
            ));
        }
        let slices = Move::Slices { outer, length, inner, positions };
        let result = self.moved(&self.shape_with(axis, positions.len()), &slices);
        result.with_rule(self, Flow::Passes, |_| {
            let positions = positions.to_vec();
            move |gradient| gradient.add_into(axis, &positions, length)
        })
    }

    pub(crate) fn flatten(&self) -> Self {
        self.reshaped(&[self.len()])
    }

    /// For each element of `indices`, the flat position in this array that has that element as its
    /// index along `axis`, and the element's own index along the other axes.
    pub(crate) fn flat_positions(&self, axis: usize, indices: &Self) -> Vec<usize> {
        let fits = |other: usize| other == axis || indices.dim(other) <= self.dim(other);
        if indices.rank() != self.rank() || !(0..self.rank()).all(fits) {
            let (a, b) = (indices.shape(), self.shape());
            Misuse::raise(format_args!(
                "indices of shape {a:?} do not fit an array of shape {b:?}"
            ));
        }
        let (along, mut strides) = (indices.indices(self.dim(axis)), strides(&self.shape));
        let step = std::mem::take(&mut strides[axis]);
        let starts = Strided::new(indices.shape.iter().copied().zip(strides), 0).positions();
        starts.into_iter().zip(along).map(|(start, index)| start + index * step).collect()
    }

    /// Says which element of its storage each element of a broadcast view is.
    pub(crate) fn with_origins(self, positions: Vec<usize>) -> Self {
        Self { origins: Some(Rc::new(Self::of_indices(&self.shape, positions))), ..self }
    }

    /// The same array, whose elements are known as copies if a move repeats them.
    pub(crate) fn with_known_copies(&self) -> Self {
        match self.is_tracked() && self.origins.is_none() {
            true => self.clone().with_origins((0..self.len()).collect()),
            false => self.clone(),
        }
    }

    /// The shape with one axis changed.
    pub(crate) fn shape_with(&self, axis: usize, length: usize) -> Vec<usize> {
        self.dim(axis);
        let mut shape = self.shape.to_vec();
        shape[axis] = length;
        shape
    }

    /// The products of the lengths before `axis`, and after it.
    pub(super) fn around(&self, axis: usize) -> (usize, usize) {
        (self.shape[..axis].iter().product(), self.shape[axis + 1..].iter().product())
    }

    /// A matrix in which each row holds elements that differ only along `axes`, and the shape that
    /// reducing those axes leaves.
    pub(crate) fn rows_over(&self, axes: &[usize]) -> (Self, Vec<usize>) {
        let length = axes.iter().map(|&axis| self.dim(axis)).product();
        let kept = (0..self.rank()).filter(|axis| !axes.contains(axis));
        let rows = self.permuted(&Vec::from_iter(kept.chain(axes.iter().copied())));
        let reduced = |axis| if axes.contains(&axis) { 1 } else { self.shape[axis] };
        let shape = Vec::from_iter((0..self.rank()).map(reduced));
        (rows.reshaped(&[shape.iter().product(), length]), shape)
    }

    /// Makes a matrix of the rows along `axis`, and puts the rows of its replacement back.
    pub(crate) fn by_rows(&self, axis: usize, replace: impl FnOnce(&Self) -> Self) -> Self {
        let rows = replace(&self.rows_over(&[axis]).0);
        let ((outer, inner), length) = (self.around(axis), rows.dim(1));
        rows.reshaped(&[outer, inner, length])
            .transpose(1, 2)
            .reshaped(&self.shape_with(axis, length))
    }

    fn moved(&self, shape: &[usize], how: &Move<'_>) -> Self {
        let mut elements = match &*self.elements {
            Elements::Integers(Integers { values, marks }) => {
                Elements::Integers(Integers { values: how.list(values), marks: how.list(marks) })
            }
            Elements::Reals(Reals { values, errors, variances, marks }) => Elements::Reals(Reals {
                values: how.list(values),
                errors: how.list(errors),
                variances: how.list(variances),
                marks: how.list(marks),
            }),
        };
        // An empty array can still be padded.
        match &mut elements {
            Elements::Integers(integers) => integers.values.resize(shape.iter().product(), 0),
            Elements::Reals(reals) => reals.values.resize(shape.iter().product(), 0.0),
        }
        let origins = self.origins.as_ref().map(|origins| Rc::new(origins.moved(shape, how)));
        Self { origins, ..Self::of(shape, elements) }
    }
}

/// One list of each part, joined: `outer` times, the next `widths[i]` elements of part `i`.
fn joined<P, T: Copy + Default>(
    parts: &[P],
    list_of: fn(&P) -> &Vec<T>,
    outer: usize,
    widths: &[usize],
) -> Vec<T> {
    if parts.iter().all(|part| list_of(part).is_empty()) {
        return Vec::new();
    }
    let mut joined = Vec::with_capacity(outer * widths.iter().sum::<usize>());
    for block in 0..outer {
        for (part, &width) in parts.iter().zip(widths) {
            match list_of(part).get(block * width..(block + 1) * width) {
                Some(run) => joined.extend_from_slice(run),
                None => joined.resize(joined.len() + width, T::default()),
            }
        }
    }
    joined
}
