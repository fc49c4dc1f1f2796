//! Fits recipes to constraints, and makes *breakers*: recipes that break one constraint on purpose.

use std::collections::BTreeSet;

use super::{ConstraintError, IsValid, Layout, Recipe};
use crate::call::{Attr, Family};
use crate::declare::{Constraint, Measure};
use crate::names::UnknownName;
use crate::op::{Case, TiedAxes};

/// The most breakers for one constraint.
const BREAKERS: usize = 8;
/// The most elements in a breaker.
const LARGEST_BREAKER: usize = 1 << 20;
/// The largest value that an attribute is given, since it can multiply the size of the result.
const LARGEST_ATTR: usize = 1 << 17;
/// The largest rank that an operand is given, since a shape is allocated before it is checked.
const LARGEST_RANK: usize = 64;

fn operand_index(constraint: &Constraint, case: &Case) -> Option<usize> {
    case.operands.iter().position(|slot| slot.operand.name == constraint.name)
}

/// The numbers of a case that a constraint limits.
pub(crate) fn measured(constraint: &Constraint, case: &Case) -> Vec<i64> {
    match (constraint.measure, case.attrs.find(&constraint.name)) {
        (Measure::Attr, Some(Attr::Int(value))) => vec![*value],
        (Measure::Attr, Some(Attr::Sizes(sizes))) => {
            sizes.iter().map(|&size| size as i64).collect()
        }
        _ => case
            .slot(&constraint.name)
            .and_then(|slot| constraint.of_shape(&slot.shape))
            .into_iter()
            .collect(),
    }
}

/// Whether a case, with its operands in these layouts, meets a constraint.
pub(crate) fn holds(constraint: &Constraint, case: &Case, layouts: &[Layout]) -> bool {
    match (constraint.measure, operand_index(constraint, case)) {
        (Measure::Contiguous, Some(index)) => {
            layouts[index].is_contiguous(&case.operands[index].shape)
        }
        (Measure::NonEmpty, Some(index)) => !case.operands[index].shape.contains(&0),
        _ => measured(constraint, case).into_iter().all(|value| constraint.allows(value)),
    }
}

/// Checks that a constraint speaks of something that these recipes have, and can be met and broken.
pub(crate) fn check(constraint: &Constraint, recipes: &[Recipe]) -> Result<(), ConstraintError> {
    let cases = || recipes.iter().map(|recipe| &recipe.case);
    let attrs = cases()
        .flat_map(|case| case.attrs.iter())
        .filter(|attr| matches!(attr.1, Attr::Int(_) | Attr::Sizes(_)));
    let operands = cases().flat_map(|case| &case.operands).map(|slot| slot.operand.name.as_str());
    let (what, names): (_, BTreeSet<&str>) = match constraint.measure {
        Measure::Attr => ("integer attribute", attrs.map(|attr| attr.0).collect()),
        _ => ("operand", operands.collect()),
    };
    if !names.contains(&*constraint.name) {
        return Err(UnknownName::new(what, &constraint.name, names).into());
    }
    if let Some(reason) = constraint.contradiction() {
        return Err(ConstraintError::Contradiction {
            constraint: Box::new(constraint.clone()),
            reason,
        });
    }
    match constraint.measure {
        Measure::Axis(axis) if cases().all(|case| measured(constraint, case).is_empty()) => {
            Err(ConstraintError::NoSuchAxis { operand: constraint.name.to_string(), axis })
        }
        _ => Ok(()),
    }
}

/// Versions of a case in which the number that the constraint limits is `value`. Those most likely
/// to be valid come first.
pub(crate) fn with_value(constraint: &Constraint, case: &Case, value: i64) -> Vec<Case> {
    let Ok(size) = usize::try_from(value) else { return Vec::new() };
    match (constraint.measure, operand_index(constraint, case)) {
        (Measure::Attr, _) => with_attr(constraint, case, size),
        (Measure::Rank, Some(index)) if size <= LARGEST_RANK => with_rank(case, index, size),
        (_, Some(index)) if case.operands[index].given.is_none() && size <= Case::MAX_ELEMENTS => {
            let axis = constraint.axis(case.operands[index].shape.len());
            axis.map_or(Vec::new(), |axis| with_length(case, index, axis, size))
        }
        _ => Vec::new(),
    }
}

/// First the attribute changes alone. Then the axes that the description ties to it follow, as the
/// channels of a convolution must follow its `groups`. In the further versions any one length does.
fn with_attr(constraint: &Constraint, case: &Case, size: usize) -> Vec<Case> {
    let (attr, extent) = match case.attrs.find(&constraint.name) {
        Some(Attr::Sizes(sizes)) => {
            // To meet the constraint, every entry that breaks it changes. To break it, the last
            // entry is enough.
            let entry = |(index, &entry): (usize, &usize)| match constraint.allows(size as i64) {
                true if !constraint.allows(entry as i64) => size,
                false if index + 1 == sizes.len() => size,
                _ => entry,
            };
            let sizes: Vec<usize> = sizes.iter().enumerate().map(entry).collect();
            let extent = sizes.iter().fold(1, |all: usize, &n| all.saturating_mul(n.max(1)));
            (Attr::Sizes(sizes), extent)
        }
        _ => (Attr::Int(size as i64), size),
    };
    let mut changed = case.clone();
    changed.attrs.set(&constraint.name, attr);
    if extent > LARGEST_ATTR {
        return Vec::new();
    }
    let mut cases = vec![changed.clone()];
    if let Some(&Attr::Int(old @ 1..)) = case.attrs.find(&constraint.name) {
        cases.extend(TiedAxes::of_attr(case, &constraint.name).map(|d| d.resized(&changed, size)));
        let follow =
            |d: &TiedAxes| Some(d.resized(&changed, scaled(d.length, old as usize, size)?));
        cases.extend(TiedAxes::free(case).iter().filter_map(follow));
    }
    cases
}

/// What a length becomes when another goes from `old` to `new`, if that is a whole number.
fn scaled(length: usize, old: usize, new: usize) -> Option<usize> {
    let product = length.checked_mul(new)?;
    product.checked_div(old).filter(|&scaled| scaled * old == product && scaled <= LARGEST_ATTR)
}

/// Every operand of the same rank gains unit axes at the front, or has its first axes merged or
/// else dropped. The attributes that name axes follow them.
fn with_rank(case: &Case, index: usize, rank: usize) -> Vec<Case> {
    let old_rank = case.operands[index].shape.len();
    let moved = |axis: usize| (axis + rank).saturating_sub(old_rank);
    let changed = |merges: bool| {
        let mut changed = case.clone();
        let slots = changed.operands.iter_mut();
        for slot in slots.filter(|slot| slot.shape.len() == old_rank && slot.given.is_none()) {
            let (dropped, kept) = slot.shape.split_at(old_rank.saturating_sub(rank));
            let mut shape = [&vec![1; rank - kept.len()], kept].concat();
            if let Some(first) = shape.first_mut().filter(|_| merges) {
                *first *= dropped.iter().product::<usize>();
            }
            slot.shape = shape;
        }
        for (name, attr) in &mut changed.attrs.0 {
            match (name.as_str(), attr) {
                ("axis", Attr::Int(axis)) if *axis >= 0 => *axis = moved(*axis as usize) as i64,
                ("axes", Attr::Sizes(axes)) => {
                    let mut seen = BTreeSet::new();
                    *axes = axes.iter().map(|&a| moved(a)).filter(|&a| seen.insert(a)).collect();
                }
                _ => {}
            }
        }
        changed
    };
    vec![changed(true), changed(false)]
}

/// Versions of a case in which one axis has this length. First the axis changes with the axes
/// that are tied to it, and then alone. In the further versions one other length follows in proportion,
/// as the weight of a grouped convolution must, or the target shape of `reshape`.
fn with_length(case: &Case, index: usize, axis: usize, length: usize) -> Vec<Case> {
    let old = case.operands[index].shape[axis];
    let free = TiedAxes::with_units(case).into_iter().filter(|d| d.is_free(case));
    let (together, mut others): (Vec<_>, Vec<_>) =
        free.partition(|d| d.axes.contains(&(index, axis)));
    others.retain(|d| d.length > 1);
    let mut alone = case.clone();
    alone.operands[index].shape[axis] = length;
    let in_proportion =
        |d: &TiedAxes| Some(d.resized(case, d.length.checked_mul(length)?.checked_div(old)?));
    let mut cases: Vec<Case> = together.iter().filter_map(in_proportion).chain([alone]).collect();
    cases.retain(|case| case.operands[index].shape[axis] == length);

    let base = cases[0].clone();
    cases.extend(
        others.iter().filter_map(|d| Some(d.resized(&base, scaled(d.length, old, length)?))),
    );
    for (name, attr) in case.attrs.iter() {
        let Attr::Sizes(sizes) = attr else { continue };
        cases.extend((0..sizes.len()).filter_map(|entry| {
            let (mut changed, mut sizes) = (base.clone(), sizes.clone());
            sizes[entry] = scaled(sizes[entry], old, length)?;
            changed.attrs.set(name, Attr::Sizes(sizes));
            Some(changed)
        }));
    }
    cases
}

/// The recipe with the nearest lengths and attributes that meet every constraint.
pub(crate) fn fit(
    constraints: &[&Constraint],
    recipe: &Recipe,
    is_valid: IsValid<'_>,
) -> Option<Recipe> {
    // No constraint can name these tensors, so a kernel that needs any operand contiguous gets them
    // contiguous too.
    let needs_contiguous = constraints.iter().any(|c| c.measure == Measure::Contiguous);
    if needs_contiguous && recipe.manner.result_layout().is_some() {
        return None;
    }
    let must_be_valid = recipe.case.family != Family::Invalid;
    let mut case = recipe.case.clone();
    for (done, constraint) in constraints.iter().enumerate() {
        let Some(value) =
            measured(constraint, &case).into_iter().find(|&value| !constraint.allows(value))
        else {
            continue;
        };
        let [below, above] = constraint.nearest(value);
        // Larger multiples are tried too, since the op or an earlier constraint may need a multiple
        // of its own.
        let larger = (0..8)
            .filter_map(|steps| above?.checked_add(constraint.multiple_of.checked_mul(steps)?));
        let values = larger.chain(below).filter(|&value| constraint.allows(value));
        let meets = |case: &Case| {
            let suits = case
                .operands
                .iter()
                .zip(&recipe.layouts)
                .all(|(slot, layout)| layout.suits(slot.shape.len()));
            let small = case.elements() <= Case::MAX_ELEMENTS;
            suits
                && small
                && constraints[..=done]
                    .iter()
                    .all(|constraint| holds(constraint, case, &recipe.layouts))
                && (!must_be_valid || is_valid(case))
        };
        case = values.flat_map(|value| with_value(constraint, &case, value)).find(meets)?;
    }
    constraints
        .iter()
        .all(|constraint| holds(constraint, &case, &recipe.layouts))
        .then(|| Recipe { case, ..recipe.clone() })
}

/// Ordinary recipes that break `constraint` and no other.
pub(crate) fn breakers(
    constraint: &Constraint,
    others: &[&Constraint],
    recipes: &[Recipe],
    is_valid: IsValid<'_>,
) -> Vec<Recipe> {
    let ordinary = || recipes.iter().filter(|recipe| recipe.is_ordinary());
    let all: Vec<&Constraint> = others.iter().copied().chain([constraint]).collect();
    let mut made = Vec::new();
    if let Some(base) = ordinary().find_map(|recipe| {
        fit(&all, recipe, is_valid).filter(|r| !measured(constraint, &r.case).is_empty())
    }) {
        // The values are just past each limit, and at divisors of the factor, where a kernel with a
        // weaker limit would run.
        let (valid, step) = (measured(constraint, &base.case)[0], constraint.multiple_of);
        let values = [
            Some(valid + 1),
            Some(valid + step / 2),
            Some(1),
            constraint.power_of_two.then(|| valid.saturating_mul(3)),
            Some(constraint.min - step),
            constraint.max.map(|max| max.saturating_add(step)),
        ];
        for value in values
            .into_iter()
            .flatten()
            .filter(|&value| !constraint.allows(value) && value <= LARGEST_BREAKER as i64)
        {
            let usable = |case: &Case| case.elements() <= LARGEST_BREAKER && is_valid(case);
            let case = with_value(constraint, &base.case, value).into_iter().find(usable);
            made.extend(case.map(|case| Recipe {
                case: Case { name: format!("is-{value}"), ..case },
                ..base.clone()
            }));
        }
    }
    let listed = ordinary()
        .filter(|recipe| !holds(constraint, &recipe.case, &recipe.layouts))
        .filter_map(|recipe| fit(others, recipe, is_valid));
    let breaks_only_it = |recipe: &Recipe| {
        !holds(constraint, &recipe.case, &recipe.layouts)
            && others.iter().all(|other| holds(other, &recipe.case, &recipe.layouts))
    };
    let mut breakers: Vec<Recipe> = Vec::new();
    for recipe in made.into_iter().chain(listed).filter(breaks_only_it) {
        if !breakers.iter().any(|earlier| earlier.case.name == recipe.case.name) {
            breakers.push(recipe);
        }
        if breakers.len() == BREAKERS {
            break;
        }
    }
    breakers
}
