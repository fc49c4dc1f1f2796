//! Makes the operands of a case from the lengths of the op's dimensions.

use super::lengths::Lengths;
use super::{Case, Operand, Samples};
use crate::call::{Family, Misuse};

/// The lengths of dimensions that a case gives none, in turn. They differ, so that a mixed-up axis
/// shows.
const SMALL_LENGTHS: [usize; 7] = [3, 5, 7, 2, 4, 6, 9];

impl Samples<'_> {
    /// Completes the cases that give lengths and not shapes. A described op that lists no small
    /// `basic` case with free values gets one, from which the other families are derived.
    pub(crate) fn complete(&mut self) {
        let is_open = |case: &&mut Case| {
            !case.lengths.is_empty() || case.operands.is_empty() && case.family != Family::Invalid
        };
        self.cases.iter_mut().filter(is_open).for_each(Case::complete);
        let is_small_basic = |case: &Case| {
            let is_fixed = case.is_from_user && case.has_fixed_values();
            case.family == Family::Basic && !case.is_large() && !is_fixed
        };
        if !self.op.interface.operands.is_empty() && !self.cases.iter().any(is_small_basic) {
            // It takes the attributes of the first case, since an op need not give them defaults.
            let attrs = self.cases.first().map_or(&self.op.attrs, |case| &case.attrs).clone();
            let small = self.basic("default");
            (small.attrs, small.is_from_user) = (attrs, true);
            small.complete();
            self.cases.rotate_right(1);
        }
    }
}

impl Case {
    /// Adds the operands that the op describes and the case lacks.
    fn complete(&mut self) {
        let (interface, attrs) = (self.interface.clone(), self.attrs.clone());
        let lengths = Lengths::given(&interface, self.chosen_lengths(), &attrs);
        for operand in &interface.operands {
            if self.slot(&operand.name).is_none() {
                let shape = lengths.shape_of(&operand.axes[0]).unwrap_or_else(|reason| {
                    Misuse::raise(format_args!("in the case {:?}, {reason}", self.name))
                });
                self.push(Operand::clone(operand), &shape, None);
            }
        }
        let order = |name: &str| interface.operands.iter().position(|operand| operand.name == name);
        self.operands.sort_by_key(|slot| order(&slot.operand.name));
        self.lengths.clear();
    }

    /// A length for each dimension: the given one, or a small one that the description allows.
    fn chosen_lengths(&self) -> Vec<usize> {
        let dimensions = &self.interface.dimensions;
        let given =
            |name: &str| self.lengths.iter().rfind(|given| given.0 == name).map(|given| given.1);
        let mut lengths = Vec::new();
        for (dimension, small) in dimensions.iter().zip(SMALL_LENGTHS.iter().cycle()) {
            let step = self.interface.step_of(&dimension.name);
            let small = step.saturating_mul(*small).max(dimension.at_least.next_multiple_of(step));
            lengths.push(given(&dimension.name).unwrap_or(small));
        }
        for (index, dimension) in dimensions.iter().enumerate() {
            let limit =
                dimensions.iter().position(|other| Some(&other.name) == dimension.at_most.as_ref());
            match limit.filter(|&limit| lengths[index] > lengths[limit]) {
                Some(limit) if given(&dimensions[limit].name).is_none() => {
                    lengths[limit] += lengths[index]
                }
                Some(limit) if given(&dimension.name).is_none() => lengths[index] = lengths[limit],
                _ => {}
            }
        }
        lengths
    }
}
