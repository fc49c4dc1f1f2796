//! Every recipe of one op, fitted to one binding.

use std::collections::HashSet;

use super::families::{self, IsValid};
use super::{Case, Dimension, Limit, Recipe, Rng, Sample, Samples, fitting};
use crate::judge::Subject;
use crate::oracle::{Fault, catch};
use crate::probe::Search;
use crate::{Family, Op, Rule};

/// Axes that are equally long by chance are stretched together, which can square the work.
const LARGEST_DERIVED: usize = 1 << 17;

pub(crate) struct Catalog {
    /// In the order of their families, and in each the large ones last.
    pub recipes: Vec<Recipe>,
    /// Whether axes may change length, so that a failing sample can shrink.
    pub resizable: bool,
    /// The constraints that the recipes are fitted to.
    pub rules: Vec<Rule>,
}

/// Whether the op is defined for a case, and the library's API can express it.
pub(crate) fn validity<'a>(
    in_f32: &'a Subject<'_>,
    limits: &'a [Limit],
) -> impl Fn(&Case) -> bool + 'a {
    move |case| {
        let sample = || Recipe::ordinary(case).filled(in_f32, 0, 0);
        // A reference that panics keeps its case, so that judging reports the bug.
        let defined = |sample| !matches!(in_f32.forward_answers(&sample), Err(Fault::Invalid(_)));
        limits.iter().all(|limit| limit.admits(case)) && sample().is_none_or(defined)
    }
}

impl Catalog {
    /// `in_f32` is a cell of the op, whose reference decides which cases are valid.
    pub fn new(
        in_f32: &Subject<'_>,
        limits: &[Limit],
        search: &Search,
        largest_sample: usize,
    ) -> Result<Self, String> {
        let op = in_f32.op;
        let (listed, derived) = listed_cases(op)?;
        limits.iter().try_for_each(|limit| limit.check(&listed))?;
        let resizable = derived.contains(&Family::Shape);

        let is_valid = validity(in_f32, limits);
        let mut cases = Vec::new();
        for original in &listed {
            let mut case = original.clone();
            let fitted = limits.iter().all(|limit| limit.fit(&mut case));
            // A changed case may have become invalid, or valid, or the twin of another.
            let is_twin = |other: &Case| other.family == case.family && other.same_call(&case);
            let usable = || (case.family == Family::Invalid) != is_valid(&case);
            if fitted && (case.same_call(original) || usable() && !cases.iter().any(is_twin)) {
                cases.push(case);
            }
        }
        let basics: Vec<Case> =
            cases.iter().filter(|case| case.family == Family::Basic).cloned().collect();
        if basics.is_empty() {
            let advice = if limits.is_empty() {
                ": add one with `.samples(...)`"
            } else {
                " that fits its limits"
            };
            return Err(format!("it has no basic sample{advice}"));
        }

        let mut recipes = Vec::new();
        for case in &cases {
            match case.family {
                Family::Long if resizable && !case.operands.is_empty() => {
                    recipes.extend(families::long(case))
                }
                _ => recipes.push(Recipe::ordinary(case)),
            }
        }
        if resizable {
            recipes.extend(families::shape(&basics, largest_sample, &|case| {
                case.elements() <= LARGEST_DERIVED && is_valid(case)
            }));
        }
        if op.elementwise {
            recipes.extend(families::exhaustive(&basics));
        }
        let varied =
            |basics: &[Case]| varied(op, &derived, basics, &|case| resizable && is_valid(case));
        // Listed shapes are those that kernels have a path of their own for.
        let is_special_path = |case: &&Case| case.family == Family::Shape && !case.is_large();
        let paths = basics.iter().chain(cases.iter().filter(is_special_path));
        recipes.extend(families::layout(&paths.cloned().collect::<Vec<_>>()));
        recipes.extend(varied(&basics));
        for round in 1..search.effort + u32::from(search.seed != 0) {
            let fresh =
                |case| fresh(op, case, search.seed, round, &|case| resizable && is_valid(case));
            let mut basics: Vec<Case> = basics.iter().map(fresh).collect();
            // Families favour the first cases, so each gets its turn.
            let turn = round as usize % basics.len();
            basics.rotate_left(turn);
            recipes.extend(basics.iter().map(Recipe::ordinary));
            recipes.extend(families::layout(&basics).into_iter().chain(varied(&basics)));
        }
        let mut names = HashSet::new();
        recipes.retain(|recipe| {
            limits.iter().all(|limit| limit.admits(&recipe.case))
                && names.insert((recipe.case.family, recipe.case.name.clone()))
        });
        recipes.sort_by_key(|recipe| (recipe.case.family, recipe.case.is_large()));
        Ok(Self { recipes, resizable, rules: Vec::new() })
    }

    /// The recipes fitted to `rules`, and as `invalid` ones those that break each.
    pub fn constrained(&self, rules: Vec<Rule>, is_valid: IsValid<'_>) -> Result<Self, String> {
        let all: Vec<&Rule> = rules.iter().collect();
        let mut recipes: Vec<Recipe> =
            self.recipes.iter().filter_map(|recipe| fitting::fit(&all, recipe, is_valid)).collect();
        if !recipes.iter().any(|recipe| recipe.case.family == Family::Basic) {
            let rules: Vec<String> = rules.iter().map(Rule::to_string).collect();
            return Err(format!("no basic sample can be made in which {}", rules.join(" and ")));
        }
        for (place, rule) in rules.iter().enumerate() {
            let others = [&all[..place], &all[place + 1..]].concat();
            for mut recipe in fitting::breakers(rule, &others, &self.recipes, is_valid) {
                recipe.case.name = format!("constraint{}-{}", place + 1, recipe.case.name);
                (recipe.case.family, recipe.breaks) = (Family::Invalid, Some(place));
                recipes.push(recipe);
            }
        }
        Ok(Self { recipes, resizable: self.resizable, rules })
    }

    /// Whether a sample meets the constraints.
    pub fn admits(&self, sample: &Sample) -> bool {
        self.rules.iter().all(|rule| fitting::holds(rule, &sample.case, &sample.layouts))
    }

    /// The `basic` recipes with other values and, where the op allows them, other lengths.
    pub fn fresh_basics(&self, op: &Op, rounds: u32, is_valid: IsValid<'_>) -> Vec<Recipe> {
        let basics = || self.recipes.iter().filter(|recipe| recipe.case.family == Family::Basic);
        let round = |round| {
            basics().map(move |recipe| {
                fresh(op, &recipe.case, u64::MAX, round, &|case| self.resizable && is_valid(case))
            })
        };
        (1..=rounds).flat_map(round).map(|case| Recipe::ordinary(&case)).collect()
    }
}

/// Runs the op's sample generator, which may be a user's.
fn listed_cases(op: &Op) -> Result<(Vec<Case>, Vec<Family>), String> {
    let mut samples = Samples::new(op);
    if let Err(Fault::Bug(message)) = catch(|| (op.cases)(&mut samples)) {
        return Err(format!("its sample generator panicked: {message}"));
    }
    let mut names = HashSet::new();
    for case in &samples.cases {
        let operands = case.operands.iter().map(|slot| &slot.operand.name);
        let is_safe = |name: &&String| {
            !name.is_empty()
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
        };
        if let Some(name) = operands.chain([&case.name]).find(|name| !is_safe(name)) {
            return Err(format!(
                "{name:?} cannot name a sample or an operand: use letters, digits and -_.+"
            ));
        }
        if !names.insert((case.family, &case.name)) {
            return Err(format!("it has two {} samples named {:?}", case.family, case.name));
        }
        if case.elements() > Case::MOST_ELEMENTS {
            return Err(format!(
                "its sample {:?} has more than {} elements",
                case.name,
                Case::MOST_ELEMENTS
            ));
        }
    }
    let slots =
        || samples.cases.iter().flat_map(|case| &case.operands).map(|slot| &slot.operand.name);
    for operand in op.roles.iter().flat_map(|role| &role.operands) {
        if !slots().any(|name| name == operand) {
            return Err(crate::UnknownName::new(
                "operand",
                operand,
                slots().collect::<std::collections::BTreeSet<_>>(),
            )
            .to_string());
        }
    }
    Ok((samples.cases, samples.derived))
}

/// The families that keep the shapes of the `basic` cases and vary their values.
fn varied(op: &Op, derived: &[Family], basics: &[Case], is_valid: IsValid<'_>) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for family in derived {
        recipes.extend(match family {
            Family::Exact => families::exact(basics),
            Family::Range if op.elementwise => families::elementwise_range(basics),
            Family::Range => families::range(basics, is_valid),
            Family::Special if op.elementwise => families::elementwise_special(basics),
            Family::Special => families::special(basics, is_valid),
            _ => continue,
        });
    }
    recipes
}

/// A `basic` case under a new name, and with new lengths where the op allows them. It is of the
/// `shape` family, so that what must be claimed does not depend on the seed.
fn fresh(op: &Op, case: &Case, seed: u64, round: u32, is_valid: IsValid<'_>) -> Case {
    let name = format!("{}-fresh{round}", case.name);
    let rng = &mut Rng::new(seed, &[&op.name, &name]);
    let dimensions = Dimension::free(case);
    let stretched = rng.below(2 * dimensions.len());
    let mut fresh = Case { family: Family::Shape, name, ..case.clone() };
    for (place, dimension) in dimensions.iter().enumerate() {
        let longest = if place == stretched { 70 } else { dimension.length + 3 };
        let mut lengths = (0..4).map(|_| dimension.resized(&fresh, 1 + rng.below(longest)));
        fresh = lengths.find(is_valid).unwrap_or(fresh);
    }
    fresh
}
