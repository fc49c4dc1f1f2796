//! The operands and cases that ops of one kind share.

use crate::call::Attr;
use crate::call::Family::{Basic, Invalid, Long, Range, Shape};
use crate::op::{Dimension, Lengths, Op, Operand, Output, RoleKind, Samples, TO, Yields};
use crate::reference::{Array, Complex, Inputs};
use crate::tensor::DType;

/// A scalar that f32 does not hold. It exposes kernels of wider dtypes that pass scalars as f32.
pub(super) const PAST_F32: f64 = 16_777_217.0;

/// Two rows of six special values. Ops use them with attribute values that the derived `special`
/// samples do not have.
pub(super) const UNORDERED: [f64; 12] = {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    [2.0, nan, -1.0, inf, -inf, 3.0, -inf, -inf, -0.0, 0.0, -2.0, nan]
};

/// An op whose operands broadcast and are combined element by element.
pub(super) fn elementwise(name: &str, group: &'static str, operands: &[&str]) -> Op {
    let (count, mut op) = (operands.len(), Op { elementwise: true, ..Op::new(name, group) });
    for name in operands {
        op = op.operand(Operand::new(name, if count > 1 { "shape?.." } else { "shape.." }));
    }
    let op = op.dimensions([Dimension::batch("shape")]).output(Output::new("shape.."));
    op.cases(move |samples| {
        samples.case(Basic, "cube", &vec![&[3, 5, 7][..]; count]);
        samples.case(Basic, "matrix", &vec![&[4, 6][..]; count]);
        samples.case(Shape, "scalar", &vec![&[][..]; count]);
        samples.case(Shape, "rank-5", &vec![&[2, 1, 3, 4, 5][..]; count]);
        if count > 1 {
            broadcasts(samples, count);
        }
    })
}

fn broadcasts(samples: &mut Samples<'_>, count: usize) {
    let full: &[usize] = &[3, 5, 7];
    let smaller: [(&str, &[usize]); 4] =
        [("scalar", &[]), ("row", &[7]), ("column", &[3, 5, 1]), ("middle", &[5, 1])];
    for index in 0..count {
        for (name, shape) in smaller {
            let mut shapes = vec![full; count];
            shapes[index] = shape;
            samples.case(Shape, &format!("broadcast-{name}-{index}"), &shapes);
        }
    }
    samples.case(Shape, "broadcast-all", &[&[3, 1, 7][..], &[5, 1], &[7]][..count]);
    samples.case(Shape, "broadcast-to-empty", &[&[1, 3][..], &[0, 1], &[3]][..count]);
    samples.case(Shape, "broadcast-unit-of-higher-rank", &[&[7][..], &[1, 1, 1], &[1]][..count]);
    samples.case(Long, "broadcast", &[&[4100, 2][..], &[2], &[2]][..count]);
    samples.case(Invalid, "mismatch", &[&[3, 5][..], &[3, 4], &[3, 5]][..count]);
}

/// An elementwise op on `input`. `formula` also gets the attributes.
pub(super) fn map_with(
    name: &str,
    group: &'static str,
    yields: Yields,
    formula: fn(&Array, &Inputs) -> Array,
) -> Op {
    let op = elementwise(name, group, &["input"]).yields(yields);
    op.reference(move |args| formula(&operand(&args["input"], yields), args))
}

pub(super) fn map(
    name: &str,
    group: &'static str,
    yields: Yields,
    formula: fn(&Array) -> Array,
) -> Op {
    let op = elementwise(name, group, &["input"]).yields(yields);
    op.reference(move |args| formula(&operand(&args["input"], yields)))
}

/// An elementwise op on `input` and `other`, whose dtypes may differ.
pub(super) fn zip(
    name: &str,
    yields: Yields,
    formula: impl Fn(&Array, &Array, &Inputs) -> Array + Send + Sync + 'static,
) -> Op {
    let op = elementwise(name, "binary", &["input", "other"]).yields(yields);
    op.role("other", RoleKind::Promoted, &["other"]).reference(move |args| {
        formula(&operand(&args["input"], yields), &operand(&args["other"], yields), args)
    })
}

/// An operand as the formula gets it. A float function computes on reals, even if its operands are
/// integers.
fn operand(x: &Array, yields: Yields) -> Array {
    if yields == Yields::Float { x.to_real() } else { x.clone() }
}

/// The dimensions before and after the attribute `axis`, and `length` at it.
pub(super) fn around_axis(length: Dimension) -> [Dimension; 3] {
    [Dimension::batch("outer").counted_by("axis"), length, Dimension::batch("inner")]
}

/// Whether a dtype is a float of at least 16 bits, or is complex.
pub(super) fn is_continuous(dtype: DType) -> bool {
    DType::FLOATS.contains(&dtype.part())
}

/// Whether `axes` are different axes of a tensor of this rank.
pub(super) fn are_axes(axes: &[usize], rank: usize) -> bool {
    axes.iter().enumerate().all(|(at, axis)| *axis < rank && !axes[..at].contains(axis))
}

/// The shape of `input` after reducing `axes`, which stay with length 1 if `keepdim` is set.
pub(super) fn reduced_shape(lengths: &Lengths<'_>, axes: &[usize]) -> Vec<usize> {
    let kept = |(axis, &length)| match axes.contains(&axis) {
        true => lengths.flag("keepdim").then_some(1),
        false => Some(length),
    };
    lengths.shape("input").iter().enumerate().filter_map(kept).collect()
}

/// A result in which the reduced `axes` have length 1, without them unless `keepdim` is set.
pub(super) fn by_keepdim(result: Array, axes: &[usize], args: &Inputs) -> Array {
    if args.flag("keepdim") { result } else { result.squeeze(axes) }
}

impl Op {
    /// Adds a `basic` case to an elementwise op, with other attributes.
    pub(super) fn also_with<const N: usize>(
        self,
        name: &'static str,
        attrs: [(&'static str, f64); N],
    ) -> Self {
        self.cases(move |samples| {
            let case = samples.case(Basic, name, &[&[5, 9]]);
            attrs.into_iter().for_each(|(attr, value)| _ = case.attr(attr, value));
        })
    }

    /// Adds a case to an elementwise op in which this attribute is [`PAST_F32`].
    pub(super) fn also_with_large(self, attr: &'static str) -> Self {
        self.cases(move |samples| {
            samples.case(Range, "large-scalar", &[&[5, 9]]).attr(attr, PAST_F32);
        })
    }

    /// Sets the reference of the complex dtypes, for an op on `input` and `other`.
    pub(super) fn complex_of_two(
        self,
        formula: impl Fn(&Complex, &Complex) -> Complex + Send + Sync + 'static,
    ) -> Self {
        self.complex_reference(move |args| formula(&args.complex("input"), &args.complex("other")))
    }

    /// Lets a binding ask for the dtype `to`, which the op then computes in and returns.
    pub(super) fn widening_on_request(self) -> Self {
        self.on_request(TO, None).role_in(TO, RoleKind::Other, &[], |data, to| {
            use DType::*;
            matches!((data, to), (F16 | BF16, F32) | (F32, F64) | (I8 | U8, F32))
        })
    }

    /// Sets the range of the ordinary values of `input`.
    pub(super) fn within(self, low: f64, high: f64) -> Self {
        self.changing("input", |input| input.ordinarily(low, high))
    }
}

/// Cases along one axis of `input`, which the attribute `name` gives as `value(axis)`.
fn axis_cases(samples: &mut Samples<'_>, name: &str, value: fn(usize) -> Attr) {
    samples.case(Basic, "last", &[&[3, 5, 7]]).attr(name, value(2));
    samples.case(Basic, "middle", &[&[4, 6, 3]]).attr(name, value(1));
    samples.case(Basic, "first", &[&[5, 3]]).attr(name, value(0));
    samples.case(Basic, "vector", &[&[11]]).attr(name, value(0));
    samples.case(Shape, "rank-4", &[&[2, 3, 4, 5]]).attr(name, value(1));
    samples.case(Shape, "between-units", &[&[1, 6, 1]]).attr(name, value(1));
    samples.case(Long, "vector", &[&[4100]]).attr(name, value(0));
    samples.case(Long, "leading", &[&[4100, 3]]).attr(name, value(0));
    samples.case(Long, "trailing", &[&[1, 66_001]]).attr(name, value(1));
    samples.case(Invalid, "no-such-axis", &[&[3, 5]]).attr(name, value(2));
}

/// An op on the rows of `input` along the attribute `axis`, which have at least `shortest` elements.
pub(super) fn along_axis(name: &str, group: &'static str, shortest: usize) -> Op {
    Op::new(name, group)
        .dimensions(around_axis(Dimension::reduced("length").at_least(shortest)))
        .operand(Operand::new("input", ROWS))
        .attr("axis", 0)
        .cases(|samples| axis_cases(samples, "axis", Attr::from))
}

/// The axes of the `input` of [`along_axis`].
pub(super) const ROWS: &str = "outer.., length, inner..";

/// An op that reduces `input` along the attribute `axis`, which has at least `shortest` elements.
pub(super) fn reducing_axis(name: &str, group: &'static str, shortest: usize) -> Op {
    along_axis(name, group, shortest)
        .output(
            Output::shaped_by(|lengths| reduced_shape(lengths, &[lengths.size("axis")]))
                .shown_as("kept.."),
        )
        .attr("keepdim", false)
        .cases(|samples| {
            samples.case(Basic, "keepdim", &[&[2, 5, 3]]).attr("axis", 1).attr("keepdim", true);
        })
}

/// An op that reduces `input` over the attribute `axes`.
pub(super) fn reducing_axes(name: &str) -> Op {
    Op::new(name, "reduction")
        .dimensions([Dimension::batch("shape").reduced_by("axes")])
        .operand(Operand::new("input", "shape.."))
        .output(
            Output::shaped_by(|lengths| reduced_shape(lengths, lengths.sizes("axes")))
                .shown_as("kept.."),
        )
        .requires(
            |lengths| are_axes(lengths.sizes("axes"), lengths.shape("input").len()),
            "an axis is out of range, or is named twice",
        )
        .attr("axes", [0])
        .attr("keepdim", false)
        .cases(|samples| {
            axis_cases(samples, "axes", |axis| [axis].into());
            samples.case(Basic, "keepdim", &[&[2, 5, 3]]).attr("axes", [1]).attr("keepdim", true);
            samples.case(Basic, "outer", &[&[2, 5, 3]]).attr("axes", [0, 2]);
            samples.case(Basic, "inner", &[&[4, 2, 3]]).attr("axes", [1, 2]).attr("keepdim", true);
            samples.case(Basic, "all", &[&[3, 4]]).attr("axes", [0, 1]);
            samples.case(Shape, "scalar", &[&[]]).attr("axes", Vec::new());
            samples.case(Shape, "unsorted-axes", &[&[2, 3, 4, 5]]).attr("axes", [3, 1]);
            samples.case(Shape, "leading-axes", &[&[2, 3, 4, 5]]).attr("axes", [0, 1]);
            samples.case(Long, "two-axes", &[&[65, 2, 64]]).attr("axes", [0, 2]);
            samples.case(Invalid, "repeated-axis", &[&[3, 5]]).attr("axes", [1, 1]);
        })
}
