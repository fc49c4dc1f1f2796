//! `opinfo merge` and `opinfo report --out` leave whole files when they are killed, when the disk
//! is full or read-only, and when several run at once.

use std::thread;

use crate::disk::{PastLimit, Snapshot, limit_files, with_read_only};
use crate::project::{CLAIMS, Project, Run};

/// Each of these commands writes a new run over the old one in `out`.
const COMMANDS: [&str; 3] =
    ["merge parts --out out", "merge parts/1 --partial --out out", "report parts/1 --out out"];

/// Returns a project, a snapshot of its `out`, and a snapshot of `out` after each of [`COMMANDS`].
fn prepare() -> (Project, Snapshot, [Snapshot; 3]) {
    let project = Project::claiming(CLAIMS);
    project.run("OPINFO_OUT=out", "version-2").exits(0);
    for k in 1..=2 {
        project.run(&format!("OPINFO_OUT=parts/{k} --shard {k}/2"), "good").exits(0);
    }
    let out = project.path("out");
    let old = Snapshot::of(&out);
    let new = COMMANDS.map(|line| {
        old.restore(&out);
        Run::of(&mut project.opinfo(line)).exits(0);
        Snapshot::of(&out)
    });
    (project, old, new)
}

#[test]
fn a_write_that_fails_or_is_killed_damages_nothing() {
    let (project, old, new) = prepare();
    let out = project.path("out");
    for (line, new) in COMMANDS.iter().zip(&new) {
        for (most, then) in new
            .too_small_sizes()
            .into_iter()
            .flat_map(|most| [(most, PastLimit::WriteFails), (most, PastLimit::Killed)])
        {
            old.restore(&out);
            let run = Run::of(limit_files(&mut project.opinfo(line), most, then));
            let left = Snapshot::of(&out);
            left.has_only_files_from(&[&old, new]);
            assert!(left.text("demo.json").is_some());
            match then {
                PastLimit::WriteFails => {
                    run.exits(2).says("File too large");
                    assert!(left.drafts().is_empty());
                }
                PastLimit::Killed => assert_eq!((run.status, left.drafts().len()), (None, 1)),
            }
            Run::of(&mut project.opinfo(line)).exits(0);
            Snapshot::of(&out).has_same_files_as(new);
        }
        old.restore(&out);
        with_read_only(&out, &mut project.opinfo(line), Run::of).exits(2).says("Permission denied");
        Snapshot::of(&out).has_same_files_as(&old);
    }
}

#[test]
fn several_at_once_leave_whole_files() {
    let (project, old, new) = prepare();
    for _ in 0..5 {
        old.restore(&project.path("out"));
        thread::scope(|scope| {
            for line in [COMMANDS, COMMANDS].concat() {
                let project = &project;
                scope.spawn(move || Run::of(&mut project.opinfo(line)).exits(0).status);
            }
        });
        let left = Snapshot::of(&project.path("out"));
        let whole = left.text("demo.whole.json").or(left.text("demo.json"));
        assert_eq!(whole, new[0].text("demo.json"));
        left.has_only_files_from(&[&new[0], &new[1], &new[2], &new[0].renamed_as_whole()]);
    }
}
