//! The element types that are probed.

use super::{BlockFormat, FloatFormat};
use crate::names::{UnknownName, named};

/// Makes [`DType`] from its table. A row is a dtype's name, its bits (those of a code, in a block
/// format), its class, and the other spellings of its name.
macro_rules! dtypes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $bits:literal, $class:expr, $aliases:expr;)+) => {
        /// The element type of a tensor, or the block format that its elements are stored in.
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
            $($(#[$doc])* $variant),+
        }

        named!(DType::KNOWN, "dtype", { $($variant => $name),+ }, alias);

        const TABLE: &[Row] = &[$(Row { bits: $bits, class: $class, aliases: &$aliases }),+];
    };
}

dtypes! {
    /// One byte, 0 or 1.
    Bool = "bool", 8, Class::Bool, ["boolean"];
    /// Unsigned, 8 bits.
    U8 = "u8", 8, Class::Unsigned, ["uint8"];
    /// Unsigned, 16 bits.
    U16 = "u16", 16, Class::Unsigned, ["uint16"];
    /// Unsigned, 32 bits.
    U32 = "u32", 32, Class::Unsigned, ["uint32"];
    /// Unsigned, 64 bits.
    U64 = "u64", 64, Class::Unsigned, ["uint64"];
    /// Signed, 8 bits.
    I8 = "i8", 8, Class::Signed, ["int8"];
    /// Signed, 16 bits.
    I16 = "i16", 16, Class::Signed, ["int16", "short"];
    /// Signed, 32 bits.
    I32 = "i32", 32, Class::Signed, ["int32", "int"];
    /// Signed, 64 bits.
    I64 = "i64", 64, Class::Signed, ["int64", "long"];
    /// The OCP 8-bit float without infinities, which is PyTorch's `float8_e4m3fn`. Its largest
    /// value is 448.
    F8E4M3 = "f8e4m3", 8, Class::MiniFloat(&FloatFormat::F8E4M3), ["float8_e4m3fn", "float8e4m3fn", "f8_e4m3", "e4m3"];
    /// The OCP 8-bit float with infinities. Its largest value is 57,344.
    F8E5M2 = "f8e5m2", 8, Class::MiniFloat(&FloatFormat::F8E5M2), ["float8_e5m2", "float8e5m2", "f8_e5m2", "e5m2"];
    /// IEEE binary16.
    F16 = "f16", 16, Class::HalfFloat(&FloatFormat::F16), ["float16", "fp16", "half"];
    /// bfloat16: the upper half of an `f32`.
    BF16 = "bf16", 16, Class::HalfFloat(&FloatFormat::BF16), ["bfloat16"];
    /// IEEE binary32.
    F32 = "f32", 32, Class::WideFloat(&FloatFormat::F32), ["float32", "fp32", "float"];
    /// IEEE binary64.
    F64 = "f64", 64, Class::WideFloat(&FloatFormat::F64), ["float64", "fp64", "double"];
    /// Two `f32`s: the real part, and then the imaginary one.
    C64 = "c64", 64, Class::Complex(F32), ["complex64", "cfloat"];
    /// Two `f64`s: the real part, and then the imaginary one.
    C128 = "c128", 128, Class::Complex(F64), ["complex128", "cdouble"];
    /// The 8-bit float of AMD and Graphcore, without infinities or -0. Its largest value is 240.
    F8E4M3FNUZ = "f8e4m3fnuz", 8, Class::MiniFloat(&FloatFormat::F8E4M3FNUZ), ["float8_e4m3fnuz", "float8e4m3fnuz", "e4m3fnuz"];
    /// The same with one more bit of exponent. Its largest value is 57,344.
    F8E5M2FNUZ = "f8e5m2fnuz", 8, Class::MiniFloat(&FloatFormat::F8E5M2FNUZ), ["float8_e5m2fnuz", "float8e5m2fnuz", "e5m2fnuz"];
    /// A power of two from 2^-127 to 2^127, or NaN. It serves as a scale.
    F8E8M0 = "f8e8m0", 8, Class::MiniFloat(&FloatFormat::F8E8M0), ["float8_e8m0fnu", "float8e8m0", "e8m0"];
    /// A 6-bit float without NaN or infinities. Its largest value is 7.5.
    F6E2M3 = "f6e2m3", 6, Class::MiniFloat(&FloatFormat::F6E2M3), ["float6_e2m3fn", "float6e2m3", "e2m3"];
    /// A 6-bit float without NaN or infinities. Its largest value is 28.
    F6E3M2 = "f6e3m2", 6, Class::MiniFloat(&FloatFormat::F6E3M2), ["float6_e3m2fn", "float6e3m2", "e3m2"];
    /// The 4-bit float, without NaN or infinities. Its largest value is 6.
    F4E2M1 = "f4e2m1", 4, Class::MiniFloat(&FloatFormat::F4E2M1), ["float4_e2m1fn", "float4_e2m1fn_x2", "float4e2m1", "e2m1", "fp4"];
    /// Signed, 4 bits.
    I4 = "i4", 4, Class::Signed, ["int4"];
    /// Unsigned, 4 bits.
    U4 = "u4", 4, Class::Unsigned, ["uint4"];
    /// Blocks of an f8e8m0 scale and 32 codes in f8e4m3.
    MXFP8 = "mxfp8", 8, Class::Blocks(&BlockFormat::MXFP8), [];
    /// Blocks of an f8e8m0 scale and 32 codes in f4e2m1, laid out as in GGUF.
    MXFP4 = "mxfp4", 4, Class::Blocks(&BlockFormat::MXFP4), [];
    /// An f8e4m3 scale for each 16 codes in f4e2m1, laid out as in GGUF: in blocks of 64.
    NVFP4 = "nvfp4", 4, Class::Blocks(&BlockFormat::NVFP4), [];
    /// ggml's blocks of 32 codes of 4 bits, with a scale.
    Q4_0 = "q4_0", 4, Class::Blocks(&BlockFormat::Q4_0), [];
    /// ggml's blocks of 32 codes of 4 bits, with a scale and an offset.
    Q4_1 = "q4_1", 4, Class::Blocks(&BlockFormat::Q4_1), [];
    /// ggml's blocks of 32 codes of 5 bits, with a scale.
    Q5_0 = "q5_0", 5, Class::Blocks(&BlockFormat::Q5_0), [];
    /// ggml's blocks of 32 codes of 5 bits, with a scale and an offset.
    Q5_1 = "q5_1", 5, Class::Blocks(&BlockFormat::Q5_1), [];
    /// ggml's blocks of 32 codes of 8 bits, with a scale.
    Q8_0 = "q8_0", 8, Class::Blocks(&BlockFormat::Q8_0), [];
    /// ggml's blocks of 256 codes of 2 bits, with a scale and an offset for each 16.
    Q2K = "q2_k", 2, Class::Blocks(&BlockFormat::Q2_K), ["q2k"];
    /// ggml's blocks of 256 codes of 3 bits, with a scale for each 16.
    Q3K = "q3_k", 3, Class::Blocks(&BlockFormat::Q3_K), ["q3k"];
    /// ggml's blocks of 256 codes of 4 bits, with a scale and an offset for each 32.
    Q4K = "q4_k", 4, Class::Blocks(&BlockFormat::Q4_K), ["q4k"];
    /// ggml's blocks of 256 codes of 5 bits, with a scale and an offset for each 32.
    Q5K = "q5_k", 5, Class::Blocks(&BlockFormat::Q5_K), ["q5k"];
    /// ggml's blocks of 256 codes of 6 bits, with a scale for each 16.
    Q6K = "q6_k", 6, Class::Blocks(&BlockFormat::Q6_K), ["q6k"];
    /// ggml's blocks of 32 codes of 4 bits, which stand for unevenly spaced values, with a scale.
    IQ4NL = "iq4_nl", 4, Class::Blocks(&BlockFormat::IQ4_NL), ["iq4nl"];
}

use DType::*;

struct Row {
    bits: u32,
    class: Class,
    aliases: &'static [&'static str],
}

/// What kind of number a dtype holds, which also says how its bits are read.
#[derive(Clone, Copy)]
pub(crate) enum Class {
    Bool,
    Unsigned,
    /// In two's complement.
    Signed,
    /// A float of at most 8 bits. Its format alone decodes it, and kernels may saturate in it.
    MiniFloat(&'static FloatFormat),
    /// A float of 16 bits, which kernels widen to compute with.
    HalfFloat(&'static FloatFormat),
    /// A float that the CPU computes in.
    WideFloat(&'static FloatFormat),
    /// Two parts of this dtype.
    Complex(DType),
    /// Runs of elements along the last axis share their scales.
    Blocks(&'static BlockFormat),
}

/// The dtype that another library's spelling means. `None` if the spelling is unknown.
fn alias(name: &str) -> Option<Result<DType, UnknownName>> {
    let bare = name.rsplit(['.', ':']).next()?;
    let meanings = match bare {
        "byte" => "it is i8 in NumPy and u8 in PyTorch, so write one of those",
        "float8_e4m3" => {
            "in ml_dtypes it is a format with infinities, which opinfo does not have. For the one \
             without, write f8e4m3 or float8_e4m3fn"
        }
        _ => {
            let is_meant =
                |dtype: &DType| dtype.name() == bare || dtype.row().aliases.contains(&bare);
            return DType::KNOWN.iter().copied().find(is_meant).map(Ok);
        }
    };
    Some(Err(UnknownName::ambiguous("dtype", bare, meanings)))
}

impl DType {
    /// The dtypes that all devices are probed in by default, from `Bool` to `C128`. The list never
    /// grows, since an adapter cannot know a dtype that is newer than itself.
    pub const ALL: &'static [Self] = Self::KNOWN.split_at(F8E4M3FNUZ as usize).0;
    /// The other dtypes and the block formats. They are probed only on a device that
    /// [lists them](crate::Device::extra_dtypes). Later releases may add to the list.
    pub const EXTRA: &'static [Self] = Self::KNOWN.split_at(F8E4M3FNUZ as usize).1;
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

    /// Bytes per element, rounded up. [`Self::bytes_for`] counts packed elements and blocks too.
    #[inline]
    pub fn size(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// How many elements a block has. That is 1 unless this is a block format.
    pub fn block_len(self) -> usize {
        self.blocks().map_or(1, |format| format.len)
    }

    /// How many bytes a tensor of this shape takes. `None` if its last axis is not whole blocks, or
    /// the number overflows.
    ///
    /// ```
    /// use opinfo::DType;
    ///
    /// assert_eq!(DType::I4.bytes_for(&[3, 3]), Some(5));
    /// assert_eq!(DType::Q4_0.bytes_for(&[3, 64]), Some(6 * 18));
    /// assert_eq!(DType::Q4_0.bytes_for(&[64, 3]), None);
    /// ```
    #[inline]
    pub fn bytes_for(self, shape: &[usize]) -> Option<usize> {
        let count = shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length))?;
        match self.blocks() {
            Some(format) if !shape.last()?.is_multiple_of(format.len) => None,
            Some(format) => (count / format.len).checked_mul(format.bytes),
            None => Some(count.checked_mul(self.bits() as usize)?.div_ceil(8)),
        }
    }

    /// Whether this is one of [`Self::EXTRA`].
    #[doc(hidden)]
    pub fn is_extra(self) -> bool {
        self as usize >= Self::ALL.len()
    }

    /// Whether its elements do not each have bytes of their own.
    #[doc(hidden)]
    #[inline]
    pub fn is_packed(self) -> bool {
        self.bits() < 8 || self.blocks().is_some()
    }

    #[inline]
    pub(crate) fn blocks(self) -> Option<&'static BlockFormat> {
        if let Class::Blocks(format) = self.class() { Some(format) } else { None }
    }

    /// The least and the greatest finite value of an integer or a float.
    pub(crate) fn range(self) -> (f64, f64) {
        match self.format() {
            Some(format) if format.is_scale() => (format.min_normal, format.max),
            Some(format) => (-format.max, format.max),
            None => (self.exact_integers().0 as f64, self.exact_integers().1 as f64),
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
        matches!(self.class(), Class::Complex(_))
    }

    #[inline]
    fn row(self) -> &'static Row {
        &TABLE[self as usize]
    }

    #[inline]
    pub(crate) fn bits(self) -> u32 {
        self.row().bits
    }

    #[inline]
    pub(crate) fn class(self) -> Class {
        self.row().class
    }

    /// Whether this is a float of at most 8 bits.
    #[doc(hidden)]
    #[inline]
    pub fn is_mini_float(self) -> bool {
        matches!(self.class(), Class::MiniFloat(_))
    }

    /// The dtype of each part of a complex number. A real dtype is its own.
    #[inline]
    pub(crate) fn part(self) -> Self {
        if let Class::Complex(part) = self.class() { part } else { self }
    }

    /// The format of a real float. `None` for every other dtype.
    #[inline]
    pub(crate) fn format(self) -> Option<&'static FloatFormat> {
        match self.class() {
            Class::MiniFloat(format) | Class::HalfFloat(format) | Class::WideFloat(format) => {
                Some(format)
            }
            Class::Bool
            | Class::Unsigned
            | Class::Signed
            | Class::Complex(_)
            | Class::Blocks(_) => None,
        }
    }

    /// Whether this is a signed or an unsigned integer, which `Bool` is not.
    #[doc(hidden)]
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.class(), Class::Signed | Class::Unsigned)
    }

    /// Whether the dtype holds negative numbers.
    #[doc(hidden)]
    #[inline]
    pub fn is_signed(self) -> bool {
        !matches!(self.class(), Class::Bool | Class::Unsigned)
    }

    /// Whether every value of `narrow` is one of this dtype too.
    #[doc(hidden)]
    pub fn holds_all_of(self, narrow: Self) -> bool {
        match (self.part().format(), narrow.part().format()) {
            _ if self == narrow => true,
            _ if narrow.is_complex() && !self.is_complex() => false,
            _ if self.blocks().or(narrow.blocks()).is_some() => self == F64,
            (Some(wide), Some(narrow)) => {
                wide.precision >= narrow.precision
                    && wide.max >= narrow.max
                    && wide.min_subnormal <= narrow.min_subnormal
            }
            (None, Some(_)) => false,
            (_, None) => {
                let (wide, narrow) = (self.exact_integers(), narrow.exact_integers());
                wide.0 <= narrow.0 && wide.1 >= narrow.1
            }
        }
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

/// Every name of a dtype or of a group, with the dtypes that it stands for.
pub fn dtype_spellings() -> impl Iterator<Item = (&'static str, &'static [DType])> {
    let of_dtypes = DType::KNOWN.iter().flat_map(|dtype| {
        let names = dtype.row().aliases.iter().copied().chain([dtype.name()]);
        names.map(move |name| (name, std::slice::from_ref(dtype)))
    });
    of_dtypes.chain(GROUPS)
}

/// Reads the name of a dtype, or of a group such as `floats`.
pub fn parse_dtypes(given: &str) -> Result<Vec<DType>, UnknownName> {
    let group = GROUPS.iter().find(|g| g.0.eq_ignore_ascii_case(given.trim()));
    match (group, given.parse::<DType>()) {
        (Some((_, members)), _) => Ok(members.to_vec()),
        (None, Ok(dtype)) => Ok(vec![dtype]),
        (None, Err(error)) if error.is_ambiguous() => Err(error),
        // No name of opinfo's own looks like this, so it is likely another library's.
        (None, Err(_)) if given.len() > 6 && given.ends_with(|c: char| c.is_ascii_digit()) => {
            Err(UnknownName::new("dtype", given, dtype_spellings().map(|spelling| spelling.0)))
        }
        (None, Err(_)) => {
            let dtypes = DType::KNOWN.iter().map(|dtype| dtype.name());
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
    fn each_listed_spelling_is_read_as_its_dtypes() {
        for (name, dtypes) in dtype_spellings() {
            assert_eq!(parse_dtypes(name).as_deref(), Ok(dtypes), "{name}");
        }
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
