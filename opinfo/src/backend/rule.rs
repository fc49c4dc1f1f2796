//! Conventions that hold only for some ops, devices or dtypes.

use serde::{Deserialize, Serialize};

use super::Precision;
use super::conventions::{
    Conventions, DivisionByZero, Halves, NanInMax, NanInSort, Overflow, Promotion, RemainderSign,
};
use crate::tensor::DType;

/// Some choices, and the cells in which they hold: by default all. A backend returns its rules from
/// `Backend::rules`. Where several set the same thing, the last one counts.
///
/// ```
/// use opinfo::DType;
/// use opinfo::conventions::{Choice, DivisionByZero, Preset, Rule};
///
/// let host = opinfo::Host::new("kernels", "1.0.0").with_rules([
///     Rule::new([Choice::Preset(Preset::NumPy)]),
///     Rule::new([Choice::DivisionByZero(DivisionByZero::Refused)]).devices(["cpu"]),
///     Rule::new([Choice::Result(DType::F32)]).ops(["matmul"]).dtypes([DType::BF16]),
/// ]);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct Rule {
    #[doc(hidden)]
    pub choices: Vec<Choice>,
    #[doc(hidden)]
    pub ops: Option<Vec<String>>,
    #[doc(hidden)]
    pub devices: Option<Vec<String>>,
    #[doc(hidden)]
    pub dtypes: Option<Vec<DType>>,
}

impl Rule {
    /// A rule that holds in every cell.
    pub fn new(choices: impl IntoIterator<Item = Choice>) -> Self {
        Self { choices: choices.into_iter().collect(), ..Self::default() }
    }

    /// It holds only for these ops. An op's name includes its variants, and `add.out` names one.
    pub fn ops(self, ops: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { ops: Some(ops.into_iter().map(Into::into).collect()), ..self }
    }

    /// It holds only on these devices.
    pub fn devices(self, devices: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { devices: Some(devices.into_iter().map(Into::into).collect()), ..self }
    }

    /// It holds only where the data has one of these dtypes, after any promotion.
    pub fn dtypes(self, dtypes: impl AsRef<[DType]>) -> Self {
        Self { dtypes: Some(dtypes.as_ref().to_vec()), ..self }
    }

    /// Whether the rule is about an op, whose name includes its variant, on a device.
    #[doc(hidden)]
    pub fn is_about(&self, device: &str, op: &str) -> bool {
        let base = op.split('.').next().unwrap_or(op);
        self.devices.as_ref().is_none_or(|devices| devices.iter().any(|name| name == device))
            && self.ops.as_ref().is_none_or(|ops| ops.iter().any(|name| name == op || name == base))
    }
}

/// The rule that sets each convention that is not the default.
#[doc(hidden)]
impl From<Conventions> for Rule {
    fn from(conventions: Conventions) -> Self {
        let defaults = Conventions::default().choices();
        Self::new(conventions.choices().into_iter().filter(|choice| !defaults.contains(choice)))
    }
}

/// The documented conventions of a library. Other rules change them, whatever their order.
///
/// ```
/// use opinfo::conventions::{Choice, Preset, Rule};
///
/// let as_in_jax = Rule::new([Choice::Preset(Preset::Jax)]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Preset {
    /// The default conventions, with no rule for the dtypes of results.
    None,
    /// The default conventions, with PyTorch's rules for the dtypes of all results.
    PyTorch,
    /// Those of NumPy 2.
    NumPy,
    /// Those of JAX, with 64-bit dtypes turned on.
    Jax,
    /// Those of the Python Array API standard.
    #[serde(rename = "array_api")]
    ArrayApi,
}

/// Makes [`Choice`] from the fields that its variants set, so that the two cannot drift apart.
macro_rules! choices {
    (
        conventions { $($variant:ident($type:ty) => $field:ident),+ $(,)? }
        others { $($(#[$doc:meta])+ $other:ident($other_type:ty) => $key:ident),+ $(,)? }
    ) => {
        /// One thing that a [`Rule`] sets: a field of [`Conventions`], a rule for the dtype of a
        /// result, or a way in which a device is less precise by design.
        ///
        /// ```
        /// use opinfo::conventions::{Choice, Rule};
        ///
        /// let winograd = [Choice::ScaleError(1e-5), Choice::AssumesFinite(true)];
        /// let convolutions = Rule::new(winograd).ops(["conv2d"]).devices(["gpu"]);
        /// ```
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Choice {
            $(#[doc = concat!("Sets [`Conventions::", stringify!($field), "`].")] $variant($type),)+
            $($(#[$doc])+ $other($other_type),)+
        }

        impl Choice {
            /// The name of each variant, as files and the protocol write it.
            #[doc(hidden)]
            pub const KEYS: &[&str] = &[$(stringify!($field),)+ $(stringify!($key),)+];
        }

        impl Conventions {
            /// The choice that sets each field to what it is.
            #[doc(hidden)]
            pub fn choices(self) -> Vec<Choice> {
                vec![$(Choice::$variant(self.$field)),+]
            }

            pub(crate) fn apply(&mut self, choice: &Choice) {
                match *choice {
                    $(Choice::$variant(value) => self.$field = value,)+
                    _ => {}
                }
            }
        }
    };
}

choices! {
    conventions {
        Halves(Halves) => halves,
        Indices(DType) => indices,
        Comparisons(DType) => comparisons,
        IntegerSums(Option<DType>) => integer_sums,
        IntegerDivision(Option<DType>) => integer_division,
        IntegerFunctions(Option<DType>) => integer_functions,
        Remainder(RemainderSign) => remainder,
        IntegerOverflow(Overflow) => integer_overflow,
        DivisionByZero(DivisionByZero) => division_by_zero,
        NanInMax(NanInMax) => nan_in_max,
        NanInSort(NanInSort) => nan_in_sort,
        F8Saturates(Option<bool>) => f8_saturates,
        FloatToIntSaturates(bool) => float_to_int_saturates,
        TakesEmpty(bool) => takes_empty,
        RefusesByPanic(bool) => refuses_by_panic,
        Promotion(Promotion) => promotion,
        CountsFromEnd(bool) => counts_from_end,
        CausalFromEnd(bool) => causal_from_end,
        NearestByCentres(bool) => nearest_by_centres,
    }
    others {
        /// Starts from a library's conventions.
        Preset(Preset) => preset,
        /// The first result must have this dtype.
        Result(DType) => result,
        /// A result must have the dtype of the data, unless another convention gives it one.
        KeepsDtype(bool) => keeps_dtype,
        /// The library defines a result for the `invalid` samples of these names, so they are not
        /// sent.
        Defines(Vec<String>) => defines,
        /// Products round their f32 factors to TF32.
        Tf32(bool) => tf32,
        /// Sums are accumulated in this float dtype. Wider data is accumulated as it is.
        Accumulator(DType) => accumulator,
        /// The error of functions such as `exp`: relative for results above 1, and absolute below.
        FunctionError(f64) => function_error,
        /// Subnormal operands may be read as zero.
        FlushesOperands(bool) => flushes_operands,
        /// A quotient may be off by this many ULPs.
        DivisionUlps(f64) => division_ulps,
        /// Nothing is promised where an operand or an answer is NaN or infinite, as under fast math.
        AssumesFinite(bool) => assumes_finite,
        /// Any element may be further off, by this share of the size of the whole result. That is so
        /// in a convolution by Winograd's method or by FFT, and where partial sums are rounded.
        ScaleError(f64) => scale_error,
        /// A product first brings its activations down to its weight. Beside a quantized weight it
        /// quantizes them to this dtype, with a scale for each block of the weight. Beside a
        /// narrower float it rounds them to that float.
        QuantizesActivations(DType) => quantizes_activations,
        /// The library refuses a call by aborting, after it has printed a line with this text. Any
        /// other abort stays a crash.
        RefusesByAbort(String) => refuses_by_abort,
    }
}

impl Choice {
    /// What is wrong with the value, as words that follow the name of the choice.
    #[doc(hidden)]
    pub fn mistake(&self) -> Option<&'static str> {
        match *self {
            Self::Accumulator(dtype) if !dtype.is_float() => Some("must be a float dtype"),
            Self::Indices(dtype) if !dtype.is_integer() => Some("must be an integer dtype"),
            Self::QuantizesActivations(dtype) if !dtype.is_integer() && !dtype.is_mini_float() => {
                Some("must be an integer dtype, or a float of at most 8 bits")
            }
            Self::RefusesByAbort(ref text) if text.trim().is_empty() => {
                Some("must be some text that the library prints before it aborts")
            }
            Self::FunctionError(size) | Self::DivisionUlps(size) | Self::ScaleError(size)
                if !(size.is_finite() && size >= 0.0) =>
            {
                Some("must be finite, and not negative")
            }
            _ => None,
        }
    }
}

impl Precision {
    pub(super) fn apply(&mut self, choice: &Choice) {
        match *choice {
            Choice::Tf32(tf32) => self.tf32 = tf32,
            Choice::Accumulator(dtype) => self.accumulator = Some(dtype),
            Choice::FunctionError(error) => self.set_function_error(DType::KNOWN, error),
            Choice::FlushesOperands(flushes) => self.flushes_operands = flushes,
            Choice::DivisionUlps(ulps) => self.division_ulps = ulps,
            Choice::AssumesFinite(assumes) => self.assumes_finite = assumes,
            Choice::QuantizesActivations(dtype) => self.activations = Some(dtype),
            Choice::ScaleError(error) => self.scale_error = error,
            _ => {}
        }
    }
}
