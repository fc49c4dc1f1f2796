//! The plots of error against input, and the tables that they stand beside.

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::runs::toy;
use crate::{Check, assert_has, real};

pub const ALL: &[(&str, Check)] =
    named![each_caption_gives_the_worst_error_of_its_table, each_plot_draws_all_of_its_points];

/// Real results, and a run with the most extreme inputs and errors that a file can hold.
fn runs() -> Vec<Value> {
    let mut extreme = toy();
    extreme["cells"][0]["errors"] =
        json!([[-f64::MAX, 0.0], [-0.0, 10.0], [5e-324, 1.5e308], [100.0, 1e-30]]);
    real::runs().into_iter().rev().chain([extreme]).collect()
}

/// Opens each cell that has a plot, and gives it to a check with the script for its `figure`.
fn for_each_plot(page: &mut Browser, check: impl Fn(&mut Browser, &Value, &str)) {
    let runs = runs();
    page.open(&runs, "");
    let mut plots = 0;
    for run in &runs {
        let cells = run["cells"].as_array().unwrap();
        for cell in cells.iter().filter(|cell| cell["errors"].is_array()) {
            let [backend, op] = [&run["backend"], &cell["op"]].map(|name| name.as_str().unwrap());
            page.visit(&format!("on={backend}/cpu&op={op}"));
            let figure = format!(
                "[...document.querySelectorAll('figure')].find(f => f.querySelector('b').textContent === {})",
                cell["dtype"]
            );
            check(page, cell, &figure);
            plots += 1;
        }
    }
    assert_eq!(plots, 7);
}

fn each_caption_gives_the_worst_error_of_its_table(page: &mut Browser) {
    for_each_plot(page, |page, cell, figure| {
        let in_table = page.eval(&format!(
            "(rows => rows.find(row => row[0].startsWith('worst error'))[rows[0].indexOf({})])
             ([...document.querySelector('table.facts').rows].map(r => [...r.cells].map(c => c.textContent)))",
            cell["dtype"]
        ));
        let caption = page.eval(&format!("{figure}.querySelector('figcaption').textContent"));
        let [in_table, caption] = [&in_table, &caption].map(|text| text.as_str().unwrap());
        let mut numbers = caption.split(' ').filter_map(|word| word.parse::<f64>().ok());
        assert_eq!(numbers.next(), in_table.parse().ok(), "{}: {caption}", cell["op"]);
    });
    page.visit("on=onnxruntime/cpu&op=hardswish");
    assert_has(&page.text("main"), &["f32 worst error 4100 ULPs, in a sample that is not plotted"]);
    assert_eq!(page.eval("document.querySelectorAll('line.worst').length"), 1);
}

fn each_plot_draws_all_of_its_points(page: &mut Browser) {
    for_each_plot(page, |page, cell, figure| {
        let inside = page.eval(&format!(
            "[...{figure}.querySelectorAll('circle')].filter(dot => {{
                const [x, y] = ['cx', 'cy'].map(name => Number(dot.getAttribute(name)));
                const box = dot.ownerSVGElement.viewBox.baseVal;
                return x > 0 && x < box.width && y > 0 && y < box.height;
            }}).length"
        ));
        let name = format!("{} in {}", cell["op"], cell["dtype"]);
        assert_eq!(inside, cell["errors"].as_array().unwrap().len(), "{name}");
        let labels = page.eval(&format!(
            "[...{figure}.querySelectorAll('text[text-anchor=middle]')].map(label => label.textContent)"
        ));
        assert!(labels.as_array().unwrap().contains(&json!("1")), "{name}: {labels}");
    });
}
