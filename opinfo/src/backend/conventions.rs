//! Choices on which correct libraries differ.

use serde::{Deserialize, Serialize};

pub use super::rule::{Choice, Preset, Rule};
use crate::tensor::DType;

/// A backend's choices where correct libraries differ. The default is PyTorch's.
///
/// A convention is never a defect; a result that contradicts the declared one is. A backend
/// returns them from `Backend::conventions`. A dtype that is left at its default binds no result:
/// one that differs is claimed, and not wrong. A [`Rule`] binds results to any dtype, and can differ
/// by op, device and dtype.
///
/// ```
/// use opinfo::DType;
/// use opinfo::conventions::{Conventions, Halves};
///
/// let mut conventions = Conventions::default();
/// conventions.halves = Halves::AwayFromZero;
/// conventions.comparisons = DType::U8;
/// let host = opinfo::Host::new("kernels", "1.0.0").with_conventions(conventions);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Conventions {
    /// How `round` treats halves.
    pub halves: Halves,
    /// The dtype of the indices that ops return. Ops take indices in this dtype too, unless a
    /// signature says otherwise.
    pub indices: DType,
    /// The dtype of comparisons, and of masks unless a signature says otherwise.
    pub comparisons: DType,
    /// The dtype of sums and products of integers; `None` keeps the input's.
    pub integer_sums: Option<DType>,
    /// The dtype of `div` on integers; `None` keeps the input's and rounds toward zero.
    pub integer_division: Option<DType>,
    /// The dtype of `exp`, `mean` and the like on integers; `None` keeps the input's, and takes
    /// either integer next to the true answer.
    pub integer_functions: Option<DType>,
    /// Whose sign `remainder` takes.
    pub remainder: RemainderSign,
    /// What integer results do when they leave their dtype.
    pub integer_overflow: Overflow,
    /// What an integer divided by zero gives.
    pub division_by_zero: DivisionByZero,
    /// What `maximum`, `amax`, `relu`, `clamp`, pooling and their kin do with NaN.
    pub nan_in_max: NanInMax,
    /// Where `sort`, `argsort` and `topk` put NaN.
    pub nan_in_sort: NanInSort,
    /// Whether f8 results past the largest value saturate. `None` accepts either behaviour.
    pub f8_saturates: Option<bool>,
    /// Whether a cast from float to integer saturates, with 0 for NaN. If not, values that do not
    /// fit are not judged.
    pub float_to_int_saturates: bool,
    /// Whether tensors with an empty axis are taken. If not, refusing one is no finding.
    pub takes_empty: bool,
    /// Whether a panic is how the library refuses a call.
    pub refuses_by_panic: bool,
    /// The result dtype of a binary op on two different dtypes.
    pub promotion: Promotion,
    /// Whether negative axes and indices count from the end. If so, some samples have them, and an
    /// op must refuse those or give the right answer.
    pub counts_from_end: bool,
    /// Whether causal attention lines up the last query with the last key, as FlashAttention does.
    /// If not, it lines up the first ones.
    pub causal_from_end: bool,
    /// Whether `upsample_nearest2d` reads the pixel under the centre of each result, and not the one
    /// under its corner.
    pub nearest_by_centres: bool,
}

impl Default for Conventions {
    fn default() -> Self {
        Self {
            halves: Halves::ToEven,
            indices: DType::I64,
            comparisons: DType::Bool,
            integer_sums: Some(DType::I64),
            integer_division: Some(DType::F32),
            integer_functions: Some(DType::F32),
            remainder: RemainderSign::Divisor,
            integer_overflow: Overflow::Wraps,
            division_by_zero: DivisionByZero::Undefined,
            nan_in_max: NanInMax::Wins,
            nan_in_sort: NanInSort::Greatest,
            f8_saturates: None,
            float_to_int_saturates: false,
            takes_empty: true,
            refuses_by_panic: false,
            promotion: Promotion::PyTorch,
            counts_from_end: false,
            causal_from_end: false,
            nearest_by_centres: false,
        }
    }
}

/// How `round` treats a value halfway between two integers.
///
/// ```
/// use opinfo::conventions::{Conventions, Halves};
///
/// // For kernels that do as Rust does here:
/// assert_eq!(2.5f32.round(), 3.0);
/// let mut conventions = Conventions::default();
/// conventions.halves = Halves::AwayFromZero;
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Halves {
    /// 0.5 gives 0, and 1.5 gives 2.
    ToEven,
    /// 0.5 gives 1, and -0.5 gives -1.
    AwayFromZero,
}

/// Whose sign a remainder takes.
///
/// ```
/// use opinfo::conventions::{Conventions, RemainderSign};
///
/// // For kernels that do as Rust does here:
/// assert_eq!(-7 % 3, -1);
/// let mut conventions = Conventions::default();
/// conventions.remainder = RemainderSign::Dividend;
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RemainderSign {
    /// As in Python.
    Divisor,
    /// As in C and Rust.
    Dividend,
}

/// What an integer result does when it leaves its dtype.
///
/// ```
/// use opinfo::conventions::{Conventions, Overflow};
///
/// // For kernels that do as Rust does here:
/// assert_eq!(200u8.saturating_add(100), 255);
/// let mut conventions = Conventions::default();
/// conventions.integer_overflow = Overflow::Saturates;
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Overflow {
    /// It wraps around.
    Wraps,
    /// It stops at the dtype's limit.
    Saturates,
    /// Anything, such as a panic in one build profile. No sample overflows.
    Undefined,
}

/// What an integer divided by zero gives.
///
/// ```
/// use opinfo::conventions::{Conventions, DivisionByZero};
///
/// // For kernels that do as Rust does here:
/// assert_eq!(1u8.checked_div(0), None);
/// let mut conventions = Conventions::default();
/// conventions.division_by_zero = DivisionByZero::Refused;
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DivisionByZero {
    /// The call is refused.
    Refused,
    /// Zero.
    Zero,
    /// Anything. No sample divides an integer by zero.
    Undefined,
}

/// What choosing the greater or lesser of two values does with NaN.
///
/// ```
/// use opinfo::conventions::{Conventions, NanInMax};
///
/// // For kernels that do as Rust does here:
/// assert_eq!(f32::NAN.max(1.0), 1.0);
/// let mut conventions = Conventions::default();
/// conventions.nan_in_max = NanInMax::Loses;
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NanInMax {
    /// The result is NaN.
    Wins,
    /// The result is the other value, as with C's `fmax`.
    Loses,
    /// Either. Such results are not judged.
    Undefined,
}

/// Where sorting puts NaN.
///
/// ```
/// use opinfo::conventions::{Conventions, NanInSort};
///
/// let mut conventions = Conventions::default();
/// conventions.nan_in_sort = NanInSort::Last;
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NanInSort {
    /// It is the greatest value, and so comes first in descending order.
    Greatest,
    /// It comes last in both directions.
    Last,
    /// It comes last in ascending order. A row with NaN is not judged in descending order.
    LastIfAscending,
}

/// The result dtype of a binary op on two different dtypes.
///
/// ```
/// use opinfo::conventions::{Conventions, Promotion};
///
/// // For kernels whose operands have one element type.
/// let mut conventions = Conventions::default();
/// conventions.promotion = Promotion::None;
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Promotion {
    /// There is none: such a call must be refused.
    None,
    /// That of `torch.promote_types`.
    #[serde(rename = "pytorch")]
    PyTorch,
    /// That of `numpy.promote_types`: a float grows until it holds the integer beside it.
    #[serde(rename = "numpy")]
    NumPy,
    /// That of `jax.numpy.promote_types`.
    Jax,
    /// That of the Python Array API standard. Pairs that it leaves open may give any dtype.
    ArrayApi,
    /// That of the first operand, as in ONNX's `Pow`.
    First,
}
