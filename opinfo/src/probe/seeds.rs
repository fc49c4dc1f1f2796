//! Checks that a random op follows its seed.

use super::{CallRunner, ProbeError};
use crate::call::{Call, Outcome};
use crate::judge::{Failure, Symptom};
use crate::result::Status;
use crate::tensor::Tensor;

/// From this many results on, two seeds do not give the same ones by chance.
const MANY: usize = 1000;

/// Sends a call again, as it is and with the next seed. `outputs` are what it gave the first time.
pub(super) fn against_seed(
    call: &Call,
    outputs: &[Option<Tensor>],
    runner: &mut dyn CallRunner,
) -> Result<Option<Failure>, ProbeError> {
    let failure = |message| Ok(Some(Failure::new(Status::Wrong, Symptom::Unseeded, message)));
    if matches!(runner.run(call)?.outcome, Outcome::Returned(again) if again != outputs) {
        return failure("a second call with the same seed gave another result");
    }
    let mut reseeded = call.clone();
    reseeded.attrs.set("seed", (call.attrs.int("seed") + 1).into());
    if outputs.iter().flatten().any(|output| output.len() >= MANY)
        && matches!(runner.run(&reseeded)?.outcome, Outcome::Returned(other) if other == outputs)
    {
        return failure("the next seed gave the same result");
    }
    Ok(None)
}
