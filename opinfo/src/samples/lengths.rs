//! The lengths that each dimension of an op gets, in the `shape` family.
//!
//! Kernels choose a path by the length of a dimension, and the limits between paths are powers of
//! two. So each dimension gets a length in every band between those, and on either side of them.

use super::IsValid;
use super::pattern::Pattern;
use super::recipe::{Fill, Recipe};
use super::scope::Scope;
use super::values::{WIDE, named};
use crate::call::Family;
use crate::op::{Case, DimensionRole, TiedAxes};

/// Above this volume, a case with one long dimension gets the others shortened.
const VOLUME: usize = 1 << 12;
/// A length past the 65,535 blocks of a GPU's grid, and past any count in 16 bits.
const PAST_16_BITS: usize = 65_537;

type LengthList = (&'static [usize], Scope);

/// For every axis of the first case.
const EACH_AXIS: &[LengthList] = &[(&[0, 1, 17, 65, 1025], Scope::Any), (&[1023], Scope::F32)];
/// For the first operand's last axis in the first case.
const INNERMOST: &[LengthList] =
    &[(&[2, 7, 8, 9, 15, 16, 31, 33, 64, 8193], Scope::Any), (&[8191], Scope::F32)];
/// For every axis of the second case.
const SECOND_CASE: &[LengthList] =
    &[(&[0, 1, 33], Scope::Any), (&[1025], Scope::HalfFloats), (&[1023], Scope::F32)];
/// For one axis of each named dimension.
const BANDS: &[LengthList] = &[
    (&[1, 2, 4, 8, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257, 512, 513], Scope::Tuned),
    (&[15, 31, 63, 127, 255, 511, 1024, 1025], Scope::F32),
    (&[2048, 2049, 4096, 4097, 8193, 16_385, 32_769], Scope::Costliest),
];

/// The case with `dimension` at `length`. The other dimensions become as short as the op allows,
/// but stay above 1.
pub(super) fn stretched(
    case: &Case,
    dimension: &TiedAxes,
    length: usize,
    is_valid: IsValid<'_>,
) -> Case {
    stretched_beside(case, dimension, length, [2, 2], is_valid)
}

/// As [`stretched`], given the least length of the first other dimension, and of the rest.
pub(super) fn stretched_beside(
    case: &Case,
    dimension: &TiedAxes,
    length: usize,
    least: [usize; 2],
    is_valid: IsValid<'_>,
) -> Case {
    let mut slim = case.clone();
    let mut others = TiedAxes::free(case);
    others.retain(|other| other != dimension);
    // A reduced dimension comes first, since reducing one element shows little.
    others.sort_by_key(|other| other.role != Some(DimensionRole::Reduced));
    for (order, other) in others.iter().enumerate() {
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
pub(super) fn volume(case: &Case) -> usize {
    TiedAxes::all(case).iter().fold(1, |volume, dimension| volume.saturating_mul(dimension.length))
}

/// The dimension of the first operand's last axis, along which kernels vectorize.
pub(super) fn innermost(case: &Case) -> Option<TiedAxes> {
    let last = (0, case.operands.first()?.shape.len().checked_sub(1)?);
    TiedAxes::free(case).into_iter().find(|dimension| dimension.axes.contains(&last))
}

/// One axis of each named dimension, with the first case that has it. Of several axes it is the last.
pub(super) fn named_dimensions(basics: &[Case]) -> Vec<(&Case, TiedAxes)> {
    let mut found: Vec<(&Case, TiedAxes)> = Vec::new();
    for case in basics {
        for tied in TiedAxes::free(case).into_iter().rev() {
            if !found.iter().any(|(_, earlier)| earlier.is_like(&tied)) {
                found.push((case, tied));
            }
        }
    }
    found
}

/// Where two recipes have one name, the first counts.
pub(super) fn shapes(basics: &[Case], is_elementwise: bool, is_valid: IsValid<'_>) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    let longest: &[LengthList] = &[(&[PAST_16_BITS], Scope::Costliest)];
    for (index, case) in basics.iter().enumerate().take(2) {
        let dimensions = TiedAxes::free(case);
        for (suffix, length) in [("unit", 1_usize), ("square", 4)] {
            let resize = |case, d: &TiedAxes| d.resized(&case, length.next_multiple_of(d.step));
            let resized = dimensions.iter().fold(case.clone(), resize);
            recipes.extend(is_valid(&resized).then(|| ordinary(&resized, suffix, Scope::Any)));
        }
        for dimension in &dimensions {
            let lists = match (index, Some(dimension) == innermost(case).as_ref()) {
                (0, true) => [INNERMOST, EACH_AXIS].concat(),
                (0, false) if is_elementwise => EACH_AXIS.to_vec(),
                (0, false) => [EACH_AXIS, longest].concat(),
                _ => SECOND_CASE.to_vec(),
            };
            recipes.extend(with_lengths(case, dimension, &lists, is_valid));
        }
    }
    for (case, dimension) in named_dimensions(basics) {
        recipes.extend(with_lengths(case, &dimension, &[BANDS, longest].concat(), is_valid));
    }
    recipes
}

fn ordinary(case: &Case, suffix: &str, scope: Scope) -> Recipe {
    Recipe { scope, ..named(case, Family::Shape, suffix, Fill::All(Pattern::Ordinary)) }
}

/// Makes a case valid by giving a second dimension the same length, as an image needs beside a long
/// kernel.
fn with_room(case: &Case, length: usize, is_valid: IsValid<'_>) -> Option<Case> {
    let others = TiedAxes::free(case).into_iter().filter(|other| other.length < length);
    others.map(|other| other.resized(case, length)).find(is_valid)
}

/// The case with one dimension at each of these lengths, the shortest first.
fn with_lengths(
    case: &Case,
    dimension: &TiedAxes,
    lists: &[LengthList],
    is_valid: IsValid<'_>,
) -> Vec<Recipe> {
    let wanted =
        lists.iter().flat_map(|&(lengths, scope)| lengths.iter().map(move |&n| (n, scope)));
    let mut wanted = Vec::from_iter(wanted);
    wanted.sort_by_key(|&(length, _)| length);
    let has_rows = TiedAxes::all(case).iter().any(|other| !other.is_like(dimension));
    let recipe = |(wanted, scope): (usize, Scope)| {
        let length = wanted.next_multiple_of(dimension.step);
        let ((operand, axis), mut resized) = (dimension.axes[0], dimension.resized(case, length));
        let slot = &resized.operands[operand];
        let suffix = format!("{}.{axis}-is-{}", slot.operand.name, slot.shape[axis]);
        let least = match wanted {
            // This one has over 32,768 elements, above which libraries start threads.
            8191 => [3, 2],
            ..=WIDE | 1023 => [2, 2],
            _ if scope == Scope::Costliest && !has_rows => [1, 1],
            _ => [2, 1],
        };
        if wanted > WIDE || length > dimension.length && volume(&resized) > VOLUME {
            resized = stretched_beside(case, dimension, length, least, is_valid);
        }
        let valid =
            if is_valid(&resized) { resized } else { with_room(&resized, length, is_valid)? };
        Some(ordinary(&valid, &suffix, scope))
    };
    wanted.into_iter().filter_map(recipe).collect()
}
