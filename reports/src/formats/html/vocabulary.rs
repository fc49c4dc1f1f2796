//! Gives the page the dtypes, statuses, grades and signs, so that it uses the same words as every
//! other report. `page/model/vocabulary.js` reads them.

use std::collections::BTreeMap;

use opinfo_core::{DType, Status, parse_dtypes};
use serde_json::{Value, json};

use crate::matrix::{Grade, SKIP_MEANING, SKIP_SYMBOL, Sign};

/// Other names of dtypes and groups of dtypes that the page's search should understand.
/// `parse_dtypes` decides what each one means.
const DTYPE_ALIASES: &str = "boolean byte short int long half float double cfloat cdouble \
    uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 bfloat16 float32 float64 \
    fp16 fp32 fp64 complex64 complex128 e4m3 f8_e4m3 float8_e4m3 float8_e4m3fn float8e4m3fn \
    e5m2 f8_e5m2 float8_e5m2 float8e5m2 floats ints signed unsigned f8 complex";

pub(super) fn encode() -> Value {
    let names = DType::ALL.iter().map(|dtype| dtype.name()).chain(DTYPE_ALIASES.split_whitespace());
    let spellings = names.filter_map(|name| Some((name, parse_dtypes(name).ok()?)));
    let entry = |symbol, meaning| json!({"symbol": symbol, "meaning": meaning});
    let grades = Grade::ALL.map(|grade| (grade.name(), entry(grade.symbol(), grade.meaning())));
    json!({
        "dtypes": DType::ALL,
        "dtypeSpellings": BTreeMap::from_iter(spellings),
        "statuses": Status::ALL,
        "grades": BTreeMap::from(grades),
        "signs": BTreeMap::from(Sign::ALL.map(|sign| (sign.symbol(), sign.meaning()))),
        "skip": entry(SKIP_SYMBOL, SKIP_MEANING),
    })
}
