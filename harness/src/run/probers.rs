//! Gives an op the constraints and workarounds that are declared for it anywhere.

use opinfo_core::probe::Prober;
use opinfo_core::{Declaration, DeclaredWorkaround, DeviceSettings};

use super::{Session, panics};
use crate::claims::{Claims, Workaround};
use crate::wording;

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
            None => wording::op_error(session, op, None, &error),
        }
    })
}
