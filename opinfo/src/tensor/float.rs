//! Float formats: their limits, correct rounding, and their bits.

/// The precision and range of a binary float format.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FloatFormat {
    /// Significand bits, the implied one included.
    pub precision: i32,
    pub max: f64,
    pub min_normal: f64,
    /// How many bits a value has, if that is at most 8.
    bits: u32,
    specials: Specials,
    /// The greatest relative error of one rounding.
    pub unit: f64,
    pub min_subnormal: f64,
    min_exponent: i32,
}

/// Which codes of a format are not finite.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Specials {
    /// Those of the greatest exponent are the infinities and NaN.
    AsInIeee,
    /// The code of the greatest magnitude is NaN.
    LastIsNan,
    /// The code of -0 is NaN.
    NegativeZeroIsNan,
    /// The last code is NaN, and there is no sign and no zero.
    OfScale,
    None,
}

#[inline(always)]
pub(crate) const fn power_of_two(exponent: i32) -> f64 {
    if exponent >= -1022 {
        f64::from_bits(((exponent + 1023) as u64) << 52)
    } else {
        f64::from_bits(1 << (exponent + 1074))
    }
}

/// `value as f64`, without the slow 128-bit routine where it is not needed.
#[inline]
pub(crate) fn nearest_f64(value: i128) -> f64 {
    #[cold]
    #[inline(never)]
    fn wide(value: i128) -> f64 {
        value as f64
    }
    i64::try_from(value).map_or_else(|_| wide(value), |narrow| narrow as f64)
}

/// Whether `value` is an integer that `i64` holds.
#[inline(always)]
pub(crate) fn is_whole(value: f64) -> bool {
    // Every f64 from 2^52 on is whole. So adding 2^52 to a smaller value rounds that value to an
    // integer.
    const ANCHOR: f64 = power_of_two(52);
    let size = value.abs();
    if size < ANCHOR { (size + ANCHOR) - ANCHOR == size } else { size <= power_of_two(63) }
}

/// `value as i128`, without the slow 128-bit routine where it is not needed.
#[inline]
pub(crate) fn truncated(value: f64) -> i128 {
    #[cold]
    #[inline(never)]
    fn wide(value: f64) -> i128 {
        value as i128
    }
    if value.abs() < power_of_two(63) { (value as i64).into() } else { wide(value) }
}

impl FloatFormat {
    pub const F4E2M1: Self = Self::new(2, 0, 6.0).coded(4, Specials::None);
    pub const F6E2M3: Self = Self::new(4, 0, 7.5).coded(6, Specials::None);
    pub const F6E3M2: Self = Self::new(3, -2, 28.0).coded(6, Specials::None);
    pub const F8E4M3: Self = Self::new(4, -6, 448.0).coded(8, Specials::LastIsNan);
    pub const F8E5M2: Self = Self::new(3, -14, 57344.0).coded(8, Specials::AsInIeee);
    pub const F8E4M3FNUZ: Self = Self::new(4, -7, 240.0).coded(8, Specials::NegativeZeroIsNan);
    pub const F8E5M2FNUZ: Self = Self::new(3, -15, 57344.0).coded(8, Specials::NegativeZeroIsNan);
    pub const F8E8M0: Self = Self::new(1, -127, power_of_two(127)).coded(8, Specials::OfScale);
    pub const F16: Self = Self::new(11, -14, 65504.0);
    pub const BF16: Self = Self::new(8, -126, half::bf16::MAX.to_f64_const());
    pub const TF32: Self = Self::new(11, -126, f32::MAX as f64);
    pub const F32: Self = Self::new(24, -126, f32::MAX as f64);
    pub const F64: Self = Self::new(53, -1022, f64::MAX);

    /// Gives a format of at most 8 bits its codec.
    const fn coded(self, bits: u32, specials: Specials) -> Self {
        Self { bits, specials, ..self }
    }

    #[inline]
    pub fn has_infinity(&self) -> bool {
        self.specials == Specials::AsInIeee
    }

    #[inline]
    pub fn has_nan(&self) -> bool {
        self.specials != Specials::None
    }

    pub fn has_negative_zero(&self) -> bool {
        !matches!(self.specials, Specials::NegativeZeroIsNan | Specials::OfScale)
    }

    /// Whether it has only positive values.
    pub fn is_scale(&self) -> bool {
        self.specials == Specials::OfScale
    }

    /// Whether it has a value, if that is NaN or infinite.
    pub fn can_hold(&self, value: f64) -> bool {
        value.is_finite() || self.has_infinity() || value.is_nan() && self.has_nan()
    }

    const fn new(precision: i32, min_exponent: i32, max: f64) -> Self {
        Self {
            precision,
            max,
            min_normal: power_of_two(min_exponent),
            bits: 0,
            specials: Specials::AsInIeee,
            unit: power_of_two(-precision),
            min_subnormal: power_of_two(min_exponent + 1 - precision),
            min_exponent,
        }
    }

    /// The gap between the format's values around `value`.
    #[inline]
    pub fn ulp(&self, value: f64) -> f64 {
        let exponent = ((value.abs().min(self.max).to_bits() >> 52) as i32) - 1023;
        power_of_two(exponent.max(self.min_exponent) + 1 - self.precision)
    }

    /// Rounds to nearest, ties to even, in one step. Overflow gives infinity in every format.
    #[inline]
    pub fn round(&self, value: f64) -> f64 {
        if self.precision == Self::F64.precision {
            return value;
        }
        // Around `anchor`, f64 values are spaced as the format's values are around `value`. So
        // adding it rounds to the format.
        let anchor = self.ulp(value) * power_of_two(52);
        let rounded = (value.abs() + anchor) - anchor;
        (if rounded > self.max { f64::INFINITY } else { rounded }).copysign(value)
    }

    /// Rounds an integer in one step; going through `f64` would round twice above 2^53.
    pub fn round_integer(&self, value: i128) -> f64 {
        let magnitude = value.unsigned_abs();
        if magnitude >> 53 == 0 || self.precision == Self::F64.precision {
            return self.round(nearest_f64(value));
        }
        let dropped = (128 - magnitude.leading_zeros()).saturating_sub(53);
        let kept = magnitude >> dropped;
        let rounded_to_odd = kept | u128::from(kept << dropped != magnitude);
        let wide = rounded_to_odd as f64 * power_of_two(dropped as i32);
        self.round(wide.copysign(value as f64))
    }

    /// The value of a code in a format of at most 8 bits.
    #[inline]
    pub fn decode_mini(&self, code: u8) -> f64 {
        let (sign, fraction_bits) = (1 << (self.bits - 1), self.precision - 1);
        match self.specials {
            Specials::OfScale if code == u8::MAX => return f64::NAN,
            Specials::OfScale => return power_of_two(i32::from(code) + self.min_exponent),
            Specials::NegativeZeroIsNan if code == sign => return f64::NAN,
            _ => {}
        }
        let exponent = i32::from(code & (sign - 1)) >> fraction_bits;
        let fraction = i32::from(code) & ((1 << fraction_bits) - 1);
        let significand = fraction | (exponent.min(1) << fraction_bits);
        let scale = self.min_subnormal * power_of_two((exponent - 1).max(0));
        let magnitude = match f64::from(significand) * scale {
            finite if finite <= self.max => finite,
            _ if self.has_infinity() && fraction == 0 => f64::INFINITY,
            _ => f64::NAN,
        };
        if code & sign == 0 { magnitude } else { -magnitude }
    }

    /// The nearest code in a format of at most 8 bits. Without infinities, overflow gives NaN.
    /// Without NaN too, it gives the largest value, and NaN gives zero.
    #[inline]
    pub fn encode_mini(&self, value: f64) -> u8 {
        let (top, magnitude) = (1 << (self.bits - 1), self.round(value).abs());
        let is_lost = magnitude.is_nan() || magnitude.is_infinite() && !self.has_infinity();
        let finite = magnitude.min(self.max);
        let ulp = self.ulp(finite);
        let binade = ((ulp.to_bits() - self.min_subnormal.to_bits()) >> 52) as u32;
        let code = ((binade << (self.precision - 1)) + (finite / ulp) as u32) as u8;
        let sign = if value.is_sign_negative() { top } else { 0 };
        match self.specials {
            Specials::OfScale if is_lost || value <= 0.0 => u8::MAX,
            Specials::OfScale => binade as u8,
            Specials::NegativeZeroIsNan if is_lost => top,
            Specials::NegativeZeroIsNan if code == 0 => 0,
            Specials::None if value.is_nan() => 0,
            Specials::None => sign | code,
            _ if is_lost => sign | (top - 1),
            _ => sign | (code + u8::from(magnitude.is_infinite())),
        }
    }
}
