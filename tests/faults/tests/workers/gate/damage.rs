//! A cell that damages its worker is blamed, and the cells that then fail are not.

use std::time::Instant;

use super::project::Project;

#[test]
fn the_cell_that_did_the_damage_is_blamed_however_its_victim_fails() {
    for (fault, status) in
        [("zero", "wrong"), ("refuse", "refused"), ("panic", "panicked"), ("segfault", "crashed")]
    {
        let run = Project::new(&format!("a b:f32=makes-others-{fault} c d")).on_one_worker().run();
        run.exits(101).blames(&[("b/f32", "wrong")]).says("---- faulty::cpu::b ----");
        run.says("b on cpu damages its worker in f32.");
        assert!(!run.text.contains("rerun:"), "{}", run.text);
        assert_eq!(run.finding("b/f32", "symptom"), "damage");
        let expected = format!("after it, c in f32 is {status} in the same worker");
        assert!(run.finding("b/f32", "message").starts_with(&expected), "{}", run.text);
        assert_eq!(run.text.matches("\n---- ").count(), 1, "{}", run.text);
    }
}

#[test]
fn damage_is_found_many_cells_before_its_victim() {
    let mut project = Project::new("a b:i8=makes-others-zero c").without_claims().on_one_worker();
    project.run().exits(101).blames(&[("b/i8", "wrong")]);
}

#[test]
fn damage_costs_no_claim_and_once_blessed_passes_on_any_number_of_workers() {
    let project = Project::new("a b:f32=makes-others-refuse c").without_claims().on_one_worker();
    let mut project = project.env("OPINFO_BLESS", "all");
    project.run().exits(0).blames(&[("b/f32", "wrong")]);
    assert!(project.read("claims.toml").contains(r#"symptoms = ["damage"]"#));
    project.command.env_remove("OPINFO_BLESS");
    project.run().exits(0).blames(&[]);
    let mut project = project.env("OPINFO_WORKERS", "3").env("RUST_TEST_THREADS", "3");
    project.run().exits(0).blames(&[]);
    // Only a run of all dtypes could find the entry stale and remove it.
    project.command.env_remove("OPINFO_DTYPES").env("OPINFO_BLESS", "claims");
    project.run().exits(0);
    assert!(project.read("claims.toml").contains(r#"symptoms = ["damage"]"#));
}

#[test]
fn a_kernel_that_fails_after_any_other_is_itself_blamed() {
    let run = Project::new("a b c:f32=stale").on_one_worker().run();
    run.exits(101).blames(&[("c/f32", "wrong")]);
    assert_eq!(run.finding("c/f32", "cause"), "answers differently each time");
}

#[test]
fn a_kernel_that_fails_after_its_other_dtypes_is_itself_blamed() {
    let run = Project::new("c:f32=stale").without_claims().on_one_worker().run();
    run.exits(101).blames(&[("c/f32", "wrong")]);
    assert_eq!(run.finding("c/f32", "cause"), "answers differently each time");
}

#[test]
fn a_victim_that_also_corrupts_its_own_next_run_is_blamed_too() {
    let project = Project::new("a b:f32=corrupts-next-call,f64=corrupts-next-call c");
    let mut project = project.on_one_worker().env("QUICK", "1");
    let run = project.run();
    run.exits(101).blames(&[("b/f32", "wrong"), ("b/f64", "wrong")]);
    for cell in ["b/f32", "b/f64"] {
        assert_eq!(run.finding(cell, "symptom"), "damage", "{}", run.text);
    }
    assert!(!run.text.contains("answers differently"), "{}", run.text);

    project.command.env("OPINFO_BLESS", "all");
    project.run().exits(0);
    project.command.env_remove("OPINFO_BLESS");
    project.run().exits(0).blames(&[]);
}

#[test]
fn damage_is_not_hidden_by_another_entry_or_by_the_families_that_gate() {
    let known = "[[known]]\nreason = 'zeros'\nops = ['b']\nstatus = 'wrong'\nsometimes = true\n";
    for addition in [known, "gate = ['long']\n"] {
        let project = Project::new("a b:f32=makes-others-refuse c").with_claims_text(addition);
        let run = project.on_one_worker().run();
        run.exits(101).says("b on cpu damages its worker in f32.");
    }
}

#[test]
fn damage_done_while_a_cast_is_tried_is_blamed_on_the_target_dtype() {
    let project = Project::new("b:f32=makes-others-zero,f16=unsupported c").on_one_worker();
    let claims = "[[known]]\nreason = 'leaves zeros'\nops = ['b']\ndtypes = ['f32']\n\
                  status = 'wrong'\nsymptoms = ['damage']\n";
    let project = project.with_claims_text(claims).env("OPINFO_DTYPES", "f16,f32,f64");
    let run = project.env("OPINFO_BLESS", "claims").run();
    run.exits(0).blames(&[("b/f16", "refused")]);
    assert_eq!(run.cells["b/f16"]["suggested_cast"]["to"], "f32");
}

#[test]
fn a_passing_run_starts_no_further_worker() {
    let known = "[[known]]\nreason = 'zeros'\nops = ['b']\ndtypes = ['f32']\nstatus = 'wrong'\n";
    let run = Project::new("a b:f32=zero c").with_claims_text(known).on_one_worker().run();
    assert_eq!(run.exits(0).workers, 1);
}

#[test]
fn many_defects_cause_few_restarts_and_damage_is_still_found() {
    const START: f64 = 0.25;
    let names = Vec::from_iter((0..200).map(|index| format!("a{index}")));
    let broken = String::from_iter(names.iter().map(|name| format!("{name}:f32=zero ")));
    let project = Project::new(&format!("{broken} b:f32=makes-others-zero c")).on_one_worker();
    let start = Instant::now();
    let run = project.env("START", &(START * 1000.0).to_string()).env("QUICK", "1").run();
    let cells = Vec::from_iter(names.iter().map(|name| format!("{name}/f32")));
    let wrong = cells.iter().map(|cell| &**cell).chain(["b/f32"]).map(|cell| (cell, "wrong"));
    run.blames(&Vec::from_iter(wrong));
    // The search may start 20 workers. Retries may take 2 s plus a tenth of the run, at `START`
    // each.
    let most = 20.0 + (2.0 + start.elapsed().as_secs_f64() / 10.0) / START;
    assert!(run.workers as f64 <= most, "{} workers", run.workers);
}
