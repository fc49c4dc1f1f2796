//! Files of format 1, which every later release must still read. Only add to the fixture.

use crate::project::Project;

const CLAIMS: &str = include_str!("../../fixtures/claims-format-1.toml");

fn project(claims: &str) -> Project {
    let project = Project::new(
        "copy +backward f16 bf16 f32 f64 bf16:wrong@a backward/f32 backward/f64:panic i8:hang \
         f64:wrong@unit; copy.fused f32; cast i32,to=f32 i32,to=f64 f32,to=f64 u8,to=f64:crash \
         switched/i16,to=f32; rows f32 f32:explain@%4; sum",
    );
    project.write("claims.toml", claims);
    project.with("OPINFO_TAGS", "wide")
}

#[test]
fn a_claims_file_of_format_1_is_read_and_left_alone() {
    assert_eq!(project(CLAIMS).bless("all"), CLAIMS);
}

#[test]
fn it_means_the_same_however_it_is_saved() {
    let clean = project(CLAIMS);
    clean.run("").passes();
    let respelled = CLAIMS.replace("\"f32\"", "' Float32 '").replace("\"copy\"", "\"Copy\"");
    for claims in [format!("\u{feff}{CLAIMS}"), CLAIMS.replace('\n', "\r\n"), respelled] {
        let project = project(&claims);
        project.run("").passes();
        assert_eq!(project.results(), clean.results());
    }
}
