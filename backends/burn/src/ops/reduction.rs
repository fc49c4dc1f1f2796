use burn::tensor::activation::{log_softmax, softmax};
use opinfo::Limit;

use super::Args;
use crate::Burn;
use crate::value::Value;

/// Reduces over `$axes`: by `$whole` if that makes a scalar, as users would, else by `$along`.
macro_rules! reduce {
    ($input:ident, $args:ident, $axes:expr, $whole:ident, $along:expr) => {
        if makes_scalar($args, $axes, D) {
            Value::from($input.$whole()).dropping(&[0])
        } else {
            reduced($along, $args, $axes)
        }
    };
}

/// Binds a reduction that burn has for a whole tensor, and for a list of axes.
macro_rules! over_axes {
    ($op:ident, $whole:ident, $along:ident) => {
        bind!($op, [Float, Int], |input; args| {
            reduce!(input, args, args.sizes("axes"), $whole, input.$along(args.sizes("axes")))
        })
    };
}

/// Binds a reduction that burn has for a whole tensor, and for one axis.
macro_rules! over_one_axis {
    ($op:ident, $whole:ident, $along:ident) => {
        bind!($op, [Float, Int, Bool], |input; args| {
            reduce!(input, args, args.sizes("axes"), $whole, input.$along(args.sizes("axes")[0]))
        })
        .limit(Limit::single_axis("axes"))
    };
}

opinfo::register! { Burn:
    over_axes!(SUM, sum, sum_dims),
    over_axes!(MEAN, mean, mean_dims),
    over_axes!(AMAX, max, max_dims),
    over_axes!(AMIN, min, min_dims),
    over_one_axis!(ALL, all, all_dim),
    over_one_axis!(ANY, any, any_dim),
    bind!(PROD, [Float, Int], |input; args| {
        reduce!(input, args, &[args.size("axis")], prod, input.prod_dim(args.size("axis")))
    }),
    bind!(ARGMAX, [Float, Int], |input; args| {
        reduced(input.argmax(args.size("axis")), args, &[args.size("axis")])
    }),
    bind!(ARGMIN, [Float, Int], |input; args| {
        reduced(input.argmin(args.size("axis")), args, &[args.size("axis")])
    }),
    bind!(VAR, [Float], |input; args| {
        let (axes, is_biased) = (args.sizes("axes"), args.size("correction") == 0);
        reduced(if is_biased { input.var_bias(axes[0]) } else { input.var(axes[0]) }, args, axes)
    })
    .limit(Limit::single_axis("axes"))
    .limit(Limit::one_of("correction", [1, 0])),
    bind!(VECTOR_NORM, [Float], |input; args| {
        let (axes, order) = (args.sizes("axes"), args.size("ord") as u32);
        reduced(burn_linalg::vector_norm_dims(input, order, axes), args, axes)
    }),
    bind!(CUMSUM, [Float, Int], |input; args| input.cumsum(args.size("axis"))),
    bind!(CUMPROD, [Float, Int], |input; args| input.cumprod(args.size("axis"))),
    bind!(CUMMAX, [Float, Int], |input; args| input.cummax(args.size("axis"))).limit(Limit::outputs(1)),
    bind!(CUMMIN, [Float, Int], |input; args| input.cummin(args.size("axis"))).limit(Limit::outputs(1)),
    bind!(MEDIAN, [Float], |input; args| {
        let axes = [args.size("axis")];
        let (values, indices) = input.median_with_indices(axes[0]);
        vec![reduced(values, args, &axes), reduced(indices, args, &axes)]
    }),
    bind!(SOFTMAX, [Float], |input; args| softmax(input, args.size("axis"))),
    bind!(LOG_SOFTMAX, [Float], |input; args| log_softmax(input, args.size("axis"))),
    bind!(SORT, [Float, Int], |input; args| match args.flag("descending") {
        true => input.sort_descending_with_indices(args.size("axis")),
        false => input.sort_with_indices(args.size("axis")),
    }),
    bind!(SORT, [Float, Int], |input; args| match args.flag("descending") {
        true => input.sort_descending(args.size("axis")),
        false => input.sort(args.size("axis")),
    })
    .variant("values").limit(Limit::outputs(1)),
    bind!(ARGSORT, [Float, Int], |input; args| match args.flag("descending") {
        true => input.argsort_descending(args.size("axis")),
        false => input.argsort(args.size("axis")),
    }),
    bind!(TOPK, [Float, Int], |input; args| {
        input.topk_with_indices(args.size("k"), args.size("axis"))
    })
    .limit(Limit::fixed("largest", true)),
    bind!(TOPK, [Float, Int], |input; args| input.topk(args.size("k"), args.size("axis")))
        .variant("values").limit(Limit::outputs(1))
        .limit(Limit::fixed("largest", true)),
}

fn makes_scalar(args: &Args, axes: &[usize], rank: usize) -> bool {
    !args.flag("keepdim") && axes.iter().copied().eq(0..rank)
}

/// burn's reductions always keep their axes.
fn reduced(result: impl Into<Value>, args: &Args, axes: &[usize]) -> Value {
    result.into().dropping(if args.flag("keepdim") { &[] } else { axes })
}
