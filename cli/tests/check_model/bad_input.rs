//! Model files that are huge, damaged or not ONNX, and results that cannot be used.

use std::fs::{self, File};
use std::io::Write;

use opinfo_check_model::{ConversionOptions, check as check_file};
use opinfo_core::DType::{Bool, F32};
use serde_json::json;

use crate::command::{check, check_in};
use crate::fixtures::{dlrm, layers};
use crate::graph::Graph;

fn relu() -> Graph {
    Graph::default().input("x", F32, &[4]).node("Relu", &["x"], "y").output("y", F32)
}

/// The Protocol Buffers header of a field that has this number and holds `length` bytes.
fn field(number: u8, mut length: u64) -> Vec<u8> {
    let mut bytes = vec![number << 3 | 2];
    while length >= 0x80 {
        bytes.push(length as u8 | 0x80);
        length >>= 7;
    }
    bytes.push(length as u8);
    bytes
}

/// The file is sparse, so it takes no disk space. Loading the weight would exceed the memory limit.
#[cfg(target_os = "linux")]
#[test]
fn a_weight_of_two_gigabytes_is_not_loaded() {
    use rten_onnx::protobuf::{EncodeMessage, ValueWriter};
    const DATA: u64 = 2_000_000_000;

    let mut graph =
        Graph::default().weight("x", F32, &[DATA as i64 / 4]).node("Relu", &["x"], "y").0;
    let (mut weight, mut nodes) = (Vec::new(), Vec::new());
    let mut header = graph.initializer.remove(0);
    (header.external_data, header.data_location) = (Vec::new(), None);
    header.encode(ValueWriter::new(&mut weight)).unwrap();
    graph.encode(ValueWriter::new(&mut nodes)).unwrap();
    let holding =
        |number, start: Vec<u8>| [field(number, start.len() as u64 + DATA), start].concat();
    let weight = holding(5, [weight, holding(9, Vec::new())].concat());
    // IR version 10, operator set 22, and the graph.
    let start = [vec![0x08, 10, 0x42, 2, 0x10, 22], holding(7, [nodes, weight].concat())].concat();

    let dir = tempfile::tempdir().unwrap();
    let mut file = File::create(dir.path().join("model.onnx")).unwrap();
    file.write_all(&start).unwrap();
    file.set_len(start.len() as u64 + DATA).unwrap();
    fs::write(dir.path().join("results.json"), layers().file().to_string()).unwrap();
    let limited = "ulimit -d 204800 && exec \"$0\" check-model model.onnx --against results.json";
    let mut shell = std::process::Command::new("sh");
    let output =
        shell.args(["-c", limited, env!("CARGO_BIN_EXE_opinfo")]).current_dir(&dir).output();
    let output = output.unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("as it is runs"), "{output:?}");
}

#[test]
fn a_file_cut_anywhere_is_an_error_and_one_with_any_byte_changed_does_not_panic() {
    let (bytes, dir) = (dlrm(&[8], F32).bytes(), tempfile::tempdir().unwrap());
    let (path, results) =
        (dir.path().join("model.onnx"), serde_json::from_value(layers().file()).unwrap());
    let checked = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        check_file(&path, &results, None, &ConversionOptions::default())
    };
    assert!(checked(&bytes).is_ok());
    for length in 2..bytes.len() {
        let error = checked(&bytes[..length]).unwrap_err().to_string();
        assert!(error.contains("is truncated"), "at {length}: {error}");
    }
    let mut errors = 0;
    for (index, byte) in
        (0..bytes.len()).flat_map(|index| [0, 1, 0x7f, 0xff].map(|byte| (index, byte)))
    {
        let mut changed = bytes.clone();
        changed[index] = byte;
        errors += usize::from(checked(&changed).is_err());
    }
    assert!(errors > bytes.len());
}

#[test]
fn other_files_are_not_onnx() {
    let results = layers().file();
    let endless = [&[0x08, 10][..], &field(7, 11), &field(1, u64::MAX >> 1), &[0]].concat();
    let files: [&[u8]; 6] = [
        b"",
        b"PK\x03\x04\x14\0\0\0 a PyTorch checkpoint",
        b"{\"format\": 1}",
        b"version https://git-lfs.github.com/spec/v1\n",
        &[0; 4096],
        &endless,
    ];
    for file in files {
        check(file, &results, "").is("error").says("error: model.onnx: is not an ONNX model: ");
    }
}

#[test]
fn a_missing_model_and_a_directory_are_errors() {
    let (dir, results) = (tempfile::tempdir().unwrap(), layers().file());
    check_in(dir.path(), &results, "").is("error").says("model.onnx: cannot be read");
    fs::create_dir(dir.path().join("model.onnx")).unwrap();
    check_in(dir.path(), &results, "").is("error").says("model.onnx: is not a regular file");
}

#[test]
fn results_without_cells_are_errors() {
    check(&relu().bytes(), &json!([1]), "").is("error").says("is not an opinfo result file");
    let absent = json!({
        "format": 1, "backend": "toy", "version": "1", "cells": [], "absent": {"cpu": "no driver"},
    });
    for flags in ["", "--device cpu"] {
        check(&relu().bytes(), &absent, flags).is("error").says("cpu was absent: no driver");
    }
}

#[test]
fn stale_results_are_refused() {
    let mut results = layers().file();
    check(&relu().bytes(), &results, "").is("runs");
    results["stale"] = json!("the worker did not start");
    check(&relu().bytes(), &results, "").is("error").says(
        "results.json: these results are stale, since a later run ended in an error: the worker \
         did not start",
    );
}

#[test]
fn a_cycle_is_named() {
    let model = relu().node("Relu", &["b"], "after").node("Add", &["x", "b"], "a").node(
        "Relu",
        &["a"],
        "b",
    );
    layers().check(model, "").is("error").says("has a cycle through \"B\", \"A\"\n");
}

#[test]
fn a_cycle_through_a_subgraph_is_named() {
    let branch = Graph::default().node("Relu", &["z"], "inner").output("inner", F32);
    let model =
        relu().input("flag", Bool, &[]).node("If", &["flag"], "z").graph("then_branch", branch);
    layers().check(model, "").is("error").says("has a cycle through \"Z\"");
}

#[test]
fn nodes_may_stand_in_any_order() {
    let mut model = dlrm(&[8], F32);
    model.0.node.reverse();
    layers().check(model, "").is("runs");
}

#[test]
fn a_tensor_must_be_given_exactly_once() {
    layers().check(relu().node("Relu", &["ghost"], "z"), "").is("error").says("uses \"ghost\"");
    layers().check(relu().node("Relu", &["x"], "y"), "").is("error").says("gives \"y\" twice");
}
