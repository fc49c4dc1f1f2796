//! Collects the problems of single nodes, and groups them by cause for the report.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, Constraint, DType, Signature, Status};

use crate::call::constraints::BadValue;
use crate::cells::{DeviceCells, behavior, fixes};
use crate::report::{
    Blocker, BrokenConstraint, ConstraintPlace, FailingCell, Fix, Mismatch, NodeName, Rejection,
    SourceKind, StrayTensor, Unknown, Warning,
};
use crate::values::{ValueId, Values, trace};

/// Each cell with the nodes that need it, by the cell's op and signature.
type NodesByCell<'r> = BTreeMap<(&'r str, &'r Signature), (&'r Cell, Vec<NodeName>)>;

/// The nodes that need one stray tensor in one other dtype.
struct StrayUses {
    /// Another input of the first node, which has the expected dtype.
    beside: Option<ValueId>,
    nodes: Vec<NodeName>,
}

#[derive(Default)]
pub struct Problems<'r> {
    blocking_cells: NodesByCell<'r>,
    /// The cells that run, but may deserve a warning.
    running_cells: NodesByCell<'r>,
    /// Keyed by the tensor and the dtype that it should have.
    strays: BTreeMap<(ValueId, DType), StrayUses>,
    /// Keyed by the op and the text of the constraint.
    broken_constraints: BTreeMap<(&'r str, String), Vec<ConstraintPlace>>,
    /// Keyed by the reason.
    rejections: BTreeMap<String, Rejection>,
    /// Keyed by the reason.
    unknown: BTreeMap<String, Vec<NodeName>>,
    /// Keyed by the dtype and the bits of the constant.
    out_of_range: BTreeMap<(DType, u64), Warning>,
    /// Why the model is no valid ONNX file. It is filled only for backends that read no such files.
    pub invalid_onnx: BTreeSet<String>,
}

impl<'r> Problems<'r> {
    /// Records that a node needs a cell, with any problem that the cell has.
    pub fn require_cell(&mut self, cells: &DeviceCells<'_>, cell: &'r Cell, node: &NodeName) {
        if behavior::blocks(cell) {
            return add_to_cell(&mut self.blocking_cells, cell, node);
        }
        self.add_running_cell(cell, node);
        if let Some(reason) = cells.why_uncertain(cell) {
            self.add_unknown(reason, node);
        }
    }

    /// A cell of mixed dtypes gets few samples, so most defects of its kernel show only in the plain
    /// cell of its main dtype. This records those, and returns that cell.
    pub fn consult_plain_cell(
        &mut self,
        cells: &DeviceCells<'r>,
        cell: &Cell,
        node: &NodeName,
    ) -> Option<&'r Cell> {
        let plain = cells.get(&cell.op, &Signature::plain(cell.signature.dtype));
        let plain =
            plain.filter(|plain| behavior::runs(plain) && plain.signature != cell.signature)?;
        // Where only indices or a mask differ, both cells compute alike, so the plain one can block.
        // Otherwise it can only warn.
        match cell.signature.with.keys().all(|role| role == "index" || role == "mask") {
            _ if behavior::blocks(cell) => {}
            true => self.require_cell(cells, plain, node),
            false => self.add_running_cell(plain, node),
        }
        Some(plain)
    }

    pub fn add_running_cell(&mut self, cell: &'r Cell, node: &NodeName) {
        if cell.status != Status::Ok || cell.workaround.is_some() {
            add_to_cell(&mut self.running_cells, cell, node);
        }
    }

    pub fn add_stray(&mut self, id: ValueId, to: DType, beside: Option<ValueId>, node: &NodeName) {
        let uses = self.strays.entry((id, to)).or_insert(StrayUses { beside, nodes: vec![] });
        add_once(&mut uses.nodes, node);
    }

    pub fn add_broken_constraint(
        &mut self,
        op: &'r str,
        constraint: &Constraint,
        BadValue { kind, name, value, nearest }: BadValue,
        node: &NodeName,
    ) {
        let places = self.broken_constraints.entry((op, constraint.to_string())).or_default();
        if places.last().is_none_or(|last| last.node != *node) {
            let (node, fix) = (node.clone(), Fix::Change { nearest });
            places.push(ConstraintPlace { node, kind, name, value, fix });
        }
    }

    /// `fix` is called only for the first node with this reason.
    pub fn add_rejection(
        &mut self,
        reason: String,
        fix: impl FnOnce() -> Option<Fix>,
        node: &NodeName,
    ) {
        let new = |reason: &String| Rejection { reason: reason.clone(), nodes: vec![], fix: fix() };
        add_once(&mut self.rejections.entry(reason).or_insert_with_key(new).nodes, node);
    }

    /// Records a constant that becomes `rounded`, which is zero or not finite, in `dtype`.
    pub fn add_out_of_range(&mut self, constant: f64, dtype: DType, rounded: f64, node: &NodeName) {
        let under_script = match dtype {
            DType::F16 => ", or the nearest f16 that is finite and not zero under float16.py",
            _ => "",
        };
        let warning = self.out_of_range.entry((dtype, constant.to_bits())).or_insert(Warning {
            op: "constant".into(),
            signature: Signature::plain(dtype),
            constant: Some(constant),
            nodes: vec![],
            defects: vec![],
            remarks: vec![format!("it becomes {rounded} in a cast{under_script}")],
            fix: None,
        });
        add_once(&mut warning.nodes, node);
    }

    pub fn add_unknown(&mut self, reason: String, node: &NodeName) {
        add_once(self.unknown.entry(reason).or_default(), node);
    }

    pub fn has_strays(&self) -> bool {
        !self.strays.is_empty()
    }

    /// The three lists of the report, with a fix for each entry that has one.
    pub fn into_lists(
        self,
        values: &Values<'_>,
        cells: &DeviceCells<'_>,
    ) -> (Vec<Blocker>, Vec<Unknown>, Vec<Warning>) {
        let mut blockers = mismatches(self.strays, values, cells);
        for (cell, nodes) in self.blocking_cells.into_values() {
            blockers.push(cell_blocker(cell, nodes, cells));
        }
        blockers.extend(self.rejections.into_values().map(Blocker::Rejected));
        for ((op, constraint), places) in self.broken_constraints {
            let op = op.to_owned();
            blockers.push(Blocker::Constraint(BrokenConstraint { op, constraint, places }));
        }
        let unknown = self.unknown.into_iter().map(|(reason, nodes)| Unknown { reason, nodes });
        let mut warnings: Vec<Warning> = self.out_of_range.into_values().collect();
        for (cell, nodes) in self.running_cells.into_values() {
            warnings.extend(cell_warning(cell, nodes, cells));
        }
        (blockers, unknown.collect(), warnings)
    }
}

fn add_to_cell<'r>(by_cell: &mut NodesByCell<'r>, cell: &'r Cell, node: &NodeName) {
    let (_, nodes) = by_cell.entry((&cell.op, &cell.signature)).or_insert((cell, Vec::new()));
    add_once(nodes, node);
}

/// Nodes are visited one at a time, so a node that is already in the list is its last.
fn add_once(nodes: &mut Vec<NodeName>, node: &NodeName) {
    if nodes.last() != Some(node) {
        nodes.push(node.clone());
    }
}

fn cell_blocker(cell: &Cell, nodes: Vec<NodeName>, cells: &DeviceCells<'_>) -> Blocker {
    let finding = behavior::blocking_finding(cell);
    let failing = FailingCell {
        op: cell.op.clone(),
        signature: cell.signature.clone(),
        status: finding.map_or(cell.status, |finding| finding.status),
        message: finding.map(|finding| finding.message.clone()).unwrap_or_default(),
        nodes,
        fix: fixes::for_blocking_cell(cells, cell),
    };
    match failing.status {
        Status::Wrong => Blocker::Wrong(failing),
        _ => Blocker::Refused(failing),
    }
}

/// Returns `None` if the cell has nothing that could affect a valid model.
fn cell_warning(cell: &Cell, nodes: Vec<NodeName>, cells: &DeviceCells<'_>) -> Option<Warning> {
    let (defects, remark) = (behavior::defects(cell), behavior::workaround_remark(cell));
    (!defects.is_empty() || remark.is_some()).then(|| Warning {
        op: cell.op.clone(),
        signature: cell.signature.clone(),
        constant: None,
        nodes,
        fix: fixes::for_defects(cells, cell).filter(|_| !defects.is_empty()),
        defects,
        remarks: remark.into_iter().collect(),
    })
}

/// Traces each stray tensor, and groups those that share both dtypes and the kind of source.
fn mismatches(
    strays: BTreeMap<(ValueId, DType), StrayUses>,
    values: &Values<'_>,
    cells: &DeviceCells<'_>,
) -> Vec<Blocker> {
    let name = |id: ValueId| values[id].name.to_owned();
    let mut groups: BTreeMap<_, (Vec<ValueId>, Vec<StrayTensor>)> = BTreeMap::new();
    for ((id, expected), StrayUses { beside, nodes }) in strays {
        let sources = trace::sources(values, id);
        let origin = sources.iter().map(|source| source.kind).min().unwrap_or(SourceKind::Node);
        let found = values[id].dtype().expect("only a tensor of a known dtype is stray");
        let (ids, strays) = groups.entry((origin, found, expected)).or_default();
        ids.push(id);
        strays.push(StrayTensor { tensor: name(id), nodes, beside: beside.map(name), sources });
    }
    let mismatch = |((origin, found, expected), (ids, strays)): (_, (Vec<_>, _))| {
        let tensors = trace::fewest_casts(values, &ids).into_iter().map(name).collect();
        let runs = cells.runs("cast", &Signature::plain(found).with("to", expected));
        let fix = Fix::Cast { tensors, to: expected, runs };
        Blocker::Mismatch(Mismatch { found, expected, origin, strays, fix })
    };
    groups.into_iter().map(mismatch).collect()
}
