//! Follows docs/guide/tutorial.md in a scratch directory, and checks what the page says will happen.

// The tutorial's commands are for a POSIX shell.
#![cfg(unix)]

mod excerpt;
mod page;
mod shell;

use std::fs;

use page::Step;
use shell::Shell;

const PAGE: &str = include_str!("../../../docs/guide/tutorial.md");

/// The commands that this test leaves out, because each would compile opinfo once more.
/// `.ci/packages` tries both an installed command and a dependency from git.
const NOT_RUN: [&str; 2] =
    ["cargo install --locked --path cli", "cargo add --dev opinfo --git URL"];

#[test]
fn the_tutorial_works_as_written() {
    let mut shell = Shell::new();
    for step in page::steps(PAGE) {
        match step {
            Step::Run { commands, shown } => run(&mut shell, &commands, shown.as_deref()),
            Step::Write { path, contents } => {
                let path = shell.path(&path);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, contents).unwrap();
            }
            Step::Edit { path, old, new } => {
                let contents = fs::read_to_string(shell.path(&path)).unwrap();
                assert_eq!(contents.matches(&old).count(), 1, "{path} must have once:\n{old}");
                fs::write(shell.path(&path), contents.replace(&old, &new)).unwrap();
            }
        }
    }
    assert_the_files_to_commit_are_listed(&shell);
}

/// Runs a block of commands. The page shows the output of the last one, if of any. Each command
/// must succeed, unless that output is of a failing gate.
fn run(shell: &mut Shell, commands: &str, shown: Option<&str>) {
    let mut commands = commands.lines().filter(|command| !NOT_RUN.contains(command)).peekable();
    while let Some(command) = commands.next() {
        let shown = shown.filter(|_| commands.peek().is_none());
        let fails = shown.is_some_and(|shown| shown.contains("test result: FAILED"));
        let printed = shell.run(command, if fails { 101 } else { 0 });
        if let Some(shown) = shown {
            assert!(
                excerpt::matches(shown, &printed),
                "for `{command}` the tutorial shows\n{shown}\nbut it printed\n{printed}"
            );
        }
    }
}

fn assert_the_files_to_commit_are_listed(shell: &Shell) {
    let (_, section) = PAGE.split_once("Commit the files\n").unwrap();
    let (section, _) = section.split_once("\n## ").unwrap();
    for entry in fs::read_dir(shell.path(".")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_file() && !name.starts_with('.') {
            assert!(section.contains(&format!("`{name}`")), "the tutorial does not list {name}");
        }
    }
}

/// CI lints the example, and so this workflow too.
#[test]
fn the_workflow_is_the_example_one() {
    let example = include_str!("../../../.github/examples/conformance.yml");
    assert!(PAGE.contains(&format!("```yaml\n{example}```")));
}
