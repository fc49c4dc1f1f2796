//! Every way to declare an op. A kernel fails the gate if it is not given what was declared.

use std::error::Error;
use std::time::Duration;

use opinfo::DType::{BF16, F16, F32, F64};
use opinfo::conventions::Conventions;
use opinfo::half::{bf16, f16};
use opinfo::{
    Args, Attr, Attrs, Case, Constraint, DType, Device, Family, Host, Limit, OpInfo, Operands,
    Outputs, Samples, Tensor, Tolerance, Workaround, dispatch, ops,
};

type Refusal = Box<dyn Error + Send + Sync>;
type Returned = Result<Tensor, Refusal>;

pub const SIM: &str = "api-sim";

pub fn backend() -> Host {
    let device = Device::new(SIM)
        .workers(1)
        .exclusive()
        .optional()
        .start_limit(Duration::from_secs(120))
        .sample_limit(Duration::from_secs(60))
        .largest_sample(10_000)
        .dtypes(DType::FLOATS)
        .families([Family::Basic, Family::Special, Family::Invalid])
        .quick()
        .in_full([Family::Invalid])
        .tf32()
        .accumulator(F32)
        .function_error([F16, BF16], 1e-3)
        .flushes_operands();
    Host::new("host", "1")
        .with_devices([device])
        .with_conventions(Conventions::default())
        .with_rules(crate::values::rules())
}

opinfo::register! { Host:
    OpInfo::standard(ops::NEG)
        .dtypes(SIM, DType::FLOATS)
        .backward(SIM, DType::FLOATS)
        .run(|args| negate(&args["input"]))
        .run_backward(|_args, upstream| Ok(vec![Some(negate(upstream)?)])),
    OpInfo::standard(ops::NEG)
        .variant("rough")
        .dtypes(SIM, [F32, F64])
        .tolerance(F32, Tolerance::relative(0.1).or(Tolerance::absolute(1e-3)))
        .tolerance_on(SIM, F64, Tolerance::ulps(4).or(Tolerance::relative(0.1)))
        .run(|args| dispatch!(args.dtype(), T in [f32, f64] => {
            Ok(args["input"].map(|x: T| -x * 0.99)?)
        })),
    OpInfo::standard(ops::NEG)
        .variant("single")
        .dtypes(SIM, [F32])
        .skip(SIM, [F16], "it resets the board")
        .workaround(SIM, Workaround::cast("widen", [BF16], F32).roles(&["input"]).reason("f32 only"))
        .workaround(SIM, Workaround::cast("narrow", [F64], F32).reason("f32 only").accept_loss())
        .run(|args| Ok(args["input"].map(|x: f32| -x)?)),
    OpInfo::standard(ops::NEG).dtypes(SIM, DType::FLOATS).run_in_place(|_args, input| {
        *input = negate(input)?;
        Ok(())
    }),
    OpInfo::standard(ops::NEG).dtypes(SIM, [F32]).run_into(|args, out| {
        out.as_mut_slice::<f32>()?.copy_from_slice(negate(&args["input"])?.as_slice()?);
        Ok(())
    }),
    OpInfo::standard(ops::SCALED_DOT_PRODUCT_ATTENTION).takes("visible").run(|_args| -> Returned {
        Err("there is no such kernel".into())
    }),
    OpInfo::standard(ops::CAST)
        .workaround(SIM, Workaround::switch("on-host", [F32]).targets([F64]).reason("no f64"))
        .run(|args| match args.switch("on-host") {
            true => Ok(Tensor::from_f64(args.target("to"), args["input"].shape(), &args["input"].to_f64())?),
            false => Err("it cannot convert".into()),
        }),

    in_f32(OpInfo::unary("twice", |x| x + x), |args| Ok(args["input"].map(|x: f32| x + x)?)),
    in_f32(OpInfo::binary("second", |_, y| y), |args| Ok(args["other"].map(|y: f32| y)?))
        .limit(Limit::same_shapes()),
    in_f32(OpInfo::reduction("first", |row| row[0]), |args| {
        let firsts: Vec<f32> = rows(args)?.map(|row| row[0]).collect();
        let kept = args.flag("keepdim").then_some(&1);
        let shape = args["input"].shape()[..args.size("axis")].iter().chain(kept);
        Ok(Tensor::new(Vec::from_iter(shape.copied()), &firsts)?)
    })
    .limit(Limit::last_axis("axis")),
    in_f32(OpInfo::rowwise("reversed", |row| row.iter().rev().copied().collect()), |args| {
        let values: Vec<f32> = rows(args)?.flat_map(|row| row.iter().rev().copied()).collect();
        Ok(Tensor::new(args["input"].shape(), &values)?)
    })
    .limit(Limit::last_axis("axis")),

    in_f32(OpInfo::new("described"), |args| {
        check_described(args);
        Ok((args["input"].map(|x: f32| x)?, args["rows"].clone()))
    })
    .samples(|samples: &mut Samples<'_>| {
        describe(samples.basic("all"));
        samples.derive([Family::Special]);
    })
    .reference(|args: &Operands<Tensor>| vec![args["input"].clone(), args["rows"].clone()])
    .role("params", &["gain"])
    .mixed(SIM, [F32], "params", [F16, BF16, F64]),
    limited(),
    constrained(),
}

#[track_caller]
fn in_f32<R: Outputs<Tensor> + 'static>(
    info: OpInfo<Host>,
    kernel: fn(&Args<'_, Host>) -> Result<R, Refusal>,
) -> OpInfo<Host> {
    info.dtypes(SIM, [F32]).run(kernel)
}

fn negate(input: &Tensor) -> Returned {
    dispatch!(input.dtype(), T in [f16, bf16, f32, f64] => Ok(input.map(|x: T| -x)?))
}

fn rows<'a>(args: &'a Args<'_, Host>) -> Result<impl Iterator<Item = &'a [f32]>, Refusal> {
    match args["input"].shape().get(args.size("axis")) {
        Some(&length @ 1..) => Ok(args["input"].as_slice()?.chunks(length)),
        _ => Err("there is no row".into()),
    }
}

fn describe(case: &mut Case) {
    case.operand("input", [3, 5]).operand_within("gain", [5], 1.0..=2.0);
    case.values("bias", [2], &[0.5, 4.0]).indices("rows", [4], 3).mask("valid", [4]);
    case.attr("fast", true).attr("shift", -2).attr("stride", [2, 3]).attr("eps", 0.25);
    case.attr("mode", "sum").attr("axis", 1usize).attr("like", BF16);
}

fn check_described(args: &Args<'_, Host>) {
    assert_eq!((args.device().as_str(), args.tensors().len(), args.get("other")), (SIM, 5, None));
    assert!(args["gain"].to_f64().iter().all(|gain| (1.0..=2.0).contains(gain)));
    assert!(args["rows"].to_f64().iter().all(|row| *row < 3.0));
    assert_eq!((args["bias"].to_f64(), args["valid"].dtype()), (vec![0.5, 4.0], DType::Bool));
    let attrs: &Attrs = args;
    assert_eq!((attrs.flag("fast"), attrs.int("shift"), attrs.size("axis")), (true, -2, 1));
    assert_eq!((attrs.sizes("stride"), attrs.float("eps")), (&[2, 3][..], 0.25));
    assert_eq!((attrs.text("mode"), attrs.target("like")), ("sum", BF16));
    assert!(attrs.iter().any(|(name, value)| (name, value) == ("shift", &Attr::Int(-2))));
}

fn copy(name: &str, kernel: fn(&Args<'_, Host>) -> Returned) -> OpInfo<Host> {
    in_f32(OpInfo::new(name), kernel).reference(|args| args["input"].clone())
}

fn limited() -> OpInfo<Host> {
    let info = copy("limited", |args| {
        let input = &args["input"];
        assert_eq!((args.size("groups"), args.text("mode"), args.size("stride")), (1, "sum", 2));
        assert_eq!((args.ints("axes"), args.whole("eps")), (vec![0], 0));
        assert_eq!((args.size("axes"), args.float("eps") as f32 as f64), (0, args.float("eps")));
        assert!(args.get("weight").is_some() && args.get("bias").is_some());
        assert!(args.get("extra").is_none() && !input.is_empty());
        assert!(input.shape().len() == 2 && input.shape().iter().all(|&length| length <= 6));
        Ok(input.map(|x: f32| x)?)
    });
    let cases: [(Family, &str, &[usize], &[&str]); 6] = [
        (Family::Basic, "wide", &[3, 9], &["weight", "bias", "extra"]),
        (Family::Basic, "deep", &[2, 3, 4], &["weight", "bias"]),
        (Family::Basic, "empty", &[0, 3], &["weight", "bias"]),
        (Family::Basic, "bare", &[2, 3], &[]),
        (Family::Basic, "unbiased", &[2, 3], &["weight"]),
        (Family::Invalid, "defined", &[4, 3], &["weight", "bias"]),
    ];
    let info = info.samples(move |samples| {
        for (family, name, shape, others) in cases {
            let case = samples.add(family, name).operand("input", shape);
            case.attr("groups", 2).attr("mode", "max").attr("stride", [2, 3]);
            case.attr("axes", [0, 1]).attr("eps", 0.1);
            others.iter().for_each(|name| _ = case.operand(name, [5]));
        }
    });
    let limits = [
        Limit::fixed("groups", 1),
        Limit::one_of("mode", ["sum", "mean"]),
        Limit::uniform("stride"),
        Limit::single_axis("axes"),
        Limit::single_precision("eps"),
        Limit::rank("input", 2..=2),
        Limit::longest_axis(6),
        Limit::non_empty("input"),
        Limit::outputs(1),
        Limit::always("weight"),
        Limit::together("weight", "bias"),
        Limit::without("extra"),
        Limit::defines("defined"),
    ];
    limits.into_iter().fold(info, OpInfo::limit)
}

const ON_INPUT: [Constraint; 5] = [
    Constraint::multiple("input", -1, 4).named_in_refusal(),
    Constraint::length("input", 0, 0..=8),
    Constraint::rank("input", 2..=3),
    Constraint::contiguous("input"),
    Constraint::non_empty("input"),
];
const ON_STEP: [Constraint; 2] =
    [Constraint::attr_multiple("step", 2), Constraint::attr_within("step", 0..=6)];

fn constrained() -> OpInfo<Host> {
    let info = copy("constrained", |args| {
        ON_INPUT.iter().try_for_each(|constraint| constraint.check("x", args["input"].shape()))?;
        let step = args.int("step").try_into()?;
        ON_STEP.iter().try_for_each(|constraint| constraint.check_attr("x", step))?;
        Ok(args["input"].map(|x: f32| x)?)
    });
    let info = info.samples(|samples| {
        samples.basic("matrix").operand("input", [3, 8]).attr("step", 4);
    });
    let info = ON_INPUT.into_iter().fold(info, |info, rule| info.constraint(SIM, rule));
    ON_STEP.into_iter().fold(info, |info, rule| info.constraint_in(SIM, [F32], rule))
}
