//! The names that the page's scripts know before they read any run.

use std::collections::BTreeMap;

use opinfo_core::{DType, Status, parse_dtypes};
use serde_json::{Value, json};

use crate::Safety;

/// Other names of dtypes and their groups. `parse_dtypes` decides what each means, if anything.
const SPELLINGS: &str = "boolean byte short int long half float double cfloat cdouble \
    uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 bfloat16 float32 float64 \
    fp16 fp32 fp64 complex64 complex128 e4m3 f8_e4m3 float8_e4m3 float8_e4m3fn float8e4m3fn \
    e5m2 f8_e5m2 float8_e5m2 float8e5m2 floats ints signed unsigned f8 complex";

pub(super) fn all() -> Value {
    let names = DType::ALL.iter().map(|dtype| dtype.name()).chain(SPELLINGS.split_whitespace());
    let spellings = names.filter_map(|name| Some((name, parse_dtypes(name).ok()?)));
    json!({
        "dtypes": DType::ALL,
        "dtypeSpellings": BTreeMap::from_iter(spellings),
        "statuses": Status::ALL,
        "verdicts": Safety::ALL.map(|safety| [safety.name(), safety.meaning()]),
    })
}
