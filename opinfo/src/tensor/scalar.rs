//! One element of a tensor, and its bytes in each dtype.

use std::fmt;

use half::{bf16, f16};

use super::{DType, nearest_f64, truncated};

/// One element. Integers and booleans never pass through a float.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scalar {
    /// An integer, or a boolean as 0 or 1.
    Int(i128),
    /// A float of any width.
    Float(f64),
    /// A real part and an imaginary one.
    Complex(f64, f64),
}

impl Scalar {
    /// The nearest `f64`, which for a complex number is its real part.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => nearest_f64(value),
            Self::Float(value) | Self::Complex(value, _) => value,
        }
    }

    /// The real part and the imaginary one.
    #[inline]
    pub(crate) fn parts(self) -> [Self; 2] {
        match self {
            Self::Complex(real, imaginary) => [Self::Float(real), Self::Float(imaginary)],
            real => [real, Self::Int(0)],
        }
    }

    /// The element that these little-endian bytes hold. A packed one has a byte to itself.
    #[inline]
    pub fn decode(dtype: DType, bytes: &[u8]) -> Self {
        if dtype.is_complex() {
            return Self::decode_complex(dtype, bytes);
        }
        Self::of_bits(dtype, bits_of(bytes))
    }

    /// The element of a real dtype that has these bits.
    #[inline]
    pub(crate) fn of_bits(dtype: DType, bits: u64) -> Self {
        match (dtype, dtype.format()) {
            (DType::F16, _) => Self::Float(f16::from_bits(bits as u16).to_f64()),
            (DType::BF16, _) => Self::Float(bf16::from_bits(bits as u16).to_f32().into()),
            (DType::F32, _) => Self::Float(f32::from_bits(bits as u32).into()),
            (DType::F64, _) => Self::Float(f64::from_bits(bits)),
            (_, Some(format)) => Self::Float(format.decode_mini(bits as u8)),
            _ if dtype.is_signed() => {
                let unused = 64 - dtype.bits();
                Self::Int(((bits << unused) as i64 >> unused).into())
            }
            _ => Self::Int(bits.into()),
        }
    }

    fn decode_complex(dtype: DType, bytes: &[u8]) -> Self {
        let (real, imaginary) = bytes.split_at(dtype.part().size());
        let [real, imaginary] = [real, imaginary].map(|part| Self::decode(dtype.part(), part));
        Self::Complex(real.to_f64(), imaginary.to_f64())
    }

    /// The bits of this value in a real `dtype`. Floats round to nearest, and integers truncate and
    /// wrap.
    #[inline]
    pub fn encode(self, dtype: DType) -> u64 {
        let Some(format) = dtype.format() else {
            let whole = match self {
                _ if dtype == DType::Bool => i128::from(self.to_f64() != 0.0),
                Self::Int(value) => value,
                Self::Float(value) | Self::Complex(value, _) => truncated(value),
            };
            return whole as u64 & (u64::MAX >> (64 - dtype.bits()));
        };
        // Rounded here, since `half` rounds an f64 twice. The conversions below are then exact.
        let value = match self {
            Self::Int(value) => format.round_integer(value),
            // Its codec rounds. A scale must not become zero before, since it has none.
            Self::Float(value) | Self::Complex(value, _) if dtype.is_mini_float() => value,
            Self::Float(value) | Self::Complex(value, _) => format.round(value),
        };
        match dtype {
            DType::F16 => f16::from_f32(value as f32).to_bits().into(),
            DType::BF16 => bf16::from_f32(value as f32).to_bits().into(),
            DType::F32 => (value as f32).to_bits().into(),
            DType::F64 => value.to_bits(),
            _ => format.encode_mini(value).into(),
        }
    }

    /// This value as `dtype` stores it. In a block format that depends on its neighbours, so it
    /// stays as it is.
    pub fn rounded(self, dtype: DType) -> Self {
        if dtype.blocks().is_some() {
            return Self::Float(self.to_f64());
        }
        if dtype.is_complex() {
            let [real, imaginary] = self.parts().map(|part| part.rounded(dtype.part()).to_f64());
            return Self::Complex(real, imaginary);
        }
        Self::of_bits(dtype, self.encode(dtype))
    }

    /// The shortest text that reads back as this value in `dtype`.
    pub fn display(self, dtype: DType) -> String {
        match self {
            Self::Int(value @ (0 | 1)) if dtype == DType::Bool => (value == 1).to_string(),
            Self::Complex(..) => complex_text(self.parts().map(|part| part.display(dtype.part()))),
            Self::Float(value)
                if value.is_finite() && value.fract() != 0.0 || value.abs() > 1e7 =>
            {
                let digits = (0..17).filter_map(|n| format!("{value:.n$e}").parse().ok());
                let mut candidates = digits.map(Self::Float);
                let same = candidates.find(|short| short.rounded(dtype) == self);
                same.unwrap_or(self).to_string()
            }
            _ => self.to_string(),
        }
    }
}

#[inline]
fn bits_of(bytes: &[u8]) -> u64 {
    match *bytes {
        [a] => a.into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => u64::from_le_bytes(bytes.try_into().expect("an element has at most 8 bytes")),
    }
}

fn complex_text([real, imaginary]: [String; 2]) -> String {
    let sign = if imaginary.starts_with('-') { "" } else { "+" };
    format!("{real}{sign}{imaginary}i")
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) if value == 0.0 || (1e-4..1e9).contains(&value.abs()) => {
                write!(f, "{value}")
            }
            Self::Float(value) => write!(f, "{value:e}"),
            Self::Complex(..) => f.write_str(&complex_text(self.parts().map(|p| p.to_string()))),
        }
    }
}

impl From<f64> for Scalar {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl From<i128> for Scalar {
    fn from(value: i128) -> Self {
        Self::Int(value)
    }
}
