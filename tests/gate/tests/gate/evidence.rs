//! Evidence is confirmed before it is shown, and the input behind it can be had whole.

use safetensors::{Dtype, SafeTensors};

use crate::common::project::Project;

const CLAIMS: &str = "op.abs.cpu.dtypes = ['f32']\n";
const SAVED: &str = "out/mock.inputs/cpu-abs-f32-shape-wrong.safetensors";
const RERUN: &str = "OPINFO_SAMPLE=f32/shape/cube-input.2-is-1025";

fn project(rule: &str) -> Project {
    Project::new(&format!("abs f32 {rule}")).with_claims(CLAIMS)
}

#[test]
fn a_fault_of_one_call_alone_is_not_blamed_on_its_length() {
    let run = project("f32:wrong-the-first-time@^60").run("OPINFO_WORKERS=1");
    run.fails(&["cpu::abs"]).says("right when it was repeated").omits("only above length");
}

#[test]
fn a_fault_that_needs_earlier_calls_is_not_blamed_on_its_length() {
    let run = project("f32:wrong-but-the-first-time@^60").run("OPINFO_WORKERS=1");
    run.fails(&["cpu::abs"]).says("as the first of a fresh worker").omits("only above length");
}

#[test]
fn evidence_that_holds_in_a_fresh_worker_is_shown() {
    let run = project("f32:wrong@^60").run("OPINFO_WORKERS=1");
    run.fails(&["cpu::abs"]).says("only above length 60").omits("depends on earlier calls");
}

#[test]
fn a_run_of_one_cell_saves_the_smallest_input_whole() {
    let project = project("f32:wrong@^200").with_devices("cpu+large");
    project.run("").fails(&["cpu::abs"]);
    assert!(!project.path("out/mock.inputs").exists());

    project.run(RERUN).fails(&["cpu::abs"]).says(SAVED);
    let bytes = std::fs::read(project.path(SAVED)).unwrap();
    let input = SafeTensors::deserialize(&bytes).unwrap().tensor("input").unwrap();
    assert_eq!((input.dtype(), input.shape()), (Dtype::F32, &[1, 1, 201][..]));
    assert_eq!(input.data(), 1_f32.to_le_bytes().repeat(201));
    let (_, header) = SafeTensors::read_metadata(&bytes).unwrap();
    assert_eq!(header.metadata().as_ref().unwrap()["op"], "abs");
    project.run(RERUN).fails(&["cpu::abs"]).says(SAVED);
}

#[test]
fn a_file_of_the_same_name_that_opinfo_did_not_write_is_kept() {
    let project = project("f32:wrong@^200").with_devices("cpu+large");
    std::fs::create_dir_all(project.path("out/mock.inputs")).unwrap();
    project.write(SAVED, "mine");
    project.run(RERUN).is_error(&[SAVED]);
    assert_eq!(project.read(SAVED), "mine");
}
