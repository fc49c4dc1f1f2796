//! Views of a tensor, through which a kernel gets strided operands.

use serde::{Deserialize, Serialize};

use crate::tensor::{Tensor, Window};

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
    /// The same elements, copied to memory in which one axis has a huge stride. The other axes
    /// stay dense. Offer it only where the gaps cost no memory.
    Spread {
        /// The axis.
        axis: usize,
        /// Its stride in elements, which takes offsets past 2^31.
        stride: usize,
    },
    /// The same elements, copied to memory in which one axis runs backwards.
    Reversed {
        /// The axis, whose stride is negative.
        axis: usize,
    },
}

impl View {
    /// What the view shows of a storage of this shape.
    pub(crate) fn window(&self, storage_shape: &[usize]) -> Window {
        let mut window = Window::whole(storage_shape);
        match self {
            Self::Permute { axes } => {
                window.axes = axes.iter().map(|&axis| window.axes[axis]).collect();
            }
            Self::Narrow { axis, start, len } => return window.narrowed(*axis, *start, *len),
            Self::Select { axis, index } => window.offset = index * window.axes.remove(*axis).1,
            Self::Broadcast { shape } => {
                let stretched = window.axes.iter_mut().zip(shape).filter(|(axis, _)| axis.0 == 1);
                stretched.for_each(|(axis, &length)| *axis = (length, 0));
            }
            Self::Spread { .. } | Self::Reversed { .. } => {}
        }
        window
    }
}

/// The elements of `storage` as a view shows them.
pub(crate) fn viewed(storage: &Tensor, view: Option<&View>) -> Tensor {
    view.map_or_else(|| storage.clone(), |view| view.window(storage.shape()).read(storage))
}
