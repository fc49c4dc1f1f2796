//! Generates `docs/reference/ops.md`, and fails when that file is out of date.
//!
//! An op's operands and outputs come from its description, and its attributes from its `basic`
//! samples. Its formula is the first paragraph of its doc comment, and the text above a table is the
//! `//!` comment of the source files.

use std::path::{Path, PathBuf};
use std::{env, fs};

use opinfo_core::conventions::Conventions;
use opinfo_core::ops::{STANDARD, StandardOp};
use opinfo_core::samples::SampleOptions;
use opinfo_core::{Attr, Call, DType, Family, Pass};
use opinfo_outside::{prober, signature};

const PAGE: &str = "docs/reference/ops.md";
const INTRODUCTION: &str = r#"# The standard ops

<!-- Generated from opinfo/src/ops/ by `OPINFO_BLESS=claims cargo test --test ops_page`. Do not edit. -->

These ops come with their samples and their reference, so you only [give them a kernel](../guide/ops.md). In Rust,
`leaky_relu` is `ops::LEAKY_RELU`. Its kernel reads the operand as `args["input"]`, and the attribute as
`args.float("negative_slope")`.

Each op behaves as it does in PyTorch, unless the backend declares another
[convention](../guide/conventions.md). Axes count from zero and are never negative. An operand with `?` is
optional: read it with `args.get`. Indices and masks have dtypes of their own, and all other operands have the dtype
under test. The type of an attribute says how to read it:

| type | size | int (may be negative) | list | float | flag | text | dtype |
|---|---|---|---|---|---|---|---|
| read with | `args.size` | `args.int` | `args.sizes` | `args.float` | `args.flag` | `args.text` | `args.target` |

Axes are written by the names of their dimensions. Within one op, axes of one name have the same length.

| entry | means |
|---|---|
| `rows` | one axis. If an attribute has that name, it gives the length |
| `groups * out` | one axis whose length is that product |
| `batch..` | any number of axes |
| `rows?`, `batch?..` | the same, but the operand may be broadcast there |
| `kept..` | the axes that are not reduced. With `keepdim`, the others stay with length 1. A loss keeps those of `target` if `reduction` is `none` |

Where an output has a name that no operand has, such as `out_width`, the attributes decide its length.
"#;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// What the source says about one op.
struct Comments {
    /// The `//!` lines of its file.
    module: String,
    /// The lines of its doc comment. An empty one ends a paragraph.
    doc: Vec<String>,
}

impl Comments {
    fn of(op: StandardOp) -> Self {
        let declaration = format!("pub const {}: StandardOp", op.name().to_uppercase());
        let files = fs::read_dir(repository().join("opinfo/src/ops")).unwrap();
        let mut sources = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        let source = sources.find(|source| source.contains(&declaration)).unwrap();
        let (above, _) = source.split_once(&declaration).unwrap();
        let module = source.lines().map_while(|line| line.strip_prefix("//! "));
        let doc = above.lines().rev().map_while(|line| line.strip_prefix("///"));
        let mut doc: Vec<String> = doc.map(|line| line.trim().to_owned()).collect();
        doc.reverse();
        Self { module: Vec::from_iter(module).join("\n"), doc }
    }

    /// The first paragraph, in which a link such as [`CONV1D`] has become `conv1d`.
    fn formula(&self) -> String {
        let paragraph = self.doc.split(String::is_empty).next().unwrap().join(" ");
        let unlinked = |piece: &str| match piece.split_once("`]") {
            Some((name, rest)) => format!("`{}`{rest}", name.to_lowercase()),
            None => piece.to_owned(),
        };
        paragraph.split("[`").map(unlinked).collect()
    }
}

fn basic_calls(op: StandardOp) -> Vec<Call> {
    let prober = prober(op, Conventions::default(), &SampleOptions::default()).unwrap();
    let judge = prober.judge(Pass::Forward, &signature(op, DType::F32));
    prober.samples(&judge, Family::Basic).map(|sample| judge.call(&sample.unwrap())).collect()
}

fn as_code(texts: Vec<String>) -> String {
    Vec::from_iter(texts.iter().map(|text| format!("`{text}`"))).join("<br>")
}

fn attributes(calls: &[Call]) -> String {
    let attributes = calls[0].attrs.iter().map(|(name, value)| match value {
        Attr::Int(_) if calls.iter().any(|call| call.attrs.int(name) < 0) => {
            format!("int `{name}`")
        }
        Attr::Int(_) => format!("size `{name}`"),
        Attr::Sizes(_) => format!("list `{name}`"),
        Attr::Float(_) => format!("float `{name}`"),
        Attr::Flag(_) => format!("flag `{name}`"),
        Attr::DType(_) => format!("dtype `{name}`"),
        Attr::Text(_) => {
            let mut modes = Vec::from_iter(calls.iter().map(|call| call.attrs.text(name)));
            modes.sort_unstable();
            modes.dedup();
            format!("text `{name}` ({})", modes.join(", "))
        }
        other => panic!("{other:?} is a new type of attribute"),
    });
    Vec::from_iter(attributes).join(", ")
}

fn section(ops: &[StandardOp]) -> String {
    let (mut modules, mut rows) = (Vec::new(), String::new());
    for &op in ops {
        let (comments, calls) = (Comments::of(op), basic_calls(op));
        let [operands, outputs] = [op.operands_text(), op.outputs_text()].map(as_code);
        let (name, attributes, formula) = (op.name(), attributes(&calls), comments.formula());
        rows += &format!("| `{name}` | {operands} | {attributes} | {outputs} | {formula} |\n");
        modules.push(comments.module);
    }
    modules.dedup();
    let (group, text) = (ops[0].definition().group, modules.join("\n"));
    format!(
        "\n## {group}\n\n{text}\n\n| op | operands | attributes | outputs | formula |\n|---|---|---|---|---|\n{rows}"
    )
}

#[test]
fn the_page_is_up_to_date() {
    let groups = STANDARD.chunk_by(|a, b| a.definition().group == b.definition().group);
    let page = INTRODUCTION.to_owned() + &groups.map(section).collect::<String>();
    let path = repository().join(PAGE);
    if env::var("OPINFO_BLESS").is_ok_and(|level| level == "claims" || level == "all") {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|stored| stored == page),
        "{PAGE} is out of date. Run `OPINFO_BLESS=claims cargo test --test ops_page`"
    );
}

/// Readers of the API documentation see only the doc comment.
#[test]
fn each_doc_comment_names_the_operands_and_attributes() {
    for &op in STANDARD {
        let (doc, calls) = (Comments::of(op).doc.join(" "), basic_calls(op));
        for input in calls.iter().flat_map(|call| &call.inputs) {
            assert!(doc.contains(&input.name), "{} does not name {}", op.name(), input.name);
        }
        let attributes = attributes(&calls);
        assert!(doc.contains(&attributes), "{} does not list {attributes}", op.name());
    }
}
