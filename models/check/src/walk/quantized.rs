//! Checks the nodes of a quantized model, whose operands differ in dtype by design.

use opinfo_core::DType::{self, F32, I32, U4, U8};
use opinfo_core::Signature;

use super::walker::{Visit, Walker};
use crate::call::MappedOp;
use crate::report::SourceKind;
use crate::values::{DTypeOrigin, ElementType, Value};

impl<'m> Walker<'_, 'm, '_> {
    pub(super) fn visit_quantized(
        &mut self,
        visit: Visit<'_, 'm>,
        op: &MappedOp,
    ) -> Vec<Value<'m>> {
        let (signature, outputs) = self.quantized_types(visit, op);
        match signature {
            Err(reason) => self.add_unknown(visit.id, reason),
            Ok(signature) => match self.cells.get(&op.name, &signature) {
                Some(cell) => self.check_cell(visit, op, cell),
                None => self.add_unknown(visit.id, self.cells.why_missing(&op.name, &signature)),
            },
        }
        // The float operand of these nodes that the result takes its dtype from.
        let float = match op.entry.operator {
            "DequantizeLinear" => visit.input(1),
            "MatMulNBits" => visit.input(0),
            _ => None,
        };
        let is_elementwise = !op.entry.operator.starts_with("MatMul");
        visit.map_outputs(|index, name| {
            let dtype = outputs.get(index).copied().flatten();
            let mut value = match float.filter(|&id| self.values[id].dtype() == dtype) {
                Some(_) => self.value_like(name, visit.id, float),
                None => {
                    let origin = DTypeOrigin::Chosen { kind: SourceKind::Node, node: visit.id };
                    Value::new(name, dtype.map_or(ElementType::Unknown, ElementType::Known), origin)
                }
            };
            // A dequantized weight is still that weight to the node that uses it.
            if let Some(input) = self.call(visit).input(0).filter(|_| is_elementwise && index == 0)
            {
                (value.shape, value.weight) = (input.shape.clone(), input.weight);
            }
            value
        })
    }

    /// The signature of the cell that the node needs, or why there is none, and the dtypes of its
    /// outputs.
    fn quantized_types(
        &self,
        visit: Visit<'_, 'm>,
        op: &MappedOp,
    ) -> (Result<Signature, String>, Vec<Option<DType>>) {
        let (node, inputs) = (visit.node, self.input_dtypes(visit));
        let input = |position: usize| inputs.get(position).copied().flatten();
        let stated = node.integer("output_dtype").filter(|&code| code != 0);
        let stated = stated.map(|code| ElementType::from_code(code as i32).dtype());
        // Each has the dtype of the data, a role with its dtype, the position of the scale, and the outputs.
        let (data, (role, own), scale, outputs) = match op.entry.operator {
            "QuantizeLinear" => {
                let to =
                    if visit.input(2).is_some() { input(2) } else { stated.unwrap_or(Some(U8)) };
                (input(0), ("to", to), Some(1), vec![to])
            }
            "DequantizeLinear" => {
                let result = stated.unwrap_or(input(1));
                (result, ("from", input(0)), Some(1), vec![result])
            }
            "DynamicQuantizeLinear" => {
                (input(0), ("to", Some(U8)), None, vec![Some(U8), Some(F32), Some(U8)])
            }
            "MatMulInteger" => (input(0), ("other", input(1)), None, vec![Some(I32)]),
            _ => {
                let codes = match node.integer("bits") {
                    None | Some(4) => U4,
                    Some(8) => U8,
                    Some(bits) => {
                        return (
                            Err(format!("opinfo has no weights of {bits} bits")),
                            vec![input(0)],
                        );
                    }
                };
                // Its further inputs are the group of each column, and a bias.
                if visit.inputs.iter().skip(4).any(Option::is_some)
                    || input(3).is_some_and(DType::is_float)
                {
                    let reason = "MatMulNBits was not measured with a bias, reordered groups or float zero points";
                    return (Err(reason.into()), vec![input(0)]);
                }
                (input(0), ("weight", Some(codes)), Some(2), vec![input(0)])
            }
        };
        let signature = match (data, own) {
            (Some(data), _) if scale.is_some_and(|position| input(position) != Some(data)) => Err(
                format!("{} was measured only with a scale in the dtype of its floats", op.name),
            ),
            (Some(data), Some(own)) if data == own => Ok(Signature::plain(data)),
            (Some(data), Some(own)) => Ok(Signature::plain(data).with(role, own)),
            _ => Err("a tensor's dtype is not known".into()),
        };
        (signature, outputs)
    }
}
