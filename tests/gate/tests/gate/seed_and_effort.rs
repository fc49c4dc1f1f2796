//! `OPINFO_SEED` and `OPINFO_EFFORT`, which make a run search with fresh samples.

use crate::common::project::Project;

#[test]
fn a_seed_changes_the_values_and_an_effort_adds_samples_reproducibly() {
    // The finding quotes the values that the kernel was given.
    let project = Project::new("copy f32 f32:wrong@small");
    let cell = |line| {
        project.run(line).exits(101);
        project.cell("copy", "f32")
    };
    let lines = ["", "OPINFO_SEED=1", "OPINFO_SEED=2", "OPINFO_EFFORT=3"];
    let cells = lines.map(cell);
    assert_eq!(lines.map(cell), cells);

    let [default, one, two, deeper] = cells.each_ref().map(|cell| &cell["findings"][0]["smallest"]);
    assert!(default != one && default != two && one != two, "{default} {one} {two}");
    assert_eq!(default, deeper);
    let [default, one, _, deeper] = cells.map(|cell| cell["samples"].as_u64().unwrap());
    assert!(default < one && one < deeper, "{default} {one} {deeper}");
}

#[cfg(unix)]
#[test]
fn a_deeper_search_shows_a_progress_bar_on_a_terminal_only() {
    const BAR: &str = "/17 cells, ";
    let project = Project::new("copy +code f32 f64").with("TERM", "xterm");
    project.run("OPINFO_EFFORT=2").passes().omits(BAR).omits("\x1b");
    assert!(!on_a_terminal(&project).contains(BAR));
    let shown = on_a_terminal(&project.with("OPINFO_EFFORT", "2"));
    assert!(shown.contains(BAR) && shown.contains("test result: "), "{shown}");
}

/// What a passing run prints on a pseudo-terminal.
#[cfg(unix)]
fn on_a_terminal(project: &Project) -> String {
    use std::fs::File;
    use std::io::{Read, Write};
    use std::os::fd::FromRawFd;
    use std::ptr::null_mut;

    let (mut screen, mut line) = (0, 0);
    // SAFETY: the call gets two places to write to, and the new descriptors have no other owner.
    let [mut screen, mut line] = unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut line, null_mut(), null_mut(), null_mut()), 0);
        [screen, line].map(|descriptor| File::from_raw_fd(descriptor))
    };
    // The children of other tests inherit the terminal, so its closing cannot mark the end.
    let reader = std::thread::spawn(move || {
        let (mut shown, mut byte) = (Vec::new(), [1]);
        while byte != [0] {
            screen.read_exact(&mut byte).unwrap();
            shown.extend(byte);
        }
        String::from_utf8(shown).unwrap()
    });
    let mut command = project.command(crate::common::project::MOCK_BINARY);
    command
        .env_remove("NO_COLOR")
        .stdout(line.try_clone().unwrap())
        .stderr(line.try_clone().unwrap());
    assert!(command.status().unwrap().success());
    line.write_all(&[0]).unwrap();
    reader.join().unwrap()
}
