//! Addresses, the history, and the reader's place.

use serde_json::Value;

use crate::browser::Browser;
use crate::runs::{run, toy};
use crate::{Check, ROWS, assert_has, real};

pub const ALL: &[(&str, Check)] = named![
    an_address_that_names_something_absent_says_so,
    leaving_an_op_returns_to_the_same_place,
    back_undoes_each_choice,
];

fn an_address_that_names_something_absent_says_so(page: &mut Browser) {
    let addresses: [(&str, &[&str]); 12] = [
        (
            "on=torch/cuda&op=exp",
            &["no results for “torch/cuda”", "torch on cpu instead", "no cuda"],
        ),
        ("on=jax/cpu", &["no results for “jax/cpu”. It shows candle on cpu instead."]),
        ("view=table", &["no view “table”"]),
        ("dtype=bf61", &["no dtype “bf61”"]),
        ("dtype=i8", &["Nothing was probed in i8"]),
        ("group=fft&pass=sideways", &["no op family “fft”", "no pass “sideways”"]),
        ("status=bad", &["no status “bad”"]),
        ("dtpye=f16", &["no setting “dtpye”"]),
        ("op=tan", &["candle on cpu has no cell of this op. It is not bound"]),
        (
            "op=layernorm",
            &["No run on this page has an op of that name. Similar names: layer_norm"],
        ),
        ("op=pow&cell=backward/i8", &["pow has no cell “backward/i8”"]),
        ("op=pow&dtype=int8", &["pow has no cell “i8”"]),
    ];
    page.open(&real::runs(), "");
    for (address, notices) in addresses {
        page.visit(address);
        assert_has(&page.text("body"), notices);
    }
    page.visit("on=torch&dtype=bfloat16");
    assert_eq!([page.text("#unknown"), page.text("main h2")], ["", "torch on cpu in bf16"]);
}

/// How far the page is scrolled, and the link that has the focus.
fn place(page: &mut Browser) -> Value {
    page.eval("[scrollY, document.activeElement.getAttribute('href')]")
}

fn leaving_an_op_returns_to_the_same_place(page: &mut Browser) {
    let cells =
        (0..90).flat_map(|op| [format!("op{op:02} f32"), format!("op{op:02} f16 wrong/basic")]);
    let cells = Vec::from_iter(cells);
    let long = run("long", "1", &Vec::from_iter(cells.iter().map(String::as_str)));
    let ways_back: [Check; 3] = [
        |page| page.press(&["Escape"]),
        |page| page.travel(-1),
        |page| {
            page.click("thead a", "f16");
            page.click("main a", "← All ops");
        },
    ];
    for (view, link) in [("#view=grid", "table a"), ("#view=compare", "table a"), ("", ".chip")] {
        page.open(&[long.clone(), real::runs()[2].clone()], view);
        page.eval("document.querySelector('.tier.unsafe summary')?.click()");
        for way_back in ways_back {
            page.eval(&format!(
                "[...document.querySelectorAll('{link}')].find(a => a.textContent === 'op80').focus()"
            ));
            let left = place(page);
            assert_ne!(left[0], 0, "{view}");
            page.press(&["Enter"]);
            assert_eq!(page.text(".op-title"), "op80");
            way_back(page);
            assert_eq!(place(page), left, "{view}");
        }
    }
}

fn back_undoes_each_choice(page: &mut Browser) {
    page.open(&[toy()], "#view=grid&pass=forward");
    let all = page.texts(ROWS);
    page.choose("status", "verdict.unsafe");
    page.press(&["/", "s", "u", "m"]);
    assert_eq!(page.texts(ROWS), ["sum"]);
    page.travel(-1);
    assert_eq!(page.texts(ROWS), ["conv2d", "sum"]);
    page.travel(-1);
    assert_eq!(page.texts(ROWS), all);
    assert_eq!(page.eval("document.getElementById('status').value"), "");
    page.travel(1);
    assert_eq!(page.texts(ROWS), ["conv2d", "sum"]);
}
