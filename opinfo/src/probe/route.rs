//! The way that a call takes through workarounds.

use super::bench::Attempt;
use super::{Outcome, Reply};
use crate::judge::{Curve, Subject, Verdict};
use crate::roles::RoleKind;
use crate::samples::{Sample, scalar_in};
use crate::{
    Attr, Attrs, Call, DType, DeclaredWorkaround, Detour, Family, Op, Signature, Tensor,
    UnknownName,
};

/// The role of the data that no other role names.
const INPUT: &str = "input";

#[derive(Default)]
pub(super) struct Route<'a> {
    /// The cells that a call passes through on its way to the kernel.
    pub through: Vec<Subject<'a>>,
    pub switch: Option<String>,
}

/// A sample on its way to the kernel.
pub(super) struct Passage {
    /// What the casts made of it.
    converted: Option<Sample>,
    /// `None` where that has no defined answer.
    pub call: Option<Call>,
}

impl Route<'_> {
    /// What the casts make of a sample, if there are any.
    pub fn convert(&self, sample: &Sample) -> Option<Sample> {
        self.through.iter().fold(None, |so_far: Option<Sample>, next| {
            Some(converted(so_far.as_ref().unwrap_or(sample), next))
        })
    }

    pub fn prepare(&self, subject: &Subject<'_>, sample: &Sample) -> Passage {
        let converted = self.convert(sample);
        let (inner, sent) =
            (self.through.last().unwrap_or(subject), converted.as_ref().unwrap_or(sample));
        if converted.is_some() && sample.family() != Family::Invalid && !inner.is_defined_for(sent)
        {
            return Passage { converted, call: None };
        }
        let mut call = inner.call(sent);
        if let Some(name) = &self.switch {
            call.attrs.set(&Attrs::switch_name(name), true.into());
        }
        Passage { converted, call: Some(call) }
    }

    /// Judges the reply to a passage's call.
    pub fn judge(
        &self,
        subject: &Subject<'_>,
        sample: &Sample,
        Passage { converted, call }: Passage,
        mut reply: Reply,
    ) -> Result<Attempt, String> {
        let Some(call) = call else { return Ok(Attempt::new(Verdict::NotCovered, reply)) };
        let (inner, sent) =
            (self.through.last().unwrap_or(subject), converted.as_ref().unwrap_or(sample));
        let mut curve = Curve::default();
        let plotted = subject.plots().then_some(&mut curve);
        let verdict = inner.judge_and_plot(sent, &call, &reply.outcome, plotted)?;
        let (Some(_), Outcome::Returned(outputs)) = (&converted, &mut reply.outcome) else {
            return Ok(Attempt { curve, ..Attempt::new(verdict, reply) });
        };
        for (place, output) in outputs.iter_mut().enumerate() {
            *output = output.take().map(|tensor| cast(&tensor, subject.result_dtypes(place)[0]));
        }
        if matches!(verdict, Verdict::Failed(_) | Verdict::NotCovered) {
            return Ok(Attempt::new(verdict, reply));
        }
        // The kernel did right by what it was given, so whatever is off now is the casts' doing.
        Ok(match subject.judge(sample, &subject.call(sample), &reply.outcome)? {
            Verdict::Failed(loss) => {
                let verdict = if verdict == Verdict::Unjudged {
                    verdict
                } else {
                    Verdict::Right(loss.accuracy)
                };
                Attempt { loss: Some(loss), ..Attempt::new(verdict, reply) }
            }
            verdict => Attempt::new(verdict, reply),
        })
    }

    /// The dtypes that data passes through, as in "bf16" or "f32 and bf16".
    pub fn dtypes(&self, from: &Signature) -> Vec<DType> {
        let changed = |next: &Subject<'_>| {
            let signature = &next.signature;
            let role =
                signature.with.iter().find(|(role, dtype)| from.with.get(*role) != Some(dtype));
            role.filter(|_| signature.dtype == from.dtype)
                .map_or(signature.dtype, |(_, &dtype)| dtype)
        };
        self.through.iter().map(changed).collect()
    }
}

fn cast(tensor: &Tensor, dtype: DType) -> Tensor {
    Tensor::from_scalars(dtype, tensor.shape(), tensor.scalars())
}

fn converted(sample: &Sample, next: &Subject<'_>) -> Sample {
    let tensors = sample
        .operands()
        .map(|(operand, tensor, _)| cast(tensor, next.dtype_of(operand)))
        .collect();
    let mut converted = Sample { tensors, ..sample.clone() };
    for (_, value) in &mut converted.case.attrs.0 {
        if let Attr::Float(float) = value {
            *float = scalar_in(next.signature.dtype, *float);
        }
    }
    converted
}

/// The signature that the kernel sees when `roles` of `from` are cast; `None` is all data.
pub(super) fn cast_signature(
    op: &Op,
    from: &Signature,
    roles: Option<&[String]>,
    to: DType,
) -> Signature {
    let is_cast = |name: &str, is_data: bool| {
        roles.map_or(is_data, |roles| roles.iter().any(|role| canonical(op, role) == Some(name)))
    };
    let mut signature =
        Signature { dtype: if is_cast(INPUT, true) { to } else { from.dtype }, ..from.clone() };
    for role in op.roles.iter().filter(|role| role.kind != RoleKind::Target) {
        let is_data = matches!(role.kind, RoleKind::Floats | RoleKind::Promoted);
        let kept = from.with.get(&role.name).copied().or(is_data.then_some(from.dtype));
        let dtype = if is_cast(&role.name, is_data) { Some(to) } else { kept };
        match dtype.filter(|&dtype| !is_data || dtype != signature.dtype) {
            Some(dtype) => signature.with.insert(role.name.clone(), dtype),
            None => signature.with.remove(&role.name),
        };
    }
    signature
}

/// The role that a name means: its own, or that of the operand of this name.
fn canonical<'a>(op: &'a Op, name: &str) -> Option<&'a str> {
    let castable = || op.roles.iter().filter(|role| role.kind != RoleKind::Target);
    let role = castable()
        .find(|role| role.name == name || role.operands.iter().any(|operand| operand == name));
    let is_input = name == INPUT || op.operands.iter().any(|operand| operand.name == name);
    role.map(|role| role.name.as_str()).or(is_input.then_some(INPUT))
}

/// The workarounds that a cell's calls pass, each with the signature that it leads to.
pub(super) fn chain<'a>(
    op: &Op,
    workarounds: &'a [DeclaredWorkaround],
    from: &Signature,
) -> Result<Vec<(&'a Detour, Signature)>, String> {
    let mut steps: Vec<(&Detour, Signature)> = Vec::new();
    let mut signature = from.clone();
    loop {
        let mut covering =
            workarounds.iter().filter(|workaround| workaround.detour.covers(&signature));
        let Some(DeclaredWorkaround { detour, source, .. }) = covering.next() else {
            return Ok(steps);
        };
        if let Some(second) = covering.next() {
            let (name, other) = (&detour.name, &second.detour.name);
            return Err(format!(
                "{}: workaround {other:?} covers {signature}, as {name:?} at {source} does; keep one",
                second.source
            ));
        }
        let Some(to) = detour.cast else { return Ok([steps, vec![(detour, signature)]].concat()) };
        signature = cast_signature(op, &signature, detour.roles.as_deref(), to);
        let is_cycle = signature == *from || steps.iter().any(|step| step.1 == signature);
        steps.push((detour, signature.clone()));
        if is_cycle {
            let way: String = steps
                .iter()
                .map(|(detour, next)| format!(" -> {next} (by {:?})", detour.name))
                .collect();
            return Err(format!("{source}: workarounds go in a cycle: {from}{way}"));
        }
    }
}

/// Checks what one workaround says against its op.
pub(super) fn check(op: &Op, detour: &Detour) -> Result<(), String> {
    let name = &detour.name;
    let is_cast_op = op.roles.iter().any(|role| role.kind == RoleKind::Target);
    let mistakes = [
        (
            name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
            "needs a name of letters, digits, - and _",
        ),
        (detour.reason.trim().is_empty(), "has no reason"),
        (
            detour.dtypes.is_empty() || detour.targets.as_ref().is_some_and(Vec::is_empty),
            "covers no dtype",
        ),
        (detour.cast.is_none() && detour.roles.is_some(), "is a switch, which casts no roles"),
        (detour.roles.as_ref().is_some_and(Vec::is_empty), "casts no role"),
        (detour.targets.is_some() && !is_cast_op, "names targets, which only `cast` has"),
    ];
    if let Some((_, mistake)) = mistakes.iter().find(|mistake| mistake.0) {
        return Err(format!("workaround {name:?} {mistake}"));
    }
    for given in detour.roles.iter().flatten() {
        let valid = || {
            op.roles
                .iter()
                .filter(|role| role.kind != RoleKind::Target)
                .map(|role| role.name.as_str())
                .chain([INPUT])
        };
        let role = canonical(op, given)
            .ok_or_else(|| UnknownName::new("role", given, valid()).to_string())?;
        let is_index =
            op.roles.iter().any(|known| known.name == role && known.kind == RoleKind::Index);
        if is_index && detour.cast.is_some_and(|to| !DType::INTS.contains(&to)) {
            return Err(format!(
                "workaround {name:?} casts the indices to a dtype that is no integer"
            ));
        }
    }
    Ok(())
}
