//! Reads the `[[conventions]]` entries.

use opinfo_core::conventions::Rule;
use opinfo_core::described::LimitForm;
use serde::Deserialize;
use serde_json::Value;
use toml::de::DeValue;

use super::error::{ClaimsError, ClaimsProblem};
use super::node::Node;
use crate::claims::model::RuleEntry;
use crate::suite::{Catalog, add_to_rule};

pub fn read_conventions(node: Node<'_>, catalog: &Catalog) -> Result<RuleEntry, ClaimsError> {
    let (mut rule, mut limits) = (Rule::default(), Vec::new());
    for member in node.members()? {
        if member.key.trim().eq_ignore_ascii_case("limits") {
            limits = member.elements()?.into_iter().map(read_limit).collect::<Result<_, _>>()?;
        } else {
            add_to_rule(&mut rule, member.key, as_json(member)?)
                .map_err(|error| member.error(ClaimsProblem::Rule(error)))?;
        }
    }
    if !limits.is_empty() && (rule.ops.is_none() || rule.dtypes.is_some()) {
        return Err(node.error(ClaimsProblem::LimitScope));
    }
    let rule =
        catalog.checked_rule(rule).map_err(|error| node.error(ClaimsProblem::Rule(error)))?;
    Ok(RuleEntry { rule, limits })
}

fn read_limit(node: Node<'_>) -> Result<LimitForm, ClaimsError> {
    let mut limit = as_json(node)?;
    if let Some(Value::String(kind)) = limit.get_mut("kind") {
        *kind = kind.trim().to_lowercase();
    }
    LimitForm::deserialize(limit)
        .map_err(|error| node.error(ClaimsProblem::InvalidLimit { problem: error.to_string() }))
}

fn as_json(node: Node<'_>) -> Result<Value, ClaimsError> {
    Ok(match node.value {
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Integer(_) => node.integer()?.into(),
        DeValue::Float(number) => {
            let finite = number.as_str().parse::<f64>().ok().filter(|number| number.is_finite());
            finite.ok_or_else(|| node.wrong_type("a finite number"))?.into()
        }
        DeValue::Array(_) => node.elements()?.into_iter().map(as_json).collect::<Result<_, _>>()?,
        DeValue::Table(_) => {
            let entry = |member: Node<'_>| Ok((member.key.trim().to_lowercase(), as_json(member)?));
            node.members()?.into_iter().map(entry).collect::<Result<_, ClaimsError>>()?
        }
        _ => node.text()?.into(),
    })
}
