//! Tests that no text from a kernel or a user becomes markup or a command. Real parsers check it.

use opinfo_reports::formats::FORMATS;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::runs::{hostile, run};
use crate::sandbox::{Sandbox, Shows};

const MARKUP: &str =
    r#"</script><img src=x onerror="window.owned=1"> <!-- ]]> &amp; | **b** [a](b)"#;

/// In `evil.json` every text is hostile. `fixed.json` is the same without its defect, for `diff`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("evil.json", &hostile().to_string());
    let mut fixed = hostile();
    fixed["cells"][0]["findings"] = serde_json::json!([]);
    fixed["cells"][0]["status"] = "ok".into();
    sandbox.write("fixed.json", &fixed.to_string());
    sandbox
}

#[test]
fn terminal_output_has_no_control_character_and_no_ci_command() {
    let sandbox = sandbox();
    for line in ["report", "report -f summary", "query f32", "diff fixed.json"] {
        let printed = sandbox.prints(&format!("{line} evil.json"));
        printed.shows(&[r"\u{1b}[2J\u{202e}"]).omits(&["##["]);
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed}");
        assert!(!printed.lines().any(|line| line.trim_start().starts_with("::")), "{printed}");
    }
}

#[test]
fn markdown_has_no_html_and_no_link() {
    let sandbox = sandbox();
    sandbox.prints("report --out out evil.json");
    let ops = format!("out/{}", sandbox.files("out").iter().find(|f| f.ends_with(".ops")).unwrap());
    let op = sandbox.files(&ops).into_iter().find(|file| file != "README.md").unwrap();
    let pages = [
        sandbox.prints("report -f markdown evil.json"),
        sandbox.prints("diff -f markdown fixed.json evil.json"),
        sandbox.read(&format!("{ops}/{op}")).replace("<!-- opinfo writes this file -->", ""),
    ];
    for page in pages {
        let mut text = String::new();
        for event in Parser::new_ext(&page, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Text(piece) => text += &piece,
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }) => {
                    panic!("{event:?} in:\n{page}")
                }
                _ => {}
            }
        }
        assert_eq!(text.matches(MARKUP).count(), page.matches("window.owned").count(), "{page}");
        assert!(text.contains(MARKUP));
    }
}

#[test]
fn xml_keeps_markup_as_text() {
    let xml = sandbox().prints("report -f junit evil.json");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failure = document.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    failure.text().unwrap().shows(&[MARKUP]);
    failure.attribute("message").unwrap().shows(&[MARKUP]);
}

#[test]
fn csv_has_no_formula_whichever_separator_splits_it() {
    let text = sandbox().prints("report -f csv evil.json");
    for separator in [b',', b';'] {
        let mut builder = csv::ReaderBuilder::new();
        let mut reader = builder.delimiter(separator).flexible(true).from_reader(text.as_bytes());
        let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        assert_eq!(rows.len(), 1);
        rows[0][0].shows(&["'=1+1", MARKUP]);
        assert!(!rows[0].iter().any(|field| field.starts_with(['=', '+', '-', '@'])), "{text}");
    }
}

#[test]
fn file_names_stay_in_their_directory_and_are_unique() {
    let sandbox = Sandbox::new();
    let names = ["../../up f32", "/abs f32", "README f32", "Sum f32", "sum f32"];
    sandbox.write("a.json", &run("../b", "1", &names).to_string());
    sandbox.prints("report --out out a.json");
    assert_eq!(sandbox.files(""), ["a.json", "out"]);
    let pages = ["README-2.md", "README.md", "Sum.md", "_.._.._up.md", "_abs.md", "sum-2.md"];
    assert_eq!(sandbox.files("out/_.._b.ops"), pages);
    sandbox.read("out/_.._b.ops/README.md").shows(&["[../../up](_.._.._up.md)", "[sum](sum-2.md)"]);
}

#[test]
fn no_format_passes_a_control_character_through() {
    let sandbox = sandbox();
    for format in FORMATS {
        let printed = sandbox.prints(&format!("report -f {} evil.json", format.name));
        assert!(!printed.contains(['\u{1b}', '\0', '\u{202e}']), "{}", format.name);
    }
}
