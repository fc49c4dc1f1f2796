//! The gate's second question: is every defect known, and does every known one still occur?

use crate::project::Project;

/// `copy` and `twin` claim f32 and f64, and one entry has a reason and these keys.
fn knowing(copy: &str, twin: &str, keys: &str) -> Project {
    Project::new(&format!("copy f32 f64 {copy}; twin f32 f64 {twin}")).claiming(&format!(
        "op.copy.cpu.dtypes = ['f32', 'f64']\nop.twin.cpu.dtypes = ['f32', 'f64']\n\
         [[known]]\nreason = 'drops the tail'\n{}\n",
        keys.replace("; ", "\n")
    ))
}

const EXACT: &str = "ops = ['copy']; dtypes = ['f32']; status = 'wrong'; families = ['long']";

#[test]
fn a_known_defect_passes_and_stays_in_the_results() {
    let project = knowing("f32:wrong@a", "", EXACT);
    project.run("").passes().says("1 known defect");
    let cell = project.cell("copy", "f32");
    assert_eq!([&cell["status"], &cell["findings"][0]["known"]], ["wrong", "drops the tail"]);
    project.run("OPINFO_SAMPLE=f32/long/a copy").passes().says("known as: drops the tail");
}

#[test]
fn an_entry_excuses_only_what_it_names() {
    let others = ["f64:wrong@a", "f32:panic@b", "f32:wrong@unit", "u8:wrong"];
    for other in others {
        knowing(&format!("f32:wrong@a {other}"), "", EXACT).run("").fails(&["cpu::copy"]);
    }
    knowing("f32:wrong@a", "f32:wrong@a", EXACT).run("").fails(&["cpu::twin"]);
}

#[test]
fn an_entry_is_for_the_forward_pass_unless_it_says_otherwise() {
    let kernel = "+backward u8:panic backward/f32:panic";
    knowing(kernel, "", "status = 'panicked'").run("").fails(&["cpu::copy"]).says("backward/f32");
    knowing(kernel, "", "status = 'panicked'; pass = ['forward', 'backward']").run("").passes();
}

#[test]
fn a_list_of_statuses_means_any_of_them() {
    knowing("f32:crash@a", "", "status = ['hung', 'crashed']").run("").passes();
}

#[test]
fn a_new_sample_does_not_hide_beside_a_known_one() {
    let keys = format!("{EXACT}; samples = ['a', 'b*']");
    knowing("f32:wrong@a,b", "", &keys).run("").passes();
    let project = knowing("f32:wrong@a,e", "", &keys);
    let run = project.run("");
    run.fails(&["cpu::copy"]).says("new beside a known defect: e").says("SAMPLE=f32/long/e ");
    project.run("OPINFO_SEED=7").passes();
}

#[test]
fn a_new_symptom_does_not_hide_behind_a_known_one() {
    let keys = |symptom| format!("{EXACT}; sometimes = true; symptoms = ['{symptom}']");
    knowing("f32:wrong@a", "", &keys("value")).run("").passes();
    knowing("f32:wrong@a", "", &keys("lost-nan")).run("").fails(&["cpu::copy"]);
    knowing("", "", &keys("valeu")).run("").is_error(&["did you mean \"value\""]);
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
    let project = Project::new("copy f32 f64:panic@unit").claiming(
        "op.copy.cpu.dtypes = ['f32', 'f64']\n[[known]]\nreason = 'r'\nstatus = 'panicked'\n",
    );
    project.run("").fails(&["cpu::copy"]).says("should be removed: f64");
}

#[test]
fn an_entry_is_stale_for_each_op_and_dtype_where_it_is_gone() {
    let keys = "ops = ['copy', 'twin']; dtypes = ['f32', 'f64']; status = 'wrong'";
    let project = knowing("f32:wrong@a f64:wrong@a", "f32:wrong@a", keys);
    for line in ["", "twin"] {
        let run = project.run(line);
        run.fails(&["cpu::twin"]).says("no longer occurs in twin in f64.").says("claims.toml:4\n");
        run.says("known as: drops the tail").says("OPINFO_BLESS=claims ");
    }
}

#[test]
fn other_runs_never_judge_staleness() {
    let project = knowing("", "", EXACT);
    project.run("").fails(&["cpu::copy"]);
    let settings = ["SEED=1", "EFFORT=2", "QUICK=1", "DTYPES=f32", "FAMILIES=long", "SAMPLE=f32"];
    for setting in settings {
        project.run(&format!("OPINFO_{setting}")).passes();
    }
    project.devices("cpu+quick").run("").passes();
    knowing("", "", EXACT).devices("cpu+basic").run("").passes();
}

#[test]
fn a_cell_that_was_cut_short_is_not_stale() {
    let keys = format!("{EXACT}; [[known]]; reason = 'aborts'; status = 'crashed'");
    knowing("f32:crash@a,b,c f32:wrong@f", "", &keys).run("").passes();
}

#[test]
fn an_entry_without_ops_is_stale_only_when_all_ran_and_none_has_it() {
    knowing("", "f64:wrong@a", "status = 'wrong'").run("").passes();
    let project = knowing("", "", "status = 'wrong'");
    project.run("copy").passes();
    project.run("").exits(101).says("no longer occurs in any op.");
    assert!(!project.bless("claims").contains("known"));
}

#[test]
fn sometimes_is_never_stale() {
    let keys = format!("{EXACT}; sometimes = true");
    knowing("f32:wrong@a", "", &keys).run("").passes();
    assert!(knowing("", "", &keys).bless("all").contains("sometimes = true"));
}

#[test]
fn when_limits_an_entry() {
    let keys = format!("{EXACT}; when = {{ tag = 'old-cpu', profile = ['dev', 'release'] }}");
    knowing("", "", &keys).run("").passes();
    let project = knowing("f32:wrong@a", "", &keys);
    project.run("OPINFO_TAGS=old-cpu").passes();
    project.run("").fails(&["cpu::copy"]);
    let elsewhere = format!("{EXACT}; when.arch = 's390x'; when.os = 'aix'");
    knowing("f32:wrong@a", "", &elsewhere).run("").fails(&["cpu::copy"]);
}

#[test]
fn with_names_the_other_roles() {
    let run = |with: &str| {
        let entry =
            format!("[[known]]\nreason = 'r'\ndtypes = ['f32']\nstatus = 'panicked'\n{with}");
        Project::new("cast f32,to=f64:panic f32,to=f16:panic").claiming(&entry).run("")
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
    let project = Project::new("copy f32 f32:wrong@a").claiming(claims);
    assert!(!project.bless("all").contains("known"));
    assert_eq!(project.cell("copy", "f32")["status"], "wrong");
    project.ops("copy f32 f32:wrong@unit").run("").fails(&["cpu::copy"]);
}
