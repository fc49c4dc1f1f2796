//! A sample as text for a bug report.

use super::{Layout, Sample};
use crate::call::{Attr, Call, Family};
use crate::op::Access;
use crate::tensor::{DType, Scalar, Tensor, unravel};

const MAX_ELEMENTS_SHOWN: usize = 96;
const MAX_EXCEPTIONS_SHOWN: usize = 8;
/// Up to this many elements are written out even when they are all equal.
const ALWAYS_SPELLED_OUT: usize = 6;

impl Sample {
    /// The operands, the upstream gradient if any, and the attributes: `ones([258]), axes [0]`.
    pub(crate) fn describe(&self, call: &Call) -> String {
        let (dtype, upstream) = (call.dtype, call.upstream.as_ref());
        let named = self.tensors.len() > 1 || upstream.is_some();
        let operand = |name: &str, tensor: &Tensor, layout: Layout| {
            let mut text = if named { format!("{name} = ") } else { String::new() };
            // An invalid sample is invalid by a shape, an attribute or fixed values. Seeded values
            // do not matter, and are not shown.
            let is_filler = self.family() == Family::Invalid
                && self.breaks.is_none()
                && self.case.slot(name).is_some_and(|s| s.operand.is_data() && s.given.is_none());
            let is_unset = self.case.slot(name).is_some_and(|s| s.operand.access == Access::Write);
            text += &if is_filler || is_unset {
                format!("any of shape {:?}", tensor.shape())
            } else {
                values(tensor)
            };
            if tensor.dtype() != dtype {
                text += &format!(" in {}", tensor.dtype());
            }
            if layout != Layout::Contiguous {
                text += &format!(" as {}", layout.description());
            }
            text
        };
        let operands =
            self.operands().map(|(slot, tensor, layout)| operand(&slot.name, tensor, layout));
        let upstream =
            upstream.map(|tensor| operand("upstream gradient", tensor, Layout::Contiguous));
        let attrs = self.case.attrs.iter().map(|(name, value)| match value {
            Attr::Float(float) if dtype.part().is_float() => {
                format!("{name} {}", Scalar::Float(*float).display(dtype.part()))
            }
            _ => format!("{name} {value}"),
        });
        let manner = self.manner.description(&self.case).map(|clause| format!("where {clause}"));
        operands.chain(upstream).chain(attrs).chain(manner).collect::<Vec<_>>().join(", ")
    }
}

fn values(tensor: &Tensor) -> String {
    let shape = tensor.shape();
    if tensor.dtype().is_packed() {
        return values(&Tensor::from_floats(DType::F32, shape, &tensor.floats()));
    }
    let elements: Vec<&[u8]> = tensor.bytes().chunks_exact(tensor.dtype().size()).collect();
    // Finding the shortest text of a float is slow, so only those that are shown get one.
    let text = |bytes: &&[u8]| Scalar::decode(tensor.dtype(), bytes).display(tensor.dtype());
    let texts = |count: usize| elements[..count].iter().map(text).collect::<Vec<_>>();
    let Some(usual) = elements.get(elements.len() / 2) else { return format!("empty({shape:?})") };
    let exceptions = (0..elements.len()).filter(|&index| elements[index] != *usual);
    let filled = match text(usual).as_str() {
        "0" => format!("zeros({shape:?})"),
        "1" => format!("ones({shape:?})"),
        usual => format!("full({shape:?}, {usual})"),
    };
    match (elements.len(), exceptions.clone().count()) {
        (all @ ..=ALWAYS_SPELLED_OUT, _) => nested(&texts(all), shape),
        (_, 0) => filled,
        (all, few @ ..=MAX_EXCEPTIONS_SHOWN) if all > 8 * few => {
            let exception = |at| format!("{:?} = {}", unravel(at, shape), text(&elements[at]));
            format!("{filled} with {}", exceptions.map(exception).collect::<Vec<_>>().join(" and "))
        }
        (all @ ..=MAX_ELEMENTS_SHOWN, _) => nested(&texts(all), shape),
        _ => format!("[{}, ...] of shape {shape:?}", texts(MAX_EXCEPTIONS_SHOWN).join(", ")),
    }
}

fn nested(texts: &[String], shape: &[usize]) -> String {
    let Some((length, inner)) = shape.split_first() else { return texts[0].clone() };
    let rows: Vec<String> =
        texts.chunks(texts.len() / length).map(|row| nested(row, inner)).collect();
    format!("[{}]", rows.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(shape: &[usize], element: impl Fn(usize) -> f64) -> String {
        values(&Tensor::from_scalars(DType::BF16, shape, (0..shape.iter().product()).map(element)))
    }

    #[test]
    fn tensors_are_written_as_briefly_as_is_exact() {
        assert_eq!(text(&[258], |_| 1.0), "ones([258])");
        assert_eq!(text(&[2, 2], |index| index as f64 / 10.0), "[[0, 0.1], [0.2, 0.3]]");
        assert_eq!(
            text(&[2, 50], |index| f64::from(index == 99)),
            "zeros([2, 50]) with [1, 49] = 1"
        );
        assert_eq!(text(&[], |_| f64::NAN), "NaN");
        assert_eq!(text(&[0, 3], |_| 0.0), "empty([0, 3])");
    }
}
