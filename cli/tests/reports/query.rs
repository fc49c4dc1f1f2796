//! `opinfo query`

use serde_json::json;

use crate::desk::{Desk, Shows};
use crate::runs::{run, toy};

fn desk() -> Desk {
    let mut other = run("other", "2", &["conv2d bf16", "conv2d.fused bf16 refused", "tan f16"]);
    other["absent"] = json!({"gpu": "no driver"});
    Desk::with(&[&toy(), &other])
}

fn query(words: &str) -> String {
    desk().prints(&format!("query --from . {words}"))
}

#[test]
fn does_an_op_work_in_a_dtype_and_where() {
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
fn an_answer_gives_its_terms() {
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
fn what_does_a_backend_lack_in_a_dtype() {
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
    desk().refuses("query --from . conv2 bf16", "\"conv2\"; did you mean \"conv2d\"?");
    desk().refuses("query --from . toy gpu", "none of these backends has such a device");
}
