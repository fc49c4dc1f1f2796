//! Gives each output of a standard op its dtype, and records where that dtype comes from.

use opinfo_core::DType;
use opinfo_onnx_table::{Entry, NodeOutput};

use super::walker::{Visit, Walker};
use crate::cells::{NeededCells, TypedInput};
use crate::report::SourceKind;
use crate::values::{DTypeOrigin, ElementType, Value, ValueId};

/// A node whose cells have been looked up.
pub struct CheckedNode<'a, 'r> {
    pub entry: &'a Entry,
    pub inputs: Vec<TypedInput>,
    /// The element type that a cast or a fill is asked to give.
    pub requested: Option<ElementType>,
    /// `None` if the node's main dtype is not known.
    pub needed: Option<NeededCells<'r>>,
}

impl<'m> Walker<'_, 'm, '_> {
    /// The node's output at `index`. The dtype that the backend was measured to give goes before
    /// the one that ONNX specifies.
    pub(super) fn output(
        &self,
        visit: Visit<'_, 'm>,
        checked: &CheckedNode<'_, '_>,
        index: usize,
        name: &'m str,
    ) -> Value<'m> {
        let CheckedNode { entry, requested, needed, .. } = checked;
        let like_input = |position| self.value_like(name, visit.id, visit.input(position));
        let chosen =
            |element, kind| Value::new(name, element, DTypeOrigin::Chosen { kind, node: visit.id });
        let index_in_op = entry.returns.iter().position(|&returned| returned == index);
        let specified = entry.outputs[index.min(entry.outputs.len() - 1)];
        let measured = index_in_op.and_then(|index| needed.as_ref()?.output_dtype(index));
        let measured = measured.filter(|_| specified != NodeOutput::Parts);
        match (specified, *requested, needed) {
            (NodeOutput::Like(position), ..) => like_input(position),
            (NodeOutput::Target, ..) if entry.operator == "CastLike" => like_input(1),
            (NodeOutput::Target, Some(target), _) => chosen(target, SourceKind::Cast),
            (_, Some(fill), _) => chosen(fill, SourceKind::Constant),
            (NodeOutput::Named(dtype), ..) => match visit.node.attribute("dtype") {
                Some(_) => chosen(self.type_in_attributes(visit.node), SourceKind::Node),
                None => chosen(ElementType::Known(dtype), SourceKind::Node),
            },
            (NodeOutput::Of(dtype), ..) => {
                chosen(ElementType::Known(measured.unwrap_or(dtype)), SourceKind::Node)
            }
            (_, _, Some(needed)) => {
                let (dtype, origin) =
                    self.data_output(visit, checked, measured.unwrap_or(needed.dtype));
                Value::new(name, ElementType::Known(dtype), origin)
            }
            (_, _, None) => self.value_like(name, visit.id, None),
        }
    }

    /// The dtype and origin of an output that the kernel gives in the dtype `computed`.
    fn data_output(
        &self,
        visit: Visit<'_, 'm>,
        checked: &CheckedNode<'_, '_>,
        computed: DType,
    ) -> (DType, DTypeOrigin) {
        let inputs_in = |dtype| self.data_inputs_in(visit, &checked.inputs, dtype);
        // A node that is kept in f32 has its result cast back if an input was cast up.
        // `float16.py` casts back in any case.
        let cast_back = self.conversion.dtype_around(visit.node).filter(|&to| {
            computed == DType::F32 && (to == DType::F16 || !inputs_in(to).is_empty())
        });
        let dtype = cast_back.unwrap_or(computed);
        let from = inputs_in(dtype);
        if from.is_empty() {
            return (dtype, DTypeOrigin::Chosen { kind: SourceKind::Node, node: visit.id });
        }
        let takes_mix = checked.needed.as_ref().is_some_and(|needed| needed.strays.is_empty());
        let promotes = (self.conversion.intended)
            .filter(|&intended| takes_mix && intended != dtype && !inputs_in(intended).is_empty());
        (dtype, DTypeOrigin::Inherited { node: visit.id, from, promotes })
    }

    /// The data inputs that have this dtype before any inserted cast.
    pub(super) fn data_inputs_in(
        &self,
        visit: Visit<'_, 'm>,
        inputs: &[TypedInput],
        dtype: DType,
    ) -> Vec<ValueId> {
        let data = inputs.iter().filter(|input| input.is_data());
        let ids = data.filter_map(|input| visit.input(input.position));
        ids.filter(|&id| self.values[id].dtype() == Some(dtype)).collect()
    }
}
