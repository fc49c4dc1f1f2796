//! What a reader does with the page.

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::runs::{hostile, run, toy};
use crate::{Check, ROWS, assert_has};

pub const ALL: &[(&str, Check)] = named![
    it_opens_on_failures_and_then_causes,
    one_click_tells_what_is_unsafe_in_a_dtype_and_why,
    search_finds_ops_dtypes_and_causes,
    filters_narrow_the_grid,
    a_link_opens_all_that_is_known_of_an_op,
    backends_stand_side_by_side,
    it_works_by_keyboard,
    it_is_legible_in_light_and_dark,
    it_fits_a_phone,
    hostile_text_stays_text,
    four_large_backends_stay_under_five_megabytes,
];

fn both() -> [Value; 2] {
    let mut other = run("other", "2", &["conv2d bf16", "conv2d f32", "exp bf16", "exp f32"]);
    other["missing"] = json!(["cpu::sum"]);
    [toy(), other]
}

fn it_opens_on_failures_and_then_causes(page: &mut Browser) {
    page.open(&[toy()], "");
    assert_has(
        &page.text("header"),
        &["toy 1.0", "beads 2.1, a software device", "release, seed 7"],
    );
    assert_has(&page.text("h2"), &["1 failure of the gate toy on cpu"]);
    assert_has(&page.text("#failures"), &["cpu::exp (claims.toml:12)", "should be added: bf16"]);
    assert_eq!(
        page.text(".verdict"),
        "≠ Mismatch Unsafe Risky Imprecise Limited Right Refused Skipped"
    );
    assert_has(&page.text("main"), &["says that it does not support f16, yet works in it"]);
}

fn one_click_tells_what_is_unsafe_in_a_dtype_and_why(page: &mut Browser) {
    page.open(&[toy()], "");
    page.click("#dtypes a", "bf16");
    let glance = ["1 op: conv2d", "Gradients of 1 more: exp", "1 op: matmul", "1 op: sum"];
    assert_eq!(page.texts(".glance p:not(.why)"), glance);
    assert_eq!(page.texts(".why")[0], "Why: conv2d is wrong by design, and 1 more cause below");
    assert_eq!(page.texts(".glance a b"), ["conv2d", "exp", "matmul", "sum"]);
    assert_has(&page.text(".tier.imprecise"), &["sum not in f32"]);
    assert_eq!(
        page.texts(".tier.unsafe h4"),
        ["conv2d is wrong by design", "exp is wrong by design"]
    );
    assert_has(&page.text(".tier.unsafe"), &["conv2d(ones([5])) → got 1, expected 2"]);
    assert_eq!([page.text(".tier.risky .chip"), page.text(".tier.right .chip")], ["matmul", "exp"]);
    page.click(".glance button", "risky");
    assert_eq!(page.eval("document.activeElement.id"), "risky");
}

fn search_finds_ops_dtypes_and_causes(page: &mut Browser) {
    page.open(&[toy()], "#view=grid&pass=forward");
    let searches: [(&str, &[&str]); 4] =
        [("MAT", &["matmul"]), ("is crashed", &["sum"]), ("f64", &["sum"]), ("zebra", &[])];
    for (words, ops) in searches {
        page.click("h1", "");
        page.press(&["/"]);
        page.type_text(words);
        assert_eq!(page.texts(ROWS), ops, "{words}");
    }
    assert_has(&page.text("main"), &["No op of toy on cpu matches"]);
}

fn filters_narrow_the_grid(page: &mut Browser) {
    page.open(&[toy()], "");
    page.click("#views a", "Grid");
    assert_has(
        &page.text("tr"),
        &["conv2d refused WRONG ✓cw", "matmul ✓ ✓s! ✓s – ✓", "exp refused ≠ ✓ ✓"],
    );
    let filters: [(&str, &str, &[&str]); 4] = [
        ("group", "linear", &["conv2d", "matmul"]),
        ("pass", "backward", &["exp"]),
        ("status", "is.crashed", &["sum"]),
        ("status", "verdict.unsafe", &["conv2d", "sum", "exp"]),
    ];
    for (id, value, ops) in filters {
        page.choose(id, value);
        assert_eq!(page.texts(ROWS), ops, "{value}");
        page.click("#clear", "");
    }
    page.click("#mismatches", "");
    assert_eq!(page.texts("table a.mark:not(.dim)"), ["≠ ✓"]);
    assert_eq!(page.text("#matching"), "1 op");
}

fn a_link_opens_all_that_is_known_of_an_op(page: &mut Browser) {
    page.open(&[toy()], "#op=exp");
    let forward =
        ["claimed no yes", "measured ≠ ✓ ✓", "samples right 9/9 9/9", "worst error, ULPs 12"];
    assert_eq!(page.texts("table.facts tbody tr")[..4], forward);
    let rerun = "OPINFO_SAMPLE=backward/bf16/basic/small cargo test -- --exact toy::cpu::exp";
    assert_has(&page.text("main"), &["measured WRONG ✓", "smallest input ones([5])", rerun]);
    assert_eq!(page.text("figcaption"), "f32 worst error 12 ULPs, near 80");
    let dots = page.eval(
        "[...document.querySelectorAll('circle')].map(c => [c.cx, c.cy].map(v => v.baseVal.value))",
    );
    let dots: Vec<[f64; 2]> = serde_json::from_value(dots).unwrap();
    assert!(
        dots.is_sorted_by(|a, b| a[0] < b[0]) && dots[2][1] < dots[0][1] && dots[0][1] < dots[1][1]
    );

    page.click("main a", "← All ops");
    page.click(".chip", "conv2d");
    assert_eq!(page.eval("location.hash"), "#op=conv2d&cell=bf16");
    assert_has(&page.text("main"), &["input axis 1 is a multiple of 4", "widen (through f64)"]);
    page.visit("op=conv2d&cell=f16");
    assert_has(&page.text("main"), &["It is refused.", "no such kernel", "casting to f32"]);
    page.visit("op=matmul");
    assert_eq!(page.text("table.mixed"), "data ↓ other → bf16 f32 ✓");
    page.visit("op=gone&on=nowhere&view=x&dtype=y&status=z");
    assert_has(&page.text("main"), &["toy on cpu has no cell of this op"]);
}

fn backends_stand_side_by_side(page: &mut Browser) {
    let [toy, other] = both();
    page.open(&[other.clone(), toy.clone()], "");
    assert_eq!(page.text("#targets [aria-current]"), "toy on cpu ✗ gate failed");
    page.open(&[toy, other], "#dtype=bf16");
    assert_eq!(page.text("header .notice"), "");
    page.click("#targets a", "other");
    assert_eq!(page.text("header .notice"), "This is only part of a run. Not run: cpu::sum.");
    page.click("#views a", "Side by side");
    assert_has(
        &page.text("table"),
        &["toy cpu other (part) cpu conv2d WRONG ✓ matmul ✓s! –", "sum ≈ not run", "exp ≠ ✓ ✓"],
    );
    page.click("main a", "Show only the ops that differ");
    assert_eq!(page.texts(ROWS), ["conv2d"]);
    page.click("table .mark", "WRONG");
    assert_has(&page.text("main"), &["conv2d is wrong by design", "other (part) on cpu ✓ ✓"]);
}

fn it_works_by_keyboard(page: &mut Browser) {
    let focused = |page: &mut Browser| page.eval("document.activeElement.ariaLabel");
    page.open(&[toy()], "#view=grid");
    page.press(&["Tab", "Enter", "Tab", "Tab", "ArrowRight", "ArrowRight", "ArrowDown"]);
    let strided = focused(page);
    assert_has(strided.as_str().unwrap(), &["matmul in bf16: works, except for strided operands"]);
    page.press(&["Enter"]);
    assert_eq!([page.text(".op-title"), page.text("#findings")], ["matmul", "Findings in bf16"]);
    page.press(&["Escape"]);
    assert_eq!(focused(page), strided);
    page.press(&["ArrowDown"]);
    assert_has(focused(page).as_str().unwrap(), &["sum in bf16: imprecise"]);
    page.press(&["/", "e", "x", "Enter"]);
    assert_eq!(page.text(".op-title"), "exp");
}

/// The least contrast, as WCAG defines it, between the text of an element and what is behind it.
const LEAST_CONTRAST: &str = r"(() => {
    const numbers = color => color.match(/[\d.]+/g).map(Number);
    const linear = c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
    const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    const behind = e => (c => c[3] === 0 ? behind(e.parentElement) : c)(numbers(getComputedStyle(e).backgroundColor));
    const ratio = e => light(numbers(getComputedStyle(e).color)) / light(behind(e));
    return Math.min(...[...document.querySelectorAll('p, a, th, .mark')].map(ratio).map(r => Math.max(r, 1 / r)));
})()";

fn it_is_legible_in_light_and_dark(page: &mut Browser) {
    let background =
        |page: &mut Browser| page.eval("getComputedStyle(document.body).backgroundColor");
    page.open(&[toy()], "#view=grid");
    let backgrounds = ["light", "dark"].map(|scheme| {
        page.prefer(scheme);
        assert!(page.eval(LEAST_CONTRAST).as_f64().unwrap() >= 4.5, "{scheme}");
        background(page)
    });
    assert_ne!(backgrounds[0], backgrounds[1]);
    page.click("#theme", "Light");
    assert_eq!(background(page), backgrounds[0]);
}

fn it_fits_a_phone(page: &mut Browser) {
    page.open(&both(), "");
    page.resize(340, 800);
    for fragment in ["dtype=bf16", "view=grid", "view=compare", "op=exp"] {
        page.visit(fragment);
        let overflow = page.eval("(e => e.scrollWidth - e.clientWidth)(document.documentElement)");
        assert_eq!(overflow, 0, "{fragment}");
    }
}

fn hostile_text_stays_text(page: &mut Browser) {
    let markup = r#"</script><img src=x onerror="window.owned=1"> <!-- ]]> &amp;"#;
    page.open(&[hostile(), toy()], "");
    for (selector, text) in [("#views a", "Grid"), ("#views a", "Findings"), (".chip", "=1+1")] {
        page.click(selector, text);
        assert_has(&page.text("main"), &[markup, r"\u{1b}[2J\u{202e}"]);
        assert_eq!(page.eval("[window.owned ?? 0, document.images.length]"), json!([0, 0]));
    }
    assert_has(&page.text(".finding dd"), &[markup]);
    page.visit("op=<img src=x>&q=<img src=x>");
    assert_eq!(page.text(".op-title"), "<img src=x>");
}

/// Each backend has 11,250 cells, most of them refused, and 2,250 findings whose texts all differ.
fn four_large_backends_stay_under_five_megabytes(page: &mut Browser) {
    let dtypes: Vec<_> = opinfo_core::DType::ALL.iter().take(15).collect();
    let cells = (0..11_250).map(|number: usize| {
        let (op, role, dtype) = (number / 75, number / 15 % 5, dtypes[number % 15]);
        let with = if role == 0 { String::new() } else { format!(",other={}", dtypes[role]) };
        let state = ["wrong/basic wrong/long", "", "", "refused"][(number % 10).min(3)];
        format!("op{op} {dtype}{with} {state}")
    });
    let cells: Vec<String> = cells.collect();
    let mut large = run("large", "1", &Vec::from_iter(cells.iter().map(String::as_str)));
    for (number, cell) in large["cells"].as_array_mut().unwrap().iter_mut().enumerate().step_by(10)
    {
        for (place, finding) in cell["findings"].as_array_mut().unwrap().iter_mut().enumerate() {
            finding["message"] = format!("got {number:040}, expected {place:040}").into();
            finding["smallest"] = format!("[{number:040}, {place:040}]").into();
        }
    }
    // Runs share nothing in the page, so one tells the size of four.
    let shell = page.open(&[run("empty", "1", &[])], "");
    let one = page.open(&[large], "#view=grid&dtype=f32") - shell;
    assert!(shell + 4 * one < 5_000_000, "{shell} + 4 * {one}");
    assert_eq!(page.texts(ROWS).len(), 150);
}
