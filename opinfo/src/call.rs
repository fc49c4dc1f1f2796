//! What a worker is asked to run.

use serde::{Deserialize, Serialize};

use crate::{Attrs, DType, Tensor};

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

/// One operand of a call.
#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    /// The operand's name.
    pub name: String,
    /// What is uploaded.
    pub storage: Tensor,
    /// The view of it that the kernel gets, if not the whole.
    pub view: Option<View>,
    /// Whether a backward call asks for its gradient.
    pub wants_gradient: bool,
}

/// One call of a kernel.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// The op's name, with its variant.
    pub op: String,
    /// The cell's dtype.
    pub dtype: DType,
    /// The operands, in the op's order. Optional ones may be missing.
    pub inputs: Vec<Input>,
    /// The attributes.
    pub attrs: Attrs,
    /// For a backward call, the gradient that reaches the op's first output.
    pub upstream: Option<Tensor>,
}
