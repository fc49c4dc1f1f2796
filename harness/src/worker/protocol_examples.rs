//! Tests that the JSON examples in docs/reference/protocol.md are real messages, and cover every
//! type.

use std::collections::BTreeSet;
use std::sync::Arc;

use opinfo_core::conventions::Conventions;
use opinfo_core::described::LimitForm;
use opinfo_core::probe::OpProber;
use opinfo_core::samples::SampleOptions;
use opinfo_core::{DType, Device, DeviceSettings, EvalError, Limit};
use opinfo_wire::frame;
use opinfo_wire::request::Request;
use opinfo_wire::response::Response;
use opinfo_wire::writer::Writer;
use serde_json::{Value, json};

use super::description::Description;

/// Parses the page's JSON blocks that have this label after the word `json` in their opening fence.
fn examples(label: &str) -> Vec<Value> {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/protocol.md");
    let page = std::fs::read_to_string(page).unwrap();
    let blocks = page.split("```json").skip(1).filter_map(|block| block.split_once('\n'));
    let labelled = blocks.filter(|(given, _)| given.trim() == label);
    let found: Vec<Value> = labelled
        .map(|(_, rest)| serde_json::from_str(rest.split("```").next().unwrap()).unwrap())
        .collect();
    assert!(!found.is_empty(), "no example of {label:?}");
    found
}

/// Decodes the example with a body of zeros, encodes it again, and returns the header of the
/// result.
fn round_trip(example: &Value) -> Value {
    let listed = ["inputs", "outputs"].iter().filter_map(|key| example[key].as_array()).flatten();
    let size = |tensor: &Value| {
        let dtype: DType = tensor["dtype"].as_str()?.parse().unwrap();
        let shape = tensor["shape"].as_array()?.iter().map(|axis| axis.as_u64().unwrap() as usize);
        Some(dtype.size() * shape.product::<usize>())
    };
    let body = vec![0; listed.chain([&example["upstream"]]).filter_map(size).sum()];
    let header = example.to_string();
    let (frame, mut sent) =
        (frame::Frame { number: 5, header: header.as_bytes(), body: &body }, Writer::default());
    match Request::decode(&frame) {
        Ok(request) => request.encode(&mut sent, 5),
        Err(_) => Response::decode(&frame).unwrap().encode(&mut sent, 5),
    }
    .unwrap();
    let sent = sent.to_bytes();
    assert_eq!(sent[..16], *b"\0opinfo\0\x01\0\0\0\x05\0\0\0");
    serde_json::from_slice(frame::decode(&sent).unwrap().unwrap().header).unwrap()
}

/// Whether `whole` has every key of `example`, with the same value. A decoder ignores unknown keys,
/// so only a key that survives a round trip is known to be real.
fn is_subset(example: &Value, whole: &Value) -> bool {
    match (example, whole) {
        (Value::Object(keys), _) => keys.iter().all(|(key, value)| is_subset(value, &whole[key])),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_subset(a, b))
        }
        _ => example == whole,
    }
}

/// Lists the variants of an enum, by reading serde's error about an unknown variant.
fn expected_names(error: impl ToString) -> BTreeSet<String> {
    let error = error.to_string();
    let listed = error.split("expected one of").nth(1).unwrap().split(" at line").next().unwrap();
    listed.split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

fn values_of(examples: &[Value], key: &str) -> BTreeSet<String> {
    examples.iter().map(|example| example[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_type_of_message_has_an_example_that_survives_a_round_trip() {
    let messages = examples("");
    for example in &messages {
        if example["type"] == "description" {
            let read: Description = serde_json::from_value(example.clone()).unwrap();
            let Response::Description(sent) = Response::describing(&read) else { panic!() };
            assert!(is_subset(example, &round_trip(&serde_json::from_slice(&sent).unwrap())));
        } else {
            assert_eq!(round_trip(example), *example);
        }
    }
    let unknown = frame::Frame { number: 0, header: br#"{"type": "?"}"#, body: b"" };
    let types = &expected_names(Request::decode(&unknown).unwrap_err())
        | &expected_names(Response::decode(&unknown).unwrap_err());
    assert_eq!(values_of(&messages, "type"), types);
}

#[test]
fn the_views_and_limits_and_default_conventions_are_the_real_ones() {
    for view in examples("views")[0].as_array().unwrap() {
        let input = json!({"name": "input", "dtype": "u8", "shape": [1], "view": view});
        let call = json!({"type": "call", "op": "", "dtype": "u8", "inputs": [input], "attrs": {}});
        assert_eq!(round_trip(&call), call);
    }
    let limits = &examples("limits")[0];
    let forms: Vec<LimitForm> = serde_json::from_value(limits.clone()).unwrap();
    let again = forms.into_iter().map(|form| LimitForm::from(Limit::from(form)));
    assert_eq!(json!(Vec::from_iter(again)), *limits);
    let kinds = expected_names(serde_json::from_str::<LimitForm>(r#"{"kind": "?"}"#).unwrap_err());
    assert_eq!(values_of(limits.as_array().unwrap(), "kind"), kinds);
    assert_eq!(json!(Conventions::default()), examples("conventions")[0]);
}

#[test]
fn the_described_devices_and_ops_can_be_probed_and_lose_no_key() {
    let example = json!({"backend": "demo", "version": "1", "devices": examples("device"), "ops": examples("op")});
    let description: Description = serde_json::from_value(example.clone()).unwrap();
    let suite = description
        .into_suite(Arc::new(|_| Err(EvalError::Panicked("there is no worker".into()))))
        .unwrap();
    let again = json!(Description::from_suite(&suite).unwrap());
    assert!(is_subset(&example, &again), "{again:#}");
    let keys = |device: &Value| Vec::from_iter(device.as_object().unwrap().keys().cloned());
    assert_eq!(keys(&example["devices"][0]), keys(&again["devices"][0]));

    let cpu = DeviceSettings::from(Device::new("cpu"));
    for declaration in &suite.declarations {
        OpProber::new(declaration, &cpu, &suite.rules, &SampleOptions::default())
            .map(drop)
            .unwrap();
    }
}
