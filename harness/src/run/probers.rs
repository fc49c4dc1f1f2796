//! Gives an op the constraints and workarounds that are declared for it anywhere.

use opinfo_core::probe::Prober;
use opinfo_core::{Declaration, DeclaredWorkaround, DeviceSettings, Signature};

use super::{Session, panics};
use crate::claims::file::{Claims, Workaround};
use crate::messages;
use crate::suite::catalog::Place;

/// An error says what is wrong with a declaration, at its file and line.
pub fn prober(
    session: &Session,
    claims: &Claims,
    device: &DeviceSettings,
    op: &str,
) -> Result<Prober, String> {
    let Session { suite, settings, .. } = session;
    let registered = suite.declarations.iter().find(|declaration| declaration.name() == op);
    let registered = registered.expect("the catalog was made from these declarations");
    let constraints = claims.constraints.iter().filter(|c| c.is_of(&device.name, op));
    let workarounds = claims.workarounds.iter().filter(|workaround| {
        workaround.is_of(&device.name, op) && !session.turned_off.contains(&workaround.detour.name)
    });
    for workaround in workarounds.clone() {
        check_avoids_skips(session, claims, workaround, &device.name, op)?;
    }
    let on_device = |Workaround { detour, source, .. }: &Workaround| DeclaredWorkaround {
        device: device.name.clone(),
        detour: detour.clone(),
        source: source.clone(),
    };
    let declaration = Declaration {
        constraints: constraints.map(|constraint| constraint.declared.clone()).collect(),
        workarounds: workarounds.map(on_device).collect(),
        ..registered.clone()
    };
    let prober =
        panics::quietly(|| Prober::new(&declaration, device, suite.conventions, &settings.search));
    prober.map_err(|error| {
        let constraints = declaration.constraints.iter().map(|constraint| &constraint.source);
        let mut sources = constraints.chain(declaration.workarounds.iter().map(|w| &w.source));
        match sources.find_map(|at| Some((at, error.strip_prefix(at)?.strip_prefix(": ")?))) {
            Some((at, problem)) => format!("{at}: {op} on {}: {problem}", device.name),
            None => messages::op_error(session, op, None, &error),
        }
    })
}

/// A skip keeps every call of a dtype away from the kernel, those that were cast to it too.
fn check_avoids_skips(
    session: &Session,
    claims: &Claims,
    workaround: &Workaround,
    device: &str,
    op: &str,
) -> Result<(), String> {
    let Workaround { detour, source, .. } = workaround;
    let Some(to) = detour.cast.filter(|_| detour.roles.is_none()) else { return Ok(()) };
    let skip_reason = |place: Place<'_>| {
        let signature = &Signature { dtype: to, ..place.signature.clone() };
        claims.skip_reason(Place { signature, ..place }, &session.conditions.machine)
    };
    match session.places(device, op).filter(|place| workaround.covers(*place)).find_map(skip_reason)
    {
        Some(reason) => Err(format!(
            "{source}: {op} on {device}: workaround {:?} casts to {to}, which is skipped: {reason}",
            detour.name
        )),
        None => Ok(()),
    }
}
