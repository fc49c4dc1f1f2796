//! Kills, a full disk, a read-only folder and other runs damage no file and lose no entry.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::dice::Dice;
use crate::disk::{Snapshot, Then, limit_files, with_read_only};
use crate::project::{Project, Run};

const OLD: &str = "copy f32 u8:panic; twin f32 f16 i8:wrong; third f64 f64:wrong@a";
const NEW: &str = "copy f32 f64 i8:panic; twin f32 u8:wrong; third f64 f64:wrong@a";
/// A whole run, and a part, which moves the whole one aside.
const LINES: [&str; 2] = ["OPINFO_BLESS=all", "OPINFO_BLESS=all copy"];

/// A project whose library has changed since its last blessing.
struct Stage {
    project: Project,
    root: PathBuf,
    old: Snapshot,
    /// What each of [`LINES`] makes of that.
    new: [Snapshot; 2],
}

impl Stage {
    fn new() -> Self {
        let project = Project::new(OLD).devices("cpu+few").claiming("# Ours.\n");
        project.run(LINES[0]).passes();
        let (root, project) = (project.path("").canonicalize().unwrap(), project.ops(NEW));
        let old = Snapshot::of(&root);
        let new = LINES.map(|line| {
            old.restore(&root);
            project.run(line).passes();
            Snapshot::of(&root)
        });
        Self { project, root, old, new }
    }

    /// Checks what a run left that did not end well.
    #[track_caller]
    fn check(&self, line: usize) -> Snapshot {
        let left = unmarked(&self.root);
        left.is_made_of(&[&self.old, &self.new[line]]);
        assert!(left.text("claims.toml").is_some() && left.text("SUPPORT.md").is_some());
        let wholes = [&self.old, &self.new[0]].map(|whole| whole.text("out/puppet.json"));
        let kept = ["out/puppet.json", "out/puppet.whole.json"].map(|name| left.text(name));
        assert!(kept.iter().any(|text| wholes.contains(text)), "no whole run is left");
        left
    }

    #[track_caller]
    fn recovers(&self, line: usize) {
        self.project.run(LINES[line]).passes();
        let (mut left, new) = (Snapshot::of(&self.root), &self.new[line]);
        // A part does not replace the whole run, which stays stale after an error.
        unmarked(&self.root).is_made_of(&[new]);
        for (name, file) in left.0.iter_mut().filter(|(name, _)| name.contains(".whole.")) {
            file.clone_from(&new.0[name]);
        }
        left.is_like(new);
    }
}

/// The files of a directory without what an error has added to say that they are stale. The reports
/// that say so are left out.
fn unmarked(dir: &Path) -> Snapshot {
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

/// The processes that work in a directory.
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
        ["claims.toml", "claims.toml", "SUPPORT.md", "out/puppet.json", "out/puppet.md"];
    let (stage, mut dice, mut seen) = (Stage::new(), Dice::new(0), BTreeMap::<_, usize>::new());
    let (mut rounds, mut kills) = (0, 0);
    while kills < 200 {
        stage.old.restore(&stage.root);
        let (line, file) = (dice.below(2), dice.pick(&FILES));
        let mut command = stage.project.puppet(LINES[line]);
        let mut start = |most: usize| {
            let command = limit_files(&mut command, most, Then::ItIsKilled);
            command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
        };
        let mut child;
        if rounds % 4 == 0 {
            // The system kills it in the middle of a write, however loaded the machine is.
            child = start(dice.below(stage.new[line].text(file).unwrap().len()));
        } else {
            child = start(1 << 30);
            if rounds % 8 == 1 {
                wait_for_line(&mut child, "running");
                assert!(processes_in(&stage.root) > 0 || child.try_wait().unwrap().is_some());
            } else {
                wait_for_write(&mut child, &stage.root.join(file));
            }
            thread::sleep(Duration::from_micros(dice.pick(&[0, 0, 100, 1000])));
            child.kill().unwrap();
        }
        // A run that ends first does not count.
        let was_killed = child.wait().unwrap().code().is_none();
        (rounds, kills) = (rounds + 1, kills + usize::from(was_killed));

        let left = stage.check(line);
        for name in ["claims.toml", "out/puppet.json"].into_iter().filter(|_| was_killed) {
            let state = match left.text(&format!("{name}.opinfo-draft")) {
                Some(_) => "a draft",
                None if left.text(name) == stage.old.text(name) => "the old file",
                None => "the new file",
            };
            *seen.entry((name, state)).or_default() += 1;
        }
        let deadline = Instant::now() + Duration::from_secs(120);
        while processes_in(&stage.root) > 0 {
            assert!(Instant::now() < deadline, "a process outlived kill {kills}");
            thread::sleep(Duration::from_millis(2));
        }
        if dice.one_in(8) {
            stage.recovers(line);
        }
    }
    println!("{kills} kills in {rounds} runs left {seen:?}");
    for name in ["claims.toml", "out/puppet.json"] {
        assert!(seen.contains_key(&(name, "a draft")), "{seen:?}");
    }
    assert!(seen.contains_key(&("claims.toml", "the new file")), "{seen:?}");
}

#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let stage = Stage::new();
    for (line, text) in LINES.into_iter().enumerate() {
        for most in [0].into_iter().chain(stage.new[line].tight_sizes()) {
            stage.old.restore(&stage.root);
            let mut command = stage.project.puppet(text);
            let run = Run::of(limit_files(&mut command, most, Then::TheWriteFails));
            run.is_error(&["cannot write ", "File too large"]);
            let left = stage.check(line);
            assert!(left.drafts().is_empty() && left.text("out/puppet.json").is_some());
        }
        stage.recovers(line);
    }
}

#[test]
fn a_read_only_folder_is_an_error_that_loses_nothing() {
    let stage = Stage::new();
    for (dir, file) in [("", "claims.toml"), ("out", "puppet.json"), ("out/puppet.ops", ".md")] {
        for (line, text) in LINES.into_iter().enumerate() {
            stage.old.restore(&stage.root);
            let mut command = stage.project.puppet(text);
            let run = with_read_only(&stage.root.join(dir), &mut command, Run::of);
            run.is_error(&[&format!("{file}: Permission denied")]);
            assert!(stage.check(line).drafts().is_empty());
            stage.recovers(line);
        }
    }
    let mut command = stage.project.puppet("copy");
    with_read_only(&stage.root, &mut command, Run::of).passes();
}

#[test]
fn whole_runs_and_parts_at_once_leave_whole_files() {
    let stage = Stage::new();
    for _ in 0..3 {
        stage.old.restore(&stage.root);
        thread::scope(|scope| {
            for line in [LINES, LINES].concat() {
                let project = &stage.project;
                scope.spawn(move || project.run(line).passes().status);
            }
        });
        let left = Snapshot::of(&stage.root);
        left.is_made_of(&[&stage.new[0], &stage.new[1], &stage.new[0].as_kept()]);
        for name in ["claims.toml", "SUPPORT.md"] {
            assert_eq!(left.text(name), stage.new[0].text(name));
        }
        let whole = left.text("out/puppet.whole.json").or(left.text("out/puppet.json"));
        assert_eq!(whole, stage.new[0].text("out/puppet.json"));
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
            // It leads to no file yet.
            symlink(shared.path("claims.toml"), project.path("claims.toml")).unwrap();
            let line = format!("OPINFO_BLESS=all --exact puppet::cpu::{op}");
            scope.spawn(move || project.run(&line).passes().status);
        }
    });
    assert_eq!(shared.claims(), alone.bless("all"));
}
