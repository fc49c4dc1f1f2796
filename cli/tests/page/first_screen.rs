//! What is in sight without scrolling.

use crate::browser::Browser;
use crate::{Check, real};

pub const ALL: &[(&str, Check)] =
    named![the_findings_of_an_op_start_on_the_first_screen, results_start_on_a_phones_first_screen];

#[track_caller]
fn assert_in_sight(page: &mut Browser, selector: &str) {
    let below = page.eval(&format!(
        "document.querySelector('{selector}').getBoundingClientRect().bottom + scrollY - innerHeight"
    ));
    assert!(below.as_f64().unwrap() <= 0.0, "{selector} ends {below} pixels below the screen");
}

fn the_findings_of_an_op_start_on_the_first_screen(page: &mut Browser) {
    page.open(&real::runs(), "");
    page.resize(1280, 650);
    page.click("#dtypes a", "bf16");
    page.click(".glance a", "pow");
    assert_eq!(page.eval("scrollY"), 0);
    assert_in_sight(page, ".finding dd");
}

fn results_start_on_a_phones_first_screen(page: &mut Browser) {
    page.open(&real::runs(), "");
    page.resize(375, 640);
    let first_results = [
        ("view=", ".cause h4"),
        ("dtype=bf16", ".glance dd a"),
        ("view=grid", "td .mark"),
        ("view=compare", "td .mark"),
        ("op=pow", ".finding dd"),
    ];
    for (address, result) in first_results {
        page.visit(address);
        assert_in_sight(page, result);
    }
}
