//! The command line of a test binary.
//!
//! libtest-mimic parses most of it. This file first takes out what that crate would reject:
//! opinfo's own flags, the flags that only libtest has, and every filter, since the crate takes
//! only one.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::num::NonZero;
use std::path::PathBuf;

use libtest_mimic::{Arguments, FormatSetting};

use super::console::Console;
use super::error::ConfigError;
use super::shard::Shard;

/// libtest's flags whose value can be the next word, which must not be taken for a filter.
const WITH_VALUE: [&str; 6] =
    ["--test-threads", "--logfile", "--skip", "--color", "--format", "-Z"];
/// These have no effect: output is never captured, no trial expects a panic, and trials do not
/// depend on their order.
const WITHOUT_EFFECT: [&str; 8] = [
    "--no-capture",
    "--nocapture",
    "--exclude-should-panic",
    "--force-run-in-process",
    "--report-time",
    "--ensure-time",
    "--shuffle",
    "--shuffle-seed",
];

/// A parsed command line.
pub struct Flags {
    /// The flags that libtest has too.
    pub libtest: Arguments,
    pub filters: Vec<String>,
    /// The value of `--claims`.
    pub claims_path: Option<PathBuf>,
    /// The value of each `--results`.
    pub results: Vec<PathBuf>,
    /// The value of `--shard`.
    shard: Option<String>,
}

impl Flags {
    /// Parses a command line, whose first word is the program. On a flag that libtest does not have
    /// either, libtest-mimic exits with status 2.
    pub fn parse(words: impl Iterator<Item = OsString>) -> Result<Self, ConfigError> {
        let words = words.map(|word| word.into_string().map_err(ConfigError::ArgumentNotUtf8));
        let mut words = words.collect::<Result<Vec<_>, _>>()?.into_iter();
        let mut for_libtest = Vec::from_iter(words.next());
        let (mut filters, mut claims_path, mut shard) = (Vec::new(), None, None);
        let mut results = Vec::new();
        while let Some(word) = words.next() {
            match word.split('=').next().unwrap_or_default() {
                "--" => filters.extend(words.by_ref()),
                "--claims" => claims_path = Some(value_of(&word, &mut words)?.into()),
                "--results" => results.push(value_of(&word, &mut words)?.into()),
                "--shard" => shard = Some(value_of(&word, &mut words)?),
                _ if word == "--shuffle-seed" => drop(words.next()),
                flag if WITHOUT_EFFECT.contains(&flag) => {}
                _ if WITH_VALUE.contains(&&*word) => {
                    for_libtest.extend([word].into_iter().chain(words.next()))
                }
                _ if word.starts_with('-') => for_libtest.push(word),
                _ => filters.push(word),
            }
        }
        // `cargo test -q` passes on `--quiet`. libtest accepts that beside a format, and
        // libtest-mimic does not.
        if for_libtest.iter().any(|word| word.starts_with("--format")) {
            for_libtest.retain(|word| word != "-q" && word != "--quiet");
        }
        let mut libtest = Arguments::from_iter(for_libtest);
        libtest.test_threads = test_threads(libtest.test_threads)?;
        // libtest-mimic would panic on a file that it cannot create.
        if let Some(path) = &libtest.logfile {
            File::create(path)
                .map_err(|error| ConfigError::Logfile { path: path.clone(), error })?;
        }
        Ok(Self { libtest, filters, claims_path, results, shard })
    }

    pub(super) fn shard(&self) -> Result<Option<Shard>, ConfigError> {
        let Some(value) = &self.shard else { return Ok(None) };
        let invalid = |error| ConfigError::InvalidShardFlag { value: value.clone(), error };
        value.parse().map(Some).map_err(invalid)
    }

    /// Whether the flags name exactly one trial, which is how nextest starts a process.
    pub fn names_one_trial(&self) -> bool {
        self.libtest.exact && self.filters.len() == 1
    }

    pub fn matches(&self, filter: &str, trial: &str) -> bool {
        if self.libtest.exact { trial == filter } else { trial.contains(filter) }
    }

    /// Whether the filters and `--skip` let a trial run.
    pub fn selects(&self, trial: &str) -> bool {
        let matches = |filter: &String| self.matches(filter, trial);
        (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.libtest.skip.iter().any(matches)
    }

    /// Arguments that make libtest-mimic count these trials as filtered out, and run all others.
    pub fn leaving_out<'a>(&self, trials: impl Iterator<Item = &'a str>) -> Arguments {
        Arguments { exact: true, skip: trials.map(str::to_owned).collect(), ..self.libtest.clone() }
    }

    /// Whether ordinary trials will run. They do not with `--list`, `--ignored` or `--bench`.
    pub fn runs_trials(&self) -> bool {
        !(self.libtest.list || self.libtest.ignored || self.libtest.bench)
    }

    /// opinfo's own lines go to stdout, unless a program reads that stream.
    pub fn console(&self) -> Console {
        match self.libtest.list || self.libtest.format == Some(FormatSetting::Json) {
            true => Console::Stderr,
            false => Console::Stdout,
        }
    }

    /// The words that select the same trials again, in a run that is this shard.
    pub fn selection_words(&self, shard: Option<Shard>) -> Vec<String> {
        let exact = self.libtest.exact.then(|| "--exact".to_owned());
        let shard = shard.map(|shard| format!("--shard={shard}"));
        let skips = self.libtest.skip.iter().map(|skip| format!("--skip={skip}"));
        exact.into_iter().chain(shard).chain(skips).chain(self.filters.iter().cloned()).collect()
    }
}

/// The value of `--flag=VALUE` or of `--flag VALUE`.
fn value_of(flag: &str, rest: &mut impl Iterator<Item = String>) -> Result<String, ConfigError> {
    let value = flag.split_once('=').map(|(_, value)| value.to_owned()).or_else(|| rest.next());
    let missing = || ConfigError::FlagNeedsValue { flag: flag.to_owned() };
    value.filter(|value| !value.is_empty()).ok_or_else(missing)
}

/// The value of `--test-threads` or else of `RUST_TEST_THREADS`.
fn test_threads(flag: Option<usize>) -> Result<Option<usize>, ConfigError> {
    match (flag, env::var("RUST_TEST_THREADS").unwrap_or_default().trim()) {
        (Some(0), _) => Err(ConfigError::ZeroTestThreads),
        (Some(_), _) | (None, "") => Ok(flag),
        (None, value) => match value.parse::<NonZero<usize>>() {
            Ok(threads) => Ok(Some(threads.get())),
            Err(_) => Err(ConfigError::InvalidTestThreads { value: value.to_owned() }),
        },
    }
}
