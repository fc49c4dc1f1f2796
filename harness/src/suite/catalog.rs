//! The ops, devices and cells of a suite, with the checks that its registrations must pass.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{
    Cell, CodeClaim, CodeSkip, Declaration, DeclaredConstraint, DeclaredWorkaround, DeviceSettings,
    Pass, Signature, UnknownName,
};
use opinfo_reports::NotCovered;

use crate::config::MOST_WORKERS;
use crate::suite::Suite;
use crate::suite::scope::Scope;

/// What tells apart the cells of one trial.
pub type CellKey = (Pass, Signature);

/// Everything that claims may name.
pub struct Catalog {
    pub backend: String,
    pub ops: BTreeMap<String, BoundOp>,
    pub devices: BTreeMap<String, DeviceSettings>,
    pub not_covered: NotCovered,
}

/// A registered op or variant.
#[derive(Default)]
pub struct BoundOp {
    pub group: &'static str,
    /// `file:line` of its registration.
    pub source: String,
    pub cells: BTreeSet<CellKey>,
    pub has_plain: bool,
    /// Those that have a dtype of their own in some cell.
    pub roles: BTreeSet<String>,
    pub claims: Vec<CodeClaim>,
    pub skips: Vec<CodeSkip>,
    pub constraints: Vec<DeclaredConstraint>,
    pub workarounds: Vec<DeclaredWorkaround>,
}

/// Where a cell stands, whether it was measured or not.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    pub device: &'a str,
    pub op: &'a str,
    pub pass: Pass,
    pub signature: &'a Signature,
    pub op_has_plain: bool,
}

impl Catalog {
    pub fn new(suite: &Suite) -> Result<Self, String> {
        check_name("backend", &suite.backend)?;
        let mut catalog = Self {
            backend: suite.backend.clone(),
            ops: BTreeMap::new(),
            devices: devices(suite)?,
            not_covered: not_covered(suite),
        };
        // The order of registration changes with the linker, and the first error must not.
        let mut declarations: Vec<_> = suite.declarations.iter().collect();
        declarations.sort_by_key(|declaration| file_and_line(&declaration.source));
        for declaration in declarations {
            catalog.bind(declaration, suite.autograd)?;
        }
        if catalog.ops.is_empty() {
            return Err(format!(
                "no op is registered for {}. Register one with `opinfo::register!`; if the ops \
                 stand in a crate that nothing else names, add `use that_crate as _;`",
                suite.backend
            ));
        }
        Ok(catalog)
    }

    fn bind(&mut self, declaration: &Declaration, autograd: bool) -> Result<(), String> {
        let (name, here) = (declaration.name(), declaration.source.clone());
        let at = |error| format!("{here}: {error}");
        check_name("op", &declaration.op.name).map_err(at)?;
        declaration.variant.iter().try_for_each(|v| check_name("variant", v)).map_err(at)?;
        if let Some(mistake) = declaration.mistakes.first() {
            return Err(at(format!("{name}: {mistake}")));
        }
        if let Some((_, first)) = self.ops.iter().find(|op| op.0.eq_ignore_ascii_case(&name)) {
            return Err(at(format!(
                "{name} is registered twice, first at {}; name a second implementation with \
                 `.variant(..)`",
                first.source
            )));
        }
        self.check_devices(declaration)?;

        let passes = Pass::ALL.iter().copied();
        let passes = passes.filter(|&p| p == Pass::Forward || autograd || declaration.has_backward);
        let of_pass = |pass| declaration.op.signatures(pass).into_iter().map(move |s| (pass, s));
        let cells: BTreeSet<CellKey> = passes.flat_map(of_pass).collect();
        let op = BoundOp {
            group: declaration.op.group,
            source: here,
            claims: declaration.claims.clone(),
            skips: declaration.skips.clone(),
            constraints: declaration.constraints.clone(),
            workarounds: declaration.workarounds.clone(),
            ..BoundOp::with_cells(cells)
        };
        self.ops.insert(name, op);
        Ok(())
    }

    fn check_devices(&self, declaration: &Declaration) -> Result<(), String> {
        let claims = declaration.claims.iter().map(|claim| (&claim.device, &claim.source));
        let skips = declaration.skips.iter().map(|skip| (&skip.device, &skip.source));
        let tolerances = declaration.tolerances.iter().filter_map(|stated| stated.device.as_ref());
        let tolerances = tolerances.map(|device| (device, &declaration.source));
        let constraints = declaration.constraints.iter().map(|c| (&c.device, &c.source));
        let workarounds = declaration.workarounds.iter().map(|w| (&w.device, &w.source));
        let located = claims.chain(skips).chain(tolerances).chain(constraints).chain(workarounds);
        for (device, here) in located {
            if !self.devices.contains_key(device) {
                let error = UnknownName::new("device", device, self.devices.keys());
                return Err(format!("{here}: {error}"));
            }
        }
        match declaration.skips.iter().find(|skip| skip.reason.trim().is_empty()) {
            Some(skip) => Err(format!("{}: a skip needs a reason", skip.source)),
            None => Ok(()),
        }
    }

    /// Finds an op as people type it.
    pub fn op_named(&self, given: &str) -> Result<&str, String> {
        if let Some((name, _)) = self.ops.get_key_value(given) {
            return Ok(name);
        }
        resolve("op", given, self.ops.keys()).map_err(|unknown| {
            let base = given.split('.').next().unwrap_or_default().trim();
            match self.not_covered.ops.iter().find(|op| op.eq_ignore_ascii_case(base)) {
                Some(op) => format!(
                    "{op} is a standard op that {} does not bind; bind it, or take it out of \
                     this file",
                    self.backend
                ),
                None => unknown.to_string(),
            }
        })
    }

    pub fn variants_of(&self, op: &str) -> impl Iterator<Item = &str> {
        let variants = self.ops.keys().filter_map(|name| name.split_once('.'));
        variants.filter(move |(base, _)| base.eq_ignore_ascii_case(op)).map(|(_, variant)| variant)
    }

    /// Every device and op, in the order of results.
    pub fn trials(&self) -> impl Iterator<Item = (&str, &str)> {
        self.devices.keys().flat_map(|device| self.ops.keys().map(move |op| (&**device, &**op)))
    }

    pub fn trial_name(&self, device: &str, op: &str) -> String {
        format!("{}::{device}::{op}", self.backend)
    }

    pub fn places<'a>(&'a self, device: &'a str, op: &'a str) -> impl Iterator<Item = Place<'a>> {
        let BoundOp { cells, has_plain, .. } = &self.ops[op];
        cells.iter().map(move |(pass, signature)| Place {
            device,
            op,
            pass: *pass,
            signature,
            op_has_plain: *has_plain,
        })
    }

    pub fn within<'a>(&'a self, scope: &'a Scope) -> impl Iterator<Item = Place<'a>> {
        let trials = named(&self.devices, &scope.devices)
            .flat_map(|device| named(&self.ops, &scope.ops).map(move |op| (device, op)));
        let places = trials.flat_map(|(device, op)| self.places(device, op));
        places.filter(|place| scope.contains(*place))
    }

    pub fn place<'a>(&self, cell: &'a Cell) -> Place<'a> {
        let Cell { device, op, pass, signature, .. } = cell;
        let op_has_plain = self.ops.get(op).is_none_or(|op| op.has_plain);
        Place { device, op, pass: *pass, signature, op_has_plain }
    }
}

impl Place<'_> {
    pub fn key(&self) -> CellKey {
        (self.pass, self.signature.clone())
    }
}

impl BoundOp {
    /// An op of the user's own, of which nothing is said in the code.
    pub fn with_cells(cells: BTreeSet<CellKey>) -> Self {
        let mut op = Self { group: "own", ..Self::default() };
        for (_, signature) in &cells {
            op.has_plain |= signature.with.is_empty();
            for role in signature.with.keys() {
                if !op.roles.contains(role) {
                    op.roles.insert(role.clone());
                }
            }
        }
        Self { cells, ..op }
    }
}

/// The keys that a scope's list names, in order.
fn named<'a, T>(
    all: &'a BTreeMap<String, T>,
    list: &'a Option<BTreeSet<String>>,
) -> impl Iterator<Item = &'a str> {
    let listed = list.iter().flatten().filter(|name| all.contains_key(*name));
    listed.chain(list.is_none().then(|| all.keys()).into_iter().flatten()).map(String::as_str)
}

/// The parts of `file:line`. A worker may name a source without a line.
pub fn file_and_line(source: &str) -> (&str, Option<u32>) {
    let split = source.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    split.map_or((source, None), |(file, line)| (file, Some(line)))
}

/// Finds a name as people type it: in any case, with spaces around it.
pub fn resolve<'a>(
    what: &'static str,
    given: &str,
    valid: impl IntoIterator<Item = &'a (impl AsRef<str> + ?Sized + 'a)> + Clone,
) -> Result<&'a str, UnknownName> {
    let names = || valid.clone().into_iter().map(AsRef::as_ref);
    let trimmed = given.trim();
    let found = names().find(|name| name.eq_ignore_ascii_case(trimmed));
    found.ok_or_else(|| UnknownName::new(what, given, names()))
}

/// Names go into file names, shell commands and TOML keys, so they keep to what all of those take.
pub fn check_name(what: &str, name: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if name.is_empty() || name.starts_with('-') || !name.chars().all(allowed) {
        return Err(format!(
            "{name:?} cannot be the name of the {what}: use ASCII letters, digits, `_` and, after \
             the first character, `-`"
        ));
    }
    Ok(())
}

fn devices(suite: &Suite) -> Result<BTreeMap<String, DeviceSettings>, String> {
    let mut devices = BTreeMap::<String, DeviceSettings>::new();
    for device in &suite.devices {
        check_name("device", &device.name)?;
        let mistakes = [
            (resolve("device", &device.name, devices.keys()).is_ok(), "is listed twice"),
            (device.workers == Some(0), "has zero workers; it needs at least one"),
            (device.workers > Some(MOST_WORKERS), "has more than 1024 workers"),
            (device.start_limit.is_zero(), "has no time to start"),
            (device.sample_limit.is_zero(), "has no time for a sample"),
            (device.dtypes.is_empty(), "probes no dtype"),
            (device.families.is_empty(), "runs no family"),
        ];
        let made = mistakes.iter().find_map(|&(made, mistake)| made.then_some(mistake));
        if let Some(mistake) = made.or(device.precision.mistake()) {
            return Err(format!("device {} of {} {mistake}", device.name, suite.backend));
        }
        devices.insert(device.name.clone(), device.clone());
    }
    if devices.is_empty() {
        return Err(format!("{} lists no device", suite.backend));
    }
    Ok(devices)
}

fn not_covered(suite: &Suite) -> NotCovered {
    let bound: BTreeSet<&str> = suite.declarations.iter().map(|d| &*d.op.name).collect();
    let standard = opinfo_core::ops::STANDARD.iter().map(|op| op.name());
    let unbound: BTreeSet<_> = standard.filter(|name| !bound.contains(&**name)).collect();
    NotCovered { ops: Vec::from_iter(unbound), dtypes: suite.other_dtypes.clone() }
}
