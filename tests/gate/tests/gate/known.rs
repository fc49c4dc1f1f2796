//! The gate's second question: is every defect known, and does every known one still occur?

use crate::common::project::Project;

/// A project whose ops `copy` and `twin` claim f32 and f64, and have these further script rules.
/// Its one known entry has `keys`, which are separated by `; `.
fn with_known_entry(copy: &str, twin: &str, keys: &str) -> Project {
    Project::new(&format!("copy f32 f64 {copy}; twin f32 f64 {twin}")).with_claims(&format!(
        "op.copy.cpu.dtypes = ['f32', 'f64']\nop.twin.cpu.dtypes = ['f32', 'f64']\n\
         [[known]]\nreason = 'drops the tail'\n{}\n",
        keys.replace("; ", "\n")
    ))
}

const EXACT: &str = "ops = ['copy']; dtypes = ['f32']; status = 'wrong'; families = ['long']";

#[test]
fn a_known_defect_passes_and_stays_in_the_results() {
    let project = with_known_entry("f32:wrong@a", "", EXACT);
    project.run("").passes().says("1 known defect");
    let cell = project.cell("copy", "f32");
    assert_eq!([&cell["status"], &cell["findings"][0]["known"]], ["wrong", "drops the tail"]);
    project.run("OPINFO_SAMPLE=f32/long/a copy").passes().says("known as: drops the tail");
}

#[test]
fn an_entry_excuses_only_what_it_names() {
    let others = ["f64:wrong@a", "f32:panic@b", "f32:wrong@unit", "u8:wrong"];
    for other in others {
        with_known_entry(&format!("f32:wrong@a {other}"), "", EXACT).run("").fails(&["cpu::copy"]);
    }
    with_known_entry("f32:wrong@a", "f32:wrong@a", EXACT).run("").fails(&["cpu::twin"]);
}

#[test]
fn an_entry_is_for_the_forward_pass_unless_it_says_otherwise() {
    let kernel = "+backward u8:panic backward/f32:panic";
    with_known_entry(kernel, "", "status = 'panicked'")
        .run("")
        .fails(&["cpu::copy"])
        .says("backward/f32");
    with_known_entry(kernel, "", "status = 'panicked'; pass = ['forward', 'backward']")
        .run("")
        .passes();
}

#[test]
fn a_list_of_statuses_means_any_of_them() {
    with_known_entry("f32:crash@a", "", "status = ['hung', 'crashed']").run("").passes();
}

#[test]
fn a_new_sample_does_not_hide_beside_a_known_one() {
    let keys = format!("{EXACT}; samples = ['a', 'b*']");
    with_known_entry("f32:wrong@a,b", "", &keys).run("").passes();
    let project = with_known_entry("f32:wrong@a,e", "", &keys);
    let run = project.run("");
    run.fails(&["cpu::copy"]).says("new beside a known defect: e").says("SAMPLE=f32/long/e ");
    project.run("OPINFO_SEED=7").passes();
}

#[test]
fn a_new_symptom_does_not_hide_behind_a_known_one() {
    let keys = |symptom| format!("{EXACT}; sometimes = true; symptoms = ['{symptom}']");
    with_known_entry("f32:wrong@a", "", &keys("value")).run("").passes();
    with_known_entry("f32:wrong@a", "", &keys("lost-nan")).run("").fails(&["cpu::copy"]);
    with_known_entry("", "", &keys("valeu")).run("").is_error(&["did you mean \"value\""]);
}

#[test]
fn a_narrowed_run_finds_nothing_that_a_whole_one_does_not() {
    // No sample runs in u8, so its long ones are never sent. In f64 only `unit` runs.
    let project = Project::new("copy f32 u8:panic f64@unit; twin f32");
    project.bless("all");
    project.run("OPINFO_FAMILIES=long").passes();
    project.run("OPINFO_FAMILIES=basic").passes();
    assert_eq!(project.cell("copy", "f64")["status"], "partial");
}

#[test]
fn a_panic_does_not_excuse_the_claim_of_a_refused_dtype() {
    let project = Project::new("copy f32 f64:panic@unit").with_claims(
        "op.copy.cpu.dtypes = ['f32', 'f64']\n[[known]]\nreason = 'r'\nstatus = 'panicked'\n",
    );
    project.run("").fails(&["cpu::copy"]).says("should be removed: f64");
}

#[test]
fn an_entry_is_stale_for_each_op_and_dtype_where_it_is_gone() {
    let keys = "ops = ['copy', 'twin']; dtypes = ['f32', 'f64']; status = 'wrong'";
    let project = with_known_entry("f32:wrong@a f64:wrong@a", "f32:wrong@a", keys);
    for line in ["", "twin"] {
        let run = project.run(line);
        run.fails(&["cpu::twin"]).says("no longer occurs in twin in f64.").says("claims.toml:4\n");
        run.says("known as: drops the tail").says("OPINFO_BLESS=claims ");
    }
}

#[test]
fn only_a_default_run_can_find_an_entry_stale() {
    let project = with_known_entry("", "", EXACT);
    project.run("").fails(&["cpu::copy"]);
    let settings = ["SEED=1", "EFFORT=2", "QUICK=1", "DTYPES=f32", "FAMILIES=long", "SAMPLE=f32"];
    for setting in settings {
        project.run(&format!("OPINFO_{setting}")).passes();
    }
    project.with_devices("cpu+quick").run("").passes();
    with_known_entry("", "", EXACT).with_devices("cpu+basic").run("").passes();
}

#[test]
fn a_cell_that_was_cut_short_is_not_stale() {
    let keys = format!("{EXACT}; [[known]]; reason = 'aborts'; status = 'crashed'");
    with_known_entry("f32:crash@a,b,c f32:wrong@f", "", &keys).run("").passes();
}

#[test]
fn an_entry_without_ops_is_stale_only_when_all_ran_and_none_has_it() {
    with_known_entry("", "f64:wrong@a", "status = 'wrong'").run("").passes();
    let project = with_known_entry("", "", "status = 'wrong'");
    project.run("copy").passes();
    project.run("").exits(101).says("no longer occurs in any op.");
    assert!(!project.bless("claims").contains("known"));
}

#[test]
fn an_entry_with_sometimes_is_never_stale() {
    let keys = format!("{EXACT}; sometimes = true");
    with_known_entry("f32:wrong@a", "", &keys).run("").passes();
    assert!(with_known_entry("", "", &keys).bless("all").contains("sometimes = true"));
}

#[test]
fn the_when_key_limits_an_entry_to_some_machines() {
    let keys = format!("{EXACT}; when = {{ tag = 'old-cpu', profile = ['dev', 'release'] }}");
    with_known_entry("", "", &keys).run("").passes();
    let project = with_known_entry("f32:wrong@a", "", &keys);
    project.run("OPINFO_TAGS=old-cpu").passes();
    project.run("").fails(&["cpu::copy"]);
    let elsewhere = format!("{EXACT}; when.arch = 's390x'; when.os = 'aix'");
    with_known_entry("f32:wrong@a", "", &elsewhere).run("").fails(&["cpu::copy"]);
}

#[test]
fn the_with_key_names_the_dtypes_of_other_roles() {
    let run = |with: &str| {
        let entry =
            format!("[[known]]\nreason = 'r'\ndtypes = ['f32']\nstatus = 'panicked'\n{with}");
        Project::new("cast f32,to=f64:panic f32,to=f16:panic").with_claims(&entry).run("")
    };
    for with in ["", "with = 'any'", "with = { to = ['f16', 'f64'] }"] {
        run(with).passes();
    }
    run("with = { to = ['f64'] }").fails(&["cpu::cast"]).says("panicked in f32,to=f16,");
    run("with.to = ['f16', 'f64', 'u8']").fails(&["cpu::cast"]).says("in f32 with to u8.");
}

#[test]
fn only_the_chosen_families_gate() {
    let claims = "gate = ['basic', 'shape']\nop.copy.cpu.dtypes = ['f32']\n";
    let project = Project::new("copy f32 f32:wrong@a").with_claims(claims);
    assert!(!project.bless("all").contains("known"));
    assert_eq!(project.cell("copy", "f32")["status"], "wrong");
    project.with_ops("copy f32 f32:wrong@unit").run("").fails(&["cpu::copy"]);
}
