//! Records what a kernel that rounds the reference once gives for each sample.

use std::env;
use std::error::Error;
use std::path::Path;
use std::str::FromStr;
use std::sync::Mutex;

use opinfo::conventions::Conventions;
use opinfo::ops::StandardOp;
use opinfo::{DType, Device};
use opinfo_core::probe::OpProber;
use opinfo_core::samples::SampleOptions;
use opinfo_core::{Declaration, OpKind, Pass, Signature};
use rayon::prelude::*;

use crate::answers::{self, Writer};

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Returns the number of samples, which a run with the same variables must send too.
pub fn record(ops: &[StandardOp], file: &Path) -> Outcome<usize> {
    let mut options = SampleOptions::default();
    options.effort = list("OPINFO_EFFORT")?.map_or(options.effort, |efforts| efforts[0]);
    options.families = list("OPINFO_FAMILIES")?.unwrap_or(options.families);
    let dtypes: Vec<DType> = list("OPINFO_DTYPES")?.unwrap_or(DType::ALL.to_vec());

    let writer = Mutex::new(Writer::create(file)?);
    let of_op = |op: &StandardOp| -> Outcome<usize> {
        let declaration = Declaration::new(op.definition(), OpKind::Standard, String::new());
        let device = Device::new("cpu").into();
        let prober = OpProber::new(&declaration, &device, Conventions::default(), &options)?;
        let signatures = declaration.op.signatures(Pass::Forward).into_par_iter();
        let selected = signatures.filter(|signature| dtypes.contains(&signature.dtype));
        selected.map(|signature| record_cell(&prober, &signature, &options, &writer)).sum()
    };
    let samples = ops.par_iter().map(of_op).sum::<Outcome<usize>>()?;
    writer.into_inner().expect("no thread panicked").finish()?;
    Ok(samples)
}

fn record_cell(
    prober: &OpProber,
    signature: &Signature,
    options: &SampleOptions,
    writer: &Mutex<Writer>,
) -> Outcome<usize> {
    let (judge, mut count) = (prober.judge(Pass::Forward, signature), 0);
    for sample in options.families.iter().flat_map(|&family| prober.samples(&judge, family)) {
        let call = judge.call(&sample?);
        let operands = call.inputs.iter().map(|input| (&input.storage, input.view.as_ref()));
        let key = answers::key(&call.op, call.dtype, operands, &call.attrs);
        let outputs = judge.ideal_outputs(&call).unwrap_or_default();
        writer.lock().expect("no thread panicked").add(key, &outputs)?;
        count += 1;
    }
    Ok(count)
}

fn list<T: FromStr<Err: ToString>>(variable: &str) -> Outcome<Option<Vec<T>>> {
    let Ok(text) = env::var(variable) else { return Ok(None) };
    let items: Result<_, T::Err> = text.split(',').map(str::parse).collect();
    Ok(Some(items.map_err(|error| format!("{variable}: {}", error.to_string()))?))
}
