//! The `layout` family: where the operands, the upstream gradient and the destination lie in memory.

use super::manner::Overlap;
use super::pattern::Pattern;
use super::recipe::{Fill, Recipe};
use super::scope::Scope;
use super::values::named;
use super::{Layout, Manner};
use crate::call::Family;
use crate::op::{Case, Delivery, Op};

/// The longest axis that is spread. Each of its indices takes gigabytes of addresses.
const LONGEST_SPREAD: usize = 64;

const PERMUTED: [Layout; 3] = [Layout::Transposed, Layout::Swapped, Layout::ChannelsLast];
const FEW_LAYOUTS: [Layout; 4] =
    [Layout::Transposed, Layout::ChannelsLast, Layout::Offset, Layout::Stepped];

/// Pairs of layouts for two operands, since kernels choose a path by both together.
const LAYOUT_PAIRS: [(Layout, Layout); 11] = {
    use Layout::*;
    [
        (Transposed, Transposed),
        (Offset, Offset),
        (Stepped, Stepped),
        (Transposed, Offset),
        (Offset, Transposed),
        (Offset, BroadcastFirst),
        (BroadcastFirst, Offset),
        (Transposed, BroadcastFirst),
        (BroadcastFirst, Transposed),
        (Narrowed, BroadcastLast),
        (BroadcastLast, Narrowed),
    ]
};

/// Every view of each operand in turn, and of the tensor that has the result's shape. Pairs of views
/// are left to the first cases. Cases of the `shape` family exist to reach a kernel's other paths,
/// and get only [`FEW_LAYOUTS`] in most dtypes.
pub(super) fn listed(op: &Op, cases: &[Case]) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for (order, case) in cases.iter().enumerate() {
        let is_basic = case.family == Family::Basic;
        let layouts = if order < 2 { &Layout::VIEWS[..] } else { &FEW_LAYOUTS[..] };
        recipes.extend(single_views(case, layouts));
        let paired = match is_basic {
            _ if order < 2 => case.operands.len(),
            true => case.operands.len().min(2),
            false => 0,
        };
        for second in 1..paired {
            for first in 0..second.min(2) {
                let pairs = LAYOUT_PAIRS.map(|(a, b)| [(first, a), (second, b)]);
                recipes.extend(pairs.iter().filter_map(|views| with_views(case, views)));
            }
        }
        if order == 0 {
            recipes.extend(result_views(op, case).chain(overlaps(op, case)));
        }
        if is_basic && !case.is_large() {
            recipes.extend(crossed(op, case).chain(copies(case).map(in_tuned_dtypes)));
        } else if !case.is_large() {
            recipes.extend(copies(case).map(in_f32));
        }
    }
    recipes
}

/// Every single view, for a case that has a unit axis or other attributes.
pub(super) fn crossed<'a>(op: &'a Op, case: &'a Case) -> impl Iterator<Item = Recipe> + 'a {
    single_views(case, &Layout::VIEWS).chain(result_views(op, case)).map(in_tuned_dtypes)
}

/// The layouts of a case in which a unit axis meets another choice. Permuting gives such an axis a
/// stride that passes for another layout's.
pub(super) fn permuted(case: &Case) -> impl Iterator<Item = Recipe> {
    let has_unit_axis = |&index: &usize| case.operands[index].shape.contains(&1);
    let operands = (0..case.operands.len()).filter(has_unit_axis);
    let views = operands.flat_map(|index| PERMUTED.map(|layout| (index, layout)));
    views.filter_map(|view| with_views(case, &[view])).map(in_f32)
}

/// The one layout that a model-sized case gets.
pub(super) fn transposed(case: &Case) -> Option<Recipe> {
    (0..case.operands.len()).find_map(|index| with_views(case, &[(index, Layout::Transposed)]))
}

fn in_tuned_dtypes(recipe: Recipe) -> Recipe {
    Recipe { scope: Scope::Tuned, ..recipe }
}

pub(super) fn in_f32(recipe: Recipe) -> Recipe {
    Recipe { scope: Scope::F32, ..recipe }
}

fn single_views<'a>(case: &'a Case, layouts: &'a [Layout]) -> impl Iterator<Item = Recipe> + 'a {
    (0..case.operands.len()).flat_map(move |index| {
        layouts.iter().filter_map(move |&layout| with_views(case, &[(index, layout)]))
    })
}

/// Each axis of each operand spread, and reversed.
pub(super) fn copies(case: &Case) -> impl Iterator<Item = Recipe> {
    case.operands.iter().enumerate().flat_map(move |(index, slot)| {
        let is_spread = |&axis: &usize| (2..=LONGEST_SPREAD).contains(&slot.shape[axis]);
        let axes = (0..slot.shape.len()).filter(is_spread);
        let layouts = axes.flat_map(|axis| [Layout::Spread(axis), Layout::Reversed(axis)]);
        layouts.filter_map(move |layout| with_views(case, &[(index, layout)]))
    })
}

/// The views of the destination, or else of the upstream gradient.
fn result_views(op: &Op, case: &Case) -> impl Iterator<Item = Recipe> {
    let (delivery, shape) = (op.delivery, case.result_shape());
    let suits = move |layout: &Layout| {
        shape.as_ref().is_none_or(|shape| layout.suits(shape.len()) && !shape.contains(&0))
    };
    Layout::VIEWS.into_iter().filter(suits).filter_map(move |layout| {
        let (name, manner) = match delivery {
            Delivery::Returned => ("upstream", Manner::Upstream(layout)),
            Delivery::Out if !layout.repeats() => (Delivery::OUT, Manner::Destination(layout)),
            _ => return None,
        };
        Some(Recipe { manner, ..like(case, &format!("{name}-{}", layout.name())) })
    })
}

/// Each operand of an elementwise op as a part of the destination. Other ops do not promise to read
/// an element before they write another.
fn overlaps(op: &Op, case: &Case) -> Vec<Recipe> {
    use Overlap::*;
    let kinds: &[Overlap] = match op.delivery {
        Delivery::InPlace if op.elementwise => &[Whole, Shifted, FirstRow, FirstColumn],
        Delivery::Out if op.elementwise => &[Whole, Shifted],
        _ => &[],
    };
    let mut recipes = Vec::new();
    for (index, slot) in case.operands.iter().enumerate() {
        if !slot.operand.stressed || slot.operand.is_written() || slot.shape.is_empty() {
            continue;
        }
        for &overlap in kinds {
            let mut recipe = like(case, &format!("{}-{}", slot.operand.name, overlap.name()));
            if let Some(axis) = overlap.unit_axis(slot.shape.len()) {
                recipe.case.operands[index].shape[axis] = 1;
            }
            recipes.push(Recipe { manner: Manner::Overlapping(index, overlap), ..recipe });
        }
    }
    recipes
}

/// A recipe with the values that all layouts of the case share.
fn like(case: &Case, suffix: &str) -> Recipe {
    let recipe = named(case, Family::Layout, suffix, Fill::All(Pattern::Ordinary));
    Recipe { stream: case.name.clone(), ..recipe }
}

/// The case with the operands at these indices in these layouts, if they can have them.
fn with_views(case: &Case, views: &[(usize, Layout)]) -> Option<Recipe> {
    let suits = |&(index, layout): &(usize, Layout)| {
        let (shape, operand) = (&case.operands[index].shape, &case.operands[index].operand);
        layout.suits(shape.len())
            && !shape.contains(&0)
            && (operand.may_repeat() || !layout.repeats())
    };
    let name = |&(index, layout): &(usize, Layout)| {
        format!("{}-{}", case.operands[index].operand.name, layout.name())
    };
    views.iter().all(suits).then(|| {
        let mut recipe = like(case, &views.iter().map(name).collect::<Vec<_>>().join("+"));
        views.iter().for_each(|&(index, layout)| recipe.layouts[index] = layout);
        recipe
    })
}
