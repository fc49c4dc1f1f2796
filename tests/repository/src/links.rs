//! Every link between the project's pages leads somewhere, and the index leads to every page.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

fn pages() -> impl Iterator<Item = PathBuf> {
    crate::files().filter(|file| file.extension().is_some_and(|ending| ending == "md"))
}

/// The targets of a page's links and images, apart from those on the web.
fn links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let targets = Parser::new_ext(&text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    targets.filter(|target| !target.contains("://")).map(|target| target.to_string()).collect()
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(page: &Path) -> BTreeSet<String> {
    let (mut anchors, mut words) = (BTreeSet::new(), String::new());
    for event in Parser::new(&fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                words.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.insert(words.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

/// The file that a link of `page` leads to, if it exists and has the heading that the link names.
fn follow(page: &Path, link: &str) -> Option<PathBuf> {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let file = if path.is_empty() { page.to_owned() } else { page.with_file_name(path) };
    file.canonicalize().ok().filter(|file| anchor.is_empty() || anchors(file).contains(anchor))
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        let dead = links(&page).into_iter().filter(|link| follow(&page, link).is_none());
        broken.extend(dead.map(|link| format!("{}: {link}", page.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_links_to_every_page_of_the_manual() {
    let docs = crate::root().join("docs");
    let index = docs.join("README.md");
    let linked = BTreeSet::from_iter(links(&index).iter().filter_map(|link| follow(&index, link)));
    let manual = pages().filter(|page| page.starts_with(&docs) && *page != index);
    let missing =
        Vec::from_iter(manual.filter(|page| !linked.contains(&page.canonicalize().unwrap())));
    assert!(missing.is_empty(), "{missing:#?}");
}
