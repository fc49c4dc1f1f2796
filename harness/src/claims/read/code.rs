//! Gathers the claims, skips, constraints and workarounds that ops declare in the code.

use opinfo_core::{CodeClaim, Family};

use super::cells::checked_cells;
use super::constraint::add_constraint;
use super::error::ClaimsError;
use crate::claims::model::{
    ClaimList, ClaimTable, Claims, ConstraintEntry, RuleEntry, SkipEntry, When, WorkaroundEntry,
};
use crate::suite::{Catalog, Location, Scope};

pub fn claims_in_code(catalog: &Catalog) -> Result<Claims, ClaimsError> {
    let gated_families = Family::ALL.iter().copied().collect();
    let rules =
        catalog.rules.iter().map(|rule| RuleEntry { rule: rule.clone(), limits: Vec::new() });
    let mut claims = Claims { gated_families, rules: rules.collect(), ..Claims::default() };
    for (name, op) in &catalog.ops {
        for claim in &op.claims {
            add_claim(&mut claims, claim, name, catalog)?;
        }
        claims.skips.extend(op.skips.iter().map(|skip| SkipEntry {
            reason: skip.reason.clone(),
            scope: Scope {
                devices: Some([skip.device.clone()].into()),
                ops: Some([name.clone()].into()),
                ..Scope::of_dtypes(skip.dtypes.iter().copied().collect())
            },
            when: When::default(),
        }));
        for declared in op.constraints.iter().cloned() {
            let constraint = ConstraintEntry { op: name.clone(), declared, entry: None };
            add_constraint(&mut claims.constraints, constraint)?;
        }
        claims.workarounds.extend(op.workarounds.iter().map(|declared| WorkaroundEntry {
            workaround: declared.workaround.clone(),
            ops: [name.clone()].into(),
            devices: [declared.device.clone()].into(),
            source: declared.source.clone(),
            entry: None,
        }));
    }
    Ok(claims)
}

fn add_claim(
    claims: &mut Claims,
    claim: &CodeClaim,
    op: &str,
    catalog: &Catalog,
) -> Result<(), ClaimsError> {
    let CodeClaim { device, pass, signatures, source, .. } = claim;
    let named = signatures.iter().map(|signature| (*pass, signature.clone()));
    let cells = checked_cells(named, op, catalog)
        .map_err(|problem| ClaimsError::new(Location::of_source(source), problem))?;
    let table = claims.tables.entry((device.clone(), op.to_owned()));
    let table =
        table.or_insert_with(|| ClaimTable { source: source.clone(), ..Default::default() });
    let list = signatures.first().map_or(ClaimList::of_plain(*pass), |s| ClaimList::of(*pass, s));
    table.sources.entry(list).or_insert_with(|| source.clone());
    table.always.cells.extend(cells);
    Ok(())
}
