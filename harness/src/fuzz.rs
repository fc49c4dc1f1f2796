//! What the fuzzer does with the harness's decoders. Each panics on a fault; see docs/internals/fuzzing.md.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use opinfo_core::Cell;

use crate::claims::bless::made_up::{Dice, conditions, places};
use crate::claims::bless::{Bless, Stage};
use crate::claims::file::{Claims, Record};
use crate::claims::gate::{Conditions, Gate};
use crate::claims::support;
use crate::config::settings::Settings;
pub use crate::worker::fuzz::{description, protocol};

static CONDITIONS: LazyLock<Conditions> = LazyLock::new(conditions);

fn read(text: &str) -> Result<Claims, String> {
    Claims::read(text, Path::new("claims.toml"), &CONDITIONS.catalog)
}

/// A claims file is read, or refused at a line.
pub fn claims(bytes: &[u8]) {
    match read(&String::from_utf8_lossy(bytes)) {
        Ok(claims) => {
            let matrix = support::render(&claims, &CONDITIONS.catalog, Path::new("claims.toml"));
            assert!(!matrix.is_empty());
        }
        Err(error) => assert!(error.starts_with("claims.toml:"), "{error}"),
    }
}

/// Any file that is read can be blessed. The gate then passes, and blessing again changes nothing.
pub fn blessing(bytes: &[u8]) {
    let (text, conditions) = (String::from_utf8_lossy(bytes), &*CONDITIONS);
    let Ok(before) = read(&text) else { return };
    let mut dice = Dice::new(bytes.len() as u64 % 16);
    let (common, op) = (dice.finding(), dice.pick(&["abs", "cast", "exp", "norm.fused"]));
    let probed =
        places(&conditions.catalog).filter(|place| (place.device, place.op) == ("cpu", op));
    let probed = probed.filter(|place| before.skip_reason(*place, &conditions.machine).is_none());
    let cells: Vec<Cell> = probed.map(|place| dice.cell(place, &common)).collect();
    let bless = |text: &str| {
        let blessed =
            Bless::All.mend(Stage::Claims, text, Path::new("claims.toml"), conditions, &cells);
        blessed.unwrap_or_else(|error| panic!("{error}"))
    };
    let blessed = bless(&text).unwrap_or_else(|| text.to_string());
    let claims = read(&blessed).unwrap_or_else(|error| panic!("{error}\n{blessed}"));
    assert!(Gate { conditions, claims: &claims }.judge(&cells).passes(), "{blessed}");
    assert_eq!(bless(&blessed), None, "{blessed}");
}

/// A record is refused at a line, or reads the same once it is written again.
pub fn record(bytes: &[u8]) {
    let read = |text: &str| Record::read(text, Path::new("claims.record"));
    match read(&String::from_utf8_lossy(bytes)) {
        Ok(record) => assert!(read(&record.render()).is_ok_and(|again| again == record)),
        Err(error) => assert!(error.starts_with("claims.record:"), "{error}"),
    }
}

/// Each line is `NAME=value`. An error names a variable.
pub fn variables(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let environment = pairs.map(|(name, value)| (OsString::from(name), OsString::from(value)));
    let catalog = &CONDITIONS.catalog;
    let used = Settings::read(environment, catalog).and_then(|settings| {
        if let Some(shard) = settings.shard {
            assert_eq!(shard.to_string().parse(), Ok(shard));
        }
        let selects_some = places(catalog).any(|place| settings.selects(place));
        assert!(selects_some || settings.given(&["DTYPES"]).next().is_some());
        settings.turned_off(&read("")?)
    });
    assert!(used.as_ref().err().is_none_or(|error| error.contains("OPINFO_")), "{used:?}");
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
