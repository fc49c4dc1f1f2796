//! The recipes that each family derives from an op's cases.

use super::Layout;
use super::pattern::{Class, Pattern};
use super::recipe::{Fill, Recipe};
use super::scope::{Scope, VERY_LONG};
use crate::call::Family;
use crate::op::{Case, DimensionRole, TiedAxes};

/// Says whether the op is defined for a case, and the library's API can express it.
pub(super) type IsValid<'a> = &'a dyn Fn(&Case) -> bool;

/// A length above that of any SIMD vector, which leaves a remainder at every vector width.
const WIDE: usize = 67;
/// A length at which a running sum of ones has stopped growing in every 16-bit float.
const LONG: usize = 4100;
/// The length that stands for it in 8 bits, at which a sum of ones has also left the range of f8e4m3.
const LONG_IN_8_BITS: usize = 515;
/// Above this volume, a case with one long dimension gets the others shortened.
const VOLUME: usize = 1 << 12;

/// A recipe whose name is that of its case, followed by `suffix`.
fn named(case: &Case, family: Family, suffix: &str, fill: Fill) -> Recipe {
    Recipe::new(case, family, format!("{}-{suffix}", case.name), fill)
}

/// The indices of the operands that may hold extreme values.
fn stressed(case: &Case) -> Vec<usize> {
    (0..case.operands.len()).filter(|&index| case.operands[index].operand.stressed).collect()
}

pub(super) fn exact(basics: &[Case]) -> Vec<Recipe> {
    let whole = |case: &Case| {
        Recipe::new(case, Family::Exact, case.name.clone(), Fill::All(Pattern::Whole))
    };
    basics.iter().map(whole).collect()
}

/// The case with `dimension` at `length`. The other dimensions become as short as the op allows,
/// but stay above 1.
fn stretched(case: &Case, dimension: &TiedAxes, length: usize, is_valid: IsValid<'_>) -> Case {
    stretched_beside(case, dimension, length, [2, 2], is_valid)
}

/// As [`stretched`], given the least length of the first other dimension, and of the rest.
fn stretched_beside(
    case: &Case,
    dimension: &TiedAxes,
    length: usize,
    least: [usize; 2],
    is_valid: IsValid<'_>,
) -> Case {
    let mut slim = case.clone();
    for (order, other) in
        TiedAxes::free(case).iter().filter(|other| *other != dimension).enumerate()
    {
        let lengths =
            (least[order.min(1)]..other.length).filter(|length| length.is_multiple_of(other.step));
        slim = lengths
            .map(|length| other.resized(&slim, length))
            .take(4)
            .find(is_valid)
            .unwrap_or(slim);
    }
    // Shortening the others may have shortened a dimension that is tied to this one.
    let current =
        TiedAxes::all(&slim).into_iter().find(|own| own.axes.contains(&dimension.axes[0]));
    current.as_ref().unwrap_or(dimension).resized(&slim, length)
}

/// About how many steps a case takes. It is the product of the dimensions, since in a convolution
/// or a matrix product each dimension is a loop.
fn volume(case: &Case) -> usize {
    TiedAxes::all(case).iter().fold(1, |volume, dimension| volume.saturating_mul(dimension.length))
}

/// The dimension of the first operand's last axis, along which kernels vectorize.
fn innermost(case: &Case) -> Option<TiedAxes> {
    let last = (0, case.operands.first()?.shape.len().checked_sub(1)?);
    TiedAxes::free(case).into_iter().find(|dimension| dimension.axes.contains(&last))
}

pub(super) fn shape(basics: &[Case], is_valid: IsValid<'_>) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for (index, case) in basics.iter().enumerate().take(2) {
        let dimensions = TiedAxes::free(case);
        let mut add = |suffix: &str, resized: Case, scope| {
            if is_valid(&resized) {
                let recipe = named(&resized, Family::Shape, suffix, Fill::All(Pattern::Ordinary));
                recipes.push(Recipe { scope, ..recipe });
            }
        };
        for (suffix, length) in [("unit", 1_usize), ("square", 4)] {
            let resize = |case, d: &TiedAxes| d.resized(&case, length.next_multiple_of(d.step));
            add(suffix, dimensions.iter().fold(case.clone(), resize), Scope::Any);
        }
        for dimension in &dimensions {
            let lengths: &[usize] = match (index, Some(dimension) == innermost(case).as_ref()) {
                (0, true) => {
                    &[0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 64, 65, 1025, 1023, 8193, 8191]
                }
                (0, false) => &[0, 1, 17, 65, 1025, 1023],
                _ => &[0, 1, 33, 1025, 1023],
            };
            for &wanted in lengths {
                let length = wanted.next_multiple_of(dimension.step);
                let ((operand, axis), resized) =
                    (dimension.axes[0], dimension.resized(case, length));
                let slot = &resized.operands[operand];
                let suffix = format!("{}.{axis}-is-{}", slot.operand.name, slot.shape[axis]);
                let is_costly =
                    wanted > WIDE || length > dimension.length && volume(&resized) > VOLUME;
                let least = match wanted {
                    // These run in most cells, so they have only two rows.
                    1025 | 8193 => [2, 1],
                    // This one has over 32,768 elements, above which libraries start threads.
                    8191 => [3, 2],
                    _ => [2, 2],
                };
                let resized = if is_costly {
                    stretched_beside(case, dimension, length, least, is_valid)
                } else {
                    resized
                };
                let scope = match (index, wanted) {
                    (_, 1023 | 8191) => Scope::F32,
                    (1.., 1025) => Scope::HalfFloats,
                    _ => Scope::Any,
                };
                add(&suffix, resized, scope);
            }
        }
    }
    recipes
}

/// The first two cases get every view. Later cases exist to reach a kernel's other paths, and get
/// only [`FEW_LAYOUTS`].
pub(super) fn layout(cases: &[Case]) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for (order, case) in cases.iter().enumerate() {
        let mut add = |views: &[(usize, Layout)]| recipes.extend(with_views(case, views));
        let layouts = if order < 2 { &Layout::VIEWS[..] } else { &FEW_LAYOUTS[..] };
        for index in 0..case.operands.len() {
            layouts.iter().for_each(|&layout| add(&[(index, layout)]));
        }
        let paired = match case.family {
            _ if order < 2 => case.operands.len(),
            Family::Basic => case.operands.len().min(2),
            _ => 0,
        };
        for second in 1..paired {
            for first in 0..second.min(2) {
                for (a, b) in LAYOUT_PAIRS {
                    add(&[(first, a), (second, b)]);
                }
            }
        }
    }
    recipes
}

/// The one layout that a model-sized case gets.
pub(super) fn transposed(case: &Case) -> Option<Recipe> {
    (0..case.operands.len()).find_map(|index| with_views(case, &[(index, Layout::Transposed)]))
}

/// The case with the operands at these indices in these layouts, if they can have them.
fn with_views(case: &Case, views: &[(usize, Layout)]) -> Option<Recipe> {
    let suits = |&(index, layout): &(usize, Layout)| {
        let (shape, operand) = (&case.operands[index].shape, &case.operands[index].operand);
        layout.suits(shape.len())
            && !shape.contains(&0)
            && !(layout.repeats() && operand.is_written())
    };
    let name = |&(index, layout): &(usize, Layout)| {
        format!("{}-{}", case.operands[index].operand.name, layout.name())
    };
    views.iter().all(suits).then(|| {
        let suffix = views.iter().map(name).collect::<Vec<_>>().join("+");
        let mut recipe = named(case, Family::Layout, &suffix, Fill::All(Pattern::Ordinary));
        views.iter().for_each(|&(index, layout)| recipe.layouts[index] = layout);
        Recipe { stream: case.name.clone(), ..recipe }
    })
}

const FEW_LAYOUTS: [Layout; 3] = [Layout::Transposed, Layout::Offset, Layout::Stepped];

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

/// The first case with each reduced dimension long in turn, for an op that lists no `long` case.
pub(super) fn long_cases(basics: &[Case], is_valid: IsValid<'_>) -> Vec<Case> {
    let Some(case) = basics.first() else { return Vec::new() };
    let is_reduced = |dimension: &TiedAxes| dimension.role == Some(DimensionRole::Reduced);
    let long = |dimension: TiedAxes| {
        let (operand, axis) = dimension.axes[0];
        let name = format!("{}-{}.{axis}", case.name, case.operands[operand].operand.name);
        Case {
            name,
            ..stretched(case, &dimension, LONG.next_multiple_of(dimension.step), is_valid)
        }
    };
    TiedAxes::free(case).into_iter().filter(is_reduced).map(long).filter(is_valid).collect()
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
    let first = stressed(case).first().copied().unwrap_or(0);
    let fills = [
        ("ones", Fill::All(Pattern::Ones)),
        ("constant", Fill::All(Pattern::Constant)),
        ("sparse", Fill::One(first, Pattern::Sparse)),
        ("dense", Fill::All(Pattern::Positive)),
    ];
    fills.map(|(suffix, fill)| Recipe { scope, ..named(case, Family::Long, suffix, fill) }).into()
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
    ] {
        let cases = flat(basics, length).into_iter();
        let distinct = cases.filter(|case| !suffix.starts_with("all-") || stressed(case).len() > 1);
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
    recipes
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
