//! Cells that were not judged, were cut short, or were never probed.

use crate::browser::Browser;
use crate::runs::run;
use crate::{Check, assert_has, real};

pub const ALL: &[(&str, Check)] = named![
    what_was_not_judged_never_looks_right,
    unjudged_samples_and_cells_cut_short_are_told_apart,
    refused_and_not_bound_are_told_apart,
];

fn what_was_not_judged_never_looks_right(page: &mut Browser) {
    for is_claimed in [true, false] {
        let [.., mut torch] = real::runs();
        let cells = torch["cells"].as_array_mut().unwrap();
        let unchecked = cells.iter_mut().find(|cell| cell["status"] == "unchecked").unwrap();
        unchecked["claimed"] = is_claimed.into();
        page.open(&[torch], "#op=exp&cell=c64");
        let text = page.text("main");
        assert!(!text.contains("No defect") && !text.contains("0/59"), "{text}");
        assert_has(&text, &["Runs, not judged. In c64", "samples not judged 59/59"]);
        page.visit("op=exp");
        assert_has(&page.text("main"), &["No defect was found in the samples that were judged."]);
        page.visit("dtype=c64");
        assert_has(&page.text(".glance"), &["None among the ops that were judged", "1 op: exp"]);
        assert_eq!(page.text("#dtypes [aria-current]"), "c64 1 not judged");
    }

    page.open(&[run("empty", "1", &[])], "");
    assert_has(&page.text("#about"), &["Nothing was checked."]);

    // One mark stands for all of an op's mixed signatures.
    let mut casts = run("a", "1", &["cast c64,to=c128", "cast c64,to=f32"]);
    casts["cells"][1]["status"] = "unchecked".into();
    page.open(&[casts], "#view=grid");
    assert_eq!(page.text("td.apart"), "not judged");
}

fn unjudged_samples_and_cells_cut_short_are_told_apart(page: &mut Browser) {
    page.open(&real::runs(), "#on=torch/cpu&op=conv2d&cell=bf16");
    assert_has(&page.text("main"), &["7 of 400 samples ran, but were not judged", "forward ✓?"]);
    assert!(!page.text("main").to_lowercase().contains("cut short"));
    page.visit("op=arange");
    assert_has(&page.text("main"), &["Cut short. In f16", "†", "cut short yes"]);
    assert!(!page.text("main").contains("not judged"));
    page.visit("dtype=f16");
    assert_eq!(page.text("#cut-short .chip"), "arange");
}

fn refused_and_not_bound_are_told_apart(page: &mut Browser) {
    let mut runs = real::runs();
    runs[2]["missing"] = serde_json::json!(["cpu::pow"]);
    page.open(&runs, "#view=compare&dtype=bf16");
    let rows = ["conv2d refused refused ✓", "isnan not bound – ✓", "pow WRONG not bound not run"];
    assert_has(&page.text("table"), &rows);
}
