//! Opens a model's file, and tells a damaged model from a file that is none.

use std::fs::File;
use std::path::Path;

use super::decode::{self, PartialModel};
use super::error::ModelError;
use super::graph::{Model, is_onnx_domain};
use super::order;
use super::protobuf::Reader;

pub fn read(path: &Path) -> Result<Model, ModelError> {
    // This is checked before opening, because opening a named pipe would wait for a writer.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(ModelError::NotAFile);
    }
    let mut reader = Reader::new(File::open(path)?, metadata.len());
    let mut model = PartialModel::default();
    match decode::model(&mut reader, &mut model) {
        Err(error @ (ModelError::Io(_) | ModelError::TooDeep)) => return Err(error),
        _ if metadata.len() == 0 => return Err(ModelError::Empty),
        // A model starts with its IR version. Without one, the file is not even a damaged model.
        _ if !(1..100).contains(&model.ir_version) => return Err(ModelError::NoIrVersion),
        decoded => decoded?,
    }
    let mut graph = model.graph.ok_or(ModelError::NoGraph)?;
    if model.opsets.is_empty() {
        return Err(ModelError::NoOperatorSet);
    }
    order::sort(&mut graph)?;
    let opset = model.opsets.iter().find(|opset| is_onnx_domain(&opset.domain));
    Ok(Model { opset: opset.map(|opset| opset.version), ir_version: model.ir_version, graph })
}
