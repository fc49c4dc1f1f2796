//! The first line of each finding, and its fix.

use std::fmt::{self, Display, Formatter};

use opinfo_core::{DType, Pass};
use opinfo_reports::text::{count, list, short_list};

use super::recording::{Cause, Finding, Place, RangeLoss, SourceKind, Stray};
use crate::report::{Fix, MAX_NAMES};

pub fn heading(finding: &Finding) -> String {
    let first = &finding.places[0];
    let (op, pass) = (&first.op, if first.pass == Pass::Backward { " in backward" } else { "" });
    match &finding.cause {
        Cause::Stray(stray) => {
            let verb = if stray.message.is_some() { "meets" } else { "silently promotes" };
            format!("stray dtype: {} from {} {verb} {}", stray.found, origin(stray), stray.expected)
        }
        Cause::Refused(refusal) => {
            format!("refused: {op} is refused in {} on {}{pass}", refusal.dtype, refusal.device)
        }
        Cause::Overflow(loss) => format!("overflow: {op} overflows {}{pass}", loss.dtype),
        Cause::Nan(loss) => format!("NaN: {op} gives NaN in {}{pass}, and not in f64", loss.dtype),
        Cause::Underflow(loss) => {
            format!("underflow: {op} underflows to zero in {}{pass}", loss.dtype)
        }
        Cause::Wrong(call) => format!("wrong: {op} is wrong in {} on {}", call.dtype, call.device),
        Cause::Imprecise(call) => format!("{op} is imprecise in {} on {}", call.dtype, call.device),
    }
}

pub fn fix(finding: &Finding) -> String {
    let keep_op = |dtype| Fix::Keep { dtype, loss: None }.to_string();
    match &finding.cause {
        Cause::Stray(stray) => fix_stray(stray),
        Cause::Refused(_) => keep_op(DType::F32),
        Cause::Overflow(loss) | Cause::Nan(loss) => fix_range(loss, &finding.places, false),
        Cause::Underflow(loss) => fix_range(loss, &finding.places, true),
        Cause::Imprecise(call) if call.dtype.size() < 4 => keep_op(DType::F32),
        Cause::Wrong(call) | Cause::Imprecise(call) => match &call.saved {
            Some(file) => format!("mend the kernel, and add {file} to its gate as a sample"),
            None => {
                "mend the kernel. With --save, the call is kept as a sample for its gate".into()
            }
        },
    }
}

/// For example, "3 parameters" or "rotary (Rotary)".
fn origin(stray: &Stray) -> String {
    let kind = stray.sources[0].kind;
    match (&stray.returned_at, &stray.sources[..]) {
        (Some(place), _) if !comes_from_parameters(stray) => place.module_name(),
        (_, [only]) if let Some(name) = &only.name => format!("the {kind} {name:?}"),
        (_, sources) => count(sources.len(), &kind.to_string()),
    }
}

fn comes_from_parameters(stray: &Stray) -> bool {
    stray.sources.iter().all(|source| source.kind == SourceKind::Parameter)
}

fn fix_stray(stray: &Stray) -> String {
    let (to, first) = (stray.expected, &stray.sources[0]);
    let names = Vec::from_iter(stray.sources.iter().filter_map(|source| source.name.clone()));
    let quoted = short_list(names.iter().map(|name| format!("{name:?}")), MAX_NAMES);
    let cast = Fix::Cast { tensors: names, to, runs: None };
    let line = first.place.as_ref().map(Place::location).unwrap_or_default();
    match (&stray.returned_at, first.kind) {
        (Some(place), _) if comes_from_parameters(stray) => {
            format!("{cast}, or else the result of each {}", place.class.as_deref().unwrap_or(""))
        }
        (Some(place), _) => {
            format!("cast what {} returns at {} to {to}", place.module_name(), place.location())
        }
        (None, SourceKind::Parameter | SourceKind::Buffer) => cast.to_string(),
        (None, SourceKind::Attribute) => {
            format!("register {quoted} as a buffer, since `Module.to` casts no plain attribute")
        }
        (None, SourceKind::Input) => format!("cast the tensor to {to} before its use at {line}"),
        (None, SourceKind::Cast) => format!("cast back to {to} after {line}"),
        (None, SourceKind::New) => format!("give the tensor the dtype {to} at {line}"),
    }
}

fn fix_range(loss: &RangeLoss, places: &[Place], is_underflow: bool) -> String {
    let mut ways = Vec::new();
    let is_f16 = loss.dtype == DType::F16;
    if is_f16 && places[0].pass == Pass::Backward {
        let scale = if is_underflow { "scale the loss up" } else { "scale the loss down" };
        ways.push(format!("{scale}, as torch.amp.GradScaler does"));
    }
    let mut wide = Vec::from_iter(loss.keep.iter().map(|path| match path.as_str() {
        "" => "the whole model".into(),
        path => format!("{path:?}"),
    }));
    for place in places.iter().filter(|place| place.module.as_deref().is_none_or(str::is_empty)) {
        wide.push(format!("the line {}", place.location()));
    }
    wide.dedup();
    ways.push(format!(
        "keep {} in {}: cast the inputs to that, and cast back only values that are in range",
        list(wide),
        loss.wider
    ));
    if is_f16 {
        ways.push("use bf16, which has the range of f32".into());
    }
    ways.join("; or ")
}

impl Place {
    pub fn location(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// For example, `layers.0.up (Linear)`. It is empty outside any module.
    pub fn module_name(&self) -> String {
        let class = self.class.as_deref().unwrap_or_default();
        match self.module.as_deref() {
            None | Some("") => class.into(),
            Some(path) => format!("{path} ({class})"),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.op)?;
        match (self.pass, self.module_name().as_str()) {
            (Pass::Forward, "") => Ok(()),
            (Pass::Backward, "") => write!(f, " in backward"),
            (Pass::Forward, module) => write!(f, " in {module}"),
            (Pass::Backward, module) => write!(f, " in the backward of {module}"),
        }?;
        write!(f, " at {}", self.location())
    }
}

impl Display for SourceKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Parameter => "parameter",
            Self::Buffer => "buffer",
            Self::Attribute => "attribute",
            Self::Input => "input",
            Self::Cast => "cast",
            Self::New => "new tensor",
        })
    }
}
