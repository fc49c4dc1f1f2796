//! What the parent and a worker exchange when the worker evaluates a formula.

use serde::{Deserialize, Serialize};

use super::array::Array;
use super::elements::{Elements, Integers, Reals};
use super::marks::Marks;
use super::model::Model;
use crate::call::{Pass, Signature};
use crate::tensor::{DType, Tensor};

/// Everything but the call that a formula's answers depend on.
///
/// An unknown key is an error, since ignoring one would give bounds of another model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FormulaSettings {
    pub(crate) pass: Pass,
    pub(crate) signature: Signature,
    /// The dtype that the op computes in.
    pub(crate) computing: DType,
    pub(crate) model: Model,
}

/// Writes a float format as the name of its dtype.
pub(super) mod format_name {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    use crate::tensor::{DType, FloatFormat};

    pub fn serialize<S: Serializer>(format: &FloatFormat, to: S) -> Result<S::Ok, S::Error> {
        let dtype = DType::KNOWN.iter().find(|dtype| dtype.format() == Some(format));
        dtype.ok_or_else(|| ser::Error::custom("no dtype has this format"))?.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<&'static FloatFormat, D::Error> {
        DType::deserialize(from)?
            .format()
            .ok_or_else(|| de::Error::custom("expected a float dtype"))
    }
}

impl Array {
    /// The values, errors, variances and marks. Integers have their low and high 64 bits along one
    /// more axis, and a list of zeros may be empty.
    pub(crate) fn to_tensors(&self) -> [Tensor; 4] {
        let floats = |list: &[f64]| Tensor::from_floats(DType::F64, &[list.len()], list);
        let marks = self.elements.marks();
        let marks = Tensor::filled(DType::U8, &[marks.len()], |bytes| {
            bytes.iter_mut().zip(marks).for_each(|(byte, marks)| *byte = marks.bits())
        });
        match &*self.elements {
            Elements::Reals(Reals { values, errors, variances, .. }) => {
                let values = Tensor::from_floats(DType::F64, self.shape(), values);
                [values, floats(errors), floats(variances), marks]
            }
            Elements::Integers(Integers { values, .. }) => {
                let halves = Tensor::filled(
                    DType::I64,
                    &[self.shape(), &[2]].concat(),
                    |bytes: &mut [u8]| bytes.copy_from_slice(bytemuck::cast_slice(values)),
                );
                [halves, floats(&[]), floats(&[]), marks]
            }
        }
    }

    /// The array that [`Self::to_tensors`] gave these for. `None` if there is none.
    pub(crate) fn from_tensors(tensors: &[Tensor]) -> Option<Self> {
        let [values, errors, variances, marks] = tensors else { return None };
        let floats = |tensor: &Tensor| Some(tensor.as_slice::<f64>().ok()?.to_vec());
        let bits = marks.as_slice::<u8>().ok()?.iter();
        let marks = bits.map(|&bits| Marks::from_bits(bits)).collect::<Option<_>>()?;
        let array = match (values.dtype(), values.shape()) {
            (DType::I64, [shape @ .., 2]) => {
                let bytes = values.bytes().as_chunks().0.iter();
                let values = bytes.map(|&bytes| i128::from_le_bytes(bytes)).collect();
                Self::of(shape, Elements::Integers(Integers { values, marks }))
            }
            (_, shape) => {
                let (values, errors, variances) =
                    (floats(values)?, floats(errors)?, floats(variances)?);
                Self::of_reals(shape, Reals { values, errors, variances, marks })
            }
        };
        tensors[1..]
            .iter()
            .all(|list| list.is_empty() || list.len() == array.len())
            .then_some(array)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_survive_as_tensors_and_other_tensors_are_refused() {
        let integers = Array::of_integers(&[2], vec![u64::MAX.into(), -3]);
        let reals = Array::new([1, 2], &[0.3, f64::MAX]).exp();
        for array in [integers, reals, Array::new([0, 2], &[])] {
            let mut tensors = array.to_tensors();
            let read = Array::from_tensors(&tensors).unwrap();
            assert_eq!((read.shape(), read.values()), (array.shape(), array.values()));
            assert_eq!(read.to_tensors(), tensors);
            assert!(Array::from_tensors(&tensors[..3]).is_none());
            tensors[1] = Tensor::zeroed(DType::F64, &[5]);
            assert!(Array::from_tensors(&tensors).is_none());
        }
    }
}
