//! Checks the workarounds of an op, and finds those that a cell's calls go through.

use super::{SetupError, SetupProblem, WorkaroundMistake};
use crate::call::Signature;
use crate::declare::{DeclaredWorkaround, Workaround};
use crate::names::UnknownName;
use crate::op::{Op, Role, RoleKind};
use crate::tensor::DType;

/// The role of the data that no other role names.
const INPUT: &str = "input";

/// The signature that the kernel sees when `roles` of `from` are cast to `to`. `None` casts all
/// data, and leaves indices and masks alone.
pub(super) fn cast_signature(
    op: &Op,
    from: &Signature,
    roles: Option<&[String]>,
    to: DType,
) -> Signature {
    let is_cast = |name: &str, is_data: bool| {
        roles.map_or(is_data, |roles| roles.iter().any(|role| role_named(op, role) == Some(name)))
    };
    let mut signature =
        Signature { dtype: if is_cast(INPUT, true) { to } else { from.dtype }, ..from.clone() };
    for role in castable_roles(op) {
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

/// The roles that a workaround can cast. The target of the op `cast` is no operand, and codes mean
/// something else in another dtype.
fn castable_roles(op: &Op) -> impl Iterator<Item = &Role> {
    op.roles.iter().filter(|role| !role.kind.is_required() && role.kind != RoleKind::Other)
}

/// The role that a user means by `name`: the role of that name, or the role of that operand.
fn role_named<'a>(op: &'a Op, name: &str) -> Option<&'a str> {
    let role = castable_roles(op)
        .find(|role| role.name == name || role.operands.iter().any(|operand| operand == name));
    let is_input =
        name == INPUT || op.interface.operands.iter().any(|operand| operand.name == name);
    role.map(|role| role.name.as_str()).or(is_input.then_some(INPUT))
}

/// One workaround on the way from a cell to the kernel.
pub(super) struct Step<'a> {
    pub workaround: &'a Workaround,
    /// The signature of a call that has gone through the workaround.
    pub leads_to: Signature,
}

/// The workarounds that the calls of a cell go through, in order. A cast can lead to a signature
/// that another workaround covers. A switch ends the chain.
pub(super) fn follow<'a>(
    op: &Op,
    workarounds: &'a [DeclaredWorkaround],
    from: &Signature,
) -> Result<Vec<Step<'a>>, SetupError> {
    let mut steps: Vec<Step<'_>> = Vec::new();
    let mut signature = from.clone();
    loop {
        let mut covering =
            workarounds.iter().filter(|declared| declared.workaround.covers(&signature));
        let Some(first) = covering.next() else { return Ok(steps) };
        let workaround = &first.workaround;
        if let Some(second) = covering.next() {
            let problem = SetupProblem::OverlappingWorkarounds {
                name: second.workaround.name.clone(),
                signature,
                other: workaround.name.clone(),
                other_location: first.source.clone(),
            };
            return Err(SetupError::at(&second.source, problem));
        }
        let Some(to) = workaround.cast else {
            steps.push(Step { workaround, leads_to: signature });
            return Ok(steps);
        };
        signature = cast_signature(op, &signature, workaround.roles.as_deref(), to);
        let is_cycle = signature == *from || steps.iter().any(|step| step.leads_to == signature);
        steps.push(Step { workaround, leads_to: signature.clone() });
        if is_cycle {
            let steps = steps.into_iter().map(|step| (step.workaround.name.clone(), step.leads_to));
            let problem =
                SetupProblem::WorkaroundCycle { from: from.clone(), steps: steps.collect() };
            return Err(SetupError::at(&first.source, problem));
        }
    }
}

/// Checks one workaround against its op.
pub(super) fn check(op: &Op, declared: &DeclaredWorkaround) -> Result<(), SetupError> {
    use WorkaroundMistake::*;
    let Workaround { name, reason, dtypes, targets, cast, roles, .. } = &declared.workaround;
    let error = |problem| Err(SetupError::at(&declared.source, problem));
    let mistake = |mistake| error(SetupProblem::Workaround { name: name.clone(), mistake });
    let is_name_char = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let is_cast_op = op.roles.iter().any(|role| role.kind == RoleKind::Target);
    let checks = [
        (name.is_empty() || !name.chars().all(is_name_char), BadName),
        (reason.trim().is_empty(), NoReason),
        (dtypes.is_empty() || targets.as_ref().is_some_and(Vec::is_empty), NoDType),
        (cast.is_none() && roles.is_some(), SwitchWithRoles),
        (roles.as_ref().is_some_and(Vec::is_empty), NoRole),
        (targets.is_some() && !is_cast_op, TargetsWithoutCast),
    ];
    if let Some((_, made)) = checks.into_iter().find(|(is_made, _)| *is_made) {
        return mistake(made);
    }
    for given in roles.iter().flatten() {
        let Some(role) = role_named(op, given) else {
            let valid = castable_roles(op).map(|role| role.name.as_str()).chain([INPUT]);
            return error(SetupProblem::UnknownRole(UnknownName::new("role", given, valid)));
        };
        let is_index =
            op.roles.iter().any(|known| known.name == role && known.kind == RoleKind::Index);
        if is_index && cast.is_some_and(|to| !DType::INTS.contains(&to)) {
            return mistake(FloatIndices);
        }
    }
    Ok(())
}
