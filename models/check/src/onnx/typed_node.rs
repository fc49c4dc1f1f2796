//! Looks up one node, with the dtypes of its inputs and outputs, in both tables.

use opinfo_core::DType;
use opinfo_reports::text::list;

use super::kernels::KERNELS;
use super::schema::Schema;

/// An operator with the dtypes of its inputs and outputs, where they are known.
pub struct TypedNode<'a> {
    pub operator: &'a str,
    pub inputs: Vec<Option<DType>>,
    pub outputs: Vec<Option<DType>>,
}

impl TypedNode<'_> {
    /// The same node with `change` applied to each known dtype. `None` makes a dtype unknown.
    pub fn map_dtypes(&self, change: impl Fn(DType) -> Option<DType>) -> Self {
        let map =
            |dtypes: &[Option<DType>]| dtypes.iter().map(|dtype| dtype.and_then(&change)).collect();
        Self { operator: self.operator, inputs: map(&self.inputs), outputs: map(&self.outputs) }
    }

    /// Why ONNX does not allow the node under an operator set, if it does not.
    pub fn why_invalid(&self, opset: i64) -> Option<String> {
        let operator = self.operator;
        let Some(schema) = Schema::of(operator, opset) else {
            return Some(format!("operator set {opset} has no {operator}"));
        };
        let problem = schema.dtype_problem(&self.inputs, &self.outputs)?;
        Some(format!("under operator set {opset}, {operator} {problem}"))
    }

    /// Describes the kernel that ONNX Runtime lacks for the node, if the table says that it lacks
    /// one.
    pub fn missing_kernel(&self, opset: i64) -> Option<String> {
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

    /// Whether neither table has anything against the node.
    pub fn loads(&self, opset: i64) -> bool {
        self.why_invalid(opset).is_none() && self.missing_kernel(opset).is_none()
    }
}
