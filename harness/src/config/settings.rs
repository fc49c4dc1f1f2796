//! The `OPINFO_*` variables.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use opinfo_core::probe::Search;
use opinfo_core::{DType, Device, DeviceSettings, Family, Pass, Signature, parse_dtypes};
use opinfo_reports::text::list;

use crate::claims::bless::Bless;
use crate::claims::file::Claims;
use crate::config::MOST_WORKERS;
use crate::config::shard::Shard;
use crate::suite::catalog::{Catalog, CellKey, Place, resolve};

const PREFIX: &str = "OPINFO_";
const NAMES: [&str; 16] = [
    "BLESS",
    "OUT",
    "REQUIRE",
    "CLAIMS",
    "TAGS",
    "SEED",
    "EFFORT",
    "QUICK",
    "DTYPES",
    "FAMILIES",
    "WORKERS",
    "TIMEOUT",
    "SAMPLE",
    "WITHOUT",
    "START_TIMEOUT",
    "SHARD",
];
pub const NARROWING: [&str; 5] = ["DTYPES", "FAMILIES", "QUICK", "SAMPLE", "WITHOUT"];
const MOST_EFFORT: u32 = 10_000;
const LONGEST_TIMEOUT: f64 = 1e7;

/// What the environment asks of a run.
pub struct Settings {
    pub bless: Option<Bless>,
    pub claims: Option<PathBuf>,
    /// The devices that must be present.
    pub required: BTreeSet<String>,
    pub tags: BTreeSet<String>,
    pub search: Search,
    pub workers: Option<usize>,
    pub timeout: Option<Duration>,
    pub start_timeout: Option<Duration>,
    pub shard: Option<Shard>,
    dtypes: Option<Vec<DType>>,
    /// The only cell of each trial that is probed.
    pub cell: Option<CellKey>,
    /// What was set, by name without the prefix.
    given: Given,
}

struct Given(BTreeMap<&'static str, String>);

impl Settings {
    pub fn read(
        environment: impl Iterator<Item = (OsString, OsString)>,
        catalog: &Catalog,
    ) -> Result<Self, String> {
        let mut given = Given::gather(environment)?;
        let quick = given.read("QUICK", switch)?.unwrap_or(false);
        if !quick {
            given.0.remove("QUICK");
        }
        let seed = given.read("SEED", |text| number(text, 0, u64::MAX))?;
        let effort = given.read("EFFORT", |text| number(text, 1, MOST_EFFORT))?;
        let mut search = Search { quick, ..Search::default() };
        search.seed = seed.unwrap_or(search.seed);
        search.effort = effort.unwrap_or(search.effort);
        if let Some(families) = given.read("FAMILIES", |text| words(text, str::parse::<Family>))? {
            search.families.retain(|family| families.contains(family));
        }
        let cell = given.read("SAMPLE", |text| sample(text, &mut search, catalog))?;
        let tags =
            given.read("TAGS", |text| words(text, |tag| Ok::<_, String>(tag.to_lowercase())));
        let devices = |text: &str| {
            let mut named = some_or_all("device", text, catalog.devices.keys().collect())?;
            let is_named =
                |name: &str| text.split([',', ' ']).any(|word| word.eq_ignore_ascii_case(name));
            named.retain(|name| !catalog.devices[name].optional || is_named(name));
            Ok(named)
        };
        let settings = Self {
            bless: given.read("BLESS", bless)?,

            claims: given.0.get("CLAIMS").map(PathBuf::from),
            required: given.read("REQUIRE", devices)?.unwrap_or_default(),
            tags: tags?.into_iter().flatten().collect(),
            search,
            workers: given.read("WORKERS", |text| number(text, 1, MOST_WORKERS))?,
            timeout: given.read("TIMEOUT", seconds)?,
            start_timeout: given.read("START_TIMEOUT", seconds)?,
            shard: given.read("SHARD", str::parse)?,
            dtypes: given.read("DTYPES", |text| words(text, parse_dtypes))?.map(|d| d.concat()),
            cell,
            given,
        };
        if settings.bless == Some(Bless::All) && settings.is_reseeded() {
            return Err(
                "OPINFO_BLESS=all records only what the default samples show, since other \
                 entries would be stale in the next run. Unset OPINFO_SEED and OPINFO_EFFORT, or \
                 write the entry yourself with `sometimes = true`"
                    .into(),
            );
        }
        if settings.bless == Some(Bless::All) && settings.given.0.contains_key("WITHOUT") {
            return Err(
                "OPINFO_BLESS=all would record the defects that the workarounds mend, and \
                 those entries would be stale in the next run. Unset OPINFO_WITHOUT"
                    .into(),
            );
        }
        Ok(settings)
    }

    /// The names of the workarounds that are turned off.
    pub fn turned_off(&self, claims: &Claims) -> Result<BTreeSet<String>, String> {
        let names = claims.workarounds.iter().map(|workaround| &workaround.detour.name).collect();
        let named = self.given.read("WITHOUT", |text| some_or_all("workaround", text, names))?;
        Ok(named.unwrap_or_default())
    }

    pub fn is_reseeded(&self) -> bool {
        let default = Search::default();
        (self.search.seed, self.search.effort) != (default.seed, default.effort)
    }

    pub fn selects(&self, place: Place<'_>) -> bool {
        self.dtypes.as_ref().is_none_or(|dtypes| dtypes.contains(&place.signature.dtype))
            && self.cell.as_ref().is_none_or(|c| (c.0, &c.1) == (place.pass, place.signature))
    }

    /// The settings that leave out cells or samples, as `NAME=value`.
    pub fn narrowing(&self) -> Vec<String> {
        self.given(&NARROWING).map(|(name, value)| format!("{name}={value}")).collect()
    }

    /// The full names and the values of those among some variables that are set.
    pub fn given<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = (String, &'a str)> {
        let set = self.given.0.iter().filter(|(name, _)| names.contains(name));
        set.map(|(name, value)| (format!("{PREFIX}{name}"), value.as_str()))
    }
}

/// How long a worker may take to describe itself, which comes before there is a catalog.
pub fn start_limit(
    environment: impl Iterator<Item = (OsString, OsString)>,
) -> Result<Duration, String> {
    let usual = DeviceSettings::from(Device::new("")).start_limit;
    Ok(Given::gather(environment)?.read("START_TIMEOUT", seconds)?.unwrap_or(usual))
}

/// How many workers are asked for, which matters before there is a catalog too.
pub fn workers(
    environment: impl Iterator<Item = (OsString, OsString)>,
) -> Result<Option<usize>, String> {
    Given::gather(environment)?.read("WORKERS", |text| number(text, 1, MOST_WORKERS))
}

/// Those of some devices that must be present.
pub fn required(
    environment: impl Iterator<Item = (OsString, OsString)>,
    devices: &[String],
) -> Result<BTreeSet<String>, String> {
    let named = |text: &str| some_or_all("device", text, devices.iter().collect());
    Ok(Given::gather(environment)?.read("REQUIRE", named)?.unwrap_or_default())
}

impl Given {
    fn gather(environment: impl Iterator<Item = (OsString, OsString)>) -> Result<Self, String> {
        let mut given = BTreeMap::new();
        for (variable, value) in environment.collect::<BTreeMap<_, _>>() {
            let Some(name) = variable.to_str().and_then(|v| v.strip_prefix(PREFIX)) else {
                continue;
            };
            if let Some(&name) = NAMES.iter().find(|known| **known == name) {
                let value = value.to_str().ok_or_else(|| format!("{PREFIX}{name} is not UTF-8"))?;
                given.extend(Some((name, value.trim().to_owned())).filter(|set| !set.1.is_empty()));
            } else if let Some(meant) = misspelled(name) {
                let valid = list(NAMES.map(|name| format!("{PREFIX}{name}")));
                return Err(format!(
                    "unknown variable {PREFIX}{name}; did you mean {PREFIX}{meant}? (valid: {valid})"
                ));
            }
        }
        Ok(Self(given))
    }

    fn read<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let Some(text) = self.0.get(name) else { return Ok(None) };
        parse(text).map(Some).map_err(|error| format!("{PREFIX}{name}={text}: {error}"))
    }
}

/// The variable that was probably meant. A name that is far from all of ours may be the user's own.
fn misspelled(name: &str) -> Option<&'static str> {
    let distance = |known: &&str| strsim::damerau_levenshtein(&name.to_uppercase(), known);
    let nearest = NAMES.into_iter().min_by_key(distance)?;
    (name != "WORKER" && distance(&nearest) <= (nearest.len() + 1) / 3).then_some(nearest)
}

fn words<T, E: Display>(
    text: &str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Vec<T>, String> {
    let words = text.split([',', ' ']).filter(|word| !word.is_empty());
    let parsed = words.map(parse).collect::<Result<Vec<T>, E>>().map_err(|e| e.to_string())?;
    if parsed.is_empty() {
        Err("expected names with commas between them".into())
    } else {
        Ok(parsed)
    }
}

fn number<T: FromStr + PartialOrd + Display>(text: &str, least: T, most: T) -> Result<T, String> {
    let number = text.parse().ok().filter(|number| (&least..=&most).contains(&number));
    number.ok_or_else(|| format!("expected a whole number from {least} to {most}"))
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|s| (0.001..=LONGEST_TIMEOUT).contains(s));
    let expected = || format!("expected a number of seconds from 0.001 to {LONGEST_TIMEOUT}");
    seconds.map(Duration::from_secs_f64).ok_or_else(expected)
}

fn switch(text: &str) -> Result<bool, String> {
    let value = resolve("value", text, ["1", "0", "true", "false"]).map_err(|e| e.to_string())?;
    Ok(matches!(value, "1" | "true"))
}

fn bless(text: &str) -> Result<Bless, String> {
    let levels = [Bless::Claims, Bless::All];
    let level = levels.into_iter().find(|level| level.name().eq_ignore_ascii_case(text));
    level.ok_or_else(|| {
        "expected `claims`, to mend the claims, or `all`, to record defects as known too".into()
    })
}

fn some_or_all(
    what: &'static str,
    text: &str,
    names: BTreeSet<&String>,
) -> Result<BTreeSet<String>, String> {
    let valid: Vec<&str> = names.iter().map(|name| name.as_str()).chain(["all"]).collect();
    let given = words(text, |name| resolve(what, name, &valid))?;
    let is_given = |name: &&String| {
        given.iter().any(|given| *given == "all" || given.eq_ignore_ascii_case(name))
    };
    Ok(names.into_iter().filter(is_given).cloned().collect())
}

/// Reads `[backward/]SIGNATURE[/FAMILY[/NAME]]`, and narrows the search to the family and name.
fn sample(text: &str, search: &mut Search, catalog: &Catalog) -> Result<CellKey, String> {
    let mut parts = text.split('/').peekable();
    let pass =
        parts.next_if(|part| part.parse::<Pass>().is_ok()).and_then(|part| part.parse().ok());
    let (signature, family, name) = (parts.next(), parts.next(), parts.next());
    let (Some(signature), None) = (signature, parts.next()) else {
        return Err("expected [backward/]SIGNATURE[/FAMILY[/NAME]], as in bf16/long/ones".into());
    };
    let cell = (pass.unwrap_or(Pass::Forward), parse_signature(signature, catalog)?);
    if !catalog.ops.values().any(|op| op.cells.contains(&cell)) {
        return Err(format!("no op has a {} cell with the signature {}", cell.0, cell.1));
    }
    if let Some(family) = family {
        search.families = vec![family.parse::<Family>().map_err(|error| error.to_string())?];
    }
    search.sample = name.map(str::to_owned);
    Ok(cell)
}

fn parse_signature(text: &str, catalog: &Catalog) -> Result<Signature, String> {
    let dtype = |name: &str| name.parse::<DType>().map_err(|error| error.to_string());
    let roles: BTreeSet<&String> = catalog.ops.values().flat_map(|op| &op.roles).collect();
    let mut parts = text.split(',');
    let plain = Signature::plain(dtype(parts.next().unwrap_or_default())?);
    parts.try_fold(plain, |signature, part| {
        let malformed = || format!("expected ROLE=DTYPE after the comma, not {part:?}");
        let (role, other) = part.split_once('=').ok_or_else(malformed)?;
        let role = resolve("role", role, &roles).map_err(|error| error.to_string())?;
        Ok(signature.with(role, dtype(other)?))
    })
}
