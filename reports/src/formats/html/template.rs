//! Joins the markup, styles and scripts in `reports/page/` into one document.

/// The contents of these files of `reports/page/`, one after another.
macro_rules! concat_files {
    ($($file:literal),+ $(,)?) => {
        concat!($(include_str!(concat!("../../../page/", $file)), "\n"),+)
    };
}

const MARKUP: &str = concat_files!("page.html");

const STYLE: &str = concat_files!(
    "style/theme.css",
    "style/base.css",
    "style/layout.css",
    "style/marks.css",
    "style/tables.css",
    "style/overview.css",
    "style/op.css",
);

/// The scripts become a single module, so they share their top-level names and need no imports.
/// Each file uses only the files above it in this list.
const SCRIPT: &str = concat_files!(
    "util/dom.js",
    "util/lists.js",
    "model/vocabulary.js",
    "model/runs.js",
    "model/cells.js",
    "model/causes.js",
    "filter/status_options.js",
    "filter/search.js",
    "filter/address.js",
    "filter/filter.js",
    "widgets/links.js",
    "widgets/marks.js",
    "widgets/tables.js",
    "widgets/commands.js",
    "views/header.js",
    "views/controls.js",
    "views/failures.js",
    "views/absent.js",
    "views/summary.js",
    "views/overview.js",
    "views/grid.js",
    "views/compare.js",
    "views/plot.js",
    "views/findings.js",
    "views/measurements.js",
    "views/op.js",
    "app/draw.js",
    "app/navigation.js",
    "app/keyboard.js",
    "app/main.js",
);

/// The document up to its data. It leaves `body` and `html` open.
pub(super) fn markup() -> String {
    MARKUP.replacen("/* style */", STYLE, 1).replacen("/* script */", SCRIPT, 1)
}
