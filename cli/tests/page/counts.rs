//! Each count against the list below it.

use crate::browser::Browser;
use crate::{Check, ROWS, real};

pub const ALL: &[(&str, Check)] = named![each_count_is_that_of_the_ops_below_it];

/// The sum of the numbers in a text such as `2 ops, and 11 more`.
fn total(text: &str) -> u64 {
    text.split(' ').filter_map(|word| word.parse::<u64>().ok()).sum()
}

/// How many different ops some links name.
fn named_ops(page: &mut Browser, links: &str) -> u64 {
    let names = format!("[...document.querySelectorAll('{links}')].map(a => a.firstChild.data)");
    page.eval(&format!("new Set({names}).size")).as_u64().unwrap()
}

fn each_count_is_that_of_the_ops_below_it(page: &mut Browser) {
    page.open(&real::runs(), "");
    let filters = ["status=verdict.unsafe", "status=is.imprecise", "dtype=bf16", "q=nan", ""];
    for view in ["compare", "grid", ""] {
        for filter in filters {
            let address = format!("view={view}&{filter}");
            page.visit(&address);
            page.eval("document.querySelectorAll('main details').forEach(d => d.open = true)");
            let listed = named_ops(page, &format!("{ROWS} a, .chip"));
            let counted = page.text("#matching");
            assert_eq!(total(counted.split(',').next().unwrap()), listed, "{address}");
        }
    }

    page.visit("dtype=bf16");
    for verdict in ["unsafe", "limited", "right", "refused"] {
        let heading = page.text(&format!("#{verdict} h3 .quiet"));
        assert!(heading.starts_with("1 op"), "{verdict}: {heading}");
        assert_eq!(total(&heading), named_ops(page, &format!("#{verdict} .chip")), "{verdict}");
    }
    assert_eq!(page.text(".others button"), "1 limited 1 right 1 refused");
    assert_eq!(page.text("#dtypes [aria-current]"), "bf16 1 unsafe 1 right");
    page.visit("q=sqrt+bf16");
    assert_eq!(page.text("#dtypes [aria-current]"), "bf16 1 right");
}
