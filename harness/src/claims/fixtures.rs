//! A small catalog and random cells of it, for the tests and the fuzzer.

use std::collections::BTreeSet;
use std::path::Path;

use opinfo_core::DType::{BF16, F16, F32, F64, U8};
use opinfo_core::{Cell, DType, Device, Family, Finding, Pass, Signature, Status, SymptomKind};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::bless::{BlessStage, update_claims};
use super::gate::GateContext;
use super::model::{Claims, Machine};
use super::read::{ClaimsError, read_claims};
use crate::config::BlessLevel;
use crate::suite::{Catalog, CellId, CellKey, RegisteredOp};

pub const CLAIMS_FILE: &str = "claims.toml";
const DTYPES: [DType; 5] = [U8, F16, BF16, F32, F64];

/// A default run on two devices. Its ops have plain, backward and mixed cells, and `cast` has no
/// cell from a dtype to itself.
pub fn context() -> GateContext {
    let plain = |pass| DTYPES.map(|dtype| (pass, Signature::plain(dtype))).to_vec();
    let pairs = |pass, role| -> Vec<CellKey> {
        let all = DTYPES.iter().flat_map(|&a| DTYPES.map(|b| (a, b))).filter(|(a, b)| a != b);
        all.map(|(a, b)| (pass, Signature::plain(a).with(role, b))).collect()
    };
    let ops = [
        ("abs", plain(Pass::Forward)),
        ("cast", [pairs(Pass::Forward, "to"), pairs(Pass::Backward, "to")].concat()),
        ("exp", [plain(Pass::Forward), plain(Pass::Backward)].concat()),
        ("norm.fused", [plain(Pass::Forward), pairs(Pass::Forward, "params")].concat()),
    ];
    let register = |(name, cells): (&str, Vec<CellKey>)| {
        (name.to_owned(), RegisteredOp::with_cells(cells.into_iter().collect()))
    };
    let catalog = Catalog {
        rules: Vec::new(),
        backend: "fixture".into(),
        ops: ops.map(register).into(),
        devices: ["cpu", "gpu"].map(|name| (name.to_owned(), Device::new(name).into())).into(),
        not_covered: Default::default(),
    };
    let machine = Machine {
        os: "linux".into(),
        arch: "x86_64".into(),
        profile: "dev",
        tags: BTreeSet::new(),
    };
    GateContext {
        catalog,
        machine,
        reseeded: false,
        narrowed: false,
        without_workarounds: false,
        blesses: false,
        keeps_support: false,
    }
}

pub fn read(text: &str, context: &GateContext) -> Result<Claims, ClaimsError> {
    read_claims(text, Path::new(CLAIMS_FILE), &context.catalog)
}

/// The text of a claims file after blessing, or `None` if blessing changes nothing.
pub fn bless(
    level: BlessLevel,
    text: &str,
    context: &GateContext,
    cells: &[Cell],
) -> Option<String> {
    let blessed =
        update_claims(level, BlessStage::Claims, text, Path::new(CLAIMS_FILE), context, cells);
    blessed.unwrap_or_else(|error| panic!("{error}"))
}

pub fn all_cells(catalog: &Catalog) -> impl Iterator<Item = CellId<'_>> {
    catalog.trials().flat_map(|(device, op)| catalog.cells_of(device, op))
}

/// Makes cells and findings at random. The same seed gives the same ones.
pub struct RandomCells(ChaCha8Rng);

impl RandomCells {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.next_u32() as usize % choices.len()]
    }

    pub fn finding(&mut self) -> Finding {
        let samples = ('g'..='v').filter(|_| self.pick(&[true, false]));
        Finding {
            samples: samples.chain(['f']).map(String::from).collect(),
            symptom: self.pick(&[None, Some(SymptomKind::Value), Some(SymptomKind::LostNan)]),
            status: self.pick(&[Status::Wrong, Status::Wrong, Status::Panicked]),
            family: self.pick(&[Family::Basic, Family::Long, Family::Long]),
            cause: self.pick(&["rounds", "says \"no\" # or 'never'\n\\"]).into(),
            ..Finding::new(Status::Wrong, Family::Basic, String::new(), String::new())
        }
    }

    /// Half of all cells get the finding `common`, so that known entries span many cells.
    pub fn cell(&mut self, id: CellId<'_>, common: &Finding) -> Cell {
        match self.pick(&[0, 0, 0, 0, 1, 1, 2, 3]) {
            0 => cell_with(id, vec![common.clone()]),
            1 => cell_with(id, Vec::new()),
            2 => Cell { status: Status::Refused, works: Some(false), ..cell_with(id, Vec::new()) },
            _ => cell_with(id, vec![self.finding(), self.finding()]),
        }
    }
}

/// A cell that runs, and is right apart from these findings.
pub fn cell_with(id: CellId<'_>, findings: Vec<Finding>) -> Cell {
    let status = findings.iter().map(|finding| finding.status).min().unwrap_or(Status::Ok);
    let fails_basics = findings.iter().any(|finding| finding.family == Family::Basic);
    Cell {
        errors: Vec::new(),
        disclaimed: Vec::new(),
        constraints: Vec::new(),
        inferred: Vec::new(),
        workaround: None,
        suggested_cast: None,
        device: id.device.into(),
        op: id.op.into(),
        pass: id.pass,
        signature: id.signature.clone(),
        claimed: false,
        status,
        samples: 9,
        passed: 0,
        unjudged: 0,
        nothing_judged: false,
        works: Some(!fails_basics),
        cut_short: false,
        returns: Default::default(),
        outputs: Vec::new(),
        accuracy: None,
        findings,
    }
}
