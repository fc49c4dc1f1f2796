//! Where a kernel leaves an op's result.

use super::{Case, Op, RoleKind};
use crate::names::named;

/// Where a kernel leaves the op's first output. Each way has cells of its own, as in `add.out`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Delivery {
    /// It returns it.
    #[default]
    Returned,
    /// It writes it over the first operand that is neither indices nor a mask.
    InPlace,
    /// It writes it into one more operand, `out`.
    Out,
}

named!(Delivery, "way to write a result", {
    Returned => "returned", InPlace => "inplace", Out => "out",
});

impl Delivery {
    /// The name of the destination's operand, and of its role in a signature.
    pub(crate) const OUT: &'static str = "out";
}

impl Op {
    pub(crate) fn delivering(self, delivery: Delivery) -> Self {
        let op = Self { delivery, ..self };
        match delivery {
            Delivery::Returned => op,
            Delivery::InPlace => op.differentiating(0),
            Delivery::Out => op.differentiating(0).role(Delivery::OUT, RoleKind::Destination, &[]),
        }
    }
}

impl Case {
    /// The index of the operand that an in-place kernel writes.
    pub(crate) fn in_place_operand(&self) -> Option<usize> {
        self.operands.iter().position(|slot| slot.operand.is_data())
    }

    /// The shape of the output that is delivered or differentiated, if the op describes it and the
    /// case is a valid call.
    pub(crate) fn result_shape(&self) -> Option<Vec<usize>> {
        self.output_shapes().ok()?.into_iter().nth(self.interface.differentiated)?
    }

    /// Whether the result of a valid case can be delivered in this way.
    pub(crate) fn suits(&self, delivery: Delivery) -> bool {
        let fits = |index: usize| {
            self.result_shape().is_none_or(|shape| shape == self.operands[index].shape)
        };
        delivery != Delivery::InPlace || self.in_place_operand().is_some_and(fits)
    }
}
