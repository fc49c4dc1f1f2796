//! Whether ONNX Runtime would load a node, under the model's own operator set.
//!
//! Other backends do not read ONNX files. For them, what ONNX forbids is only noted.

use opinfo_core::{Cell, DType};
use opinfo_onnx_table::{Direction, Input, entries};
use opinfo_reports::text::list;

use super::{Flow, Visit};
use crate::onnx::kernels::KERNELS;
use crate::onnx::{Schema, rules};
use crate::report::Fix;
use crate::value::{Element, Value};

/// An operator with the dtypes of its inputs and outputs, where they are known.
pub struct TypedNode<'a> {
    pub operator: &'a str,
    pub inputs: Vec<Option<DType>>,
    pub outputs: Vec<Option<DType>>,
}

impl TypedNode<'_> {
    /// Why ONNX does not allow it under an operator set.
    fn invalid(&self, opset: i64) -> Option<String> {
        let operator = self.operator;
        let Some(schema) = Schema::of(operator, opset) else {
            return Some(format!("operator set {opset} has no {operator}"));
        };
        let problem = schema.forbidden(&self.inputs, &self.outputs)?;
        Some(format!("under operator set {opset}, {operator} {problem}"))
    }

    fn lacks_kernel(&self, opset: i64) -> Option<String> {
        let (operator, version) = (self.operator, &KERNELS.version);
        let mut dtypes: Vec<_> = self.inputs.iter().flatten().collect();
        dtypes.dedup();
        (!KERNELS.loads(operator, opset, &self.inputs)?).then(|| {
            format!(
                "under operator set {opset}, ONNX Runtime {version} has no CPU kernel of \
                 {operator} for {}",
                list(dtypes)
            )
        })
    }

    fn loads(&self, opset: i64) -> bool {
        self.invalid(opset).or_else(|| self.lacks_kernel(opset)).is_none()
    }

    /// Computing in f32 if that loads, or else the nearest operator set under which the node does.
    fn fix(&self, opset: i64) -> Option<Fix> {
        let widened = |dtypes: &[Option<DType>]| {
            let widened = |dtype: DType| if dtype.is_float() { DType::F32 } else { dtype };
            dtypes.iter().map(|dtype| dtype.map(widened)).collect()
        };
        let (inputs, outputs) = (widened(&self.inputs), widened(&self.outputs));
        let casts = TypedNode { operator: "Cast", inputs: vec![], outputs: self.inputs.clone() };
        if inputs != self.inputs
            && casts.loads(opset)
            && (TypedNode { inputs, outputs, ..*self }).loads(opset)
        {
            let is_narrower = self.inputs.contains(&Some(DType::F64));
            let loss = is_narrower.then(|| "f32 does not hold every value of f64".into());
            return Some(Fix::Keep { dtype: DType::F32, loss });
        }
        let mut others = (opset + 1..=KERNELS.newest).chain((KERNELS.oldest..opset).rev());
        others.find(|&other| self.loads(other)).map(|version| Fix::OperatorSet { version })
    }
}

impl<'m> Flow<'_, 'm, '_> {
    /// Why the results do not speak for the nodes of this model, whatever their operators.
    fn unmeasured_version(&self) -> Option<String> {
        let (opset, ir) = (self.model.opset, self.model.ir_version);
        let (oldest, newest) = (KERNELS.oldest, KERNELS.newest);
        match opset {
            None => Some("the model names no operator set of ONNX's own domain".into()),
            Some(opset)
                if self.measured.is_onnx_runtime() && !(oldest..=newest).contains(&opset) =>
            {
                Some(format!(
                    "the model has operator set {opset}, and ONNX Runtime was measured under \
                     {oldest} to {newest}"
                ))
            }
            Some(_) if self.measured.is_onnx_runtime() && ir > KERNELS.ir => Some(format!(
                "the model has IR version {ir}, and ONNX Runtime was measured up to {}",
                KERNELS.ir
            )),
            Some(opset) => (opset > Schema::newest_opset()).then(|| {
                let newest = Schema::newest_opset();
                format!("the model has operator set {opset}, and opinfo knows them up to {newest}")
            }),
        }
    }

    /// Checks a node once its operands are cast and its outputs are known.
    pub(super) fn load(&mut self, visit: Visit<'_, 'm>, outputs: &[Value<'m>]) {
        let Some(operator) = visit.node.standard() else { return };
        if let Some(reason) = self.unmeasured_version() {
            return self.findings.unknown(reason, self.values.node(visit.id));
        }
        // The runtime turns a `Constant` into a weight before it looks at any schema.
        if operator == "Constant" || Schema::versions(operator).is_empty() {
            return;
        }
        let around = self.conversion.around(visit.node);
        let computed = |value: &Value<'_>| {
            value.dtype().map(|dtype| if Some(dtype) == around { DType::F32 } else { dtype })
        };
        let inputs = self.operand_dtypes(visit);
        self.load_as(
            visit,
            &TypedNode { operator, inputs, outputs: outputs.iter().map(computed).collect() },
        );
        if self.measured.is_onnx_runtime() {
            self.check_form(visit);
            outputs.iter().for_each(|output| self.check_declaration(visit, output));
        }
    }

    /// Checks the dtypes of a node, or of a cast that the conversion puts beside it.
    pub(super) fn load_as(&mut self, visit: Visit<'_, 'm>, typed: &TypedNode<'_>) {
        let (Some(opset), None) = (self.model.opset, self.unmeasured_version()) else { return };
        let (node, invalid) = (self.values.node(visit.id), typed.invalid(opset));
        if !self.measured.is_onnx_runtime() {
            // Another library's masks and indices have dtypes of its own, which no file has.
            let floats = |dtypes: &[Option<DType>]| {
                dtypes.iter().map(|dtype| dtype.filter(|dtype| dtype.is_float())).collect()
            };
            let (inputs, outputs) = (floats(&typed.inputs), floats(&typed.outputs));
            return self
                .findings
                .invalid_onnx
                .extend(TypedNode { inputs, outputs, ..*typed }.invalid(opset));
        }
        let fix = || typed.fix(opset);
        // A refused cell is the same cause, unless no cast can mend it under this operator set.
        if self.refused.contains(&visit.id)
            && (invalid.is_none() || !matches!(fix(), Some(Fix::OperatorSet { .. })))
        {
            return;
        }
        // The runtime removes a `Dropout`, unless it gives an output of the graph.
        let is_removed = typed.operator == "Dropout"
            && !visit.node.outputs.iter().any(|name| self.scope().gives(name));
        let takes_inputs =
            || TypedNode { inputs: typed.inputs.clone(), outputs: vec![], ..*typed }.loads(opset);
        match (invalid, typed.lacks_kernel(opset).filter(|_| !is_removed)) {
            // The runtime holds only inputs to the schema, and some kernels give more than it allows.
            (Some(reason), None) if takes_inputs() => self.findings.unknown(reason, node),
            (Some(reason), _) => self.findings.rejected(reason, fix, node),
            (None, Some(reason)) if self.has_kernel_table() => {
                self.findings.rejected(reason, fix, node)
            }
            (None, Some(reason)) => {
                let reason = format!("{reason}, and these results did not measure that node");
                self.findings.unknown(reason, node);
            }
            (None, None) => {}
        }
    }

    fn has_kernel_table(&self) -> bool {
        self.measured.results.version == KERNELS.version && self.measured.device == "cpu"
    }

    fn check_form(&mut self, visit: Visit<'_, 'm>) {
        let (Some(schema), Some(opset)) = (self.schema(visit.node), self.model.opset) else {
            return;
        };
        let (node, operator) = (self.values.node(visit.id), &schema.operator);
        let mut attributes = visit.node.attributes.iter().map(|attribute| &attribute.name);
        let broken = || rules::broken(self.call(visit), opset).map(String::from);
        if let Some(problem) = schema.malformed(visit.node).or_else(broken) {
            let reason = format!("under operator set {opset}, {operator} {problem}");
            self.findings.rejected(reason, || None, node);
        } else if let Some(name) = attributes.find(|name| !schema.has_attribute(name)) {
            // A few operators ignore those that they do not know.
            self.findings.unknown(format!("ONNX gives {operator} no attribute {name:?}"), node);
        }
    }

    /// The runtime rejects a file that declares a tensor in another dtype than it gets.
    fn check_declaration(&mut self, visit: Visit<'_, 'm>, output: &Value<'m>) {
        let (node, name) = (self.values.node(visit.id), output.name);
        let Some(dtype) = output.dtype().filter(|_| !name.is_empty()) else { return };
        let declared = self.declared(name).and_then(|tensor| Element::of(tensor.element).dtype());
        if self.conversion.is_float16_script() && dtype == DType::F32 {
            let reason =
                "float16.py declares every f32 tensor as f16, and this node still gives f32";
            self.findings.unknown(reason.into(), node);
        } else if let Some(declared) = declared.filter(|&declared| declared != dtype)
            && self.holds_declarations()
            // The outputs of the main graph are mismatches, which a cast mends.
            && !(self.within.is_empty() && self.scope().gives(name))
        {
            let reason = format!("the file declares {name:?} as {declared}, and it is {dtype}");
            self.findings.rejected(reason, || None, node);
        }
    }

    /// Whether the runtime loads this node but not the node that a refused cell was measured with.
    pub(super) fn has_other_kernel(&self, visit: Visit<'_, 'm>, cell: &Cell) -> bool {
        let dtype = |input: &Input| match (input, input.operand()) {
            (Input::Scalar(_) | Input::OffAndOn, _) => Some(cell.signature.dtype),
            (_, Some(operand)) => match operand.role {
                Some(role) if cell.signature.with.contains_key(role) => {
                    Some(cell.signature.with[role])
                }
                Some("index" | "mask") => None,
                _ => (!operand.optional).then_some(cell.signature.dtype),
            },
            _ => None,
        };
        let compared = || {
            let mut called = entries().filter(|entry| entry.direction != Direction::ToOp);
            let called = called.find(|entry| entry.op.name() == cell.op)?;
            let inputs: Vec<_> = called.inputs.iter().map(dtype).collect();
            let (operator, opset) = (&visit.node.operator, self.model.opset?);
            let own = TypedNode { operator, inputs: self.operand_dtypes(visit), outputs: vec![] };
            Some(own.loads(opset) && !KERNELS.loads(called.operator, called.opset, &inputs)?)
        };
        self.measured.is_onnx_runtime() && compared() == Some(true)
    }
}
