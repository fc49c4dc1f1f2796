//! Backward calls, through autograd and through an op's own kernel.

use crate::support::*;

fn wanted(name: &str, storage: Tensor) -> Input {
    Input { wants_gradient: true, ..input(name, storage) }
}

fn backward(op: &str, inputs: impl Into<Vec<Input>>, upstream: Tensor) -> Call {
    Call { upstream: Some(upstream), ..call(op, inputs) }
}

#[test]
fn autograd_gives_an_entry_for_each_input_that_wants_one() {
    let two = || vector(&[7.0, 8.0]);
    let inputs = [input("constant", two()), wanted("unused", two()), wanted("a", two())];
    let gradients = outcome(&backward("scale", inputs, vector(&[1.0, 2.0])));
    assert_eq!(gradients, Outcome::Returned(vec![None, Some(vector(&[3.0, 6.0]))]));
}

#[test]
fn autograd_differentiates_the_storage_behind_a_view() {
    let a = narrowed(wanted("a", vector(&[9.0; 4])), 1, 2);
    let gradients = outcome(&backward("scale", [a], vector(&[1.0, 2.0])));
    assert_eq!(gradients, returned([vector(&[0.0, 3.0, 6.0, 0.0])]));
}

#[test]
fn a_failing_forward_and_a_failing_backward_have_different_stages() {
    let failure = |op| outcome(&backward(op, [wanted("a", vector(&[1.0]))], vector(&[1.0])));
    assert_eq!(failure("refuse"), refused(Stage::Forward, "not today"));
    assert_eq!(failure("pid"), refused(Stage::Backward, "no graph"));
}

#[test]
fn a_backward_kernel_replaces_autograd() {
    let inputs = [input("constant", vector(&[1.0])), wanted("a", vector(&[1.0]))];
    let gradients = outcome(&backward("scale.own", inputs, vector(&[2.0])));
    assert_eq!(gradients, returned([vector(&[10.0])]));
}

#[test]
fn the_gradient_of_a_view_from_a_backward_kernel_is_put_back_in_the_storage() {
    let matrix = |shape: &[usize], values: &[f32]| Tensor::new(shape, values).unwrap();
    let through = |view, upstream| {
        let a = Input { view: Some(view), ..wanted("a", matrix(&[2, 3], &[0.0; 6])) };
        outcome(&backward("scale.own", [a], upstream))
    };
    let storage = |values: [f32; 6]| returned([matrix(&[2, 3], &values)]);
    assert_eq!(
        through(View::Permute { axes: vec![1, 0] }, matrix(&[3, 2], &[1., 2., 3., 4., 5., 6.])),
        storage([5., 15., 25., 10., 20., 30.])
    );
    assert_eq!(
        through(View::Narrow { axis: 1, start: 1, len: 2 }, matrix(&[2, 2], &[1., 2., 3., 4.])),
        storage([0., 5., 10., 0., 15., 20.])
    );
    let column = || View::Select { axis: 1, index: 2 };
    assert_eq!(through(column(), vector(&[1., 2.])), storage([0., 0., 5., 0., 0., 10.]));
    assert_eq!(through(column(), vector(&[1.])), returned([vector(&[5.])]), "a wrong shape stays");
}

#[test]
fn a_broadcast_is_left_out_for_a_backward_kernel() {
    let a = Input { view: Some(View::Broadcast { shape: vec![2] }), ..wanted("a", vector(&[1.0])) };
    assert_eq!(outcome(&backward("scale.own", [a], vector(&[1.0, 2.0]))), Outcome::NotCovered);
}

#[test]
fn a_change_to_the_upstream_gradient_is_a_changed_input() {
    let call = backward("overwrite_upstream", [wanted("a", vector(&[1.0]))], vector(&[1.0]));
    assert_eq!(outcome(&call), Outcome::ChangedInput("upstream".into()));
}

#[test]
fn a_wrong_count_of_gradients_is_an_error_of_the_run() {
    let call = backward("no_gradients", [wanted("a", vector(&[1.0]))], vector(&[1.0]));
    assert_eq!(
        PooledWorker::acquire(&pool()).run(&call).unwrap_err().to_string(),
        "op \"no_gradients\": its backward kernel must return a gradient or `None` for each \
         operand: 1, not 0"
    );
}
