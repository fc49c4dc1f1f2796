//! `OPINFO_BLESS`: what it writes, and what it leaves alone.

use crate::common::project::Project;

const LIBRARY: &str = "twin f32 f64 f64:wrong@a u8:panic i32:panic; copy f32 f64 f64:wrong@b \
    u8:panic i32:panic; copy.fused f32 u8:panic; cast i32,to=f32 i32,to=f64 f32,to=f64 u32,to=f64";

#[test]
fn blessing_creates_a_file_grouped_by_cause() {
    let project = Project::new(LIBRARY);
    assert_eq!(project.bless("all"), include_str!("../../fixtures/blessed.toml"));
    assert_eq!(project.files(""), ["SUPPORT.md", "claims.record", "claims.toml", "out"]);
}

#[test]
fn the_file_is_the_same_however_the_trials_are_run() {
    let expected = include_str!("../../fixtures/blessed.toml");
    for threads in ["--test-threads=1", "--test-threads=5"] {
        let project = Project::new(LIBRARY);
        project.run(&format!("OPINFO_BLESS=all {threads}")).passes();
        assert_eq!(project.claims(), expected);
    }
    let project = Project::new(LIBRARY);
    for op in ["twin", "copy.fused", "cast", "copy"] {
        project.run(&format!("OPINFO_BLESS=all --exact mock::cpu::{op}")).passes();
    }
    assert_eq!(project.claims(), expected);
}

#[test]
fn blessing_claims_never_excuses_a_defect() {
    let project = Project::new("copy f32 f32:wrong@a; twin f32");
    project.run("OPINFO_BLESS=claims").fails(&["cpu::copy"]).omits("should be added");
    assert_eq!(project.claims().matches(r#"dtypes = ["f32"]"#).count(), 2);
    assert!(!project.claims().contains("known"));
    assert_eq!(project.cell("copy", "f32")["claimed"], true);
}

#[test]
fn blessing_touches_only_the_cells_that_ran() {
    let claims = "op.copy.cpu.dtypes = ['u8', 'f16']\nop.twin.cpu.dtypes = ['u8']\n";
    let project = Project::new("copy f32 f64 i8:panic; twin f32").with_claims(claims);
    project.run("OPINFO_BLESS=all OPINFO_DTYPES=f16,f32 copy").passes();
    assert_eq!(project.claims(), format!("format = 1\n{}", claims.replace("'f16'", "\"f32\"")));
}

#[test]
fn blessing_keeps_comments_order_spelling_and_line_ends() {
    let before = "\u{feff}# Ours.\nformat = 1\n\n# The twin comes first.\n[op.twin.CPU]  # here\n\
        DTypes = [\n  'float32', # single\n  'u8', # soon\n]  # all of them\n\n\
        [op.copy]\ncpu = { dtypes = ['floats'] } # inline\n# The end.\n";
    let after = before
        .replace("  'u8', # soon\n", "  \"f64\",\n  # soon\n")
        .replace("['floats']", r#"["f16", "f32", "f64"]"#);
    let project = Project::new("twin f32 f64; copy f16 f32 f64");
    project.write("claims.toml", &before.replace('\n', "\r\n"));
    assert_eq!(project.bless("claims"), after.replace('\n', "\r\n"));
}

#[test]
fn blessing_adds_to_inline_and_dotted_tables() {
    let spellings = [
        "op = { copy = { cpu = { dtypes = 'f32' } } }\nknown = []\n",
        "op.copy.cpu.dtypes = 'f32'\nknown = [{ reason = 'gone', status = 'hung' }]\n",
        "[op]\ncopy.cpu = {}\n",
    ];
    for claims in spellings {
        let project = Project::new("copy f32 f64; twin f32 u8:panic i8:wrong").with_claims(claims);
        let blessed = project.bless("all");
        assert!(blessed.contains("twin") && !blessed.contains("gone"), "{blessed}");
    }
}

#[test]
fn blessing_splits_an_entry_that_is_partly_stale() {
    let entry = |ops: &str, dtypes: &str| {
        format!(
            "[[known]]\nreason = 'in my words'\nops = [{ops}]\ndtypes = [{dtypes}]\nstatus = 'panicked'\n"
        )
    };
    let whole = entry("'copy', 'twin'", "'u8', 'i8'");
    let project = Project::new("copy u8:panic i8:panic; twin u8:panic");
    let blessed = project.with_claims(&format!("\n# See the tracker.\n{whole}")).bless("claims");
    let (first, second) = (entry("'twin'", "'u8'"), entry("'copy'", "'u8', 'i8'"));
    assert_eq!(blessed, format!("format = 1\n\n# See the tracker.\n{first}\n{second}"));
}

#[test]
fn a_heading_comment_stays_when_the_entry_below_it_is_removed() {
    let entry = |status: &str| format!("[[known]]\nreason = 'r'\nstatus = '{status}'\n");
    let claims = format!("\n# Defects\n\n# Of this one.\n{}\n{}", entry("hung"), entry("panicked"));
    let project = Project::new("copy u8:panic").with_claims(&claims);
    assert_eq!(
        project.bless("claims"),
        format!("format = 1\n\n# Defects\n\n{}", entry("panicked"))
    );
    assert_eq!(project.with_ops("copy").bless("claims"), "format = 1\n\n# Defects\n");
}

#[test]
fn blessing_extends_an_entry_with_the_same_reason() {
    let project = Project::new("copy f32 f32:wrong@a; twin f32");
    assert!(project.bless("all").contains(r#"samples = ["a"]"#));
    let project = project.with_ops("copy f32 f32:wrong@a,c; twin f32 f32:wrong@a");
    let blessed = project.bless("all");
    assert_eq!(blessed.matches("[[known]]").count(), 1, "{blessed}");
    assert!(blessed.contains(r#"ops = ["copy", "twin"]"#) && blessed.contains(r#"["a", "c"]"#));
    let blessed =
        project.with_ops("copy f32 f32:wrong@a,b,c,d,e; twin f32 f32:wrong@a").bless("all");
    assert!(blessed.contains(r#"samples = ["a", "b", "c", "d", "e"]"#), "{blessed}");
}

#[cfg(unix)]
#[test]
fn blessing_writes_through_a_link_and_refuses_a_read_only_file() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::new("copy f32");
    project.write("real.toml", "format = 1\n");
    symlink("real.toml", project.path("claims.toml")).unwrap();
    fs::set_permissions(project.path("real.toml"), Permissions::from_mode(0o444)).unwrap();
    project.run("OPINFO_BLESS=claims").is_error(&["claims.toml: the file is read-only"]);

    fs::set_permissions(project.path("real.toml"), Permissions::from_mode(0o640)).unwrap();
    assert_eq!(project.bless("claims"), project.read("real.toml"));
    assert!(project.path("claims.toml").is_symlink());
    assert_eq!(
        fs::metadata(project.path("real.toml")).unwrap().permissions().mode() & 0o777,
        0o640
    );
}
