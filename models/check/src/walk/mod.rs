//! Visits the nodes of a model in order, and carries dtypes from each node to the next.
//!
//! After a problem that blocks the model, the walk goes on as if the problem were fixed. So one
//! cause hides no other, and is not reported again at every later node.
//!
//! Start reading at `graph`, which visits each node. The other files add methods to the [`Walker`]
//! for one kind of node or one kind of check.
//!
//! The lifetime `'m` is that of the model, and `'r` that of the results.

mod constant_range;
mod control_flow;
mod embedding_bag;
mod graph;
mod loading;
mod operands;
mod other_nodes;
mod outputs;
mod quantized;
mod scope;
mod standard_op;
mod walker;

pub use walker::Walker;
