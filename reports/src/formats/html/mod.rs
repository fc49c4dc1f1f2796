//! One page that needs no other file and no network.
//!
//! The page is a fixed shell and a line of data for each run. Its scripts, in `page/`, draw only
//! the view that is open.

mod bless;
mod data;
mod words;

use std::fmt::Display;

use serde_json::json;

use crate::text::neutral;
use crate::{ReadError, Results};

macro_rules! joined {
    ($($file:literal),+) => { concat!($(include_str!(concat!("../../../page/", $file)), "\n"),+) };
}

const MARKUP: &str = joined!("page.html");
const STYLE: &str = joined!("theme.css", "layout.css", "views.css");
const SCRIPT: &str = joined!(
    "dom.js",
    "data.js",
    "causes.js",
    "address.js",
    "conditions.js",
    "search.js",
    "filter.js",
    "marks.js",
    "absent.js",
    "commands.js",
    "header.js",
    "failures.js",
    "controls.js",
    "glance.js",
    "overview.js",
    "grid.js",
    "compare.js",
    "plot.js",
    "findings.js",
    "measurements.js",
    "op.js",
    "navigation.js",
    "keyboard.js",
    "main.js"
);

/// The page of some runs.
pub fn render(runs: &[Results]) -> String {
    page(&runs.iter().map(|results| block(results, "")).collect::<Vec<_>>())
}

pub(crate) fn page(blocks: &[String]) -> String {
    format!("{}{}</body>\n</html>\n", shell(), blocks.concat())
}

/// The line that holds a run. `stamp` lets [`block_in`] find it again.
pub(crate) fn block(results: &Results, stamp: &str) -> String {
    data_line(&opening(stamp), &data::run(results))
}

/// The line of that stamp in an earlier page, if the same scripts read it.
pub(crate) fn block_in(page: &str, stamp: &str) -> Option<String> {
    let opening = format!("<script {}", opening(stamp));
    let mut lines = page.strip_prefix(&shell())?.split_inclusive('\n');
    let is_it = |line: &&str| line.starts_with(&opening) && line.ends_with("</script>\n");
    lines.find(is_it).filter(|_| !stamp.is_empty()).map(String::from)
}

/// The line that tells the reader of a file that is left out.
pub(crate) fn unreadable(error: &ReadError) -> String {
    data_line("class=\"unreadable\"", &json!(neutral(&error.to_string())))
}

fn opening(stamp: &str) -> String {
    format!("class=\"run\" data-stamp=\"{stamp}\"")
}

/// With every `<` escaped, no text can end the element.
fn data_line(attributes: &str, data: &impl Display) -> String {
    let json = data.to_string().replace('<', "\\u003c");
    format!("<script {attributes} type=\"application/json\">{json}</script>\n")
}

fn shell() -> String {
    let markup = MARKUP.replacen("/* style */", STYLE, 1).replacen("/* script */", SCRIPT, 1);
    markup + &data_line("class=\"words\"", &words::all())
}
