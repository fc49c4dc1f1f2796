//! The element types that are probed.

use super::FloatFormat;
use crate::names::{UnknownName, named};

/// The element type of a tensor.
///
/// Parsing also takes other libraries' spellings:
///
/// ```
/// use opinfo::DType;
///
/// assert_eq!("torch.bfloat16".parse(), Ok(DType::BF16));
/// assert_eq!("half".parse(), Ok(DType::F16));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DType {
    /// One byte, 0 or 1.
    Bool,
    /// Unsigned, 8 bits.
    U8,
    /// Unsigned, 16 bits.
    U16,
    /// Unsigned, 32 bits.
    U32,
    /// Unsigned, 64 bits.
    U64,
    /// Signed, 8 bits.
    I8,
    /// Signed, 16 bits.
    I16,
    /// Signed, 32 bits.
    I32,
    /// Signed, 64 bits.
    I64,
    /// The OCP 8-bit float without infinities, which is PyTorch's `float8_e4m3fn`. Its largest
    /// value is 448.
    F8E4M3,
    /// The OCP 8-bit float with infinities. Its largest value is 57,344.
    F8E5M2,
    /// IEEE binary16.
    F16,
    /// bfloat16: the upper half of an `f32`.
    BF16,
    /// IEEE binary32.
    F32,
    /// IEEE binary64.
    F64,
    /// Two `f32`s: the real part, and then the imaginary one.
    C64,
    /// Two `f64`s: the real part, and then the imaginary one.
    C128,
}

use DType::*;

named!(DType, "dtype", {
    Bool => "bool", U8 => "u8", U16 => "u16", U32 => "u32", U64 => "u64",
    I8 => "i8", I16 => "i16", I32 => "i32", I64 => "i64",
    F8E4M3 => "f8e4m3", F8E5M2 => "f8e5m2", F16 => "f16", BF16 => "bf16", F32 => "f32", F64 => "f64",
    C64 => "c64", C128 => "c128",
}, alias);

/// The dtype that another library's spelling means. `None` if the spelling is unknown.
fn alias(name: &str) -> Option<Result<DType, UnknownName>> {
    let bare = name.rsplit(['.', ':']).next()?;
    let ambiguous = |meanings| Some(Err(UnknownName::ambiguous("dtype", bare, meanings)));
    Some(Ok(match bare {
        "byte" => return ambiguous("it is i8 in NumPy and u8 in PyTorch, so write one of those"),
        "float8_e4m3" => {
            return ambiguous(
                "in ml_dtypes it is a format with infinities, which opinfo does not have. For the \
                 one without, write f8e4m3 or float8_e4m3fn",
            );
        }
        "boolean" => Bool,
        "uint8" => U8,
        "uint16" => U16,
        "uint32" => U32,
        "uint64" => U64,
        "int8" => I8,
        "int16" | "short" => I16,
        "int32" | "int" => I32,
        "int64" | "long" => I64,
        "float8_e4m3fn" | "float8e4m3fn" | "f8_e4m3" | "e4m3" => F8E4M3,
        "float8_e5m2" | "float8e5m2" | "f8_e5m2" | "e5m2" => F8E5M2,
        "float16" | "fp16" | "half" => F16,
        "bfloat16" => BF16,
        "float32" | "fp32" | "float" => F32,
        "float64" | "fp64" | "double" => F64,
        "complex64" | "cfloat" => C64,
        "complex128" | "cdouble" => C128,
        _ => return DType::ALL.iter().copied().find(|d| d.name() == bare).map(Ok),
    }))
}

impl DType {
    /// The floats of 16 bits and more: `floats` in a claims file. The list never grows.
    ///
    /// ```
    /// use opinfo::{DType, Host, OpInfo, ops};
    ///
    /// let neg = OpInfo::<Host>::standard(ops::NEG).dtypes("cpu", [DType::INTS, DType::FLOATS].concat());
    /// ```
    pub const FLOATS: &'static [Self] = &[F16, BF16, F32, F64];
    /// The signed and unsigned integers: `ints` in a claims file. The list never grows.
    pub const INTS: &'static [Self] = &[U8, U16, U32, U64, I8, I16, I32, I64];

    /// Bytes per element.
    #[inline]
    pub fn size(self) -> usize {
        match self {
            Bool | U8 | I8 | F8E4M3 | F8E5M2 => 1,
            U16 | I16 | F16 | BF16 => 2,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 | C64 => 8,
            C128 => 16,
        }
    }

    /// Whether this is a real float of any width.
    #[inline]
    pub fn is_float(self) -> bool {
        self.format().is_some()
    }

    /// Whether this is `C64` or `C128`.
    #[inline]
    pub fn is_complex(self) -> bool {
        self.part() != self
    }

    /// The dtype of each part of a complex number. A real dtype is its own.
    #[inline]
    pub(crate) fn part(self) -> Self {
        match self {
            C64 => F32,
            C128 => F64,
            real => real,
        }
    }

    /// The format of a real float. `None` for every other dtype.
    #[inline]
    pub(crate) fn format(self) -> Option<&'static FloatFormat> {
        Some(match self {
            F8E4M3 => &FloatFormat::F8E4M3,
            F8E5M2 => &FloatFormat::F8E5M2,
            F16 => &FloatFormat::F16,
            BF16 => &FloatFormat::BF16,
            F32 => &FloatFormat::F32,
            F64 => &FloatFormat::F64,
            _ => return None,
        })
    }

    #[inline]
    pub(crate) fn is_signed(self) -> bool {
        !matches!(self, Bool | U8 | U16 | U32 | U64)
    }

    #[inline]
    pub(crate) fn bits(self) -> u32 {
        8 * self.size() as u32
    }

    /// The least and greatest of the consecutive integers that the dtype holds.
    pub(crate) fn exact_integers(self) -> (i128, i128) {
        match self.part().format() {
            Some(format) => (-(1 << format.precision), 1 << format.precision),
            None if self == Bool => (0, 1),
            None if self.is_signed() => (-1 << (self.bits() - 1), (1 << (self.bits() - 1)) - 1),
            None => (0, (1 << self.bits()) - 1),
        }
    }
}

/// The names that stand for several dtypes.
const GROUPS: [(&str, &[DType]); 6] = [
    ("floats", DType::FLOATS),
    ("ints", DType::INTS),
    ("signed", &[I8, I16, I32, I64]),
    ("unsigned", &[U8, U16, U32, U64]),
    ("f8", &[F8E4M3, F8E5M2]),
    ("complex", &[C64, C128]),
];

/// Reads the name of a dtype, or of a group such as `floats`.
pub fn parse_dtypes(given: &str) -> Result<Vec<DType>, UnknownName> {
    let group = GROUPS.iter().find(|g| g.0.eq_ignore_ascii_case(given.trim()));
    match (group, given.parse::<DType>()) {
        (Some((_, members)), _) => Ok(members.to_vec()),
        (None, Ok(dtype)) => Ok(vec![dtype]),
        (None, Err(error)) if error.is_ambiguous() => Err(error),
        (None, Err(_)) => {
            let dtypes = DType::ALL.iter().map(|dtype| dtype.name());
            let valid = dtypes.chain(GROUPS.iter().map(|group| group.0));
            Err(UnknownName::new("dtype", given, valid))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_other_spellings_and_groups() {
        assert_eq!(parse_dtypes(" BF16 "), Ok(vec![BF16]));
        assert_eq!(parse_dtypes("DType::F32"), Ok(vec![F32]));
        assert_eq!(parse_dtypes("np.uint8"), Ok(vec![U8]));
        assert_eq!(parse_dtypes("Floats"), Ok(vec![F16, BF16, F32, F64]));
    }

    #[test]
    fn a_name_that_libraries_use_for_different_dtypes_is_ambiguous() {
        for name in ["byte", "np.byte", "float8_e4m3", "ml_dtypes.Float8_E4M3"] {
            let error = parse_dtypes(name).unwrap_err().to_string();
            assert!(error.starts_with("ambiguous dtype"), "{error}");
        }
        assert_eq!(parse_dtypes("float8_e4m3fn"), Ok(vec![F8E4M3]));
    }

    #[test]
    fn suggests_the_nearest_dtype() {
        let error = parse_dtypes("bf61").unwrap_err().to_string();
        assert!(error.contains(r#"did you mean "bf16"?"#), "{error}");
    }

    #[test]
    fn integer_ranges_match_the_language() {
        assert_eq!(I8.exact_integers(), (i8::MIN.into(), i8::MAX.into()));
        assert_eq!(U64.exact_integers(), (0, u64::MAX.into()));
        assert_eq!(BF16.exact_integers(), (-256, 256));
    }
}
