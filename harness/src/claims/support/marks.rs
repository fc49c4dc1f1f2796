//! Decides which mark `SUPPORT.md` shows for each cell.

use opinfo_core::Family;
use opinfo_reports::matrix::{Effect, Grade, InputKind, Mark, MatrixEntry};

use crate::claims::model::{ClaimTable, Claims, KnownEntry};
use crate::suite::{Catalog, CellId, Scope};

/// An entry for each cell of one trial.
pub fn matrix_entries<'a>(
    device: &'a str,
    op: &'a str,
    claims: &Claims,
    catalog: &'a Catalog,
) -> Vec<MatrixEntry<'a>> {
    // An entry for a disclaimed dtype is about a whole device, and does not say which cells fail.
    let known = claims.known.iter().filter(|k| !k.disclaimed && k.scope.has_trial(device, op));
    let known: Vec<&KnownEntry> = known.collect();
    let entry = |id: CellId<'a>| {
        let is_skipped = !catalog.probes_dtype(id)
            || claims.skips.iter().any(|skip| skip.when.is_always() && skip.scope.contains(id));
        let mark = (!is_skipped).then(|| mark_of(id, claims, &known));
        let CellId { pass, signature, .. } = id;
        MatrixEntry { device, op, group: catalog.ops[op].group, pass, signature, mark }
    };
    catalog.cells_of(device, op).map(entry).collect()
}

fn mark_of(id: CellId<'_>, claims: &Claims, known: &[&KnownEntry]) -> Mark {
    let mut sets = claims.table(id.device, id.op).into_iter().flat_map(ClaimTable::sets);
    let claim = sets.find(|set| set.cells.contains(&id.key()));
    let has_workaround = claims.workarounds.iter().any(|workaround| workaround.covers(id));
    let known = known.iter().copied().filter(|known| known.scope.contains(id));

    if claim.is_none() && !has_workaround {
        let explicit = known.filter(|known| lists_explicitly(&known.scope, id));
        let effects = Vec::from_iter(explicit.flat_map(effects));
        let differs =
            effects.iter().any(|effect| effect.is_intended && effect.input == InputKind::Ordinary);
        let mark = Mark::of_effects(effects);
        return if mark.grade.is_broken() || differs { mark } else { Grade::Refused.into() };
    }

    let mut mark = Mark::of_effects(known.flat_map(effects));
    let is_conditional = claim.is_some_and(|claim| !claim.when.is_always());
    let has_constraint = claims.constraints.iter().any(|constraint| {
        constraint.is_of(id.device, id.op) && constraint.declared.covers(id.signature.dtype)
    });
    if is_conditional || has_constraint || has_workaround {
        mark = mark.with_limits();
    }
    if claims.record.is_unjudged(id) { mark.unjudged() } else { mark }
}

/// Whether a scope lists the op, the dtype and the roles of one of its cells.
///
/// Only such an entry can mark an unclaimed cell as broken. An entry that says "`sum` is wrong",
/// without `dtypes`, also covers the dtypes that `sum` simply refuses.
fn lists_explicitly(scope: &Scope, id: CellId<'_>) -> bool {
    let lists_roles = id.signature.with.is_empty() || scope.lists_roles();
    scope.ops.is_some() && scope.dtypes.is_some() && lists_roles
}

/// The effect of each defect that an entry excuses.
fn effects(known: &KnownEntry) -> impl Iterator<Item = Effect> {
    let families = Family::ALL.iter().copied().filter(|&family| known.names_family(family));
    families.flat_map(move |family| {
        let statuses = known.statuses.iter().filter(|status| status.is_defect());
        statuses.map(move |&status| Effect {
            is_intended: known.intended.is_some(),
            ..Effect::new(status, family)
        })
    })
}
