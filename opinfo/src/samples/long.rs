//! Reduced dimensions of thousands of elements, which make up the `long` family.

use super::IsValid;
use super::lengths::{named_dimensions, stretched, stretched_beside};
use super::pattern::Pattern;
use super::recipe::{Fill, Recipe};
use super::scope::{Scope, VERY_LONG};
use super::values::{named, stressed};
use crate::call::Family;
use crate::op::{Case, DimensionRole, TiedAxes};

/// A length at which a running sum of ones has stopped growing in every 16-bit float.
const LONG: usize = 4100;
/// The length that stands for it in 8 bits, at which a sum of ones has also left the range of f8e4m3.
const LONG_IN_8_BITS: usize = 515;
/// A length at which a sum of ones has left the range of f16.
const PAST_F16: usize = 70_000;

/// Makes each reduced dimension long, and longer than f16 can count, unless a listed case does.
pub(super) fn derived(basics: &[Case], listed: &[&Case], is_valid: IsValid<'_>) -> Vec<Recipe> {
    let listed = Vec::from_iter(listed.iter().flat_map(|case| TiedAxes::all(case)));
    let mut recipes = Vec::new();
    for (case, dimension) in named_dimensions(basics) {
        if dimension.role != Some(DimensionRole::Reduced) {
            continue;
        }
        let lacks = |length| !listed.iter().any(|d| d.is_like(&dimension) && d.length > length);
        let (operand, axis) = dimension.axes[0];
        let name = format!("{}-{}.{axis}", case.name, case.operands[operand].operand.name);
        let [length, past_f16] = [LONG, PAST_F16].map(|n| n.next_multiple_of(dimension.step));
        let longer = Case { name: name.clone(), ..stretched(case, &dimension, length, is_valid) };
        if lacks(LONG / 4) && is_valid(&longer) {
            recipes.extend(long(&longer, is_valid));
        }
        let longest =
            Case { name, ..stretched_beside(case, &dimension, past_f16, [1, 1], is_valid) };
        if lacks(u16::MAX.into()) && is_valid(&longest) {
            let ones = named(&longest, Family::Long, "past-f16", Fill::All(Pattern::Ones));
            recipes.push(Recipe { scope: Scope::F16, ..ones });
        }
    }
    recipes
}

/// Hard values along each reduced dimension at its longest and shortest. A kernel that works in
/// blocks then meets a block that is all masked, and one that is nearly all padding.
pub(super) fn at_both_ends(family: Family, basics: &[Case], is_valid: IsValid<'_>) -> Vec<Recipe> {
    let (suffix, length, least, pattern, scope) = match family {
        Family::Special => ("opens-masked", 32_771, 1, Pattern::OpensMasked, Scope::Costliest),
        Family::Range => ("alone", 1, 8, Pattern::Around(30.0), Scope::Tuned),
        _ => return Vec::new(),
    };
    let recipe = |(case, dimension): (&Case, TiedAxes)| {
        let (operand, axis) = dimension.axes[0];
        let length = usize::next_multiple_of(length, dimension.step);
        let case = stretched_beside(case, &dimension, length, [least; 2], is_valid);
        let suffix = format!("{}.{axis}-{suffix}", case.operands[operand].operand.name);
        let recipe = named(&case, family, &suffix, Fill::One(*stressed(&case).first()?, pattern));
        (dimension.role == Some(DimensionRole::Reduced) && is_valid(&case))
            .then_some(Recipe { scope, ..recipe })
    };
    named_dimensions(basics).into_iter().filter_map(recipe).collect()
}

pub(super) fn long(case: &Case, is_valid: IsValid<'_>) -> Vec<Recipe> {
    let is_long = |tied: &TiedAxes| (2 * LONG_IN_8_BITS..=VERY_LONG).contains(&tied.length);
    let shorter = TiedAxes::free(case).into_iter().find(is_long).map(|tied| Case {
        name: format!("{}-shorter", case.name),
        ..tied.resized(case, LONG_IN_8_BITS.next_multiple_of(tied.step))
    });
    match shorter.filter(|shorter| !case.is_from_user && is_valid(shorter)) {
        Some(shorter) => {
            [long_fills(case, Scope::NoMiniGradients), long_fills(&shorter, Scope::MiniGradients)]
                .concat()
        }
        None => long_fills(case, Scope::Any),
    }
}

fn long_fills(case: &Case, scope: Scope) -> Vec<Recipe> {
    let fills = [
        Some(("ones", Fill::All(Pattern::Ones))),
        Some(("constant", Fill::All(Pattern::Constant))),
        stressed(case).first().map(|&first| ("sparse", Fill::One(first, Pattern::Sparse))),
        Some(("dense", Fill::All(Pattern::Positive))),
    ];
    let recipe = |(suffix, fill)| Recipe { scope, ..named(case, Family::Long, suffix, fill) };
    fills.into_iter().flatten().map(recipe).collect()
}
