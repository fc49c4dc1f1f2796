//! Makes the operands of a case from the lengths of the op's dimensions.

use super::lengths::Lengths;
use super::{Case, Dimension, Op, Operand, Samples};
use crate::call::{Attrs, Family, Misuse};

/// The lengths of dimensions that a case gives none, in turn. They differ, so that a mixed-up axis
/// shows.
const SMALL_LENGTHS: [usize; 7] = [3, 5, 7, 2, 4, 6, 9];

/// Of a dimension that lists more lengths than this, only the longest gets a `basic` case.
const MOST_LISTED: usize = 8;

impl Samples<'_> {
    /// Completes the cases that give lengths and not shapes. A described op that lists no small
    /// `basic` case with free values gets one, from which the other families are derived. A user's
    /// op also gets cases for its default attributes, its optional operands and its listed lengths.
    pub(crate) fn complete(&mut self) {
        let is_open = |case: &&mut Case| {
            !case.lengths.is_empty() || case.operands.is_empty() && case.family != Family::Invalid
        };
        self.cases.iter_mut().filter(is_open).for_each(Case::complete);
        let is_small_basic = |case: &Case| {
            let is_fixed = case.is_from_user && case.has_fixed_values();
            case.family == Family::Basic && !case.is_large() && !is_fixed
        };
        if self.op.interface.operands.is_empty() {
            return;
        }
        // An op need not give its attributes defaults. Added cases then take those of the first case.
        let (defaults, is_own) = (&self.op.attrs, self.op.group == Op::OWN);
        let lacks_defaults = |case: &&Case| !is_own || case.attrs.0.len() > defaults.0.len();
        let attrs =
            self.cases.first().filter(lacks_defaults).map_or(defaults, |case| &case.attrs).clone();
        if !self.cases.iter().any(|case| is_small_basic(case) && (!is_own || case.attrs == attrs)) {
            self.add_completed("default", &attrs, None);
            self.cases.rotate_right(1);
        }
        for operand in
            self.op.interface.operands.iter().filter(|operand| is_own && operand.is_optional)
        {
            if self.cases.iter().all(|case| case.slot(&operand.name).is_some()) {
                let case = self.add_completed(&format!("without-{}", operand.name), &attrs, None);
                case.operands.retain(|slot| slot.operand.name != operand.name);
            }
        }
        // Derived lengths lie around powers of two, and would miss a listed one such as 5,120.
        for Dimension { name, one_of, .. } in &self.op.interface.dimensions {
            let skipped = if one_of.len() > MOST_LISTED { one_of.len() - 1 } else { 0 };
            for &length in &one_of[skipped..] {
                if self.cases.iter().all(|case| case.length_of(name) != Some(length)) {
                    self.add_completed(&format!("{name}-{length}"), &attrs, Some((name, length)));
                }
            }
        }
    }

    fn add_completed(
        &mut self,
        name: &str,
        attrs: &Attrs,
        given: Option<(&String, usize)>,
    ) -> &mut Case {
        let case = self.basic(name);
        (case.attrs, case.is_from_user) = (attrs.clone(), true);
        case.lengths.extend(given.map(|(dimension, length)| (dimension.clone(), length)));
        case.complete();
        case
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
        // The least allowed length from `wanted` on, or else the greatest.
        let allowed = |dimension: &Dimension, wanted: usize| {
            let wanted = wanted.max(dimension.at_least);
            let listed = dimension.one_of.iter().find(|&&length| length >= wanted);
            let rounded = || wanted.next_multiple_of(self.interface.step_of(dimension));
            listed.or(dimension.one_of.last()).copied().unwrap_or_else(rounded)
        };
        let mut lengths = Vec::new();
        for (dimension, &small) in dimensions.iter().zip(SMALL_LENGTHS.iter().cycle()) {
            let steps = if dimension.one_of.is_empty() { small } else { 1 };
            let small = allowed(dimension, self.interface.step_of(dimension).saturating_mul(steps));
            lengths.push(given(&dimension.name).unwrap_or(small));
        }
        for (index, dimension) in dimensions.iter().enumerate() {
            let limit =
                dimensions.iter().position(|other| Some(&other.name) == dimension.at_most.as_ref());
            let Some(limit) = limit.filter(|&limit| lengths[index] > lengths[limit]) else {
                continue;
            };
            if given(&dimensions[limit].name).is_none() {
                lengths[limit] = allowed(&dimensions[limit], lengths[limit] + lengths[index]);
            }
            if given(&dimension.name).is_none() {
                lengths[index] = lengths[index].min(lengths[limit]);
            }
        }
        lengths
    }
}
