//! Runs a program so that the Python package watches it, and reads what each process recorded.
//!
//! Python imports `sitecustomize` as it starts. Ours lies in a temporary directory, which also has
//! the settings. Each process that imports PyTorch then leaves `ID.calls` there at once, and
//! `ID.json` as it ends.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, iter};

use clap::Args;
use opinfo_check_model::audit::{RecordedCall, Recording};
use opinfo_reports::files::create_dir;
use opinfo_reports::text::shell_word;
use serde_json::json;

use crate::error::Error;

/// The options that the Python package acts on.
#[derive(Args)]
pub struct Settings {
    /// A Python file whose dict `REFERENCES` has a reference for each custom op, by its name.
    #[arg(long, value_name = "FILE")]
    references: Option<PathBuf>,
    /// Saves each wrong call in this directory, as a sample for a gate.
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Judges every distinct call, however much time and memory that takes.
    #[arg(long)]
    all: bool,
}

pub struct Run {
    pub name: String,
    pub recordings: Vec<(Recording, Vec<RecordedCall>)>,
    pub errors: Vec<String>,
}

pub fn run(command: &[OsString], settings: &Settings, records_calls: bool) -> Result<Run, Error> {
    let dir = tempfile::tempdir().map_err(about(&env::temp_dir()))?;
    prepare(dir.path(), settings, records_calls)?;
    let words = Vec::from_iter(command.iter().map(|word| shell_word(&word.to_string_lossy())));
    let cannot_start = |error| Error::Start { program: words[0].clone(), error };
    let inherited = env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
    let paths =
        iter::once(dir.path().to_owned()).chain(inherited.iter().flat_map(env::split_paths));
    let paths = env::join_paths(paths).map_err(|error| cannot_start(io::Error::other(error)))?;
    let child = Command::new(&command[0]).args(&command[1..]).env("PYTHONPATH", paths).spawn();
    outlive_interruption();
    let status = child.and_then(|mut child| child.wait()).map_err(cannot_start)?;

    let mut run = read(words.join(" "), dir.path())?;
    if !status.success() {
        run.errors.insert(0, format!("the program failed ({status})"));
    } else if run.recordings.is_empty() && run.errors.is_empty() {
        run.errors.push(
            "no Python process was seen to import PyTorch. The program must get the variable \
             PYTHONPATH, which Python's flags -I, -E and -S turn off"
                .into(),
        );
    }
    Ok(run)
}

fn prepare(dir: &Path, settings: &Settings, records_calls: bool) -> Result<(), Error> {
    settings
        .references
        .iter()
        .try_for_each(|path| fs::read(path).map(drop).map_err(about(path)))?;
    settings.save.iter().try_for_each(|dir| create_dir(dir))?;
    // The program may change its directory.
    let absolute =
        |path: &Option<PathBuf>| Some(path::absolute(path.as_ref()?).ok()?.display().to_string());
    let settings = json!({
        "command": absolute(&env::current_exe().ok()),
        "references": absolute(&settings.references),
        "save": absolute(&settings.save),
        "all": settings.all,
        "records_calls": records_calls,
    });
    fs::write(dir.join("settings"), settings.to_string())
        .and_then(|()| fs::write(dir.join("sitecustomize.py"), include_str!("sitecustomize.py")))
        .map_err(about(dir))
}

/// Ctrl-C ends the program, and what it has run so far is still reported.
fn outlive_interruption() {
    #[cfg(unix)]
    // SAFETY: no handler is installed, so no code runs because of this.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_IGN);
    }
}

pub fn read(name: String, dir: &Path) -> Result<Run, Error> {
    let mut run = Run { name, recordings: Vec::new(), errors: Vec::new() };
    let entries = fs::read_dir(dir).map_err(about(dir))?;
    let mut paths = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "calls"));
    paths.sort();
    for path in paths {
        let Ok(recording) = fs::read(path.with_extension("json")) else {
            run.errors.push("a process ended abruptly, so what it had found is lost".into());
            continue;
        };
        let lines = BufReader::new(File::open(&path).map_err(about(&path))?);
        let calls: Result<_, _> =
            serde_json::Deserializer::from_reader(lines).into_iter().collect();
        let both = calls.and_then(|calls| Ok((serde_json::from_slice(&recording)?, calls)));
        run.recordings.push(both.map_err(|error| Error::Caller(error.into()))?);
    }
    Ok(run)
}

fn about(path: &Path) -> impl FnOnce(io::Error) -> Error + use<> {
    let path = path.to_owned();
    move |error| Error::AuditFile { path, error }
}
