//! A call of a standard op that a program has made, which is no sample of any cell.

use serde::{Deserialize, Serialize};

use super::slabs::Cut;
use super::{CellJudge, Symptom, Verdict};
use crate::backend::conventions::Rule;
use crate::backend::{Device, DeviceSettings};
use crate::call::{Attr, Attrs, Call, Input, Pass, Signature};
use crate::declare::described::{BareAttrs, LimitForm};
use crate::declare::{Declaration, Limit, OpKind};
use crate::op::{Case, Op, RoleKind, Samples};
use crate::result::Status;
use crate::tensor::{DType, Tensor};

/// The call without its values.
#[derive(Debug, Deserialize)]
pub struct ObservedCall {
    /// The name of the standard op.
    pub op: String,
    /// The operands, in the op's order.
    pub operands: Vec<ObservedOperand>,
    /// The attributes.
    pub attrs: BareAttrs,
}

/// One operand of an [`ObservedCall`].
#[derive(Debug, Deserialize)]
pub struct ObservedOperand {
    /// The op's name for it.
    pub name: String,
    /// The program's name for it, if it is a weight.
    pub weight: Option<String>,
    /// Its dtype.
    pub dtype: DType,
    /// Its shape.
    pub shape: Vec<usize>,
    /// Its strides, in elements.
    pub strides: Vec<usize>,
}

/// The verdict on an [`ObservedCall`].
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "verdict", content = "message", rename_all = "snake_case")]
pub enum Observation {
    /// The results are right.
    Right,
    /// They are close to right, as the message says.
    Imprecise(String),
    /// They are wrong, as the message says.
    Wrong(String),
    /// The op does not describe the call, or its bound tells nothing.
    NotCovered,
    /// Even a slab of the call has more elements than the caller allows.
    TooLarge,
}

impl ObservedCall {
    /// The signature of the cell that the call belongs to.
    pub fn signature(&self, op: &Op) -> Signature {
        let role_of = |name: &String| op.roles.iter().find(|role| role.operands.contains(name));
        let is_data = |operand: &&ObservedOperand| {
            op.interface.operand(&operand.name).is_some_and(|described| described.is_data())
        };
        let main = self.operands.iter().filter(is_data).min_by_key(|o| role_of(&o.name).is_some());
        let target = match self.attrs.0.find("to") {
            Some(&Attr::DType(to)) => Some(to),
            _ => None,
        };
        let mut signature =
            Signature::plain(main.map(|main| main.dtype).or(target).unwrap_or(DType::F32));
        for role in &op.roles {
            let usual = match role.kind {
                RoleKind::Index => DType::I64,
                RoleKind::Mask => DType::Bool,
                _ => signature.dtype,
            };
            let members = self.operands.iter().filter(|o| role.operands.contains(&o.name));
            let own = members.map(|operand| operand.dtype).find(|&dtype| dtype != usual);
            if let Some(dtype) = if role.kind == RoleKind::Target { target } else { own } {
                signature = signature.with(&role.name, dtype);
            }
        }
        signature
    }

    /// Whether a library's API with this limit can express the call.
    pub fn is_within(&self, op: &Op, limit: &LimitForm, results: usize) -> bool {
        let limit = Limit::from(limit.clone());
        limit.admits(&self.case(op)) && limit.output_count().is_none_or(|count| results <= count)
    }

    /// Judges the op's first outputs. `is_random` says whether the operands' values vary as drawn
    /// ones do. No slab of more than `most_elements` is judged.
    pub fn judge(
        &self,
        op: &Op,
        (device, rules): (&str, &[Rule]),
        (operands, results): (Vec<Tensor>, Vec<Tensor>),
        is_random: bool,
        most_elements: usize,
    ) -> Observation {
        let mut declaration = Declaration::new(op.clone(), OpKind::Standard, String::new());
        declaration.limits.push(Limit::outputs(results.len()));
        let (device, signature) = (DeviceSettings::from(Device::new(device)), self.signature(op));
        let judge = CellJudge::new(&declaration, &device, rules, Pass::Forward, &signature);
        let case = self.case(op);
        let has_its_dtype = |operand: &ObservedOperand| {
            let described = op.interface.operand(&operand.name);
            described.is_some_and(|own| judge.dtypes().of_operand(own) == operand.dtype)
        };
        if case.output_shapes().is_err() || !self.operands.iter().all(has_its_dtype) {
            return Observation::NotCovered;
        }
        let outputs = Vec::from_iter(results.into_iter().map(Some));
        let cut = Cut::thinnest(&case, &outputs);
        if cut.as_ref().map_or(case.size(), |cut| cut.slab_of(&case).size()) > most_elements {
            return Observation::TooLarge;
        }
        let inputs =
            self.operands.iter().zip(operands).map(|(o, tensor)| Input::new(&o.name, tensor));
        let mut call = Call::new(&self.op, signature.dtype, inputs.collect(), case.attrs.clone());
        let as_given = observe(&judge, &call, &outputs, cut.as_ref(), is_random);

        // A library may round a scalar to the dtype before it computes.
        let rounded = with_rounded_scalars(op, &call.attrs, signature.dtype);
        let has_failed = matches!(as_given, Observation::Wrong(_) | Observation::Imprecise(_));
        if !has_failed || rounded == std::mem::replace(&mut call.attrs, rounded.clone()) {
            return as_given;
        }
        match observe(&judge, &call, &outputs, cut.as_ref(), is_random) {
            Observation::Right => Observation::Right,
            _ => as_given,
        }
    }

    fn case(&self, op: &Op) -> Case {
        let mut samples = Samples::new(op);
        let case = samples.basic("observed");
        for operand in &self.operands {
            case.operand(&operand.name, &operand.shape);
        }
        self.attrs.0.iter().for_each(|(name, value)| case.attrs.set(name, value.clone()));
        case.clone()
    }
}

fn with_rounded_scalars(op: &Op, attrs: &Attrs, dtype: DType) -> Attrs {
    let mut rounded = attrs.clone();
    for (name, value) in attrs.iter() {
        if let Attr::Float(value) = value {
            rounded.set(name, op.scalar_in(dtype, *value).into());
        }
    }
    rounded
}

/// The verdict on the worst slab. The call is right if no slab fails and some could be judged.
fn observe(
    judge: &CellJudge<'_>,
    call: &Call,
    outputs: &[Option<Tensor>],
    cut: Option<&Cut>,
    is_random: bool,
) -> Observation {
    let compare = |call: &Call, outputs: &[Option<Tensor>], place: String| {
        match judge.compare(call, outputs, is_random, None) {
            Ok(Verdict::Right(_)) => Observation::Right,
            Ok(Verdict::Failed(failure)) => match (failure.status, failure.symptom) {
                // Which dtype a result has is the library's choice.
                (_, Symptom::DType(..) | Symptom::Accepted) => Observation::NotCovered,
                (Status::Imprecise, _) => Observation::Imprecise(failure.message + &place),
                _ => Observation::Wrong(failure.message + &place),
            },
            _ => Observation::NotCovered,
        }
    };
    let Some(cut) = cut else { return compare(call, outputs, String::new()) };
    let mut worst = Observation::NotCovered;
    for start in cut.starts() {
        let place = format!(", in the part from {start} on along axis {}", cut.axis());
        worst = match (worst, compare(&cut.call(call, start), &cut.outputs(outputs, start), place))
        {
            (_, wrong @ Observation::Wrong(_)) => return wrong,
            (earlier @ Observation::Imprecise(_), _) | (earlier, Observation::NotCovered) => {
                earlier
            }
            (_, later) => later,
        };
    }
    worst
}
