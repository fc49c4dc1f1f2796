//! The fuzzer's targets inside the harness. Each takes arbitrary bytes, and panics on a fault.
//!
//! `docs/internals/fuzzing.md` says how to run them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use opinfo_core::Cell;

use crate::claims::fixtures::{CLAIMS_FILE, RandomCells, all_cells, bless, context, read};
use crate::claims::gate::{Gate, GateContext};
use crate::claims::record::{read_record, render_record};
use crate::claims::support;
use crate::config::{BlessLevel, Environment, Settings, Variable};
use crate::suite::Location;
pub use crate::worker::fuzz::{description, protocol};

static CONTEXT: LazyLock<GateContext> = LazyLock::new(context);

/// A claims file gives a `SUPPORT.md`, or an error that names one of its lines.
pub fn claims(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    match read(&text, &CONTEXT) {
        Ok(claims) => {
            let support = support::render(&claims, &CONTEXT.catalog, Path::new(CLAIMS_FILE));
            assert!(!support.is_empty());
        }
        Err(error) => assert!(is_line_of(&error.location, CLAIMS_FILE, &text), "{error}"),
    }
}

/// Any valid claims file can be blessed. The gate then passes, and a second blessing changes
/// nothing.
pub fn blessing(bytes: &[u8]) {
    let (text, context) = (String::from_utf8_lossy(bytes), &*CONTEXT);
    let Ok(before) = read(&text, context) else { return };
    let mut random = RandomCells::new(bytes.len() as u64 % 16);
    let (common, op) = (random.finding(), random.pick(&["abs", "cast", "exp", "norm.fused"]));
    let trial = context.catalog.cells_of("cpu", op);
    let probed = trial.filter(|id| before.skip_reason(*id, &context.machine).is_none());
    let cells: Vec<Cell> = probed.map(|id| random.cell(id, &common)).collect();

    let blessed =
        bless(BlessLevel::All, &text, context, &cells).unwrap_or_else(|| text.to_string());
    let after = read(&blessed, context).unwrap_or_else(|error| panic!("{error}\n{blessed}"));
    assert!(Gate::new(context, &after).check(&cells).passes(), "{blessed}");
    assert_eq!(bless(BlessLevel::All, &blessed, context, &cells), None, "{blessed}");
}

/// A record is the same after it is written and read again, or gives an error that names a line.
pub fn record(bytes: &[u8]) {
    const FILE: &str = "claims.record";
    let (text, path) = (String::from_utf8_lossy(bytes), Path::new(FILE));
    match read_record(&text, path) {
        Ok(record) => {
            assert!(read_record(&render_record(&record), path).is_ok_and(|again| again == record));
        }
        Err(error) => assert!(is_line_of(&error.location, FILE, &text), "{error}"),
    }
}

fn is_line_of(location: &Location, file: &str, text: &str) -> bool {
    let lines = 1..=text.split('\n').count();
    location.file == file && location.line.is_some_and(|line| lines.contains(&line))
}

/// Takes each line as `NAME=value`. The variables are accepted, or the error names one of them.
pub fn variables(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let environment = pairs.map(|(name, value)| (OsString::from(name), OsString::from(value)));
    let catalog = &CONTEXT.catalog;
    let used = Environment::new(environment).and_then(|environment| {
        let cells = catalog.ops.values().flat_map(|op| &op.cells);
        let settings = Settings::new(environment, &catalog.devices, cells)?;
        if let Some(shard) = settings.shard {
            assert_eq!(shard.to_string().parse(), Ok(shard));
        }
        let selects_some = all_cells(catalog).any(|id| settings.selects(id.pass, id.signature));
        assert!(selects_some || settings.is_set(Variable::DTypes));
        settings.environment.disabled_workarounds([])
    });
    assert!(
        used.as_ref().err().is_none_or(|error| error.to_string().contains("OPINFO_")),
        "{used:?}"
    );
}

#[test]
fn the_seeds_and_past_findings_show_no_fault() {
    let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fuzz/seeds");
    let targets = [
        ("claims", claims as fn(&[u8])),
        ("claims", blessing),
        ("record", record),
        ("variables", variables),
        ("protocol", protocol),
        ("description", description),
    ];
    for (dir, target) in targets {
        for file in seeds.join(dir).read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            println!("{}", file.display());
            target(&std::fs::read(file).unwrap());
        }
    }
}
