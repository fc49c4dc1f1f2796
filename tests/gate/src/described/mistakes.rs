//! An op with one mistake in its description or its formula.

use opinfo::{Access, Array, Dimension, Host, OpInfo, Operand, Output};

pub fn op(mistake: &str) -> OpInfo<Host> {
    let info = OpInfo::<Host>::new("mistaken")
        .dimensions([Dimension::batch("rows"), Dimension::reduced("columns")])
        .operand(Operand::new("input", "rows, columns"))
        .output(Output::new("rows, columns"))
        .formula(|args| args["input"].clone())
        .run(|args| Ok(args["input"].clone()));
    let with_rows = |info: OpInfo<Host>, rows| {
        info.samples(move |samples| _ = samples.basic("large").length("rows", rows))
    };
    match mistake {
        "typo" => info.operand(Operand::new("gain", "colums")),
        "typo-in-case" => info.samples(|samples| _ = samples.basic("tall").length("rwos", 9)),
        "typo-in-formula" => info.formula(|args| args["inptu"].clone()),
        "unreadable" => info.operand(Operand::new("gain", "rows columns")),
        "misfit" => info.samples(|samples| _ = samples.basic("flat").operand("input", [4])),
        "shape" => info.formula(|args| args["input"].sum([1])),
        "count" => info.formula(|args| (args["input"].clone(), args["input"].clone())),
        "panic" => info.formula(|_| -> Array { panic!("no answer today") }),
        "broadcast" => info.formula(|args| &args["input"] + args["input"].transpose(0, 1)),
        "rule" => info
            .output(Output::shaped_by(|lengths| vec![lengths.of("rows")]))
            .formula(|args| (args["input"].clone(), args["input"].clone())),
        "large-operand" => with_rows(info, 1 << 24),
        "large-output" => with_rows(info.output(Output::new("rows, rows")), 6000),
        "large-by-rule" => {
            with_rows(info.output(Output::shaped_by(|lengths| vec![lengths.of("rows"); 2])), 6000)
        }
        "not-written" => info.run_mut(["input"], |_, [input]| Ok(input.clone())),
        "optional" => info.operand(Operand::new("out", "rows").access(Access::Write).optional()),
        _ => panic!("unknown mistake {mistake}"),
    }
}
