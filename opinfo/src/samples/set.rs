//! The recipes of one op, fitted to the limits and constraints of one declaration.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::OnceLock;

use super::cost::Longest;
use super::derive::fresh;
use super::{CaseError, CellReference, ConstraintError, Recipe, Sample, SampleOptions, fitting};
use crate::call::Family;
use crate::declare::{Constraint, Limit};
use crate::names::UnknownName;
use crate::op::{Access, Case, Delivery, Op, Samples};
use crate::reference::{EvalError, catch};

/// The recipes from which the cells of one op make their samples.
pub(crate) struct SampleSet {
    /// The recipes of each family, with the large ones last. A family is derived only when a run
    /// needs it.
    families: [OnceLock<Vec<Recipe>>; Family::ALL.len()],
    /// The op's own cases, fitted to the limits.
    pub(super) cases: Vec<Case>,
    pub(super) derived: Vec<Family>,
    /// The `basic` cases of each round that a higher effort or a seed adds.
    pub(super) rounds: OnceLock<Vec<Vec<Case>>>,
    pub(super) longest: OnceLock<Longest>,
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
    /// Whether the backend takes negative axes and indices.
    pub counts_from_end: bool,
    /// Whether each new shape is costly for the kernel.
    pub few_shapes: bool,
}

impl SampleSource<'_> {
    /// Whether the op is defined for a case, and the library's API can express it.
    pub fn is_valid(&self, case: &Case) -> bool {
        case.elements() <= Case::MAX_ELEMENTS
            && self.limits.iter().all(|limit| limit.admits(case))
            && self.why_invalid(case).is_none()
            && case.size() <= Case::MAX_ELEMENTS
            && case.suits(self.in_f32.op().delivery)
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
        for original in listed.iter().filter_map(|case| as_bound(source.in_f32.op(), case)) {
            let mut case = original.clone();
            let fitted = limits.iter().all(|limit| limit.fit(&mut case));
            // Fitting may have made the case invalid, or valid, or a duplicate of another.
            let is_duplicate = |other: &Case| other.family == case.family && other.same_call(&case);
            let usable = || (case.family == Family::Invalid) != source.is_valid(&case);
            if fitted && (case.same_call(&original) || usable() && !cases.iter().any(is_duplicate))
            {
                cases.push(case);
            }
        }
        if !cases.iter().any(|case| case.family == Family::Basic) {
            return Err(if source.in_f32.op().delivery == Delivery::InPlace {
                CaseError::NotInPlace
            } else if limits.is_empty() {
                CaseError::NoBasicSample
            } else {
                CaseError::NoBasicSampleWithinLimits
            });
        }

        let (families, rounds, longest, constraints) = Default::default();
        let resizable =
            derived.contains(&Family::Shape) || source.in_f32.op().rejects_invalid_calls;
        Ok(Self { families, cases, derived, rounds, longest, resizable, constraints })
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
        let (families, resizable) = (families.map(Into::into), self.resizable);
        let (cases, derived, rounds, longest) = Default::default();
        Ok(Self { families, cases, derived, rounds, longest, resizable, constraints })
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

/// A listed case as one binding of the op gets it. `None` if it gets no such case.
fn as_bound(op: &Op, case: &Case) -> Option<Case> {
    let mut case = case.clone();
    let has = |name| case.slot(name).is_some() || case.attrs.find(name).is_some();
    if op.untaken.iter().any(|kept| has(kept.0)) || !case.suits(op.delivery) {
        return None;
    }
    match op.delivery {
        Delivery::Returned => {}
        Delivery::InPlace => {
            let index = case.in_place_operand()?;
            Arc::make_mut(&mut case.operands[index].operand).access = Access::ReadWrite;
        }
        // An invalid call has no result, whose shape the destination could have.
        Delivery::Out => (case.family != Family::Invalid).then_some(())?,
    }
    Some(case)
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
