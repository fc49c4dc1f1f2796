//! Chooses which of an op's samples a run sends in one cell.

use crate::backend::DeviceSettings;
use crate::call::{Family, Pass};
use crate::declare::Limit;
use crate::judge::CellJudge;
use crate::op::{Op, RoleKind, TO};
use crate::samples::{Recipe, ReferenceBug, Sample, SampleOptions, SampleSet, SampleSource, few};
use crate::tensor::DType;

/// How many samples of each family but `basic` a quick run sends.
const QUICK_SAMPLES: usize = 3;
/// The families that show whether a cell runs at all. If none of their samples returns, the cell
/// gets no others: new values and layouts will not make a kernel take a dtype that it refuses.
pub(super) const SMOKE_FAMILIES: [Family; 3] = [Family::Basic, Family::Exact, Family::Shape];

/// Making a sample can run the op's reference, which may panic.
pub(super) type MadeSample = Result<Sample, ReferenceBug>;

/// How much of a cell a run selects. Each level includes the levels before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Coverage {
    /// Some `basic` samples are left out, so the run cannot say whether the cell works.
    SomeBasics,
    /// Every `basic` sample.
    AllBasics,
    /// Every sample of the [`SMOKE_FAMILIES`], so the run sees whether the cell runs at all.
    AllSmokeSamples,
    /// Every sample that the device takes.
    Whole,
}

/// Makes the samples of one cell, one at a time.
pub(super) struct Selector<'a> {
    pub judge: &'a CellJudge<'a>,
    pub set: &'a SampleSet,
    pub source: SampleSource<'a>,
    pub device: &'a DeviceSettings,
}

impl<'a> Selector<'a> {
    /// The samples of a family that both the run and the device ask for.
    pub fn selected(&self, family: Family) -> impl Iterator<Item = MadeSample> + use<'a> {
        self.make(self.selected_recipes(family))
    }

    /// [`Self::selected`] in two parts, of which the second has the model-sized samples.
    pub fn selected_by_size(
        &self,
        family: Family,
    ) -> [impl Iterator<Item = MadeSample> + use<'a>; 2] {
        let (model_sized, others) = self
            .selected_recipes(family)
            .into_iter()
            .partition(|recipe| recipe.case.is_model_sized());
        [others, model_sized].map(|recipes| self.make(recipes))
    }

    fn selected_recipes(&self, family: Family) -> Vec<&'a Recipe> {
        let SampleOptions { families, sample, quick, .. } = self.source.options;
        let mut recipes = Vec::new();
        if families.contains(&family) && self.device.families.contains(&family) {
            recipes = self.recipes(family);
        }
        recipes.retain(|recipe| sample.as_ref().is_none_or(|name| *name == recipe.case.name));
        let is_quick = *quick || self.device.quick && !self.device.in_full.contains(&family);
        if is_quick && family != Family::Basic {
            let step = recipes.len().div_ceil(QUICK_SAMPLES).max(1);
            recipes = recipes.into_iter().step_by(step).collect();
        }
        recipes
    }

    /// The `basic` samples, whatever the run selects. Model-sized ones count only if there is no
    /// other.
    pub fn basics(&self) -> impl Iterator<Item = MadeSample> + use<'a> {
        self.make(without_model_sized(self.recipes(Family::Basic)))
    }

    pub fn small_basics(&self) -> impl Iterator<Item = MadeSample> + use<'a> {
        let mut recipes = self.recipes(Family::Basic);
        recipes.retain(|recipe| !recipe.case.is_model_sized());
        self.make(recipes)
    }

    /// The samples by which a whole run would find out whether the cell runs at all.
    pub fn smoke_samples(&self) -> impl Iterator<Item = MadeSample> {
        let is_run =
            |family: &Family| *family == Family::Basic || self.device.families.contains(family);
        SMOKE_FAMILIES.into_iter().filter(is_run).flat_map(|family| {
            let mut recipes = without_model_sized(self.recipes(family));
            recipes.retain(|recipe| family != Family::Shape || !recipe.case.is_large());
            self.make(recipes)
        })
    }

    pub fn coverage(&self) -> Coverage {
        let selects_all = |families: &[Family]| families.iter().all(|&f| self.selects_all(f));
        if selects_all(Family::USUAL) {
            Coverage::Whole
        } else if selects_all(&SMOKE_FAMILIES) {
            Coverage::AllSmokeSamples
        } else if selects_all(&[Family::Basic])
            || self.selected_recipes(Family::Basic).len() == self.recipes(Family::Basic).len()
        {
            Coverage::AllBasics
        } else {
            Coverage::SomeBasics
        }
    }

    fn selects_all(&self, family: Family) -> bool {
        let options = self.source.options;
        options.families.contains(&family)
            && options.sample.is_none()
            && (family == Family::Basic || !options.quick)
            && self.device.families.contains(&Family::Basic)
    }

    /// The recipes of a family that can show something about this cell.
    fn recipes(&self, family: Family) -> Vec<&'a Recipe> {
        let CellJudge { op, signature, .. } = self.judge;
        let mut fixed = self.source.limits.iter().filter_map(Limit::fixed_scalar);
        let lacks_scalar = !signature.dtype.part().is_float()
            && fixed.any(|value| op.scalar_in(signature.dtype, value) != value);
        if !applies(self.judge, family) || lacks_scalar {
            return Vec::new();
        }
        // A mixed signature gives a role a dtype of its own. A sample in which that role has no
        // operand, such as a norm without weight and bias, would not test that dtype.
        let mixed_roles = op.roles.iter().filter(|role| signature.with.contains_key(&role.name));
        let operands = Vec::from_iter(mixed_roles.flat_map(|role| &role.operands));
        let tests_the_role = |recipe: &&Recipe| {
            operands.is_empty() || operands.iter().any(|name| recipe.case.slot(name).is_some())
        };
        let recipes = self.set.family(family, &self.source).iter().filter(tests_the_role);
        let is_main = signature.dtype == DType::F32 || *signature == op.main_signature();
        let is_latest = self.device.revision >= DeviceSettings::LATEST_REVISION;
        let recipes = recipes.filter(|recipe| {
            recipe.runs_in(self.judge.pass, signature, is_main)
                && !(family == Family::Invalid
                    && self.judge.dtypes().settled.defines(&recipe.case.name))
                && recipe.has_scalars_within(self.source.limits, signature.dtype)
                && (is_latest || !recipe.needs_latest_revision(signature.dtype))
        });
        let mut recipes = recipes.collect();
        if self.device.few_shapes {
            few::for_compiling_device(op, (self.judge.pass, signature), family, &mut recipes);
        }
        if operands.is_empty() { recipes } else { without_model_sized(recipes) }
    }

    fn make(&self, recipes: Vec<&'a Recipe>) -> impl Iterator<Item = MadeSample> + use<'a> {
        let (judge, set, seed) = (self.judge, self.set, self.source.options.seed);
        let (largest, limits) = (self.device.largest_sample, self.source.limits);
        let recipes = recipes.into_iter().filter(move |recipe| recipe.case.elements() <= largest);
        let samples =
            recipes.filter_map(move |recipe| recipe.sample(&judge.reference, seed).transpose());
        // Some lengths and operands are known only once the dtypes and values are, so the sample is checked again.
        let fits = move |sample: &Sample| {
            sample.elements() <= largest
                && limits.iter().all(|limit| limit.has_its_operands(&sample.case))
                && (sample.breaks.is_some() || set.admits(sample))
        };
        samples.filter(move |sample| sample.as_ref().map_or(true, fits))
    }
}

/// The recipes that are not model-sized, or all if there are none.
fn without_model_sized(mut recipes: Vec<&Recipe>) -> Vec<&Recipe> {
    if !recipes.iter().all(|recipe| recipe.case.is_model_sized()) {
        recipes.retain(|recipe| !recipe.case.is_model_sized());
    }
    recipes
}

/// Whether a family is run in a cell of this pass and signature.
fn applies(judge: &CellJudge<'_>, family: Family) -> bool {
    use Family::*;
    let is_plain = judge.signature.with.is_empty();
    match judge.pass {
        Pass::Backward => {
            matches!(family, Basic | Exact | Shape | Layout | Long)
                || matches!(family, Range | Special) && is_plain
        }
        // No value of this cell is judged, so families that only vary the values show nothing.
        Pass::Forward if is_plain && judge.dtypes().lacks_complex_rule() => {
            matches!(family, Basic | Shape | Layout | Invalid)
        }
        Pass::Forward if is_plain || judge.signature.with.contains_key(TO) => true,
        // A quantized op has a kernel for each format.
        Pass::Forward if judge.op.group != Op::OWN && judge.op.is_quantized() => true,
        // Long axes bring the largest indices that an index dtype holds. It is enough to run them
        // with one data dtype.
        Pass::Forward if family == Shape => {
            judge.dtypes().role_dtype(RoleKind::Index).is_some()
                && judge.signature.dtype == DType::F32
        }
        Pass::Forward => family == Basic,
    }
}
