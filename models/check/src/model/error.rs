//! Why a file is no usable ONNX model.

use std::io;

use opinfo_reports::text::short_list;

/// Subgraphs and types are decoded by recursion, so their depth is limited to protect the stack.
pub const MAX_DEPTH: usize = 32;

/// Why a file is no usable ONNX model. Each message is written to follow the file's name.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what the variants mean")]
pub enum ModelError {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("is not a regular file")]
    NotAFile,
    #[error("is not an ONNX model: it is empty")]
    Empty,
    #[error("is not an ONNX model: it gives no IR version")]
    NoIrVersion,
    #[error("is not an ONNX model: {problem}, at byte {position}")]
    Malformed { problem: Malformed, position: u64 },
    #[error("is truncated: it ends within a field, at byte {length}")]
    Truncated { length: u64 },
    #[error("is truncated or not an ONNX model: it has no graph")]
    NoGraph,
    #[error("is truncated or not an ONNX model: it names no operator set")]
    NoOperatorSet,
    #[error("nests subgraphs or types more than {MAX_DEPTH} deep, which is the limit")]
    TooDeep,
    #[error("uses {name:?}, which no input, weight or node gives")]
    UndefinedTensor { name: String },
    #[error("gives {name:?} twice")]
    DuplicateTensor { name: String },
    #[error("has a cycle through {}", short_list(.nodes.iter().map(|node| format!("{node:?}")), 8))]
    Cycle { nodes: Vec<String> },
}

/// How the bytes of a file break the Protocol Buffers format or ONNX's use of it.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("a field has the number 0")]
    FieldNumberZero,
    #[error("a field is of no known kind")]
    UnknownWireType,
    #[error("a field is longer than the message around it")]
    FieldTooLong,
    #[error("a number has over 64 bits")]
    NumberTooLong,
    #[error("a number stands where a message belongs")]
    NotAMessage,
    #[error("a name is no text of at most 64 KiB")]
    NotAName,
    #[error("a name is not UTF-8")]
    NotUtf8,
    #[error("a node has no operator")]
    NoOperator,
}
