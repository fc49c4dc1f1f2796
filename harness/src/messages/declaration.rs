//! Writes the conventions and limits that explain a run's defects as one text for the claims file.

use std::collections::BTreeSet;

use opinfo_core::conventions::Choice;
use opinfo_core::{DType, Proposal};
use opinfo_reports::text::{count, group};
use serde_json::{Value, json};
use toml_edit::{Array, InlineTable};

use crate::suite::choice_entry;

/// What so many ops need is taken to hold for all, if it is about a whole device.
const OPS_OF_A_DEVICE: usize = 3;

/// A convention or a limit that explains some defects of one trial.
#[derive(Clone)]
pub struct Confirmed {
    pub proposal: Proposal,
    pub device: String,
    pub op: String,
    /// It holds only in these dtypes.
    pub dtypes: Option<BTreeSet<DType>>,
    /// How many cells fail on fewer samples with it.
    pub cells: usize,
}

/// The `[[conventions]]` entries. `names_devices` is for a backend that has several.
pub fn declaration(confirmed: &[Confirmed], names_devices: bool) -> Vec<String> {
    let by_setting = group(confirmed.iter().map(|one| {
        // What is about a device is stated once, for every dtype in which some op needs it.
        let dtypes = one.dtypes.as_ref().filter(|_| !is_about_a_device(&one.proposal));
        ((&one.device, dtypes, setting(one)), one)
    }));
    let by_scope = group(by_setting.into_iter().map(|((device, _, setting), alike)| {
        let dtypes: Option<Vec<_>> = alike.iter().map(|one| one.dtypes.as_ref()).collect();
        let dtypes = dtypes.map(|sets| BTreeSet::from_iter(sets.into_iter().flatten()));
        let is_of_device = alike.len() >= OPS_OF_A_DEVICE && is_about_a_device(&alike[0].proposal);
        let ops = BTreeSet::from_iter(alike.iter().map(|one| &one.op).filter(|_| !is_of_device));
        ((device, ops, dtypes), (setting, alike.iter().map(|one| one.cells).sum::<usize>()))
    }));
    let mut lines = Vec::new();
    for ((device, ops, dtypes), settings) in by_scope {
        lines.push("[[conventions]]".to_owned());
        lines.extend((!ops.is_empty()).then(|| format!("ops = {}", as_toml(&json!(ops)))));
        lines.extend(names_devices.then(|| format!("devices = {}", as_toml(&json!([device])))));
        lines.extend(dtypes.iter().map(|dtypes| format!("dtypes = {}", as_toml(&json!(dtypes)))));
        for (key, values) in
            group(settings.into_iter().map(|((key, value), cells)| (key, (value, cells))))
        {
            let cells = values.iter().map(|(_, cells)| *cells).max().unwrap_or_default();
            let values = Vec::from_iter(values.into_iter().map(|(value, _)| value)).join(", ");
            let is_list = matches!(&*key, "limits" | "defines");
            let value = if is_list { format!("[{values}]") } else { values };
            lines.push(format!("{key} = {value}  # {}: {}", count(cells, "cell"), meaning(&key)));
        }
    }
    lines
}

/// The key and the value. Of a key that has a list, it is one element.
fn setting(confirmed: &Confirmed) -> (String, String) {
    let (key, value) = match &confirmed.proposal {
        Proposal::Choice(Choice::Defines(samples)) => ("defines".into(), json!(samples[0])),
        Proposal::Choice(choice) => choice_entry(choice),
        Proposal::Limit(limit) => ("limits".into(), json!(limit)),
    };
    (key, as_toml(&value).to_string())
}

fn as_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => Array::from_iter(items.iter().map(as_toml)).into(),
        Value::Object(entries) => {
            InlineTable::from_iter(entries.iter().map(|(key, value)| (key, as_toml(value)))).into()
        }
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64().unwrap_or_default().into(),
        },
        _ => value.as_str().unwrap_or_default().into(),
    }
}

fn is_about_a_device(proposal: &Proposal) -> bool {
    use Choice::{FlushesOperands, RefusesByPanic};
    matches!(proposal, Proposal::Choice(FlushesOperands(_) | RefusesByPanic(_)))
}

fn meaning(key: &str) -> &'static str {
    match key {
        "halves" => "how it rounds 0.5",
        "remainder" => "whose sign a remainder takes",
        "nearest_by_centres" => "which pixel it reads",
        "causal_from_end" => "which keys a query sees",
        "nan_in_sort" => "where it sorts NaN",
        "nan_in_max" => "what NaN does in a maximum",
        "integer_overflow" => "what an integer does that leaves its dtype",
        "division_by_zero" => "what an integer over zero gives",
        "flushes_operands" => "it reads subnormals as zero",
        "promotion" => "the dtype that it computes two dtypes in",
        "takes_empty" => "it refuses empty tensors",
        "refuses_by_panic" => "it refuses by panicking",
        "defines" => "it takes this input, which PyTorch refuses",
        _ => "its API has no such call",
    }
}
