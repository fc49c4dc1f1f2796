//! The recipes of one op, fitted to the limits and constraints of one declaration.

use std::collections::{BTreeSet, HashSet};
use std::iter::once;
use std::sync::OnceLock;

use super::families::{self, IsValid};
use super::{CaseError, CellReference, ConstraintError, Recipe, Sample, SampleOptions, fitting};
use crate::call::Family;
use crate::declare::{Constraint, Limit};
use crate::names::UnknownName;
use crate::op::{Case, Op, Rng, Samples, TiedAxes};
use crate::reference::{EvalError, catch};

/// The most elements in a derived `shape` case. Axes that are equally long by chance are stretched
/// together, which can square the size.
const LARGEST_DERIVED: usize = 1 << 17;

/// The recipes from which the cells of one op make their samples.
pub(crate) struct SampleSet {
    /// The recipes of each family, with the large ones last. A family is derived only when a run
    /// needs it.
    families: [OnceLock<Vec<Recipe>>; Family::ALL.len()],
    /// The op's own cases, fitted to the limits.
    cases: Vec<Case>,
    derived: Vec<Family>,
    /// The `basic` cases of each round that a higher effort or a seed adds.
    rounds: OnceLock<Vec<Vec<Case>>>,
    /// Whether axes may change length, so that a failing sample can shrink.
    pub resizable: bool,
    /// The constraints that the recipes are fitted to.
    pub constraints: Vec<Constraint>,
}

/// Everything that decides which recipes an op has.
pub(crate) struct SampleSource<'a> {
    /// The op's forward cell in f32, whose reference decides whether a case's fixed values are valid.
    pub in_f32: Box<dyn CellReference + 'a>,
    pub limits: &'a [Limit],
    pub options: &'a SampleOptions,
    pub largest_sample: usize,
}

impl SampleSource<'_> {
    /// Whether the op is defined for a case, and the library's API can express it.
    pub fn is_valid(&self, case: &Case) -> bool {
        case.elements() <= Case::MAX_ELEMENTS
            && self.limits.iter().all(|limit| limit.admits(case))
            && self.why_invalid(case).is_none()
            && case.size() <= Case::MAX_ELEMENTS
    }

    /// A shape rule or a reference that panics keeps its case, so that judging reports the bug.
    fn why_invalid(&self, case: &Case) -> Option<String> {
        let by_values = || {
            let is_asked = case.has_fixed_values() && self.in_f32.op().rejects_invalid_calls;
            let sample = is_asked.then(|| Recipe::ordinary(case).filled(&*self.in_f32, 0, 0))??;
            self.in_f32.forward_answers(&sample).err()
        };
        match case.output_shapes().err().or_else(by_values)? {
            EvalError::Invalid(reason) => Some(reason),
            EvalError::Panicked(_) => None,
        }
    }

    /// Checks that a user's case is valid, or invalid, as they say. Otherwise it would silently
    /// never be judged.
    fn check(&self, case: &Case) -> Result<(), CaseError> {
        let (family, name) = (case.family, case.name.clone());
        match self.why_invalid(case) {
            Some(reason) if family != Family::Invalid => {
                Err(CaseError::NotValid { family, name, reason })
            }
            None if family == Family::Invalid && self.in_f32.op().rejects_invalid_calls => {
                Err(CaseError::NotInvalid { name })
            }
            _ => Ok(()),
        }
    }
}

impl SampleSet {
    pub fn new(source: &SampleSource<'_>) -> Result<Self, CaseError> {
        let limits = source.limits;
        let (listed, derived) = listed_cases(source.in_f32.op())?;
        limits.iter().try_for_each(|limit| limit.check(&listed))?;

        for case in listed.iter().filter(|case| case.is_from_user) {
            if source.in_f32.op().rejects_invalid_calls {
                check_names(case, &listed)?;
            }
            source.check(case)?;
        }
        let mut cases = Vec::new();
        for original in &listed {
            let mut case = original.clone();
            let fitted = limits.iter().all(|limit| limit.fit(&mut case));
            // Fitting may have made the case invalid, or valid, or a duplicate of another.
            let is_duplicate = |other: &Case| other.family == case.family && other.same_call(&case);
            let usable = || (case.family == Family::Invalid) != source.is_valid(&case);
            if fitted && (case.same_call(original) || usable() && !cases.iter().any(is_duplicate)) {
                cases.push(case);
            }
        }
        if !cases.iter().any(|case| case.family == Family::Basic) {
            return Err(if limits.is_empty() {
                CaseError::NoBasicSample
            } else {
                CaseError::NoBasicSampleWithinLimits
            });
        }

        let (families, rounds, constraints) = Default::default();
        let resizable =
            derived.contains(&Family::Shape) || source.in_f32.op().rejects_invalid_calls;
        Ok(Self { families, cases, derived, rounds, resizable, constraints })
    }

    pub fn family(&self, family: Family, source: &SampleSource<'_>) -> &[Recipe] {
        self.families[family as usize].get_or_init(|| {
            let mut recipes = self.derive(family, source);
            let mut names = HashSet::new();
            recipes.retain(|recipe| {
                source.limits.iter().all(|limit| limit.admits(&recipe.case))
                    && names.insert(recipe.case.name.clone())
            });
            recipes.sort_by_key(|recipe| (recipe.case.is_large(), recipe.case.is_model_sized()));
            recipes
        })
    }

    /// Every recipe, in the order of the families.
    pub fn recipes<'a>(&'a self, source: &'a SampleSource<'_>) -> impl Iterator<Item = &'a Recipe> {
        Family::ALL.iter().flat_map(|&family| self.family(family, source))
    }

    pub fn has_model_sized(&self) -> bool {
        self.cases.iter().any(Case::is_model_sized)
    }

    fn listed(&self, family: Family) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(move |case| case.family == family)
    }

    fn derive(&self, family: Family, source: &SampleSource<'_>) -> Vec<Recipe> {
        let op = source.in_f32.op();
        let mut recipes = Vec::new();
        for case in self.listed(family) {
            match family {
                Family::Long if self.resizable && !case.operands.is_empty() => {
                    recipes.extend(families::long(case, &|case| source.is_valid(case)))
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
        let is_valid_derived =
            |case: &Case| case.elements() <= LARGEST_DERIVED && is_valid_resize(case);
        let rounds =
            || self.rounds.get_or_init(|| rounds(op, &basics, source.options, &is_valid_resize));
        match family {
            Family::Shape => {
                if self.resizable {
                    recipes.extend(families::shape(&basics, &is_valid_derived));
                }
                recipes.extend(rounds().iter().flatten().map(Recipe::ordinary));
            }
            Family::Layout => {
                // An op lists `shape` cases for sizes at which kernels take special paths, so those
                // get layouts too.
                let special_paths = self.listed(Family::Shape).filter(|case| !case.is_large());
                let paths: Vec<Case> = basics.iter().chain(special_paths).cloned().collect();
                recipes.extend(once(&paths).chain(rounds()).flat_map(|c| families::layout(c)));
                recipes.extend(model_sized.iter().filter_map(families::transposed));
            }
            Family::Long if recipes.is_empty() => {
                recipes.extend(
                    families::long_cases(&basics, &is_valid_derived)
                        .iter()
                        .flat_map(|case| families::long(case, &is_valid_derived)),
                );
            }
            Family::Exhaustive if op.elementwise => recipes.extend(families::exhaustive(&basics)),
            Family::Exact | Family::Range | Family::Special if self.derived.contains(&family) => {
                let varied = |basics: &Vec<Case>| varied(op, family, basics, &is_valid_resize);
                recipes.extend(once(&basics).chain(rounds()).flat_map(varied));
            }
            _ => {}
        }
        recipes
    }

    /// A set with the recipes fitted to `constraints`. It also has `invalid` recipes that break
    /// each constraint.
    pub fn constrained(
        &self,
        constraints: Vec<Constraint>,
        source: &SampleSource<'_>,
    ) -> Result<Self, ConstraintError> {
        let (all, unfitted) =
            (Vec::from_iter(&constraints), Vec::from_iter(self.recipes(source).cloned()));
        let is_valid = &|case: &Case| source.is_valid(case);
        let mut recipes: Vec<Recipe> =
            unfitted.iter().filter_map(|recipe| fitting::fit(&all, recipe, is_valid)).collect();
        if !recipes.iter().any(|recipe| recipe.case.family == Family::Basic) {
            return Err(ConstraintError::NoBasicSample { constraints });
        }
        for (index, constraint) in constraints.iter().enumerate() {
            let others = [&all[..index], &all[index + 1..]].concat();
            for mut recipe in fitting::breakers(constraint, &others, &unfitted, is_valid) {
                recipe.case.name = format!("constraint{}-{}", index + 1, recipe.case.name);
                (recipe.case.family, recipe.breaks) = (Family::Invalid, Some(index));
                recipes.push(recipe);
            }
        }
        let mut families: [Vec<Recipe>; Family::ALL.len()] = Default::default();
        recipes.into_iter().for_each(|recipe| families[recipe.case.family as usize].push(recipe));
        let (families, (cases, derived, rounds)) = (families.map(Into::into), Default::default());
        Ok(Self { families, cases, derived, rounds, resizable: self.resizable, constraints })
    }

    /// Whether a sample meets the constraints.
    pub fn admits(&self, sample: &Sample) -> bool {
        self.constraints
            .iter()
            .all(|constraint| fitting::holds(constraint, &sample.case, &sample.layouts))
    }

    /// The `basic` recipes with other values and, where the op allows them, other lengths.
    pub fn fresh_basics(&self, rounds: u32, source: &SampleSource<'_>) -> Vec<Recipe> {
        let is_valid_resize = &|case: &Case| self.resizable && source.is_valid(case);
        let round = |round| {
            let basics = self.family(Family::Basic, source).iter().enumerate();
            let basics = basics
                .filter(|(order, basic)| *order == 0 || !basic.case.is_model_sized())
                .map(|(_, basic)| basic);
            basics.map(move |basic| {
                fresh(source.in_f32.op(), &basic.case, u64::MAX, round, is_valid_resize)
            })
        };
        (1..=rounds).flat_map(round).map(|case| Recipe::ordinary(&case)).collect()
    }
}

/// Checks that a user's case has only operands and attributes that the standard op has. The
/// reference would ignore others.
fn check_names(case: &Case, listed: &[Case]) -> Result<(), CaseError> {
    let names = |case: &Case| -> [Vec<String>; 2] {
        let operands = case.operands.iter().map(|slot| slot.operand.name.clone());
        [operands.collect(), case.attrs.iter().map(|attr| attr.0.to_owned()).collect()]
    };
    for (kind, what) in ["operand", "attribute"].into_iter().enumerate() {
        let standard = listed.iter().filter(|case| !case.is_from_user);
        let valid: BTreeSet<String> = standard.flat_map(|case| names(case)[kind].clone()).collect();
        if let Some(name) = names(case)[kind].iter().find(|name| !valid.contains(*name)) {
            let unknown = Box::new(UnknownName::new(what, name, valid));
            return Err(CaseError::UnknownInCase { name: case.name.clone(), unknown });
        }
    }
    Ok(())
}

/// Checks an op's description, and the names and sizes of its cases.
pub fn check_cases(op: &Op) -> Result<(), CaseError> {
    listed_cases(op).map(drop)
}

/// Runs the op's sample generator, which may be a user's.
fn listed_cases(op: &Op) -> Result<(Vec<Case>, Vec<Family>), CaseError> {
    // The generator's cases are the only place where a user's op names its attributes.
    let mut samples = Samples::new(op);
    catch(|| (op.cases)(&mut samples)).map_err(CaseError::GeneratorFailed)?;
    let attrs = samples.cases.iter().map(|case| &case.attrs).chain([&op.attrs]);
    let attrs = BTreeSet::from_iter(attrs.flat_map(|attrs| attrs.iter().map(|attr| attr.0)));
    op.interface.check(&Vec::from_iter(attrs))?;
    catch(|| samples.complete()).map_err(CaseError::GeneratorFailed)?;
    let mut names = HashSet::new();
    for case in &samples.cases {
        let operands = case.operands.iter().map(|slot| &slot.operand.name);
        let is_safe = |name: &&String| {
            !name.is_empty()
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
        };
        if let Some(name) = operands.chain([&case.name]).find(|name| !is_safe(name)) {
            return Err(CaseError::BadName { name: name.clone() });
        }
        if !names.insert((case.family, &case.name)) {
            return Err(CaseError::DuplicateName { family: case.family, name: case.name.clone() });
        }
        // A shape rule may take time in proportion to the operands, so those are counted first.
        let elements =
            if case.elements() > Case::MAX_ELEMENTS { case.elements() } else { case.size() };
        if elements > Case::MAX_ELEMENTS {
            return Err(CaseError::TooLarge { name: case.name.clone(), elements });
        }
    }
    let slots =
        || samples.cases.iter().flat_map(|case| &case.operands).map(|slot| &slot.operand.name);
    for operand in op.roles.iter().flat_map(|role| &role.operands) {
        if !slots().any(|name| name == operand) {
            let unknown = UnknownName::new("operand", operand, BTreeSet::from_iter(slots()));
            return Err(CaseError::UnknownInRole(unknown));
        }
    }
    Ok((samples.cases, samples.derived))
}

/// A family that keeps the shapes of the `basic` cases and varies their values.
fn varied(op: &Op, family: Family, basics: &[Case], is_valid: IsValid<'_>) -> Vec<Recipe> {
    match family {
        Family::Range if op.elementwise => families::elementwise_range(basics),
        Family::Range => families::range(basics, is_valid),
        Family::Special if op.elementwise => families::elementwise_special(basics),
        Family::Special => families::special(basics, is_valid),
        _ => families::exact(basics),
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
fn fresh(op: &Op, case: &Case, seed: u64, round: u32, is_valid: IsValid<'_>) -> Case {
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
