//! The narrow float formats, on every value and every rounding midpoint.

use half::{bf16, f16};
use opinfo_core::DType::{self, BF16, F8E4M3, F8E5M2, F16, F32};
use opinfo_core::Scalar;

/// A format as its standard defines it.
struct Format {
    dtype: DType,
    exponent_bits: i32,
    fraction_bits: i32,
    max: f64,
}

const FORMATS: [Format; 4] = [
    Format { dtype: F8E4M3, exponent_bits: 4, fraction_bits: 3, max: 448.0 },
    Format { dtype: F8E5M2, exponent_bits: 5, fraction_bits: 2, max: 57344.0 },
    Format { dtype: F16, exponent_bits: 5, fraction_bits: 10, max: 65504.0 },
    Format { dtype: BF16, exponent_bits: 8, fraction_bits: 7, max: 3.389_531_389_251_535_5e38 },
];

impl Format {
    fn sign_bit(&self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The value of `bits` without a sign, as if no bit pattern stood for infinity or NaN.
    fn magnitude(&self, bits: u64) -> f64 {
        let (exponent, unit) = ((bits >> self.fraction_bits) as i32, 1 << self.fraction_bits);
        let fraction = (bits % unit) as f64 / unit as f64;
        let bias = (1 << (self.exponent_bits - 1)) - 1;
        match exponent {
            0 => libm::ldexp(fraction, 1 - bias),
            _ => libm::ldexp(1.0 + fraction, exponent - bias),
        }
    }

    /// The bits after those of the largest value: infinity, or NaN in a format without one.
    fn overflow(&self) -> u64 {
        (0..).find(|&bits| self.magnitude(bits) == self.max).unwrap() + 1
    }

    fn decode(&self, bits: u64) -> f64 {
        Scalar::decode(self.dtype, &bits.to_le_bytes()[..self.dtype.size()]).to_f64()
    }

    fn assert_encodes(&self, magnitude: f64, bits: u64) {
        for (value, bits) in [(magnitude, bits), (-magnitude, bits | self.sign_bit())] {
            assert_eq!(
                Scalar::Float(value).encode(self.dtype),
                bits,
                "{value:e} in {}",
                self.dtype
            );
        }
    }
}

#[test]
fn every_finite_value_is_read_and_written_exactly() {
    for format in &FORMATS {
        for bits in 0..format.overflow() {
            let value = format.magnitude(bits);
            assert_eq!(format.decode(bits).to_bits(), value.to_bits());
            assert_eq!(format.decode(bits | format.sign_bit()).to_bits(), (-value).to_bits());
            format.assert_encodes(value, bits);
        }
    }
}

#[test]
fn the_bits_above_the_largest_value_are_infinity_and_nan() {
    for format in &FORMATS {
        let overflow = format.overflow();
        for bits in overflow..format.sign_bit() {
            let values = [bits, bits | format.sign_bit()].map(|bits| format.decode(bits));
            if bits == overflow && format.dtype != F8E4M3 {
                assert_eq!(values, [f64::INFINITY, f64::NEG_INFINITY]);
            } else {
                assert!(values.iter().all(|value| value.is_nan()), "{bits:#x} in {}", format.dtype);
            }
        }
        for huge in [f64::INFINITY, f64::MAX, 2.0 * format.max] {
            format.assert_encodes(huge, overflow);
        }
        assert!(format.decode(Scalar::Float(f64::NAN).encode(format.dtype)).is_nan());
    }
}

/// The neighbours are the nearest f64 values. A conversion through f32 would round them to the
/// midpoint.
#[test]
fn every_midpoint_rounds_to_even_and_its_neighbours_to_nearest() {
    for format in &FORMATS {
        for below in 0..format.overflow() {
            let midpoint = (format.magnitude(below) + format.magnitude(below + 1)) / 2.0;
            format.assert_encodes(midpoint.next_down(), below);
            format.assert_encodes(midpoint, below + below % 2);
            format.assert_encodes(midpoint.next_up(), below + 1);
        }
        format.assert_encodes(f64::from_bits(1), 0);
    }
}

/// This compares only conversions from f32, since `half` rounds an f64 twice.
#[test]
fn sixteen_bit_formats_agree_with_half() {
    let encoders: [fn(f32) -> u16; 2] =
        [|x| f16::from_f32(x).to_bits(), |x| bf16::from_f32(x).to_bits()];
    for (format, encode) in FORMATS[2..].iter().zip(encoders) {
        for below in 0..format.overflow() {
            let midpoint = ((format.magnitude(below) + format.magnitude(below + 1)) / 2.0) as f32;
            for value in
                [format.magnitude(below) as f32, midpoint.next_down(), midpoint, midpoint.next_up()]
            {
                format.assert_encodes(value.into(), encode(value).into());
            }
        }
    }
}

#[test]
fn integers_round_once_even_above_the_precision_of_f64() {
    for format in &FORMATS {
        for below in 0..format.overflow() {
            let midpoint = (format.magnitude(below) + format.magnitude(below + 1)) / 2.0;
            if midpoint.fract() == 0.0 && midpoint <= u64::MAX as f64 {
                let encoded = [-1, 0, 1]
                    .map(|step| Scalar::Int(midpoint as i128 + step).encode(format.dtype));
                assert_eq!(encoded, [below, below + below % 2, below + 1], "{midpoint}");
            }
        }
    }
    for value in [(1_i64 << 60) + (1 << 36), i64::MIN + (1 << 38), (1 << 24) + 1] {
        for value in [value - 1, value, value + 1] {
            assert_eq!(Scalar::Int(value.into()).encode(F32), u64::from((value as f32).to_bits()));
        }
    }
}
