//! Checks the registrations of a suite, and lists its ops, devices and cells.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::conventions::Rule;
use opinfo_core::{
    Cell, CodeClaim, CodeSkip, DType, Declaration, DeclaredConstraint, DeclaredWorkaround,
    DeviceSettings, OpTraits, Pass, Signature, UnknownName,
};
use opinfo_reports::results::{NotCovered, trial_name};

use super::cell::{CellId, CellKey};
use super::definition::Suite;
use super::error::{CatalogError, DeviceProblem, RegistrationProblem, UnknownOp};
use super::location::Location;
use super::names::{check_name, find_name};
use super::rule::{RuleError, checked_rule};
use super::scope::Scope;
use crate::config::MAX_WORKERS;

/// Everything that claims may name.
#[derive(Clone)]
pub struct Catalog {
    pub backend: String,
    /// The key is the op's name, followed by `.variant` for a variant.
    pub ops: BTreeMap<String, RegisteredOp>,
    pub devices: BTreeMap<String, DeviceSettings>,
    pub not_covered: NotCovered,
    /// The conventions in the code.
    pub rules: Vec<Rule>,
}

/// An op or a variant of one, with what the code declares about it.
#[derive(Clone, Default)]
pub struct RegisteredOp {
    pub group: &'static str,
    pub traits: OpTraits,
    /// The `file:line` of the registration.
    pub source: String,
    /// The op has these cells on every device.
    pub cells: BTreeSet<CellKey>,
    /// Whether some cell has a plain signature, in which no role has a dtype of its own.
    pub has_unmixed_signature: bool,
    /// The roles that have a dtype of their own in some cell.
    pub roles: BTreeSet<String>,
    pub claims: Vec<CodeClaim>,
    pub skips: Vec<CodeSkip>,
    pub constraints: Vec<DeclaredConstraint>,
    pub workarounds: Vec<DeclaredWorkaround>,
}

impl RegisteredOp {
    /// An op of the user's own that has these cells and no declarations.
    pub fn with_cells(cells: BTreeSet<CellKey>) -> Self {
        let signatures = || cells.iter().map(|(_, signature)| signature);
        let has_unmixed_signature = signatures().any(|signature| signature.with.is_empty());
        let roles = signatures().flat_map(|signature| signature.with.keys().cloned()).collect();
        Self { group: "own", cells, has_unmixed_signature, roles, ..Self::default() }
    }
}

impl Catalog {
    pub fn from_suite(suite: &Suite) -> Result<Self, CatalogError> {
        check_name("backend", &suite.backend)?;
        let mut catalog = Self {
            backend: suite.backend.clone(),
            ops: BTreeMap::new(),
            devices: checked_devices(suite)?,
            not_covered: not_covered(suite),
            rules: Vec::new(),
        };
        // The linker decides the order of registration. Sorting makes every build report the same
        // error first.
        let mut declarations: Vec<_> = suite.declarations.iter().collect();
        declarations.sort_by_cached_key(|declaration| Location::of_source(&declaration.source));
        for declaration in declarations {
            catalog.check_op(declaration).map_err(|problem| problem.at(&declaration.source))?;
            catalog.check_device_names(declaration)?;
            catalog.add_op(declaration, suite.autograd);
        }
        if catalog.ops.is_empty() {
            return Err(CatalogError::NoOps { backend: catalog.backend });
        }
        let rules = suite.rules.iter().map(|rule| catalog.checked_rule(rule.clone()));
        let place = || suite.source.clone().unwrap_or_else(|| suite.backend.clone());
        catalog.rules = rules
            .collect::<Result<_, _>>()
            .map_err(|error| CatalogError::Rule { place: place(), error })?;
        Ok(catalog)
    }

    /// A rule may name any standard op, so that one set of rules serves several backends.
    pub fn checked_rule(&self, rule: Rule) -> Result<Rule, RuleError> {
        let bases = self.ops.keys().filter_map(|name| Some(name.split_once('.')?.0));
        let ops = self.ops.keys().chain(&self.not_covered.ops).map(String::as_str).chain(bases);
        checked_rule(
            rule,
            &Vec::from_iter(ops),
            &Vec::from_iter(self.devices.keys().map(String::as_str)),
        )
    }

    fn check_op(&self, declaration: &Declaration) -> Result<(), RegistrationProblem> {
        check_name("op", &declaration.op.name)?;
        declaration.variant.iter().try_for_each(|variant| check_name("variant", variant))?;
        let op = declaration.name();
        if let Some(error) = declaration.error.clone() {
            return Err(RegistrationProblem::Declaration { op, error });
        }
        if let Some((_, first)) = self.ops.iter().find(|(name, _)| name.eq_ignore_ascii_case(&op)) {
            let first = Location::of_source(&first.source);
            return Err(RegistrationProblem::RegisteredTwice { op, first });
        }
        Ok(())
    }

    /// Checks that an op's declarations name only listed devices, and that its skips give reasons.
    fn check_device_names(&self, declaration: &Declaration) -> Result<(), CatalogError> {
        let claims = declaration.claims.iter().map(|claim| (&claim.device, &claim.source));
        let skips = declaration.skips.iter().map(|skip| (&skip.device, &skip.source));
        let tolerances = declaration.tolerances.iter().filter_map(|stated| stated.device.as_ref());
        let tolerances = tolerances.map(|device| (device, &declaration.source));
        let constraints = declaration.constraints.iter().map(|c| (&c.device, &c.source));
        let workarounds = declaration.workarounds.iter().map(|w| (&w.device, &w.source));
        let named = claims.chain(skips).chain(tolerances).chain(constraints).chain(workarounds);
        for (device, source) in named {
            if !self.devices.contains_key(device) {
                let unknown = UnknownName::new("device", device, self.devices.keys());
                return Err(RegistrationProblem::UnknownDevice(unknown).at(source));
            }
        }
        match declaration.skips.iter().find(|skip| skip.reason.trim().is_empty()) {
            Some(skip) => Err(RegistrationProblem::SkipWithoutReason.at(&skip.source)),
            None => Ok(()),
        }
    }

    fn add_op(&mut self, declaration: &Declaration, autograd: bool) {
        let passes = Pass::ALL.iter().copied();
        let passes = passes.filter(|&p| p == Pass::Forward || autograd || declaration.has_backward);
        let of_pass = |pass| declaration.op.signatures(pass).into_iter().map(move |s| (pass, s));
        let is_covered =
            |(_, signature): &CellKey| signature.dtypes().all(|dtype| self.covers(dtype));
        let op = RegisteredOp {
            group: declaration.op.group,
            traits: declaration.op.traits(),
            source: declaration.source.clone(),
            claims: declaration.claims.clone(),
            skips: declaration.skips.clone(),
            constraints: declaration.constraints.clone(),
            workarounds: declaration.workarounds.clone(),
            ..RegisteredOp::with_cells(passes.flat_map(of_pass).filter(is_covered).collect())
        };
        self.ops.insert(declaration.name(), op);
    }

    /// The registered name of an op, ignoring case and surrounding spaces in `given`.
    pub fn find_op(&self, given: &str) -> Result<&str, UnknownOp> {
        if let Some((name, _)) = self.ops.get_key_value(given) {
            return Ok(name);
        }
        find_name("op", given, self.ops.keys()).map_err(|unknown| {
            let base = given.split('.').next().unwrap_or_default().trim();
            match self.not_covered.ops.iter().find(|op| op.eq_ignore_ascii_case(base)) {
                Some(op) => UnknownOp::NotBound { op: op.clone(), backend: self.backend.clone() },
                None => UnknownOp::NoSuchOp(unknown),
            }
        })
    }

    pub fn variants_of(&self, op: &str) -> impl Iterator<Item = &str> {
        let variants = self.ops.keys().filter_map(|name| name.split_once('.'));
        variants.filter(move |(base, _)| base.eq_ignore_ascii_case(op)).map(|(_, variant)| variant)
    }

    /// The device and the op of every trial, in the order of the result file.
    pub fn trials(&self) -> impl Iterator<Item = (&str, &str)> {
        self.devices.keys().flat_map(|device| self.ops.keys().map(move |op| (&**device, &**op)))
    }

    pub fn trial_name(&self, device: &str, op: &str) -> String {
        format!("{}::{}", self.backend, trial_name(device, op))
    }

    /// The cells of one trial.
    pub fn cells_of<'a>(
        &'a self,
        device: &'a str,
        op: &'a str,
    ) -> impl Iterator<Item = CellId<'a>> {
        let RegisteredOp { cells, has_unmixed_signature, .. } = &self.ops[op];
        cells.iter().map(move |(pass, signature)| CellId {
            device,
            op,
            pass: *pass,
            signature,
            op_has_unmixed_signature: *has_unmixed_signature,
        })
    }

    pub fn cells_in<'a>(&'a self, scope: &'a Scope) -> impl Iterator<Item = CellId<'a>> {
        let trials = selected_keys(&self.devices, &scope.devices)
            .flat_map(|device| selected_keys(&self.ops, &scope.ops).map(move |op| (device, op)));
        let cells = trials.flat_map(|(device, op)| self.cells_of(device, op));
        cells.filter(|id| scope.contains(*id))
    }

    pub fn id_of<'a>(&self, cell: &'a Cell) -> CellId<'a> {
        self.id(&cell.device, &cell.op, cell.pass, &cell.signature)
    }

    /// The id of a cell that need not have been measured.
    pub fn id<'a>(
        &self,
        device: &'a str,
        op: &'a str,
        pass: Pass,
        signature: &'a Signature,
    ) -> CellId<'a> {
        CellId {
            device,
            op,
            pass,
            signature,
            op_has_unmixed_signature: self.has_unmixed_signature(op),
        }
    }

    /// Whether an op has a signature without mixed dtypes. An op that is not registered is assumed
    /// to have one.
    pub fn has_unmixed_signature(&self, op: &str) -> bool {
        self.ops.get(op).is_none_or(|op| op.has_unmixed_signature)
    }

    /// Whether ops have cells in a dtype. An extra one must be listed by some device.
    pub fn covers(&self, dtype: DType) -> bool {
        !dtype.is_extra() || self.devices.values().any(|device| device.dtypes.contains(&dtype))
    }

    /// The dtypes that have cells, and that a device is set not to probe.
    pub fn unprobed_dtypes(&self, device: &str) -> Vec<DType> {
        let is_unprobed =
            |dtype: &DType| self.covers(*dtype) && !self.devices[device].dtypes.contains(dtype);
        DType::KNOWN.iter().copied().filter(is_unprobed).collect()
    }

    /// Whether the device of a cell is set to probe the cell's dtypes.
    pub fn probes_dtype(&self, id: CellId<'_>) -> bool {
        self.devices[id.device].probes(id.signature)
    }
}

/// The keys of `map` that one list of a scope selects, in sorted order.
fn selected_keys<'a, T>(
    map: &'a BTreeMap<String, T>,
    list: &'a Option<BTreeSet<String>>,
) -> impl Iterator<Item = &'a str> {
    let listed = list.iter().flatten().filter(|name| map.contains_key(*name));
    let all = list.is_none().then(|| map.keys()).into_iter().flatten();
    listed.chain(all).map(String::as_str)
}

fn checked_devices(suite: &Suite) -> Result<BTreeMap<String, DeviceSettings>, CatalogError> {
    let backend = || suite.backend.clone();
    let mut devices = BTreeMap::<String, DeviceSettings>::new();
    for device in &suite.devices {
        let name = device.name.clone();
        check_name("device", &name)?;
        let checks = [
            (find_name("device", &name, devices.keys()).is_ok(), DeviceProblem::ListedTwice),
            (device.workers == Some(0), DeviceProblem::NoWorkers),
            (device.workers > Some(MAX_WORKERS), DeviceProblem::TooManyWorkers),
            (device.start_limit.is_zero(), DeviceProblem::ZeroStartLimit),
            (device.sample_limit.is_zero(), DeviceProblem::ZeroSampleLimit),
            (device.dtypes.is_empty(), DeviceProblem::NoDTypes),
            (device.families.is_empty(), DeviceProblem::NoFamilies),
        ];
        let problem = checks.into_iter().find_map(|(fails, problem)| fails.then_some(problem));
        let precision = device.precision.mistake();
        let precision = precision.map(|mistake| DeviceProblem::Precision { mistake });
        if let Some(problem) = problem.or(precision) {
            return Err(CatalogError::Device { backend: backend(), device: name, problem });
        }
        devices.insert(name, device.clone());
    }
    if devices.is_empty() {
        return Err(CatalogError::NoDevices { backend: backend() });
    }
    Ok(devices)
}

/// The standard ops that the backend does not bind, the library's dtypes that opinfo lacks, and the
/// extra dtypes that no device lists.
fn not_covered(suite: &Suite) -> NotCovered {
    let bound: BTreeSet<&str> = suite.declarations.iter().map(|d| &*d.op.name).collect();
    let standard = opinfo_core::ops::STANDARD.iter().map(|op| op.name());
    let unbound: BTreeSet<_> = standard.filter(|name| !bound.contains(&**name)).collect();
    let is_listed =
        |dtype: &DType| suite.devices.iter().any(|device| device.dtypes.contains(dtype));
    let extra_dtypes = DType::EXTRA.iter().copied().filter(|dtype| !is_listed(dtype)).collect();
    NotCovered { ops: Vec::from_iter(unbound), dtypes: suite.other_dtypes.clone(), extra_dtypes }
}
