//! Gathers the claims of the code and of the file, and checks them against the catalog.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use opinfo_core::{DeclaredConstraint, Family, Pass, Signature, UnknownName, parse_dtypes};
use opinfo_reports::text::short_list;

use super::node::{Fields, File, Node};
use super::{
    Claims, FORMAT, OpConstraint, Part, Section, Skip, Table, When, Workaround, constraints,
    entries, workarounds,
};
use crate::suite::catalog::{BoundOp, Catalog, CellKey, resolve};
use crate::suite::scope::{Scope, With};
use opinfo_reports::files::with_plain_lines;

const KEYS: &[&str] = &["format", "gate", "op", "workaround", "known", "skip"];
/// Of one op on one device. Each is compared with every other, and gets samples of its own.
const MOST_CONSTRAINTS: usize = 100;

impl Claims {
    /// `text` is that of the claims file at `path`; it is blank where there is none.
    pub fn read(text: &str, path: &Path, catalog: &Catalog) -> Result<Self, String> {
        let mut claims = Self::of_code(catalog)?;
        let text = with_plain_lines(text);
        let file = File::parse(&text, path)?;
        if file.root().members()?.is_empty() {
            return Ok(claims);
        }
        check_format(file.root())?;
        let fields = file.root().fields(KEYS)?;
        if let Some(gate) = fields.get("gate") {
            claims.gate = gate.names(entries::family)?;
        }
        for ops in fields.spellings("op") {
            for op in ops.members()? {
                claims.read_op(op, op.key.trim(), &[ops.key, op.key], catalog)?;
            }
        }
        for (entry, node) in fields.entries("workaround")?.into_iter().enumerate() {
            claims.workarounds.push(workarounds::read(node, entry, catalog)?);
        }
        for node in fields.entries("known")? {
            claims.known.push(entries::known(node, catalog)?);
        }
        for node in fields.entries("skip")? {
            claims.skips.push(entries::skip(node, catalog)?);
        }
        Ok(claims)
    }

    fn of_code(catalog: &Catalog) -> Result<Self, String> {
        let (mut tables, mut skips) = (BTreeMap::new(), Vec::new());
        for (name, op) in &catalog.ops {
            for claim in &op.claims {
                let here = claim.source.clone();
                let named = claim.signatures.iter().map(|s| (claim.pass, s.clone())).collect();
                let cells =
                    existing(named, name, op).map_err(|error| format!("{here}: {error}"))?;
                let table = tables.entry((claim.device.clone(), name.clone()));
                let table = table.or_insert_with(|| Table::new(None, here.clone()));
                let plain = Signature::plain(opinfo_core::DType::F32);
                let section = Section::of(claim.pass, claim.signatures.first().unwrap_or(&plain));
                table.sources.entry(section).or_insert(here);
                table.parts[0].cells.extend(cells);
            }
            skips.extend(op.skips.iter().map(|skip| Skip {
                reason: skip.reason.clone(),
                scope: Scope {
                    passes: Pass::ALL.iter().copied().collect(),
                    with: With::Any,
                    dtypes: Some(skip.dtypes.iter().copied().collect()),
                    devices: Some([skip.device.clone()].into()),
                    ops: Some([name.clone()].into()),
                },
                when: When::default(),
            }));
        }
        let mut claims = Self {
            tables,
            known: Vec::new(),
            skips,
            constraints: Vec::new(),
            workarounds: Vec::new(),
            gate: Family::ALL.iter().copied().collect(),
            record: Default::default(),
        };
        for (name, op) in &catalog.ops {
            op.constraints.iter().try_for_each(|c| claims.constrain(name, c.clone(), None))?;
            claims.workarounds.extend(op.workarounds.iter().map(|declared| Workaround {
                detour: declared.detour.clone(),
                ops: [name.clone()].into(),
                devices: [declared.device.clone()].into(),
                source: declared.source.clone(),
                entry: None,
            }));
        }
        Ok(claims)
    }

    fn constrain(
        &mut self,
        op: &str,
        declared: DeclaredConstraint,
        entry: Option<usize>,
    ) -> Result<(), String> {
        let constraint = OpConstraint { op: op.to_owned(), declared, entry };
        constraint.check_among(&self.constraints)?;
        self.constraints.push(constraint);
        Ok(())
    }

    /// Under an op stand its devices and, in the nested spelling, its variants.
    fn read_op(
        &mut self,
        node: Node<'_>,
        name: &str,
        keys: &[&str],
        catalog: &Catalog,
    ) -> Result<(), String> {
        let op = catalog.op_named(name);
        let variants = || catalog.variants_of(name).collect::<Vec<_>>();
        if let Err(error) = &op
            && variants().is_empty()
        {
            return Err(node.error(error));
        }
        for member in node.members()? {
            let keys = [keys, &[member.key]].concat();
            if let Ok(device) = resolve("device", member.key, catalog.devices.keys()) {
                let op = op.clone().map_err(|error| member.error(error))?;
                self.read_table(member, device, op, &keys, catalog)?;
            } else if let Ok(variant) = resolve("variant", member.key, variants()) {
                self.read_op(member, &format!("{name}.{variant}"), &keys, catalog)?;
            } else {
                let variants = variants();
                let what = if variants.is_empty() { "device" } else { "device or variant" };
                let valid = catalog.devices.keys().map(|name| &**name).chain(variants);
                return Err(member.error(UnknownName::new(what, member.key, valid)));
            }
        }
        Ok(())
    }

    fn read_table(
        &mut self,
        node: Node<'_>,
        device: &str,
        op: &str,
        keys: &[&str],
        catalog: &Catalog,
    ) -> Result<(), String> {
        if let Some(first) = self.table(device, op) {
            let place = if first.keys.is_some() { "twice in this file" } else { "in the code too" };
            return Err(node.error(format_args!(
                "{op} on {device} is claimed {place}, at {}; keep one of the two",
                first.source
            )));
        }
        let fields = node.fields(&["dtypes", "backward", "mixed", "also", "constraints"])?;
        let keys = keys.iter().map(|&key| key.to_owned()).collect();
        let mut table = Table::new(Some(keys), node.source());
        for section in Section::ALL {
            table.sources.extend(fields.get(section.key()).map(|node| (section, node.source())));
        }
        table.parts[0] = part(&fields, op, catalog)?;
        for also in fields.entries("also")? {
            let fields = also.fields(&["when", "dtypes", "backward", "mixed"])?;
            let when = When::read(Some(fields.required("when")?))?;
            table.parts.push(Part { when, ..part(&fields, op, catalog)? });
        }
        for (entry, node) in fields.entries("constraints")?.into_iter().enumerate() {
            if entry == MOST_CONSTRAINTS {
                let limit =
                    format_args!("more than {MOST_CONSTRAINTS} constraints, which is the limit");
                return Err(node.error(format_args!("{op} on {device} has {limit}")));
            }
            self.constrain(op, constraints::read(node, device)?, Some(entry))?;
        }
        self.tables.insert((device.to_owned(), op.to_owned()), table);
        Ok(())
    }
}

impl Table {
    fn new(keys: Option<Vec<String>>, source: String) -> Self {
        Self { keys, source, sources: BTreeMap::new(), parts: vec![Part::default()] }
    }
}

/// Comes before every other check, since a newer file may have keys that are unknown here.
fn check_format(root: Node<'_>) -> Result<(), String> {
    let members = root.members()?;
    let Some(node) = members.iter().find(|node| node.key.trim().eq_ignore_ascii_case("format"))
    else {
        root.fields(KEYS)?;
        return Err(root.error(format_args!("the file must start with `format = {FORMAT}`")));
    };
    match node.integer()? {
        FORMAT => Ok(()),
        number @ ..FORMAT => {
            Err(node.error(format_args!("there is no format {number}; use {FORMAT}")))
        }
        number => Err(node.error(format_args!(
            "the file has format {number}, but this opinfo reads only format {FORMAT}; update opinfo"
        ))),
    }
}

fn part(fields: &Fields<'_>, name: &str, catalog: &Catalog) -> Result<Part, String> {
    let op = &catalog.ops[name];
    let mut part = Part::default();
    for (key, pass) in [("dtypes", Pass::Forward), ("backward", Pass::Backward)] {
        let Some(node) = fields.get(key) else { continue };
        let named = node.names(parse_dtypes)?.into_iter().map(|d| (pass, Signature::plain(d)));
        part.cells.extend(existing(named.collect(), name, op).map_err(|error| node.error(error))?);
    }
    for node in fields.entries("mixed")? {
        let fields = node.fields(&["dtypes", "with", "pass"])?;
        let (_, with) = (fields.required("dtypes")?, fields.required("with")?);
        let scope = entries::scope(&fields, catalog, Some(name))?;
        if !matches!(scope.with, With::Roles(_)) {
            return Err(
                with.error("a mixed claim names roles, as in `with = { params = [\"f32\"] }`")
            );
        }
        let units = scope.units();
        let named = units.iter().filter_map(Scope::cell);
        part.cells.extend(existing(named.collect(), name, op).map_err(|error| node.error(error))?);
        part.mixed.push(scope);
    }
    Ok(part)
}

/// Checks that an op has the cells that a claim names. A list of pairs may run across those of
/// one dtype with itself, which are no mixed signatures; they are left out.
fn existing(named: Vec<CellKey>, name: &str, op: &BoundOp) -> Result<BTreeSet<CellKey>, String> {
    let (cells, absent): (BTreeSet<_>, BTreeSet<_>) =
        named.into_iter().partition(|key| op.cells.contains(key));
    let is_diagonal = |s: &Signature| !s.with.is_empty() && s.with.values().all(|&d| d == s.dtype);
    match absent.iter().find(|(_, signature)| cells.is_empty() || !is_diagonal(signature)) {
        Some((pass, signature)) => Err(no_such_cell(*pass, signature, name, op)),
        None => Ok(cells),
    }
}

fn no_such_cell(pass: Pass, signature: &Signature, name: &str, op: &BoundOp) -> String {
    if let Some(role) = signature.with.keys().find(|role| !op.roles.contains(*role)) {
        return format!("{name}: {}", UnknownName::new("role", role, &op.roles));
    }
    let in_pass: Vec<_> = op.cells.iter().filter(|key| key.0 == pass).map(|key| &key.1).collect();
    let alike = in_pass.iter().filter(|other| other.with.keys().eq(signature.with.keys()));
    let mut alike: Vec<_> = alike.collect();
    alike.sort_by_key(|other| other.dtype != signature.dtype);
    if in_pass.is_empty() {
        format!(
            "{name} has no backward cells to claim: that takes an op with a gradient, and autograd \
             or `.run_backward(..)`"
        )
    } else if alike.is_empty() {
        format!("{name} has no {pass} signature {signature}; it has {} and the like", in_pass[0])
    } else {
        let valid = short_list(alike, 8);
        format!("{name} has no {pass} signature {signature}; it has {valid}")
    }
}
