//! The command line of a test binary. libtest-mimic reads it, once it is rid of what that crate
//! would reject and libtest would take.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;

use libtest_mimic::{Arguments, FormatSetting};

const TAKE_A_VALUE: [&str; 6] =
    ["--test-threads", "--logfile", "--skip", "--color", "--format", "-Z"];
/// Output is never captured, no trial expects a panic, and trials do not depend on their order.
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

pub struct Flags {
    pub arguments: Arguments,
    pub claims: Option<PathBuf>,
    /// The text of `--shard`.
    pub shard: Option<String>,
    pub filters: Vec<String>,
    /// The trials of other shards.
    pub elsewhere: BTreeSet<String>,
}

impl Flags {
    /// Exits with status 2 on a flag that libtest does not have either.
    pub fn read(words: impl Iterator<Item = OsString>) -> Result<Self, String> {
        let words = words.map(|word| word.into_string().map_err(|w| format!("{w:?} is not UTF-8")));
        let mut words = words.collect::<Result<Vec<_>, _>>()?.into_iter();
        let (mut kept, mut filters) = (Vec::from_iter(words.next()), Vec::new());
        let (mut claims, mut shard) = (None, None);
        while let Some(word) = words.next() {
            match word.split('=').next().unwrap_or_default() {
                "--" => filters.extend(words.by_ref()),
                "--claims" => claims = Some(value(&word, &mut words)?.into()),
                "--shard" => shard = Some(value(&word, &mut words)?),
                _ if word == "--shuffle-seed" => drop(words.next()),
                flag if WITHOUT_EFFECT.contains(&flag) => {}
                _ if TAKE_A_VALUE.contains(&&*word) => {
                    kept.extend([word].into_iter().chain(words.next()))
                }
                _ if word.starts_with('-') => kept.push(word),
                _ => filters.push(word),
            }
        }
        // `cargo test -q` adds this flag, and libtest lets a format stand beside it.
        if kept.iter().any(|word| word.starts_with("--format")) {
            kept.retain(|word| word != "-q" && word != "--quiet");
        }
        let mut arguments = Arguments::from_iter(kept);
        arguments.test_threads = threads(arguments.test_threads)?;
        if let Some(path) = &arguments.logfile {
            File::create(path).map_err(|error| format!("--logfile {path}: {error}"))?;
        }
        Ok(Self { arguments, claims, shard, filters, elsewhere: BTreeSet::new() })
    }

    /// As nextest does.
    pub fn names_one_trial(&self) -> bool {
        self.arguments.exact && self.filters.len() == 1
    }

    pub fn matches(&self, filter: &str, trial: &str) -> bool {
        if self.arguments.exact { trial == filter } else { trial.contains(filter) }
    }

    pub fn selects(&self, trial: &str) -> bool {
        let (skip, matches) = (&self.arguments.skip, |filter: &String| self.matches(filter, trial));
        (self.filters.is_empty() || self.filters.iter().any(matches))
            && !skip.iter().any(matches)
            && !self.elsewhere.contains(trial)
    }

    /// Arguments that make libtest-mimic run the selected trials, and count the rest as filtered out.
    pub fn for_trials<'a>(&self, trials: impl Iterator<Item = &'a str>) -> Arguments {
        let skip = trials.filter(|trial| !self.selects(trial)).map(str::to_owned).collect();
        Arguments { exact: true, skip, ..self.arguments.clone() }
    }

    /// Whether the trials that are not ignored will run.
    pub fn runs_trials(&self) -> bool {
        !(self.arguments.list || self.arguments.ignored || self.arguments.bench)
    }

    /// Whether a program reads standard output, so that nothing else may go there.
    pub fn is_machine_read(&self) -> bool {
        self.arguments.list || self.arguments.format == Some(FormatSetting::Json)
    }

    /// Prints beside the output of the trials.
    pub fn say(&self, text: &str) {
        match self.is_machine_read() {
            true => say_on_stderr(text),
            false => say_on_stdout(text),
        }
    }

    /// The words that select the same trials again.
    pub fn selection(&self) -> Vec<String> {
        let exact = self.arguments.exact.then(|| "--exact".to_owned());
        let skips = self.arguments.skip.iter().map(|skip| format!("--skip={skip}"));
        let shard = self.shard.iter().map(|shard| format!("--shard={shard}"));
        exact.into_iter().chain(shard).chain(skips).chain(self.filters.iter().cloned()).collect()
    }
}

/// A reader that went away is no reason to fail the gate.
pub fn say_on_stdout(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}

pub fn say_on_stderr(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// That of `--flag=VALUE` or `--flag VALUE`.
fn value(word: &str, rest: &mut impl Iterator<Item = String>) -> Result<String, String> {
    let given = word.split_once('=').map(|(_, value)| value.to_owned()).or_else(|| rest.next());
    given.filter(|value| !value.is_empty()).ok_or_else(|| format!("{word} needs a value"))
}

fn threads(flag: Option<usize>) -> Result<Option<usize>, String> {
    match (flag, std::env::var("RUST_TEST_THREADS").unwrap_or_default().trim()) {
        (Some(0), _) => Err("--test-threads must be at least 1".into()),
        (Some(_), _) | (None, "") => Ok(flag),
        (None, text) => match text.parse::<NonZero<usize>>() {
            Ok(threads) => Ok(Some(threads.get())),
            Err(_) => Err(format!("RUST_TEST_THREADS={text}: expected a whole number above 0")),
        },
    }
}
