//! Views of a tensor, through which a kernel gets strided operands.

use serde::{Deserialize, Serialize};

use crate::tensor::{Tensor, strided_positions, strides};

/// A view of an uploaded tensor that shares its storage.
///
/// `Backend::view` returns `None` for the kinds that it does not know.
///
/// ```
/// use opinfo::View;
///
/// /// The offset and strides of a view, for a library that can only permute and narrow.
/// fn strided(strides: &[usize], view: &View) -> Option<(usize, Vec<usize>)> {
///     match view {
///         View::Permute { axes } => Some((0, axes.iter().map(|&axis| strides[axis]).collect())),
///         View::Narrow { axis, start, .. } => Some((start * strides[*axis], strides.to_vec())),
///         _ => None,
///     }
/// }
///
/// assert_eq!(strided(&[3, 1], &View::Permute { axes: vec![1, 0] }), Some((0, vec![1, 3])));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum View {
    /// Axis `i` of the view is axis `axes[i]` of the tensor.
    Permute {
        /// The tensor's axes, in the view's order.
        axes: Vec<usize>,
    },
    /// A part of one axis.
    Narrow {
        /// The axis.
        axis: usize,
        /// The first index kept.
        start: usize,
        /// How many are kept.
        len: usize,
    },
    /// One index of an axis, with that axis removed.
    Select {
        /// The axis.
        axis: usize,
        /// The index.
        index: usize,
    },
    /// Unit axes stretched, with a stride of zero.
    Broadcast {
        /// The view's shape, of the tensor's rank.
        shape: Vec<usize>,
    },
}

/// The shape of a view, and the index in the storage of each of its elements.
pub(crate) fn view_positions(storage_shape: &[usize], view: &View) -> (Vec<usize>, Vec<usize>) {
    let mut axes: Vec<(usize, usize)> =
        storage_shape.iter().copied().zip(strides(storage_shape)).collect();
    let mut offset = 0;
    match view {
        View::Permute { axes: order } => axes = order.iter().map(|&axis| axes[axis]).collect(),
        View::Narrow { axis, start, len } => {
            offset = start * axes[*axis].1;
            axes[*axis].0 = *len;
        }
        View::Select { axis, index } => offset = index * axes.remove(*axis).1,
        View::Broadcast { shape } => {
            let stretched = axes.iter_mut().zip(shape).filter(|(axis, _)| axis.0 == 1);
            stretched.for_each(|(axis, &length)| *axis = (length, 0));
        }
    }
    let (shape, strides): (Vec<usize>, Vec<usize>) = axes.into_iter().unzip();
    let positions = strided_positions(&shape, &strides, offset);
    (shape, positions)
}

/// The elements of `storage` as a view shows them.
pub(crate) fn viewed(storage: &Tensor, view: Option<&View>) -> Tensor {
    let Some(view) = view else { return storage.clone() };
    let (shape, positions) = view_positions(storage.shape(), view);
    storage.pick(&shape, &positions)
}
