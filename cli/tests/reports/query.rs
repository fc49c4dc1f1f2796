//! Tests the answers of `opinfo query`.

use serde_json::json;

use crate::runs::{run, toy};
use crate::sandbox::{Sandbox, Shows};

fn sandbox() -> Sandbox {
    let mut other = run("other", "2", &["conv2d bf16", "conv2d.fused bf16 refused", "tan f16"]);
    other["absent"] = json!({"gpu": "no driver"});
    Sandbox::with_runs(&[&toy(), &other])
}

fn query(words: &str) -> String {
    sandbox().prints(&format!("query --from . {words}"))
}

#[test]
fn an_op_and_a_dtype_get_an_answer_for_each_device() {
    let answer = query("conv2d bf16");
    answer.omits(&["f32", "matmul"]).shows(&[
        "other 2 on cpu conv2d in bf16: yes",
        "conv2d.fused in bf16: no: refused (the library does not take the dtype) - it says: no such kernel",
        "other 2 on gpu unknown: the device is absent: no driver",
        "toy 1.0 on cpu conv2d in bf16: no: wrong on ordinary input - wrong on ordinary input: conv2d is wrong by design",
    ]);
    assert_eq!(query("torch.bfloat16 Conv2d"), answer);
}

#[test]
fn an_answer_states_limits_constraints_and_workarounds() {
    query("toy matmul f32")
        .shows(&["mostly: ok, but refuses some strided operands"])
        .omits(&["other"]);
    query("toy matmul f32 --mixed").shows(&["matmul in f32,other=bf16: yes"]);
    query("toy conv2d").shows(&[
        "only when input axis 1",
        "widen (through f64)",
        "by casting to f32",
    ]);
    query("toy exp --backward").shows(&["exp in backward/bf16: no", "exp in backward/f32: yes"]);
    query("toy cast").shows(&["cast in f32,to=f16: yes"]);
}

#[test]
fn a_dtype_without_an_op_lists_the_ops_by_mark() {
    query("toy f16 --lacking").omits(&["matmul", "other 2"]).shows(&[
        "fails in f16 (1 op)",
        "- sum: crashes on ordinary input: sum is crashed by design",
        "refused in f16 (2 ops)",
        "- exp - conv2d: would work by casting to f32",
        "not covered (1 op): the backend does not bind them tan",
    ]);
    query("toy f16").shows(&["ok in f16 (1 op): every judged sample is right - matmul"]);
    query("other cpu f16 --lacking").shows(&["nothing that was probed is lacking"]).omits(&["gpu"]);
}

#[test]
fn what_was_not_measured_is_unknown_and_never_refused() {
    query("toy tan f16").shows(&["tan: unknown, since the backend does not bind it"]);
    query("toy sum f64").shows(&["sum in f64: unknown, since it is skipped: too slow"]);
    query("toy exp u8").shows(&["exp: unknown, since no such cell was probed"]);
}

#[test]
fn a_word_that_names_nothing_is_an_error() {
    sandbox().fails_with("query --from . conv2 bf16", "\"conv2\"; did you mean \"conv2d\"?");
    sandbox().fails_with("query --from . toy gpu", "none of these backends has such a device");
}

#[test]
fn a_listed_op_has_a_reason_for_its_grade_and_one_for_its_sign() {
    let sandbox = Sandbox::with_runs(&[&run("a", "1", &["sum f32 imprecise/long partial/layout"])]);
    sandbox.prints("query a.json f32").shows(&[
        "imprecise* in f32 (1 op)",
        "- sum: imprecise: sum is imprecise by design; refuses some strided operands: sum is partial",
    ]);
    query("toy f32").shows(&["- conv2d: works only within a constraint, needs a workaround"]);
}
