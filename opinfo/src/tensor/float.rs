//! Float formats: their limits, correct rounding, and their bits.

/// The precision and range of a binary float format.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FloatFormat {
    /// Significand bits, the implied one included.
    pub precision: i32,
    pub max: f64,
    pub min_normal: f64,
    pub has_infinity: bool,
    /// The greatest relative error of one rounding.
    pub unit: f64,
    pub min_subnormal: f64,
    min_exponent: i32,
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
    pub const F8E4M3: Self = Self { has_infinity: false, ..Self::new(4, -6, 448.0) };
    pub const F8E5M2: Self = Self::new(3, -14, 57344.0);
    pub const F16: Self = Self::new(11, -14, 65504.0);
    pub const BF16: Self = Self::new(8, -126, half::bf16::MAX.to_f64_const());
    pub const TF32: Self = Self::new(11, -126, f32::MAX as f64);
    pub const F32: Self = Self::new(24, -126, f32::MAX as f64);
    pub const F64: Self = Self::new(53, -1022, f64::MAX);

    const fn new(precision: i32, min_exponent: i32, max: f64) -> Self {
        Self {
            precision,
            max,
            min_normal: power_of_two(min_exponent),
            has_infinity: true,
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

    /// The value of a byte in an 8-bit format.
    #[inline]
    pub fn decode_f8(&self, byte: u8) -> f64 {
        let fraction_bits = self.precision - 1;
        let exponent = i32::from(byte & 0x7f) >> fraction_bits;
        let fraction = i32::from(byte) & ((1 << fraction_bits) - 1);
        let significand = fraction | (exponent.min(1) << fraction_bits);
        let scale = self.min_subnormal * power_of_two((exponent - 1).max(0));
        let magnitude = match f64::from(significand) * scale {
            finite if finite <= self.max => finite,
            _ if self.has_infinity && fraction == 0 => f64::INFINITY,
            _ => f64::NAN,
        };
        if byte & 0x80 == 0 { magnitude } else { -magnitude }
    }

    /// The nearest byte in an 8-bit format. Without infinities, overflow gives NaN.
    #[inline]
    pub fn encode_f8(&self, value: f64) -> u8 {
        let sign = if value.is_sign_negative() { 0x80 } else { 0 };
        let magnitude = self.round(value).abs();
        if magnitude.is_nan() || (magnitude.is_infinite() && !self.has_infinity) {
            return sign | 0x7f;
        }
        let finite = magnitude.min(self.max);
        let ulp = self.ulp(finite);
        let binade = ((ulp.to_bits() - self.min_subnormal.to_bits()) >> 52) as u32;
        let byte = (binade << (self.precision - 1)) + (finite / ulp) as u32;
        sign | (byte as u8 + u8::from(magnitude.is_infinite()))
    }
}
