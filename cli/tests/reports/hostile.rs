//! Text from kernels and users stays text, as real parsers read it.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::desk::{Desk, Shows};
use crate::runs::{hostile, run};

const MARKUP: &str =
    r#"</script><img src=x onerror="window.owned=1"> <!-- ]]> &amp; | **b** [a](b)"#;

fn desk() -> Desk {
    let desk = Desk::with(&[&run("calm", "1", &["sum f32"])]);
    desk.write("evil.json", &hostile().to_string());
    let mut mended = hostile();
    mended["cells"][0]["findings"] = serde_json::json!([]);
    mended["cells"][0]["status"] = "ok".into();
    desk.write("mended.json", &mended.to_string());
    desk
}

#[test]
fn in_a_terminal_and_in_the_log_of_a_workflow() {
    let desk = desk();
    for line in ["report", "report -f summary", "query f32", "diff mended.json"] {
        let printed = desk.prints(&format!("{line} evil.json"));
        printed.shows(&[r"\u{1b}[2J\u{202e}"]).omits(&["##["]);
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed}");
        assert!(!printed.lines().any(|line| line.trim_start().starts_with("::")), "{printed}");
    }
}

#[test]
fn in_markdown() {
    let desk = desk();
    desk.prints("report --out out evil.json");
    let ops = format!("out/{}", desk.files("out").iter().find(|f| f.ends_with(".ops")).unwrap());
    let op = desk.files(&ops).into_iter().find(|file| file != "README.md").unwrap();
    let pages = [
        desk.prints("report -f markdown evil.json"),
        desk.prints("diff -f markdown mended.json evil.json"),
        desk.read(&format!("{ops}/{op}")).replace("<!-- opinfo writes this file -->", ""),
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
fn in_xml() {
    let xml = desk().prints("report -f junit evil.json");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failure = document.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    failure.text().unwrap().shows(&[MARKUP]);
    failure.attribute("message").unwrap().shows(&[MARKUP]);
}

#[test]
fn in_a_spreadsheet_whichever_separator_it_takes() {
    let text = desk().prints("report -f csv evil.json");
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
fn in_file_names() {
    let desk = Desk::new();
    let names = ["../../up f32", "/abs f32", "README f32", "Sum f32", "sum f32"];
    desk.write("a.json", &run("../b", "1", &names).to_string());
    desk.prints("report --out out a.json");
    assert_eq!(desk.files(""), ["a.json", "out"]);
    let pages = ["README-2.md", "README.md", "Sum.md", "_.._.._up.md", "_abs.md", "sum-2.md"];
    assert_eq!(desk.files("out/_.._b.ops"), pages);
    desk.read("out/_.._b.ops/README.md").shows(&["[../../up](_.._.._up.md)", "[sum](sum-2.md)"]);
}
