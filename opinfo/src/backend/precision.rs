//! The ways in which a device computes less precisely by design.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::tensor::{DType, parse_dtypes};

/// How a device computes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Precision {
    /// Whether f32 factors of matrix products are rounded to TF32.
    pub tf32: bool,
    /// The float dtype that sums are accumulated in, if not f32 or wider.
    pub accumulator: Option<DType>,
    /// The error of transcendental functions: relative above 1, absolute below.
    function_error: ByDType,
    /// Whether subnormal operands may be read as zero.
    pub flushes_operands: bool,
    /// The error of a quotient, where it is over one ULP. Only a rule sets this and those below.
    #[serde(skip)]
    pub(crate) division_ulps: f64,
    /// Whether nothing is promised where NaN or infinity is involved.
    #[serde(skip)]
    pub(crate) assumes_finite: bool,
    /// The further error of every element, as a share of the size of the whole result.
    #[serde(skip)]
    pub(crate) scale_error: f64,
    /// The dtype that products quantize their activations to.
    #[serde(skip)]
    pub(crate) activations: Option<DType>,
}

impl Precision {
    pub(crate) fn function_error_in(&self, dtype: DType) -> f64 {
        self.function_error.0[dtype as usize]
    }

    pub(crate) fn set_function_error(&mut self, dtypes: &[DType], error: f64) {
        self.function_error.set(dtypes, error);
    }

    /// What is wrong with these settings, as words that follow the name of the device.
    pub fn mistake(&self) -> Option<&'static str> {
        if self.accumulator.is_some_and(|dtype| !dtype.is_float()) {
            return Some("has an accumulator that is not a float");
        }
        let is_valid = |error: &f64| error.is_finite() && *error >= 0.0;
        (!self.function_error.0.iter().all(is_valid))
            .then_some("has a function error that is negative or not finite")
    }
}

/// A number for each dtype. In JSON it is an object by dtype or group, without the zeros.
#[derive(Debug, Clone, Copy, PartialEq)]
struct ByDType([f64; DType::KNOWN.len()]);

impl Default for ByDType {
    fn default() -> Self {
        Self([0.0; DType::KNOWN.len()])
    }
}

impl ByDType {
    fn set(&mut self, dtypes: &[DType], number: f64) {
        dtypes.iter().for_each(|&dtype| self.0[dtype as usize] = number);
    }
}

impl Serialize for ByDType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = DType::KNOWN.iter().map(|&dtype| (dtype, self.0[dtype as usize]));
        serializer.collect_map(entries.filter(|entry| entry.1 != 0.0))
    }
}

impl<'de> Deserialize<'de> for ByDType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut entries = Vec::new();
        for (name, number) in BTreeMap::<String, f64>::deserialize(deserializer)? {
            entries.push((parse_dtypes(&name).map_err(D::Error::custom)?, number));
        }
        // An object has no order, so a dtype's own entry beats that of its group.
        entries.sort_by_key(|(dtypes, _)| Reverse(dtypes.len()));
        let mut numbers = Self::default();
        entries.iter().for_each(|(dtypes, number)| numbers.set(dtypes, *number));
        Ok(numbers)
    }
}

#[cfg(test)]
mod tests {
    use serde::de::value::{Error, MapDeserializer};

    use super::*;
    use crate::backend::Device;
    use crate::backend::DeviceSettings;
    use crate::tensor::DType::*;

    #[test]
    fn the_entry_of_a_dtype_beats_that_of_its_group() {
        let entries = [("f16", 0.25), ("floats", 0.5), ("half_", 1.0)];
        let read = |count| {
            ByDType::deserialize(MapDeserializer::<_, Error>::new(entries.into_iter().take(count)))
        };
        let precision = Precision { function_error: read(2).unwrap(), ..Precision::default() };
        assert_eq!([F16, F32, F8E4M3].map(|d| precision.function_error_in(d)), [0.25, 0.5, 0.0]);
        assert!(read(3).unwrap_err().to_string().starts_with(r#"unknown dtype "half_""#));
    }

    #[test]
    fn a_bound_that_means_nothing_is_a_mistake() {
        let mistake = |device| DeviceSettings::from(device).precision.mistake();
        let device = || Device::new("npu");
        assert_eq!(mistake(device().function_error(DType::ALL, 1e-3).accumulator(F16)), None);
        for error in [-1e-3, f64::NAN, f64::INFINITY] {
            assert!(mistake(device().function_error([F32], error)).is_some());
        }
        assert!(mistake(device().accumulator(I32)).is_some());
    }
}
