//! Checks whether ONNX Runtime would load a node under the model's own operator set.
//!
//! Other backends do not read ONNX files. For them, a node that ONNX forbids only adds a note.

use opinfo_core::{Cell, DType};
use opinfo_onnx_table::{Direction, NodeInput, entries};

use super::walker::{Visit, Walker};
use crate::call::opset_rules;
use crate::onnx::{KERNELS, Schema, TypedNode};
use crate::report::Fix;
use crate::values::{ElementType, Value};

impl<'m> Walker<'_, 'm, '_> {
    /// Checks a node once its inputs are cast and its outputs are known.
    pub(super) fn check_loading(&mut self, visit: Visit<'_, 'm>, outputs: &[Value<'m>]) {
        let Some(operator) = visit.node.onnx_operator() else { return };
        if let Some(reason) = self.why_version_is_unknown() {
            return self.add_unknown(visit.id, reason);
        }
        // The runtime turns a `Constant` into a weight before it looks at any schema.
        if operator == "Constant" || Schema::versions(operator).is_empty() {
            return;
        }
        let around = self.conversion.dtype_around(visit.node);
        let before_cast_back = |value: &Value<'_>| {
            value.dtype().map(|dtype| if Some(dtype) == around { DType::F32 } else { dtype })
        };
        let typed = TypedNode {
            operator,
            inputs: self.input_dtypes(visit),
            outputs: outputs.iter().map(before_cast_back).collect(),
        };
        self.check_dtypes_load(visit, &typed);
        if self.cells.is_onnx_runtime() {
            self.check_form(visit);
            outputs.iter().for_each(|output| self.check_declaration(visit, output));
        }
    }

    /// Why the tables do not cover the model's operator set or IR version, if they do not.
    fn why_version_is_unknown(&self) -> Option<String> {
        let (ir, oldest, newest) = (self.model.ir_version, KERNELS.oldest, KERNELS.newest);
        let is_onnx_runtime = self.cells.is_onnx_runtime();
        match self.model.opset {
            None => Some("the model names no operator set of ONNX's own domain".into()),
            Some(opset) if is_onnx_runtime && !(oldest..=newest).contains(&opset) => Some(format!(
                "the model has operator set {opset}, and ONNX Runtime was measured under \
                 {oldest} to {newest}"
            )),
            Some(_) if is_onnx_runtime && ir > KERNELS.ir => Some(format!(
                "the model has IR version {ir}, and ONNX Runtime was measured up to {}",
                KERNELS.ir
            )),
            Some(opset) => (opset > Schema::newest_opset()).then(|| {
                let newest = Schema::newest_opset();
                format!("the model has operator set {opset}, and opinfo knows them up to {newest}")
            }),
        }
    }

    /// Checks the dtypes of `typed`, which is the visited node or a cast that is put beside it.
    pub(super) fn check_dtypes_load(&mut self, visit: Visit<'_, 'm>, typed: &TypedNode<'_>) {
        let (Some(opset), None) = (self.model.opset, self.why_version_is_unknown()) else { return };
        if !self.cells.is_onnx_runtime() {
            // Another library chooses the dtypes of masks and indices itself, so only floats count.
            let floats = typed.map_dtypes(|dtype| dtype.is_float().then_some(dtype));
            return self.problems.invalid_onnx.extend(floats.why_invalid(opset));
        }
        let invalid = typed.why_invalid(opset);
        let fix = || fix_for_loading(typed, opset);
        // A refused cell has already reported this cause. It is repeated only where the cast that
        // the cell suggests cannot help, because the model needs another operator set.
        if self.refused_nodes.contains(&visit.id)
            && (invalid.is_none() || !matches!(fix(), Some(Fix::OperatorSet { .. })))
        {
            return;
        }
        // The runtime removes a `Dropout`, unless it gives an output of the graph.
        let is_removed = typed.operator == "Dropout"
            && !visit.node.outputs.iter().any(|name| self.scope().has_output(name));
        let inputs_load =
            || TypedNode { inputs: typed.inputs.clone(), outputs: vec![], ..*typed }.loads(opset);
        let node = self.values.node(visit.id);
        match (invalid, typed.missing_kernel(opset).filter(|_| !is_removed)) {
            // Only an output breaks the schema. The runtime does not check outputs, and some of its
            // kernels give more dtypes than the schema allows.
            (Some(reason), None) if inputs_load() => self.problems.add_unknown(reason, node),
            (Some(reason), _) => self.problems.add_rejection(reason, fix, node),
            (None, Some(reason)) if self.kernel_table_applies() => {
                self.problems.add_rejection(reason, fix, node)
            }
            (None, Some(reason)) => {
                let reason = format!("{reason}, and these results did not measure that node");
                self.problems.add_unknown(reason, node);
            }
            (None, None) => {}
        }
    }

    /// Whether the results come from the release and the device that the kernel table describes.
    fn kernel_table_applies(&self) -> bool {
        self.cells.results.version == KERNELS.version && self.cells.device == "cpu"
    }

    /// Checks which inputs and attributes the node has, whatever their dtypes.
    fn check_form(&mut self, visit: Visit<'_, 'm>) {
        let (Some(schema), Some(opset)) = (self.schema(visit.node), self.model.opset) else {
            return;
        };
        let operator = &schema.operator;
        let mut attributes = visit.node.attributes.iter().map(|attribute| &attribute.name);
        let broken_rule = || opset_rules::broken_rule(self.call(visit), opset).map(String::from);
        if let Some(problem) = schema.form_problem(visit.node).or_else(broken_rule) {
            let reason = format!("under operator set {opset}, {operator} {problem}");
            self.problems.add_rejection(reason, || None, self.values.node(visit.id));
        } else if let Some(name) = attributes.find(|name| !schema.has_attribute(name)) {
            // This need not block, because a few operators ignore attributes that they do not know.
            self.add_unknown(visit.id, format!("ONNX gives {operator} no attribute {name:?}"));
        }
    }

    /// The runtime rejects a file that declares another dtype for a tensor than the node gives.
    fn check_declaration(&mut self, visit: Visit<'_, 'm>, output: &Value<'m>) {
        let name = output.name;
        let Some(dtype) = output.dtype().filter(|_| !name.is_empty()) else { return };
        let declared =
            self.declaration(name).and_then(|info| ElementType::from_code(info.type_code).dtype());
        if self.conversion.is_float16_script() && dtype == DType::F32 {
            let reason =
                "float16.py declares every f32 tensor as f16, and this node still gives f32";
            self.add_unknown(visit.id, reason);
        } else if let Some(declared) = declared.filter(|&declared| declared != dtype)
            && self.declarations_apply()
            // `walk_model` reports the main graph's outputs, as mismatches that a cast can fix.
            && !(self.subgraph_path.is_empty() && self.scope().has_output(name))
        {
            let reason = format!("the file declares {name:?} as {declared}, and it is {dtype}");
            self.problems.add_rejection(reason, || None, self.values.node(visit.id));
        }
    }

    /// Whether ONNX Runtime loads this node although it does not load the node that the refused
    /// `cell` was measured with. The refusal then says nothing about this node.
    pub(super) fn has_other_kernel(&self, visit: Visit<'_, 'm>, cell: &Cell) -> bool {
        let only_this_loads = || {
            let (operator, opset) = (&visit.node.operator, self.model.opset?);
            let typed = TypedNode { operator, inputs: self.input_dtypes(visit), outputs: vec![] };
            Some(typed.loads(opset) && !measured_node_loads(cell)?)
        };
        self.cells.is_onnx_runtime() && only_this_loads() == Some(true)
    }
}

/// What the kernel table says of the node that ONNX Runtime's backend builds to measure a cell.
fn measured_node_loads(cell: &Cell) -> Option<bool> {
    let dtype = |input: &NodeInput| match (input, input.operand()) {
        (NodeInput::Scalar(_) | NodeInput::OffAndOn, _) => Some(cell.signature.dtype),
        (_, Some(operand)) => match operand.role {
            Some(role) if cell.signature.with.contains_key(role) => Some(cell.signature.with[role]),
            Some("index" | "mask") => None,
            _ => (!operand.optional).then_some(cell.signature.dtype),
        },
        _ => None,
    };
    let entry =
        entries().find(|entry| entry.direction != Direction::ToOp && entry.op.name() == cell.op)?;
    let inputs: Vec<_> = entry.inputs.iter().map(dtype).collect();
    KERNELS.loads(entry.operator, entry.opset, &inputs)
}

/// Keeping the node in f32, if it loads that way. Otherwise an operator set under which it loads:
/// the next newer one, or else the next older one.
fn fix_for_loading(node: &TypedNode<'_>, opset: i64) -> Option<Fix> {
    let in_f32 = node.map_dtypes(|dtype| Some(if dtype.is_float() { DType::F32 } else { dtype }));
    let casts_back = TypedNode { operator: "Cast", inputs: vec![], outputs: node.inputs.clone() };
    if in_f32.inputs != node.inputs && casts_back.loads(opset) && in_f32.loads(opset) {
        let is_narrower = node.inputs.contains(&Some(DType::F64));
        let loss = is_narrower.then(|| "f32 does not hold every value of f64".into());
        return Some(Fix::Keep { dtype: DType::F32, loss });
    }
    let mut others = (opset + 1..=KERNELS.newest).chain((KERNELS.oldest..opset).rev());
    others.find(|&other| node.loads(other)).map(|version| Fix::OperatorSet { version })
}
