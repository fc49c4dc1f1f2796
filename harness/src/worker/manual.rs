//! Checks that the examples of docs/reference/protocol.md are what crosses the wire.

use std::collections::BTreeSet;
use std::time::Duration;

use opinfo_core::conventions::Conventions;
use opinfo_core::described::LimitForm;
use opinfo_core::probe::{Prober, Search};
use opinfo_core::{DType, DeviceSettings};
use opinfo_wire::answer::Answer;
use opinfo_wire::frame;
use opinfo_wire::request::Request;
use serde_json::{Value, json};

use super::Launch;
use super::description::Description;

/// The blocks that open with "```json" and this label.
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

/// Reads a message as its receiver does, and gives the header that its sender would write.
fn resent(example: &Value) -> Value {
    let listed = ["inputs", "outputs"].iter().filter_map(|key| example[key].as_array()).flatten();
    let size = |tensor: &Value| {
        let dtype: DType = tensor["dtype"].as_str()?.parse().unwrap();
        let shape = tensor["shape"].as_array()?.iter().map(|axis| axis.as_u64().unwrap() as usize);
        Some(dtype.size() * shape.product::<usize>())
    };
    let body = vec![0; listed.chain([&example["upstream"]]).filter_map(size).sum()];
    let header = example.to_string();
    let (frame, mut sent) =
        (frame::Frame { number: 5, header: header.as_bytes(), body: &body }, Vec::new());
    match Request::decode(&frame) {
        Ok(request) => request.encode(&mut sent, 5),
        Err(_) => Answer::decode(&frame).unwrap().encode(&mut sent, 5),
    }
    .unwrap();
    assert_eq!(sent[..16], *b"\0opinfo\0\x01\0\0\0\x05\0\0\0");
    serde_json::from_slice(frame::decode(&sent).unwrap().unwrap().header).unwrap()
}

/// Unknown keys are ignored, so only coming back shows that an example's keys are real.
fn is_within(example: &Value, whole: &Value) -> bool {
    match (example, whole) {
        (Value::Object(keys), _) => keys.iter().all(|(key, value)| is_within(value, &whole[key])),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_within(a, b))
        }
        _ => example == whole,
    }
}

/// The names that serde expects in place of this one.
fn alternatives(error: impl ToString) -> BTreeSet<String> {
    let error = error.to_string();
    let listed = error.split("expected one of").nth(1).unwrap().split(" at line").next().unwrap();
    listed.split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

fn values_of(examples: &[Value], key: &str) -> BTreeSet<String> {
    examples.iter().map(|example| example[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_type_of_message_has_an_example_that_is_sent_as_it_stands() {
    let messages = examples("");
    for example in &messages {
        match example["type"] == "description" {
            true => {
                let read: Description = serde_json::from_value(example.clone()).unwrap();
                let Answer::Description(sent) = Answer::describing(&read) else { panic!() };
                assert!(is_within(example, &resent(&serde_json::from_slice(&sent).unwrap())));
            }
            false => assert_eq!(resent(example), *example),
        }
    }
    let unknown = frame::Frame { number: 0, header: br#"{"type": "?"}"#, body: b"" };
    let types = &alternatives(Request::decode(&unknown).unwrap_err())
        | &alternatives(Answer::decode(&unknown).unwrap_err());
    assert_eq!(values_of(&messages, "type"), types);
}

#[test]
fn the_views_and_limits_and_default_conventions_are_the_real_ones() {
    for view in examples("views")[0].as_array().unwrap() {
        let input = json!({"name": "input", "dtype": "u8", "shape": [1], "view": view});
        let call = json!({"type": "call", "op": "", "dtype": "u8", "inputs": [input], "attrs": {}});
        assert_eq!(resent(&call), call);
    }
    let limits = &examples("limits")[0];
    let forms: Vec<LimitForm> = serde_json::from_value(limits.clone()).unwrap();
    let again =
        forms.into_iter().map(|form| LimitForm::from(opinfo_core::samples::Limit::from(form)));
    assert_eq!(json!(Vec::from_iter(again)), *limits);
    let kinds = alternatives(serde_json::from_str::<LimitForm>(r#"{"kind": "?"}"#).unwrap_err());
    assert_eq!(values_of(limits.as_array().unwrap(), "kind"), kinds);
    assert_eq!(json!(Conventions::default()), examples("conventions")[0]);
}

#[test]
fn the_described_devices_and_ops_can_be_probed_and_lose_no_key() {
    let example = json!({"backend": "demo", "version": "1", "devices": examples("device"), "ops": examples("op")});
    let description: Description = serde_json::from_value(example.clone()).unwrap();
    let suite = description.into_suite(&Launch::this_program(), Duration::ZERO).unwrap();
    let again = json!(Description::of(&suite).unwrap());
    assert!(is_within(&example, &again), "{again:#}");
    let keys = |device: &Value| Vec::from_iter(device.as_object().unwrap().keys().cloned());
    assert_eq!(keys(&example["devices"][0]), keys(&again["devices"][0]));

    let cpu = DeviceSettings::from(opinfo_core::Device::new("cpu"));
    for declaration in &suite.declarations {
        Prober::new(declaration, &cpu, suite.conventions, &Search::default()).map(drop).unwrap();
    }
}
