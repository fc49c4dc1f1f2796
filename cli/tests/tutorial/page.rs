//! Reads the tutorial's code blocks as steps to take.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// One thing that the reader is told to do. A `path` is the last inline code before the block.
pub enum Step {
    /// An `sh` block, with the output that a `text` block after it shows.
    Run { commands: String, shown: Option<String> },
    /// A `diff` block: replace the lines that start with `-` by those that start with `+`.
    Edit { path: String, old: String, new: String },
    /// A block in any other language, which is a whole file.
    Write { path: String, contents: String },
}

pub fn steps(page: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut last_inline_code = String::new();
    let mut events = Parser::new(page);
    while let Some(event) = events.next() {
        match event {
            Event::Code(code) => last_inline_code = code.into_string(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                let text = events.by_ref().map_while(|event| match event {
                    Event::Text(text) => Some(text.into_string()),
                    _ => None,
                });
                add_block(&mut steps, &language, text.collect(), last_inline_code.clone());
            }
            _ => {}
        }
    }
    steps
}

fn add_block(steps: &mut Vec<Step>, language: &str, text: String, path: String) {
    match language {
        "sh" => steps.push(Step::Run { commands: text, shown: None }),
        "text" => match steps.last_mut() {
            Some(Step::Run { shown: shown @ None, .. }) => *shown = Some(text),
            _ => panic!("this output follows no command:\n{text}"),
        },
        "diff" => {
            let lines_with = |sign: char| {
                text.split_inclusive('\n').filter_map(|line| line.strip_prefix(sign)).collect()
            };
            steps.push(Step::Edit { path, old: lines_with('-'), new: lines_with('+') });
        }
        _ => steps.push(Step::Write { path, contents: text }),
    }
}
