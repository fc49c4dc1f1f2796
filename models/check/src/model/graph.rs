//! The parts of an ONNX model that a check needs.

/// The length of each axis, or `None` for a length that the model leaves open.
pub type Shape = Vec<Option<i64>>;

pub struct Model {
    /// The version of the operator set of ONNX's own domain, if the model names one.
    pub opset: Option<i64>,
    pub ir_version: i64,
    pub graph: Graph,
}

#[derive(Default)]
pub struct Graph {
    /// Sorted so that each node comes after the nodes whose outputs it takes.
    pub nodes: Vec<Node>,
    /// ONNX calls these initializers.
    pub weights: Vec<TensorInfo>,
    pub inputs: Vec<TensorInfo>,
    pub outputs: Vec<TensorInfo>,
    /// The types of tensors between nodes, where the file declares them (ONNX's `value_info`).
    pub declared: Vec<TensorInfo>,
}

/// What the file says about a tensor, or about the tensors in a sequence.
#[derive(Default)]
pub struct TensorInfo {
    pub name: String,
    /// ONNX's number for the element type, or 0 if the file gives none.
    pub type_code: i32,
    pub shape: Option<Shape>,
    /// All elements, if the tensor is a short list of i64, such as a shape or a list of axes.
    pub integers: Option<Vec<i64>>,
    /// The finite element of the greatest magnitude, among the elements that were read.
    pub largest: Option<f64>,
}

#[derive(Default)]
pub struct Node {
    pub name: String,
    pub domain: String,
    /// ONNX calls this `op_type`.
    pub operator: String,
    /// An optional input that is left out has the empty name.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub attributes: Vec<NodeAttribute>,
}

#[derive(Default)]
pub struct NodeAttribute {
    pub name: String,
    /// The value, if it is one integer or a short list of them.
    pub integers: Vec<i64>,
    /// The finite number of the greatest magnitude in the value. For one float, that is the value.
    pub largest: Option<f64>,
    pub text: Option<String>,
    pub tensor: Option<TensorInfo>,
    pub graph: Option<Graph>,
}

impl Graph {
    /// This graph, and then all its subgraphs at any depth.
    pub fn with_subgraphs(&self) -> Vec<&Self> {
        let subgraphs = self.nodes.iter().flat_map(Node::subgraphs);
        [self].into_iter().chain(subgraphs.flat_map(|(_, graph)| graph.with_subgraphs())).collect()
    }
}

impl Node {
    /// The operator, or `None` if it belongs to another domain than ONNX's own.
    pub fn onnx_operator(&self) -> Option<&str> {
        is_onnx_domain(&self.domain).then_some(&self.operator)
    }

    /// The node's name. Many nodes have none, and go by the name of their first output.
    pub fn label(&self) -> &str {
        let names = [&self.name].into_iter().chain(&self.outputs);
        names.map(String::as_str).find(|name| !name.is_empty()).unwrap_or_default()
    }

    pub fn attribute(&self, name: &str) -> Option<&NodeAttribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// The value of an integer attribute, or `None` if the node lacks the attribute.
    pub fn integer(&self, name: &str) -> Option<i64> {
        // Some exporters write the attribute without a value when the value is zero.
        self.attribute(name).map(|attribute| attribute.integers.first().copied().unwrap_or(0))
    }

    /// The value of a text attribute.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.attribute(name)?.text.as_deref()
    }

    /// The tensor that a node such as `Constant` holds in an attribute.
    pub fn tensor(&self) -> Option<&TensorInfo> {
        self.attributes.iter().find_map(|attribute| attribute.tensor.as_ref())
    }

    /// Each subgraph, with the name of the attribute that holds it.
    pub fn subgraphs(&self) -> impl Iterator<Item = (&str, &Graph)> {
        let attributes = self.attributes.iter();
        attributes.filter_map(|attribute| Some((&*attribute.name, attribute.graph.as_ref()?)))
    }
}

pub fn is_onnx_domain(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}
