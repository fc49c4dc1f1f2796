//! Gives the page the dtypes, statuses, grades and signs, so that it uses the same words as every
//! other report. `page/model/vocabulary.js` reads them.

use std::collections::BTreeMap;

use opinfo_core::{DType, Status, dtype_spellings};
use serde_json::{Value, json};

use crate::matrix::{Grade, SKIP_MEANING, SKIP_SYMBOL, Sign};

pub(super) fn encode() -> Value {
    let entry = |symbol, meaning| json!({"symbol": symbol, "meaning": meaning});
    let grades = Grade::ALL.map(|grade| (grade.name(), entry(grade.symbol(), grade.meaning())));
    json!({
        "dtypes": DType::KNOWN,
    "extraDtypes": DType::EXTRA,
        "dtypeSpellings": BTreeMap::from_iter(dtype_spellings()),
        "statuses": Status::ALL,
        "grades": BTreeMap::from(grades),
        "signs": BTreeMap::from(Sign::ALL.map(|sign| (sign.symbol(), sign.meaning()))),
        "skip": entry(SKIP_SYMBOL, SKIP_MEANING),
    })
}
