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
