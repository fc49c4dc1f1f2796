//! Reads `[[workaround]]` entries.

use std::collections::BTreeSet;

use opinfo_core::{DType, Detour, Pass, parse_dtypes};

use super::entries;
use super::node::Node;
use crate::suite::catalog::{Catalog, Place};

const KEYS: &[&str] = &[
    "name",
    "reason",
    "ops",
    "devices",
    "dtypes",
    "targets",
    "cast",
    "roles",
    "switch",
    "accept_loss",
];

/// A workaround with the ops and devices that it spans.
pub struct Workaround {
    pub detour: Detour,
    pub ops: BTreeSet<String>,
    pub devices: BTreeSet<String>,
    /// `file:line`
    pub source: String,
    /// Its place among the file's `[[workaround]]` entries. `None` is in the code.
    pub entry: Option<usize>,
}

impl Workaround {
    pub fn is_of(&self, device: &str, op: &str) -> bool {
        self.ops.contains(op) && self.devices.contains(device)
    }

    pub fn covers(&self, place: Place<'_>) -> bool {
        place.pass == Pass::Forward
            && self.is_of(place.device, place.op)
            && self.detour.covers(place.signature)
    }

    pub fn places<'a>(&'a self, catalog: &'a Catalog) -> impl Iterator<Item = Place<'a>> {
        let trials = catalog.trials().filter(|(device, op)| self.is_of(device, op));
        trials.flat_map(|(device, op)| catalog.places(device, op)).filter(|p| self.covers(*p))
    }
}

pub(super) fn read(node: Node<'_>, entry: usize, catalog: &Catalog) -> Result<Workaround, String> {
    let fields = node.fields(KEYS)?;
    for key in ["ops", "devices", "dtypes"] {
        fields.required(key)?;
    }
    let scope = entries::scope(&fields, catalog, None)?;
    let dtype = |node: Node<'_>| node.text()?.parse::<DType>().map_err(|error| node.error(error));
    let cast = fields.get("cast").map(dtype).transpose()?;
    if cast.is_some() == fields.flag("switch")? {
        return Err(node.error("a workaround has either `cast = \"DTYPE\"` or `switch = true`"));
    }
    let role = |name: &str| Ok::<_, String>([name.trim().to_lowercase()]);
    let detour = Detour {
        name: fields.required("name")?.text()?.trim().to_owned(),
        reason: entries::reason(&fields)?,
        dtypes: scope.dtypes.into_iter().flatten().collect(),
        targets: fields.list("targets", parse_dtypes)?.map(Vec::from_iter),
        cast,
        roles: fields.list("roles", role)?.map(Vec::from_iter),
        accepts_loss: fields.flag("accept_loss")?,
    };
    let (ops, devices) = (scope.ops.unwrap_or_default(), scope.devices.unwrap_or_default());
    Ok(Workaround { detour, ops, devices, source: node.source(), entry: Some(entry) })
}
