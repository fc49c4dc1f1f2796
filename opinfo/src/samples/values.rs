//! The families that keep the shapes of an op's cases, and vary their values.

use super::lengths::{innermost, stretched};
use super::pattern::{Class, Pattern};
use super::recipe::{Fill, Recipe};
use super::{IsValid, Manner, PERIOD};
use crate::call::{Attr, Family};
use crate::op::{Case, Quantized};

/// A length above that of any SIMD vector, which leaves a remainder at every vector width.
pub(super) const WIDE: usize = 67;
/// A recipe whose name is that of its case, followed by `suffix`.
pub(super) fn named(case: &Case, family: Family, suffix: &str, fill: Fill) -> Recipe {
    Recipe::new(case, family, format!("{}-{suffix}", case.name), fill)
}

/// The indices of the operands that may hold extreme values.
pub(super) fn stressed(case: &Case) -> Vec<usize> {
    (0..case.operands.len()).filter(|&index| case.operands[index].operand.stressed).collect()
}

pub(super) fn exact(basics: &[Case]) -> Vec<Recipe> {
    let whole = |case: &Case| {
        Recipe::new(case, Family::Exact, case.name.clone(), Fill::All(Pattern::Whole))
    };
    basics.iter().map(whole).collect()
}

/// The first `count` cases, and a copy of the first case with rows longer than a SIMD vector.
fn with_wide_rows(basics: &[Case], count: usize, is_valid: IsValid<'_>) -> Vec<Case> {
    let wide = basics.first().and_then(|case| {
        let dimension = innermost(case)?;
        let wide = [WIDE, WIDE + 1].map(|length| {
            stretched(case, &dimension, length.next_multiple_of(dimension.step), is_valid)
        });
        Some(Case { name: format!("{}-wide", case.name), ..wide.into_iter().find(is_valid)? })
    });
    basics.iter().take(count).cloned().chain(wide).collect()
}

pub(super) fn range(basics: &[Case], is_valid: IsValid<'_>) -> Vec<Recipe> {
    let patterns = [
        ("huge", Pattern::Huge, false),
        ("root-huge", Pattern::RootHuge, true),
        ("saturating", Pattern::Saturating, false),
        ("far-above", Pattern::Around(1000.0), false),
        ("far-below", Pattern::Around(-1000.0), false),
        ("large-mean", Pattern::LargeMean, true),
        ("tiny", Pattern::Tiny, true),
        ("constant", Pattern::Constant, false),
        ("large", Pattern::Large, true),
        ("extremes", Pattern::Extremes, false),
    ];
    let mut recipes = Vec::new();
    for case in with_wide_rows(basics, 2, is_valid) {
        let indices = stressed(&case);
        let Some(&first) = indices.first() else { continue };
        for (suffix, pattern, in_all_too) in patterns {
            recipes.push(named(&case, Family::Range, suffix, Fill::One(first, pattern)));
            if in_all_too && indices.len() > 1 {
                recipes.push(named(
                    &case,
                    Family::Range,
                    &format!("all-{suffix}"),
                    Fill::All(pattern),
                ));
            }
        }
    }
    recipes
}

pub(super) fn special(basics: &[Case], is_valid: IsValid<'_>) -> Vec<Recipe> {
    let values = [("nan", f64::NAN), ("inf", f64::INFINITY), ("neg-inf", f64::NEG_INFINITY)];
    let spots = [("middle", 0.5), ("first", 0.0), ("last", 1.0)];
    let patterns = [
        ("nans", Pattern::Sprinkled(f64::NAN)),
        ("infs", Pattern::Sprinkled(f64::INFINITY)),
        ("masked", Pattern::Masked),
        ("zeros", Pattern::Zeros),
        ("subnormal", Pattern::Subnormal),
        ("ties", Pattern::Ties),
        ("negative", Pattern::Negative),
        ("lone-nan", Pattern::LoneNan),
    ];
    let mut recipes = Vec::new();
    for (order, case) in with_wide_rows(basics, 2, is_valid).iter().enumerate() {
        for (rank, index) in
            stressed(case).into_iter().enumerate().filter(|&(rank, _)| rank == 0 || order == 0)
        {
            let operand = &case.operands[index].operand.name;
            let mut add = |suffix: String, pattern| {
                recipes.push(named(case, Family::Special, &suffix, Fill::One(index, pattern)))
            };
            for (value_name, value) in values {
                for (spot, at) in &spots[..if rank == 0 { 3 } else { 1 }] {
                    add(format!("{operand}-{value_name}-{spot}"), Pattern::Planted(value, *at));
                }
            }
            if case.operands[index].operand.quantized == Some(Quantized::Codes) {
                add(format!("{operand}-every-code"), Pattern::Sweep);
                add(format!("{operand}-greatest"), Pattern::Huge);
            }
            patterns
                .iter()
                .for_each(|&(suffix, pattern)| add(format!("{operand}-{suffix}"), pattern));
        }
    }
    recipes
}

/// One case for each set of attributes, with every operand a vector of `length`.
fn flat(basics: &[Case], length: usize) -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    for case in basics {
        if cases.iter().all(|earlier| earlier.attrs != case.attrs) {
            let mut case = case.clone();
            case.operands
                .iter_mut()
                .for_each(|slot| (slot.shape, slot.given) = (vec![length], None));
            cases.push(case);
        }
    }
    cases
}

pub(super) fn elementwise_range(basics: &[Case]) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for (length, suffix, fill) in [
        (2053, "sweep", Fill::All(Pattern::Sweep)),
        (1031, "moderate", Fill::All(Pattern::Moderate)),
        (WIDE, "saturating", Fill::One(0, Pattern::Saturating)),
        (WIDE, "all-saturating", Fill::All(Pattern::Saturating)),
        (WIDE, "root-huge", Fill::All(Pattern::RootHuge)),
        (WIDE, "large", Fill::One(0, Pattern::Large)),
        (WIDE, "all-large", Fill::All(Pattern::Large)),
        (WIDE, "extremes", Fill::All(Pattern::Crossed(Class::Extremes))),
        (12 * WIDE + 13, "edges", Fill::Edges),
    ] {
        let cases = flat(basics, length).into_iter();
        let distinct = cases.filter(|case| match fill {
            Fill::Edges => case.operands.len() == 1 && stressed(case).len() == 1,
            _ => !suffix.starts_with("all-") || stressed(case).len() > 1,
        });
        recipes.extend(distinct.map(|case| named(&case, Family::Range, suffix, fill)));
    }
    recipes
}

pub(super) fn elementwise_special(basics: &[Case]) -> Vec<Recipe> {
    let classes = [
        ("nan", Class::Nan),
        ("infinite", Class::Infinite),
        ("zeros", Class::Zeros),
        ("subnormal", Class::Subnormal),
        ("knots", Class::Knots),
        ("mixed", Class::Mixed),
    ];
    let mut recipes = Vec::new();
    for (size, extra) in [("short", 0), ("long", WIDE)] {
        for case in flat(basics, extra) {
            for (name, class) in
                classes.into_iter().filter(|c| c.1 != Class::Mixed || stressed(&case).len() > 1)
            {
                recipes.push(named(
                    &case,
                    Family::Special,
                    &format!("{name}-{size}"),
                    Fill::All(Pattern::Crossed(class)),
                ));
            }
        }
    }
    recipes.extend(flat(basics, 127).iter().flat_map(kinks));
    // Each number comes up in the body of a vector loop, and some in its tail.
    let cases = flat(basics, 72 + WIDE)
        .into_iter()
        .filter(|case| stressed(case).len() == case.operands.len());
    recipes.extend(cases.map(|case| named(&case, Family::Special, "cuts", Fill::Cuts)));
    recipes
}

/// The case with a few arguments repeated over and over: those at which an op may have several right
/// answers, or several slopes. Its length leaves the longest tail at every vector width.
fn kinks(case: &Case) -> Vec<Recipe> {
    let indices = stressed(case);
    let scalars = case.attrs.iter().filter_map(|attr| match attr.1 {
        Attr::Float(value) => Some(*value),
        _ => None,
    });
    let points: Vec<[f64; 2]> = match indices.len() {
        0 => Vec::new(),
        1 => [0.0, -0.0, 1.0, -1.0, 3.0, -3.0].into_iter().chain(scalars).map(|x| [x; 2]).collect(),
        _ => vec![[0.0, -0.0], [-0.0, 0.0], [0.0, 0.0], [1.0, 1.0], [0.0, 2.0], [2.0, 0.0]],
    };
    let recipe = |(order, points): (usize, &[[f64; 2]])| {
        let mut case = case.clone();
        for (rank, &index) in indices.iter().enumerate() {
            let slot = &mut case.operands[index];
            let value = |at: usize| points[at % PERIOD % points.len()][rank.min(1)];
            slot.given = Some((0..slot.shape[0]).map(value).collect());
        }
        let fill = Fill::All(Pattern::Ordinary);
        let recipe = named(&case, Family::Special, &format!("kinks{}", order + 1), fill);
        Recipe { manner: Manner::Periodic, ..recipe }
    };
    points.chunks(PERIOD).enumerate().map(recipe).collect()
}

pub(super) fn exhaustive(basics: &[Case]) -> Vec<Recipe> {
    let unary = flat(basics, 1)
        .into_iter()
        .filter(|case| case.operands.len() == 1 && stressed(case).len() == 1);
    unary
        .take(1)
        .map(|case| Recipe::new(&case, Family::Exhaustive, "all".into(), Fill::Exhaustive))
        .collect()
}
