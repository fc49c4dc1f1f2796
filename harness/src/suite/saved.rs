//! A sample that `opinfo audit --save` wrote.

use opinfo_core::described::CaseForm;
use opinfo_core::{Misuse, Samples};
use opinfo_reports::files::with_plain_lines;

/// A sample generator that lists the call in a file that `opinfo audit --save` wrote.
///
/// ```
/// // Usually this is `include_str!("samples/softmax-bf16-1.json")`.
/// let saved = r#"{"name": "softmax-bf16-1", "attrs": {"axis": 0},
///     "operands": [{"name": "input", "shape": [3], "values": [0.5, 2.0, "-inf"]}]}"#;
/// let softmax = opinfo::OpInfo::<opinfo::Host>::standard(opinfo::ops::SOFTMAX)
///     .samples(opinfo::saved_sample(saved));
/// ```
pub fn saved_sample(json: &str) -> impl Fn(&mut Samples<'_>) + Send + Sync + use<> {
    let form = serde_json::from_str::<CaseForm>(&with_plain_lines(json));
    move |samples| match &form {
        Ok(form) => form.add_to(samples),
        Err(error) => Misuse::raise(format_args!("a saved sample cannot be read: {error}")),
    }
}
