//! The dtypes of a standard op's results, and where they come from.

use opinfo_core::DType;
use opinfo_onnx_table::{Entry, Output};

use super::{Flow, Visit};
use crate::assess::{Assessment, Slot};
use crate::report::SourceKind;
use crate::value::{Element, Origin, Value, ValueId};

/// What has been found out about a node.
pub struct Checked<'a, 'r> {
    pub entry: &'a Entry,
    pub slots: Vec<Slot>,
    /// The target of a cast, or the dtype of a fill.
    pub named: Option<Element>,
    pub assessment: Option<Assessment<'r>>,
}

impl<'m> Flow<'_, 'm, '_> {
    pub(super) fn result(
        &self,
        visit: Visit<'_, 'm>,
        checked: &Checked<'_, '_>,
        place: usize,
        name: &'m str,
    ) -> Value<'m> {
        let Checked { entry, named, assessment, .. } = checked;
        let like = |position| self.passed(name, visit.id, visit.input(position));
        let made = |element, kind| Value::new(name, element, Origin::Made { kind, node: visit.id });
        let returned = entry.returns.iter().position(|&returned| returned == place);
        let measured = returned.and_then(|place| assessment.as_ref()?.result(place));
        match (entry.outputs[place.min(entry.outputs.len() - 1)], *named, assessment) {
            (Output::Like(position), ..) => like(position),
            (Output::Target, ..) if entry.operator == "CastLike" => like(1),
            (Output::Target, Some(target), _) => made(target, SourceKind::Cast),
            (_, Some(fill), _) => made(fill, SourceKind::Constant),
            (Output::Of(dtype), ..) => {
                made(Element::Known(measured.unwrap_or(dtype)), SourceKind::Node)
            }
            (_, _, Some(assessment)) => {
                let (dtype, origin) =
                    self.data(visit, checked, measured.unwrap_or(assessment.dtype));
                Value::new(name, Element::Known(dtype), origin)
            }
            (_, _, None) => self.passed(name, visit.id, None),
        }
    }

    /// The dtype of data that the kernel gives as `computed`, and its origin.
    fn data(
        &self,
        visit: Visit<'_, 'm>,
        checked: &Checked<'_, '_>,
        computed: DType,
    ) -> (DType, Origin) {
        let operands_in = |dtype| self.operands_in(visit, &checked.slots, dtype);
        let cast_back = self.conversion.around(visit.node).filter(|&to| {
            computed == DType::F32 && (to == DType::F16 || !operands_in(to).is_empty())
        });
        let dtype = cast_back.unwrap_or(computed);
        let from = operands_in(dtype);
        if from.is_empty() {
            return (dtype, Origin::Made { kind: SourceKind::Node, node: visit.id });
        }
        let promotes = self.conversion.intended.filter(|&intended| {
            let is_taken = checked.assessment.as_ref().is_some_and(|one| one.strays.is_empty());
            is_taken && intended != dtype && !operands_in(intended).is_empty()
        });
        (dtype, Origin::Passed { node: visit.id, from, promotes })
    }

    pub(super) fn operands_in(
        &self,
        visit: Visit<'_, 'm>,
        slots: &[Slot],
        dtype: DType,
    ) -> Vec<ValueId> {
        let data = slots.iter().filter(|slot| slot.is_data());
        let ids = data.filter_map(|slot| visit.input(slot.position));
        ids.filter(|&id| self.values[id].dtype() == Some(dtype)).collect()
    }
}
