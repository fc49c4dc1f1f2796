//! Models and results that several test files share.

use opinfo_core::DType::{self, F32, I64};

use crate::backend::Backend;
use crate::graph::Graph;

/// A model that applies these unary operators in turn. Its tensors are `t0`, `t1` and so on.
pub fn chain(operators: &[&str]) -> Graph {
    let step = |graph: Graph, (index, operator): (usize, &&str)| {
        graph.node(operator, &[&format!("t{index}")], &format!("t{}", index + 1))
    };
    let graph = operators.iter().enumerate().fold(Graph::default().input("t0", F32, &[4]), step);
    graph.output(&format!("t{}", operators.len()), F32)
}

/// A recommendation model. It looks up rows in f32 tables of these widths and sums them, and a
/// `Concat` joins the sums to the output of a layer in the dtype `dense`.
pub fn dlrm(widths: &[i64], dense: DType) -> Graph {
    let mut graph =
        (Graph::default().input("features", dense, &[-1, 13]).integers("members", &[1]))
            .weight("bottom.weight", dense, &[8, 13])
            .node("Gemm", &["features", "bottom.weight"], "bottom")
            .int("transB", 1);
    let mut joined = vec!["bottom".to_owned()];
    for (index, &width) in widths.iter().enumerate() {
        let [table, ids, rows, bag] =
            ["table", "ids", "rows", "bag"].map(|name| format!("{name}{index}"));
        graph = (graph.weight(&table, F32, &[1000, width]).input(&ids, I64, &[-1, 3]))
            .node("Gather", &[&table, &ids], &rows)
            .node("ReduceSum", &[&rows, "members"], &bag);
        joined.push(bag);
    }
    (graph.node("Concat", &joined.iter().map(String::as_str).collect::<Vec<_>>(), "joined"))
        .node("Relu", &["joined"], "active")
        .weight("top.weight", dense, &[1, 8 + widths.iter().sum::<i64>()])
        .node("Gemm", &["active", "top.weight"], "score")
        .int("transB", 1)
        .output("score", dense)
}

/// A backend that runs the ops of [`dlrm`] in f32 and in bf16, but no layer that mixes the two.
pub fn layers() -> Backend {
    let backend = Backend::default().runs("linear embedding sum cat relu add", "f32 bf16");
    backend.refuses("linear", "f32,weight=bf16 bf16,weight=f32")
}
