//! Tensors whose rank and kind are known only at run time, though burn has both in the type.

use std::any::Any;
use std::rc::Rc;

use burn::tensor::kind::{Basic, Kind};
use burn::tensor::{Device, Shape, Tensor, TensorData};
use opinfo::View;

use crate::refusal::refuse;

/// Ops are compiled for ranks up to this one. A view can be cut from a tensor with one more axis.
pub const HIGHEST_RANK: usize = 5;

/// Evaluates `$body` with the constant `$D` set to a rank.
macro_rules! with_rank {
    ($rank:expr, $D:ident => $body:expr) => {
        with_rank!($rank, $D in [1, 2, 3, 4, 5] => $body)
    };
    ($rank:expr, $D:ident in [$($each:literal),+] => $body:expr) => {
        match $rank {
            $($each => {
                const $D: usize = $each;
                $body
            })+
            rank => $crate::refusal::refuse(format_args!("burn has no such call for rank {rank}")),
        }
    };
}
pub(crate) use with_rank;

/// Evaluates `$body` with the type `$K` set to a kind.
macro_rules! with_kind {
    ($kind:expr, $K:ident => $body:expr) => {
        with_kind!($kind, $K in [Float, Int, Bool] => $body)
    };
    ($kind:expr, $K:ident in [$($each:ident),+] => $body:expr) => {
        match $kind {
            $(burn::tensor::kind::Kind::$each => {
                type $K = burn::tensor::$each;
                $body
            })+
            #[allow(unreachable_patterns, reason = "some calls take every kind")]
            kind => $crate::refusal::refuse(format_args!("burn has no such call for {kind:?}")),
        }
    };
}
pub(crate) use with_kind;

/// Evaluates `$body` with `$tensor` in its own type, whatever that is.
macro_rules! with_typed {
    ($erased:expr, $tensor:ident => $body:expr) => {
        with_kind!($erased.kind, K => with_rank!($erased.rank, D in [1, 2, 3, 4, 5, 6] => {
            let $tensor = $erased.typed::<D, K>();
            $body
        }))
    };
}

/// A tensor of any rank and kind.
#[derive(Clone)]
pub struct Erased {
    tensor: Rc<dyn Any>,
    pub rank: usize,
    pub kind: Kind,
}

impl<const D: usize, K: Basic + 'static> From<Tensor<D, K>> for Erased {
    fn from(tensor: Tensor<D, K>) -> Self {
        Self { tensor: Rc::new(tensor), rank: D, kind: K::KIND }
    }
}

pub fn kind_of(dtype: burn::tensor::DType) -> Kind {
    match dtype {
        _ if dtype.is_float() => Kind::Float,
        _ if dtype.is_bool() => Kind::Bool,
        _ => Kind::Int,
    }
}

impl Erased {
    /// Names the dtype, because burn would otherwise convert the data to the device's default.
    pub fn new(data: TensorData, device: &Device) -> Self {
        let dtype = data.dtype();
        with_kind!(kind_of(dtype), K => with_rank!(data.shape().len(), D in [1, 2, 3, 4, 5, 6] => {
            Tensor::<D, K>::from_data(data, (device, dtype)).into()
        }))
    }

    /// The tensor with the rank and kind that a call needs. Any other is refused, since a user's
    /// call with it would not compile.
    pub fn typed<const D: usize, K: Basic + 'static>(self) -> Tensor<D, K> {
        let Ok(tensor) = self.tensor.downcast() else {
            let (rank, kind, needed) = (self.rank, self.kind, K::KIND);
            refuse(format_args!("burn takes Tensor<{D}, {needed:?}>, not Tensor<{rank}, {kind:?}>"))
        };
        Rc::unwrap_or_clone(tensor)
    }

    /// As [`Self::typed`], with the leading unit axes that users add in order to broadcast.
    pub fn unsqueezed<const D: usize, K: Basic + 'static>(self) -> Tensor<D, K> {
        if self.rank >= D {
            return self.typed();
        }
        with_rank!(self.rank, LOWER in [1, 2, 3, 4] => self.typed::<LOWER, K>().unsqueeze())
    }

    pub fn view(self, view: &View) -> Option<Self> {
        Some(with_typed!(self, tensor => match view {
            View::Permute { axes } => tensor.permute(array::<D>(axes)).into(),
            View::Narrow { axis, start, len } => tensor.narrow(*axis, *start, *len).into(),
            View::Select { axis, index } => tensor.select_dim::<{ D - 1 }>(*axis, *index).into(),
            View::Broadcast { shape } => tensor.expand::<D, _>(Shape::from(shape.clone())).into(),
            _ => return None,
        }))
    }

    pub fn into_data(self) -> TensorData {
        with_typed!(self, tensor => tensor.into_data())
    }
}

/// A list attribute as the array that burn takes. Another length is refused, since it would not
/// compile.
pub fn array<const N: usize>(sizes: &[usize]) -> [usize; N] {
    let found = sizes.len();
    sizes.try_into().unwrap_or_else(|_| refuse(format_args!("burn takes {N} entries, not {found}")))
}
