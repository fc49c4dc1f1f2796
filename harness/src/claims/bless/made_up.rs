//! A made-up catalog, and seeded cells of it, for tests and the fuzzer.

use std::collections::BTreeSet;

use opinfo_core::DType::{BF16, F16, F32, F64, U8};
use opinfo_core::{Cell, DType, Device, Family, Finding, Pass, Signature, Status, SymptomKind};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::claims::file::Machine;
use crate::claims::gate::Conditions;
use crate::suite::catalog::{BoundOp, Catalog, CellKey, Place};

const DTYPES: [DType; 5] = [U8, F16, BF16, F32, F64];

/// Two devices, with ops that have plain, backward and mixed cells, and a cast without a diagonal.
pub fn conditions() -> Conditions {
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
    let bind = |(name, cells): (&str, Vec<CellKey>)| {
        (name.to_owned(), BoundOp::with_cells(cells.into_iter().collect()))
    };
    let catalog = Catalog {
        backend: "made-up".into(),
        ops: ops.map(bind).into(),
        devices: ["cpu", "gpu"].map(|name| (name.to_owned(), Device::new(name).into())).into(),
        not_covered: Default::default(),
    };
    let machine = Machine {
        os: "linux".into(),
        arch: "x86_64".into(),
        profile: "dev",
        tags: BTreeSet::new(),
    };
    Conditions {
        catalog,
        machine,
        reseeded: false,
        narrowed: false,
        is_native: false,
        blesses: false,
        keeps_support: false,
    }
}

pub fn places(catalog: &Catalog) -> impl Iterator<Item = Place<'_>> {
    catalog.trials().flat_map(|(device, op)| catalog.places(device, op))
}

pub struct Dice(ChaCha8Rng);

impl Dice {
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
            message: String::new(),
            sizes: Default::default(),
            evidence: Vec::new(),
            smallest: None,
            printed: String::new(),
            known: None,
        }
    }

    /// `common` is a finding that many cells share, so that entries grow wide.
    pub fn cell(&mut self, place: Place<'_>, common: &Finding) -> Cell {
        let (findings, clean) = match self.pick(&[0, 0, 0, 0, 1, 1, 2, 3]) {
            0 => (vec![common.clone()], Status::Ok),
            1 => (Vec::new(), Status::Ok),
            2 => (Vec::new(), Status::Refused),
            _ => (vec![self.finding(), self.finding()], Status::Ok),
        };
        let status = findings.iter().map(|finding| finding.status).min().unwrap_or(clean);
        let fails_basics = findings.iter().any(|finding| finding.family == Family::Basic);
        Cell {
            errors: Vec::new(),
            disclaimed: Vec::new(),
            constraints: Vec::new(),
            inferred: Vec::new(),
            workaround: None,
            suggested_cast: None,
            device: place.device.into(),
            op: place.op.into(),
            pass: place.pass,
            signature: place.signature.clone(),
            claimed: false,
            status,
            samples: 9,
            passed: 0,
            unjudged: 0,
            nothing_judged: false,
            works: Some(status != Status::Refused && !fails_basics),
            cut_short: false,
            outputs: Vec::new(),
            accuracy: None,
            findings,
        }
    }
}
