//! Derives each family's recipes from the cases of an op.

use std::iter::once;

use super::cost::Longest;
use super::crossing::Crossing;
use super::lengths::{self, volume};
use super::pattern::Pattern;
use super::recipe::Fill;
use super::scalars::scalars;
use super::scope::Scope;
use super::{
    IsValid, Manner, Recipe, SampleOptions, SampleSet, SampleSource, few, huge, long, values, views,
};
use crate::call::Family;
use crate::op::{Case, Content, Delivery, Op, Rng, Slot, TiedAxes};

/// The most elements in a derived case, and the most steps that it takes. Axes that are equally long
/// by chance are stretched together, which can square the size.
const LARGEST_DERIVED: usize = 1 << 20;

impl SampleSet {
    fn listed(&self, family: Family) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(move |case| case.family == family)
    }

    pub(super) fn derive(&self, family: Family, source: &SampleSource<'_>) -> Vec<Recipe> {
        let op = source.in_f32.op();
        let mut recipes = Vec::new();
        for case in self.listed(family) {
            match family {
                Family::Long if self.resizable && !case.operands.is_empty() => {
                    recipes.extend(long::long(case, &|case| source.is_valid(case)))
                }
                _ => recipes.push(Recipe::ordinary(case)),
            }
        }
        // A model-sized case is there for its size, so families are derived from the others.
        let (mut model_sized, mut basics): (Vec<Case>, Vec<Case>) =
            self.listed(Family::Basic).cloned().partition(Case::is_model_sized);
        if basics.is_empty() {
            basics.append(&mut model_sized);
        }
        let is_valid_resize = |case: &Case| self.resizable && source.is_valid(case);
        let is_valid_derived = |case: &Case| {
            case.elements() <= LARGEST_DERIVED
                && (!case.is_large() || volume(case).max(case.size()) <= LARGEST_DERIVED)
                && is_valid_resize(case)
                && case.meets(op.is_usual)
                && self.longest.get_or_init(|| Longest::of(&basics, source)).admits(case)
        };
        let rounds =
            || self.rounds.get_or_init(|| rounds(op, &basics, source.options, &is_valid_resize));
        let crossing = || Crossing::new(&basics, &is_valid_derived);
        match family {
            Family::Shape => {
                if self.resizable {
                    recipes.extend(lengths::shapes(&basics, op.elementwise, &is_valid_derived));
                    let crossing = crossing();
                    let crossed =
                        crossing.pairs().into_iter().chain(crossing.everything_set(&op.attrs));
                    recipes.extend(crossed.map(|case| Recipe {
                        scope: Scope::Tuned,
                        ..Recipe::ordinary(&Case { family, ..case })
                    }));
                }
                recipes.extend(in_other_manners(op, &basics, source.counts_from_end));
                recipes.extend(rounds().iter().flatten().map(Recipe::ordinary));
            }
            Family::Layout => {
                // An op lists `shape` cases for sizes at which kernels take special paths, so those
                // get layouts too.
                let special_paths = self.listed(Family::Shape).filter(|case| !case.is_large());
                let paths: Vec<Case> = basics.iter().chain(special_paths).cloned().collect();
                recipes.extend(once(&paths).chain(rounds()).flat_map(|c| views::listed(op, c)));
                let crossing = crossing();
                for case in crossing.unit_axes().iter().chain(&crossing.everything_set(&op.attrs)) {
                    recipes.extend(views::crossed(op, case));
                    recipes.extend(views::copies(case).map(views::in_f32));
                }
                recipes.extend(crossing.pairs().iter().flat_map(views::permuted));
                recipes.extend(model_sized.iter().filter_map(views::transposed));
            }
            Family::Long => {
                let listed = Vec::from_iter(self.listed(family));
                recipes.extend(long::derived(&basics, &listed, &is_valid_derived));
            }
            Family::Huge => recipes.extend(huge::recipe(&basics, source, &is_valid_derived)),
            Family::Exhaustive if op.elementwise => recipes.extend(values::exhaustive(&basics)),
            Family::Exact | Family::Range | Family::Special if self.derived.contains(&family) => {
                let varied = |basics: &Vec<Case>| varied(op, family, basics, &is_valid_resize);
                recipes.extend(once(&basics).chain(rounds()).flat_map(varied));
            }
            _ => {}
        }
        if !op.elementwise && self.derived.contains(&family) {
            recipes.extend(long::at_both_ends(family, &basics, &is_valid_derived));
        }
        if family == Family::Range && (op.rejects_invalid_calls || self.derived.contains(&family)) {
            recipes.extend(basics.iter().take(1).flat_map(|case| scalars(op, case)));
        }
        if source.few_shapes { few::with_few_shapes(op, family, recipes) } else { recipes }
    }
}

/// The small `basic` cases with negative axes and indices, and the first with a second call.
fn in_other_manners(op: &Op, basics: &[Case], counts_from_end: bool) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for (order, case) in basics.iter().filter(|case| !case.is_large()).enumerate() {
        let mut contents = case.operands.iter().map(|slot| &slot.operand.content);
        let has_indices = contents.any(|content| matches!(content, Content::IndicesInto(_)));
        let has_axes = op.axis_attr(&case.attrs).is_some();
        // The second call reverses the values, which may not be valid for fixed ones.
        let may_be_reversed = |slot: &Slot| {
            slot.given.is_none() && !(slot.operand.is_drawn && slot.operand.is_data())
        };
        let repeats = order == 0 && case.operands.iter().all(may_be_reversed);
        let manners = [
            ("twice", Manner::Twice, repeats && op.delivery == Delivery::Returned),
            ("negative-axes", Manner::NegativeAxes, counts_from_end && has_axes),
            ("negative-indices", Manner::NegativeIndices, counts_from_end && has_indices),
        ];
        for (suffix, manner, _) in manners.into_iter().filter(|manner| manner.2) {
            let recipe = values::named(case, Family::Shape, suffix, Fill::All(Pattern::Ordinary));
            recipes.push(Recipe { manner, ..recipe });
        }
    }
    recipes
}

/// A family that keeps the shapes of the `basic` cases and varies their values.
fn varied(op: &Op, family: Family, basics: &[Case], is_valid: IsValid<'_>) -> Vec<Recipe> {
    match family {
        Family::Range if op.elementwise => values::elementwise_range(basics),
        Family::Range => values::range(basics, is_valid),
        Family::Special if op.elementwise => values::elementwise_special(basics),
        Family::Special => values::special(basics, is_valid),
        _ => values::exact(basics),
    }
}

/// The fresh `basic` cases of each round that a higher effort or a seed adds.
fn rounds(
    op: &Op,
    basics: &[Case],
    options: &SampleOptions,
    is_valid: IsValid<'_>,
) -> Vec<Vec<Case>> {
    let round = |round: u32| {
        let fresh = |case| fresh(op, case, options.seed, round, is_valid);
        let mut basics: Vec<Case> = basics.iter().map(fresh).collect();
        // Families derive more samples from the first cases, so each round starts with another
        // case.
        let turn = round as usize % basics.len();
        basics.rotate_left(turn);
        basics
    };
    (1..options.effort + u32::from(options.seed != 0)).map(round).collect()
}

/// A `basic` case under a new name, and with new lengths where the op allows them. It is of the
/// `shape` family, so that what must be claimed does not depend on the seed.
pub(super) fn fresh(op: &Op, case: &Case, seed: u64, round: u32, is_valid: IsValid<'_>) -> Case {
    let name = format!("{}-fresh{round}", case.name);
    let rng = &mut Rng::new(seed, &[&op.name, &name]);
    let dimensions = TiedAxes::free(case);
    // In half of the cases, one dimension may grow long enough to span several vectors.
    let stretched = rng.below(2 * dimensions.len());
    let mut fresh = Case { family: Family::Shape, name, ..case.clone() };
    for (index, dimension) in dimensions.iter().enumerate() {
        let longest = if index == stretched { 70 } else { dimension.length + 3 };
        let mut lengths = (0..4).map(|_| {
            dimension.resized(&fresh, (1 + rng.below(longest)).next_multiple_of(dimension.step))
        });
        fresh = lengths.find(is_valid).unwrap_or(fresh);
    }
    fresh
}
