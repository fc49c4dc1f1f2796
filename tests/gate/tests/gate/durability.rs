//! Kills, a full disk, a read-only folder and other runs damage no file and lose no entry.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::common::disk::{PastLimit, Snapshot, limit_files, with_read_only};
use crate::common::project::{Project, Run};
use crate::common::random::Random;

const OLD: &str = "copy f32 u8:panic; twin f32 f16 i8:wrong; third f64 f64:wrong@a";
const NEW: &str = "copy f32 f64 i8:panic; twin f32 u8:wrong; third f64 f64:wrong@a";
/// A whole run and a partial run. The partial run renames the whole run's files.
const RUNS: [&str; 2] = ["OPINFO_BLESS=all", "OPINFO_BLESS=all copy"];

/// A project whose library has changed since its last blessing.
struct Fixture {
    project: Project,
    root: PathBuf,
    /// The files as the last blessing left them.
    old: Snapshot,
    /// The files after each of [`RUNS`].
    new: [Snapshot; 2],
}

impl Fixture {
    fn new() -> Self {
        let project = Project::new(OLD).with_devices("cpu+few").with_claims("# Ours.\n");
        project.run(RUNS[0]).passes();
        let (root, project) = (project.path("").canonicalize().unwrap(), project.with_ops(NEW));
        let old = Snapshot::of(&root);
        let new = RUNS.map(|line| {
            old.restore(&root);
            project.run(line).passes();
            Snapshot::of(&root)
        });
        Self { project, root, old, new }
    }

    /// Checks that the files are intact after a run was killed or ended in an error.
    #[track_caller]
    fn check_intact(&self, run_index: usize) -> Snapshot {
        let left = without_stale_marks(&self.root);
        left.has_only_files_from(&[&self.old, &self.new[run_index]]);
        assert!(left.text("claims.toml").is_some() && left.text("SUPPORT.md").is_some());
        let wholes = [&self.old, &self.new[0]].map(|whole| whole.text("out/mock.json"));
        let kept = ["out/mock.json", "out/mock.whole.json"].map(|name| left.text(name));
        assert!(kept.iter().any(|text| wholes.contains(text)), "no whole run is left");
        left
    }

    /// Checks that running again gives the files that an undisturbed run does.
    #[track_caller]
    fn recovers(&self, run_index: usize) {
        self.project.run(RUNS[run_index]).passes();
        let (mut left, new) = (Snapshot::of(&self.root), &self.new[run_index]);
        // A partial run does not replace the whole run, which stays stale after an error.
        without_stale_marks(&self.root).has_only_files_from(&[new]);
        for (name, file) in left.0.iter_mut().filter(|(name, _)| name.contains(".whole.")) {
            file.clone_from(&new.0[name]);
        }
        left.has_same_files_as(new);
    }
}

/// The files of a directory, without the `stale` field that an error adds to result files, and
/// without the reports that show it.
fn without_stale_marks(dir: &Path) -> Snapshot {
    let mut files = Snapshot::of(dir);
    files.0.retain(|name, (bytes, _)| {
        let text = String::from_utf8_lossy(bytes).into_owned();
        let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("  \"stale\": "));
        *bytes = String::from_iter(lines).into_bytes();
        let says_so = text.contains("results are stale") || text.contains(",stale\r\n");
        name.ends_with(".opinfo-draft") || !says_so
    });
    files
}

/// Counts the processes with this working directory.
fn processes_in(dir: &Path) -> usize {
    let is_there =
        |entry: &fs::DirEntry| entry.path().join("cwd").read_link().is_ok_and(|cwd| cwd == dir);
    fs::read_dir("/proc").unwrap().flatten().filter(is_there).count()
}

fn wait_for_line(child: &mut Child, start: &str) {
    let lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.map(Result::unwrap).any(|line| line.starts_with(start)));
}

/// Returns as soon as the file is being written, or has been.
fn wait_for_write(child: &mut Child, file: &Path) {
    let time = || file.metadata().and_then(|metadata| metadata.modified()).ok();
    let (draft, before) = (file.with_added_extension("opinfo-draft"), time());
    wait_for_line(child, "test result");
    while !draft.exists() && time() == before && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_micros(20));
    }
}

#[test]
fn two_hundred_kills_during_blessing_damage_nothing() {
    const FILES: [&str; 5] =
        ["claims.toml", "claims.toml", "SUPPORT.md", "out/mock.json", "out/mock.md"];
    let (fixture, mut random, mut seen) =
        (Fixture::new(), Random::new(0), BTreeMap::<_, usize>::new());
    let (mut rounds, mut kills) = (0, 0);
    while kills < 200 {
        fixture.old.restore(&fixture.root);
        let (run_index, file) = (random.below(2), random.pick(&FILES));
        let mut command = fixture.project.gate_command(RUNS[run_index]);
        let mut start = |most: usize| {
            let command = limit_files(&mut command, most, PastLimit::Killed);
            command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
        };
        let mut child;
        if rounds % 4 == 0 {
            // The system kills it in the middle of a write, however loaded the machine is.
            child = start(random.below(fixture.new[run_index].text(file).unwrap().len()));
        } else {
            child = start(1 << 30);
            if rounds % 8 == 1 {
                wait_for_line(&mut child, "running");
                assert!(processes_in(&fixture.root) > 0 || child.try_wait().unwrap().is_some());
            } else {
                wait_for_write(&mut child, &fixture.root.join(file));
            }
            thread::sleep(Duration::from_micros(random.pick(&[0, 0, 100, 1000])));
            child.kill().unwrap();
        }
        // A run that ends first does not count.
        let was_killed = child.wait().unwrap().code().is_none();
        (rounds, kills) = (rounds + 1, kills + usize::from(was_killed));

        let left = fixture.check_intact(run_index);
        for name in ["claims.toml", "out/mock.json"].into_iter().filter(|_| was_killed) {
            let state = match left.text(&format!("{name}.opinfo-draft")) {
                Some(_) => "a draft",
                None if left.text(name) == fixture.old.text(name) => "the old file",
                None => "the new file",
            };
            *seen.entry((name, state)).or_default() += 1;
        }
        let deadline = Instant::now() + Duration::from_secs(120);
        while processes_in(&fixture.root) > 0 {
            assert!(Instant::now() < deadline, "a process outlived kill {kills}");
            thread::sleep(Duration::from_millis(2));
        }
        if random.one_in(8) {
            fixture.recovers(run_index);
        }
    }
    println!("{kills} kills in {rounds} runs left {seen:?}");
    for name in ["claims.toml", "out/mock.json"] {
        assert!(seen.contains_key(&(name, "a draft")), "{seen:?}");
    }
    assert!(seen.contains_key(&("claims.toml", "the new file")), "{seen:?}");
}

#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let fixture = Fixture::new();
    for (run_index, text) in RUNS.into_iter().enumerate() {
        for most in [0].into_iter().chain(fixture.new[run_index].too_small_sizes()) {
            fixture.old.restore(&fixture.root);
            let mut command = fixture.project.gate_command(text);
            let run = Run::of(limit_files(&mut command, most, PastLimit::WriteFails));
            run.is_error(&["cannot write ", "File too large"]);
            let left = fixture.check_intact(run_index);
            assert!(left.drafts().is_empty() && left.text("out/mock.json").is_some());
        }
        fixture.recovers(run_index);
    }
}

#[test]
fn a_read_only_folder_is_an_error_that_loses_nothing() {
    let fixture = Fixture::new();
    for (dir, file) in [("", "claims.toml"), ("out", "mock.json"), ("out/mock.ops", ".md")] {
        for (run_index, text) in RUNS.into_iter().enumerate() {
            fixture.old.restore(&fixture.root);
            let mut command = fixture.project.gate_command(text);
            let run = with_read_only(&fixture.root.join(dir), &mut command, Run::of);
            run.is_error(&[&format!("{file}: Permission denied")]);
            assert!(fixture.check_intact(run_index).drafts().is_empty());
            fixture.recovers(run_index);
        }
    }
    let mut command = fixture.project.gate_command("copy");
    with_read_only(&fixture.root, &mut command, Run::of).passes();
}

#[test]
fn whole_runs_and_parts_at_once_leave_whole_files() {
    let fixture = Fixture::new();
    for _ in 0..3 {
        fixture.old.restore(&fixture.root);
        thread::scope(|scope| {
            for line in [RUNS, RUNS].concat() {
                let project = &fixture.project;
                scope.spawn(move || project.run(line).passes().status);
            }
        });
        let left = Snapshot::of(&fixture.root);
        left.has_only_files_from(&[
            &fixture.new[0],
            &fixture.new[1],
            &fixture.new[0].renamed_as_whole(),
        ]);
        for name in ["claims.toml", "SUPPORT.md"] {
            assert_eq!(left.text(name), fixture.new[0].text(name));
        }
        let whole = left.text("out/mock.whole.json").or(left.text("out/mock.json"));
        assert_eq!(whole, fixture.new[0].text("out/mock.json"));
    }
}

#[test]
fn projects_that_share_a_claims_file_by_links_lose_no_entry() {
    let ops = ["a", "b", "c", "d", "e", "f"];
    let library = ops.map(|op| format!("{op} f32 u8:panic")).join(";");
    let (alone, shared) = (Project::new(&library), Project::new(""));
    let links = ops.map(|_| Project::new(&library));
    thread::scope(|scope| {
        for (project, op) in links.iter().zip(ops) {
            // The link's target does not exist yet.
            symlink(shared.path("claims.toml"), project.path("claims.toml")).unwrap();
            let line = format!("OPINFO_BLESS=all --exact mock::cpu::{op}");
            scope.spawn(move || project.run(&line).passes().status);
        }
    });
    assert_eq!(shared.claims(), alone.bless("all"));
}
