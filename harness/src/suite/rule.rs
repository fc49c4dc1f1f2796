//! Rules of conventions as objects, which the protocol and the claims file write alike.

use opinfo_core::conventions::{Choice, Rule};
use opinfo_core::{UnknownName, parse_dtypes};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::names::find_name;

/// The keys that say where a rule holds.
const SCOPE_KEYS: &[&str] = &["ops", "devices", "dtypes"];
/// TOML has no null, so this word stands for it. It says that a result has the dtype of the data.
const SAME: &str = "same";

/// What is wrong with a rule.
#[derive(Debug, Clone, thiserror::Error)]
pub enum RuleError {
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error("the convention {key}: {problem}")]
    InvalidValue { key: String, problem: String },
    #[error("`conventions` must be an object, or a list of objects")]
    NotAnObject,
    #[error("the `{key}` of a convention is empty, so nothing matches")]
    EmptyList { key: &'static str },
}

/// Reads one rule or a list of them, as a worker states its conventions.
pub fn parse_rules(given: Value) -> Result<Vec<Rule>, RuleError> {
    match given {
        Value::Null => Ok(Vec::new()),
        Value::Array(rules) => rules.into_iter().map(parse_rule).collect(),
        rule => Ok(vec![parse_rule(rule)?]),
    }
}

fn parse_rule(given: Value) -> Result<Rule, RuleError> {
    let Value::Object(entries) = given else { return Err(RuleError::NotAnObject) };
    let mut rule = Rule::default();
    entries.into_iter().try_for_each(|(key, value)| add_to_rule(&mut rule, &key, value))?;
    Ok(rule)
}

/// Adds one key to a rule. Unlike elsewhere in the protocol, an unknown key is an error, because
/// ignoring a convention would turn right answers into defects.
pub fn add_to_rule(rule: &mut Rule, key: &str, value: Value) -> Result<(), RuleError> {
    let key = find_name("convention", key, Choice::KEYS.iter().chain(SCOPE_KEYS).copied())?;
    let invalid = |error: serde_json::Error| RuleError::InvalidValue {
        key: key.to_owned(),
        problem: error.to_string(),
    };
    let as_list = |value: Value| if value.is_string() { json!([value]) } else { value };
    let names = |value| Vec::<String>::deserialize(as_list(value)).map_err(invalid);
    let in_lower_case =
        |names: Vec<String>| names.iter().map(|n| n.trim().to_lowercase()).collect();
    match key {
        "ops" => rule.ops = Some(in_lower_case(names(value)?)),
        "devices" => rule.devices = Some(in_lower_case(names(value)?)),
        "dtypes" => {
            let groups = names(value)?.into_iter().map(|name| parse_dtypes(&name));
            rule.dtypes = Some(groups.collect::<Result<Vec<_>, _>>()?.concat());
        }
        "defines" => rule.choices.push(Choice::Defines(names(value)?)),
        // It is what a library prints, so its case counts.
        "refuses_by_abort" => {
            rule.choices.push(Choice::RefusesByAbort(String::deserialize(value).map_err(invalid)?));
        }
        _ => {
            let value = match value.as_str().map(|text| text.trim().to_lowercase()) {
                Some(text) if text == SAME && key.starts_with("integer_") => Value::Null,
                text => text.map_or(value, Value::from),
            };
            rule.choices.push(Choice::deserialize(json!({ key: value })).map_err(invalid)?);
        }
    }
    Ok(())
}

/// The key and the value that set a choice.
pub fn choice_entry(choice: &Choice) -> (String, Value) {
    let Value::Object(entries) = json!(choice) else { unreachable!("every choice has a value") };
    let (key, value) = entries.into_iter().next().expect("a choice has one key");
    let is_same = value.is_null() && key.starts_with("integer_");
    (key, if is_same { SAME.into() } else { value })
}

pub fn rule_as_object(rule: &Rule) -> Map<String, Value> {
    let scope = [json!(rule.ops), json!(rule.devices), json!(rule.dtypes)];
    let scope = SCOPE_KEYS.iter().map(|&key| key.to_owned()).zip(scope);
    scope.filter(|(_, list)| !list.is_null()).chain(rule.choices.iter().map(choice_entry)).collect()
}

/// Checks a rule's values, and that it names only these ops and devices. Gives the names their
/// registered spelling.
pub fn checked_rule(mut rule: Rule, ops: &[&str], devices: &[&str]) -> Result<Rule, RuleError> {
    for choice in &rule.choices {
        if let Some(problem) = choice.mistake() {
            let key = choice_entry(choice).0;
            return Err(RuleError::InvalidValue { key, problem: format!("it {problem}") });
        }
    }
    let lengths = [
        rule.ops.as_ref().map(Vec::len),
        rule.devices.as_ref().map(Vec::len),
        rule.dtypes.as_ref().map(Vec::len),
    ];
    if let Some(empty) = lengths.iter().position(|&length| length == Some(0)) {
        return Err(RuleError::EmptyList { key: SCOPE_KEYS[empty] });
    }
    for (what, names, valid) in [("op", &mut rule.ops, ops), ("device", &mut rule.devices, devices)]
    {
        for name in names.iter_mut().flatten() {
            *name = find_name(what, name, valid.iter().copied())?.to_owned();
        }
    }
    Ok(rule)
}
