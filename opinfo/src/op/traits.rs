//! What the code outside this crate may ask about an op, so that it needs no op's name.

use super::{Delivery, Dimension, DimensionRole, Lengths, Op, Output, RoleKind, Yields};
use crate::call::Attrs;

/// The facts about an op that its description gives. The default is that of an undescribed op of a
/// user's own.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct OpTraits {
    /// Whether the op comes with opinfo.
    pub is_standard: bool,
    /// Whether each result depends only on the operands' elements at its own index.
    pub is_elementwise: bool,
    /// Whether the op adds or compares along some dimension.
    pub reduces: bool,
    /// Whether the op mixes neighbours along some dimension.
    pub is_spatial: bool,
    /// Whether the op only moves values.
    pub moves_data: bool,
    /// Whether a library may offer the op in a dtype that it stores but does not compute in.
    pub takes_storage_dtypes: bool,
    /// Whether the op reads or changes signs, so that a library may leave out unsigned dtypes.
    pub works_on_signs: bool,
    /// Whether some operand may hold any value of its dtype.
    pub takes_any_values: bool,
    /// Whether some operand or result is quantized.
    pub is_quantized: bool,
    /// Whether several results are right, so that they are judged by their properties.
    pub has_many_answers: bool,
    /// Whether the op has an answer in complex dtypes.
    pub judges_complex: bool,
    /// Whether the first output has the dtype of the data.
    pub keeps_dtype: bool,
    /// Whether it has, for integers, the dtype of their sums.
    pub sums_integers: bool,
}

impl Op {
    /// What the description says about the op as a whole.
    pub fn traits(&self) -> OpTraits {
        let interface = &self.interface;
        let has = |role| interface.dimensions.iter().any(|dimension| dimension.role == role);
        OpTraits {
            is_standard: self.group != Self::OWN,
            is_elementwise: self.elementwise,
            reduces: has(DimensionRole::Reduced)
                || interface.dimensions.iter().any(|dimension| dimension.reduced_by.is_some()),
            is_spatial: has(DimensionRole::Spatial),
            moves_data: self.moves_data,
            takes_storage_dtypes: self.moves_data || self.takes_storage_dtypes,
            works_on_signs: self.works_on_signs,
            takes_any_values: interface.operands.iter().any(|operand| operand.stressed),
            is_quantized: self.is_quantized(),
            has_many_answers: self.properties.is_some(),
            judges_complex: self.complex.is_some(),
            keeps_dtype: self.first_yields() == Yields::Same,
            sums_integers: self.first_yields() == Yields::Sum,
        }
    }

    pub(crate) fn is_quantized(&self) -> bool {
        self.roles.iter().any(|role| role.kind == RoleKind::Codes)
            || self.interface.operands.iter().any(|operand| operand.quantized.is_some())
    }

    /// Whether a user has described an output, and so has said which dtype it has.
    pub(crate) fn describes_own(&self, output: &Output) -> bool {
        self.group == Self::OWN && !self.rejects_invalid_calls && output.is_shaped()
    }

    /// Declares that libraries count the op among those that move data, although it computes too.
    pub(crate) fn takes_storage_dtypes(self) -> Self {
        Self { takes_storage_dtypes: true, ..self }
    }

    pub(crate) fn signs_zeros(self) -> Self {
        Self { signs_zeros: true, ..self }
    }

    pub(crate) fn may_return_view(self) -> Self {
        Self { may_return_view: true, ..self }
    }

    pub(crate) fn any_scalars(self, any_scalars: &'static [&'static str]) -> Self {
        Self { any_scalars, ..self }
    }

    pub(crate) fn usually(self, is_usual: fn(&Lengths<'_>) -> bool) -> Self {
        Self { is_usual, ..self }
    }

    /// The name of the attribute that lists axes, in an op whose description gives it that meaning.
    pub(crate) fn axis_attr(&self, attrs: &Attrs) -> Option<&'static str> {
        let counts_axes = |dimension: &Dimension| dimension.counted_by.is_some();
        let is_known =
            self.rejects_invalid_calls || self.interface.dimensions.iter().any(counts_axes);
        ["axis", "axes"].into_iter().find(|name| is_known && attrs.find(name).is_some())
    }

    /// Whether the op's results must lie apart from its operands.
    pub(crate) fn returns_new_memory(&self) -> bool {
        !self.may_return_view && self.delivery == Delivery::Returned
    }

    pub(crate) fn works_on_signs(self) -> Self {
        Self { works_on_signs: true, ..self }
    }
}
