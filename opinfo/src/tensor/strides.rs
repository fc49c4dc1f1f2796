//! Index arithmetic for row-major and strided tensors.

use std::ops::Range;

/// The row-major strides of `shape`.
pub(crate) fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

/// The index of a flat position.
pub(crate) fn unravel(position: usize, shape: &[usize]) -> Vec<usize> {
    strides(shape).iter().zip(shape).map(|(stride, length)| position / stride % length).collect()
}

/// The shape that both broadcast to by NumPy's rule, if there is one.
pub(crate) fn broadcast_shape(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let from_end =
        |shape: &[usize], back: usize| shape.iter().rev().nth(back).copied().unwrap_or(1);
    let length = |back| match (from_end(a, back), from_end(b, back)) {
        (1, other) | (other, 1) => Some(other),
        (a, b) => (a == b).then_some(a),
    };
    (0..a.len().max(b.len())).rev().map(length).collect()
}

/// The order in which a strided view reads its storage.
pub(crate) struct Strided {
    /// The length and the stride of each axis. Neighbours that act as one axis are merged.
    axes: Vec<(usize, usize)>,
    offset: usize,
}

impl Strided {
    /// `axes` gives the length and the stride of each axis.
    pub fn new(axes: impl Iterator<Item = (usize, usize)>, offset: usize) -> Self {
        let mut merged: Vec<(usize, usize)> = Vec::new();
        for (length, stride) in axes.filter(|axis| axis.0 != 1) {
            match merged.last_mut() {
                Some(outer) if outer.1 == length * stride => *outer = (outer.0 * length, stride),
                _ => merged.push((length, stride)),
            }
        }
        Self { axes: merged, offset }
    }

    /// A row-major tensor of shape `from`, seen in the shape `to`.
    pub fn broadcast(from: &[usize], to: &[usize]) -> Self {
        let added = to.len() - from.len();
        let stride = |axis: usize| match axis.checked_sub(added) {
            Some(own) if from[own] != 1 => from[own + 1..].iter().product(),
            _ => 0,
        };
        Self::new((0..to.len()).map(|axis| (to[axis], stride(axis))), 0)
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.0).product()
    }

    pub fn positions(&self) -> Vec<usize> {
        let mut positions = Vec::with_capacity(self.len());
        self.for_each_run(0..self.len(), |start, count, stride| {
            positions.extend((0..count).map(|step| start + step * stride));
        });
        positions
    }

    pub fn is_contiguous(&self) -> bool {
        matches!(self.axes[..], [] | [(_, 1)]) || self.len() == 0
    }

    /// Fills `elements` with those of the view, in row-major order.
    pub fn read<T: Copy>(&self, storage: &[T], mut elements: &mut [T]) {
        self.for_each_run(0..self.len(), |start, count, stride| {
            let run = elements.split_off_mut(..count).expect("there is room for the view");
            match stride {
                1 => run.copy_from_slice(&storage[start..][..count]),
                _ => (0..count).for_each(|step| run[step] = storage[start + step * stride]),
            }
        });
    }

    /// The reverse of [`Self::read`].
    pub fn write<T: Copy>(&self, mut elements: &[T], storage: &mut [T]) {
        self.for_each_run(0..self.len(), |start, count, stride| {
            let run = elements.split_off(..count).expect("the elements fill the view");
            match stride {
                1 => storage[start..][..count].copy_from_slice(run),
                _ => (0..count).for_each(|step| storage[start + step * stride] = run[step]),
            }
        });
    }

    /// Replaces `copied` by this range of the view's elements. An empty storage gives nothing.
    pub fn copy<T: Copy>(&self, storage: &[T], range: Range<usize>, copied: &mut Vec<T>) {
        copied.clear();
        if storage.is_empty() {
            return;
        }
        copied.reserve_exact(range.len());
        self.for_each_run(range, |start, count, stride| match stride {
            0 => copied.extend(std::iter::repeat_n(storage[start], count)),
            1 => copied.extend_from_slice(&storage[start..][..count]),
            _ => copied.extend((0..count).map(|step| storage[start + step * stride])),
        });
    }

    /// Calls `visit` with the first position, the length and the stride of each piece of `range`
    /// that lies along the last axis.
    #[inline(always)]
    fn for_each_run(&self, range: Range<usize>, mut visit: impl FnMut(usize, usize, usize)) {
        let (&(length, stride), outer) = self.axes.split_last().unwrap_or((&(1, 0), &[]));
        let (&(rows, row_stride), outer) = outer.split_last().unwrap_or((&(1, 0), &[]));
        let mut next = range.start;
        while next < range.end {
            // Divisions are slow, so they find only the start of each plane of the last two axes.
            let (mut rest, mut plane) = (next / (length * rows), self.offset);
            for &(length, stride) in outer.iter().rev() {
                (rest, plane) = (rest / length, plane + rest % length * stride);
            }
            let (mut row, mut first) = (next / length % rows, next % length);
            while row < rows && next < range.end {
                let count = (length - first).min(range.end - next);
                visit(plane + row * row_stride + first * stride, count, stride);
                (next, row, first) = (next + count, row + 1, 0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_range_of_a_view_is_read_in_row_major_order() {
        let (shape, strides) = ([2, 3, 1, 4, 5], [1, 0, 7, 10, 2]);
        let position =
            |flat| unravel(flat, &shape).iter().zip(strides).map(|(i, s)| i * s).sum::<usize>() + 3;
        let (strided, storage) =
            (Strided::new(shape.into_iter().zip(strides), 3), Vec::from_iter(0..50));
        for range in [0..120, 7..8, 19..101] {
            let mut copied = Vec::new();
            strided.copy(&storage, range.clone(), &mut copied);
            assert_eq!(copied, Vec::from_iter(range.map(position)));
        }
    }
}
