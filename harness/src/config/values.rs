//! Parsers for the values of variables.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use opinfo_core::{DType, Family, Pass, Signature, UnknownName};

use super::bless::BlessLevel;
use super::shard::InvalidShard;

const MIN_SECONDS: f64 = 0.001;
const MAX_SECONDS: f64 = 1e7;

/// Why a value is not valid for its variable.
#[derive(Debug, thiserror::Error)]
pub enum ValueError {
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error(transparent)]
    Shard(#[from] InvalidShard),
    #[error("expected names with commas between them")]
    EmptyList,
    #[error("expected a whole number from {} to {}", .0.start(), .0.end())]
    Number(RangeInclusive<u64>),
    #[error("expected a number of seconds from {MIN_SECONDS} to {MAX_SECONDS}")]
    Seconds,
    #[error("expected `claims`, to update the claims, or `all`, to record defects as known too")]
    BlessLevel,
    #[error("expected [backward/]SIGNATURE[/FAMILY[/NAME]], as in bf16/long/ones")]
    SampleSyntax,
    #[error("expected ROLE=DTYPE after the comma, not {found:?}")]
    RoleSyntax { found: String },
    #[error("no op has a {pass} cell with the signature {signature}")]
    NoSuchCell { pass: Pass, signature: Signature },
}

/// The value of `OPINFO_SAMPLE`: a cell, and perhaps one family or one sample of it.
pub struct SampleSelector {
    pub cell: (Pass, Signature),
    pub family: Option<Family>,
    pub name: Option<String>,
}

/// The items of a list, which may be separated by commas or spaces.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ' ']).filter(|item| !item.is_empty())
}

/// Parses each item of a list that must not be empty.
pub fn list<T>(
    text: &str,
    parse: impl Fn(&str) -> Result<T, UnknownName>,
) -> Result<Vec<T>, ValueError> {
    let parsed = items(text).map(parse).collect::<Result<Vec<T>, _>>()?;
    if parsed.is_empty() { Err(ValueError::EmptyList) } else { Ok(parsed) }
}

pub fn number<T: TryFrom<u64>>(text: &str, range: RangeInclusive<u64>) -> Result<T, ValueError> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.and_then(|number: u64| number.try_into().ok()).ok_or(ValueError::Number(range))
}

pub fn seconds(text: &str) -> Result<Duration, ValueError> {
    let seconds = text.parse().ok().filter(|seconds| (MIN_SECONDS..=MAX_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or(ValueError::Seconds)
}

pub fn boolean(text: &str) -> Result<bool, ValueError> {
    Ok(matches!(one_of("value", text, &["1", "0", "true", "false"])?, "1" | "true"))
}

pub fn bless_level(text: &str) -> Result<BlessLevel, ValueError> {
    let mut levels = [BlessLevel::Claims, BlessLevel::All].into_iter();
    levels.find(|level| level.name().eq_ignore_ascii_case(text)).ok_or(ValueError::BlessLevel)
}

/// Parses a list of some of `names`, in which `all` stands for every one. `kind` says what they
/// are the names of.
pub fn subset<'a>(
    kind: &'static str,
    text: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<BTreeSet<String>, ValueError> {
    let names = BTreeSet::from_iter(names);
    let valid = Vec::from_iter(names.iter().copied().chain(["all"]));
    let listed = list(text, |name| one_of(kind, name, &valid))?;
    let is_listed =
        |name: &&str| listed.iter().any(|item| *item == "all" || item.eq_ignore_ascii_case(name));
    Ok(names.into_iter().filter(is_listed).map(str::to_owned).collect())
}

/// Parses `[backward/]SIGNATURE[/FAMILY[/NAME]]`, which must name one of `cells`.
pub fn sample_selector(
    text: &str,
    cells: &[&(Pass, Signature)],
) -> Result<SampleSelector, ValueError> {
    let mut parts = text.split('/').peekable();
    let pass = parts.next_if_map(|part| part.parse().map_err(|_| part)).unwrap_or(Pass::Forward);
    let (signature, family, name) = (parts.next(), parts.next(), parts.next());
    let (Some(signature), None) = (signature, parts.next()) else {
        return Err(ValueError::SampleSyntax);
    };
    let roles = cells.iter().flat_map(|(_, signature)| signature.with.keys());
    let roles = Vec::from_iter(BTreeSet::from_iter(roles.map(String::as_str)));
    let cell = (pass, parse_signature(signature, &roles)?);
    if !cells.contains(&&cell) {
        return Err(ValueError::NoSuchCell { pass, signature: cell.1 });
    }
    let family = family.map(str::parse).transpose()?;
    Ok(SampleSelector { cell, family, name: name.map(str::to_owned) })
}

/// Parses `DTYPE[,ROLE=DTYPE]...`.
fn parse_signature(text: &str, roles: &[&str]) -> Result<Signature, ValueError> {
    let mut parts = text.split(',');
    let mut signature = Signature::plain(parts.next().unwrap_or_default().parse::<DType>()?);
    for part in parts {
        let malformed = || ValueError::RoleSyntax { found: part.to_owned() };
        let (role, dtype) = part.split_once('=').ok_or_else(malformed)?;
        signature = signature.with(one_of("role", role, roles)?, dtype.parse()?);
    }
    Ok(signature)
}

/// Finds a name among `valid`, ignoring case and surrounding spaces.
fn one_of<'a>(kind: &'static str, name: &str, valid: &[&'a str]) -> Result<&'a str, UnknownName> {
    let found = valid.iter().copied().find(|known| known.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| UnknownName::new(kind, name, valid))
}
