//! ggml's tensors, which are the nodes of a graph.
//!
//! ggml numbers the axes from the innermost, and every tensor has four.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::{ptr, slice};

use opinfo::DType::{self, *};
use opinfo::{Tensor, View};

use crate::library::{Handle, Result, call};

/// The numbers of `enum ggml_type`.
pub const TYPES: [(DType, i32); 21] = [
    (F32, 0),
    (F16, 1),
    (Q4_0, 2),
    (Q4_1, 3),
    (Q5_0, 6),
    (Q5_1, 7),
    (Q8_0, 8),
    (Q2K, 10),
    (Q3K, 11),
    (Q4K, 12),
    (Q5K, 13),
    (Q6K, 14),
    (IQ4NL, 20),
    (I8, 24),
    (I16, 25),
    (I32, 26),
    (I64, 27),
    (F64, 28),
    (BF16, 30),
    (MXFP4, 39),
    (NVFP4, 40),
];
pub const RANK: usize = 4;
/// The room for the headers of one call's tensors, and for its graphs.
const CONTEXT_BYTES: usize = 1 << 15;

pub fn type_code(dtype: DType) -> Result<i32> {
    Ok(TYPES.iter().find(|pair| pair.0 == dtype).ok_or_else(|| format!("ggml has no {dtype}"))?.1)
}

/// The start of `struct ggml_tensor`.
#[repr(C)]
struct Header {
    type_code: i32,
    buffer: Handle,
    lengths: [i64; RANK],
    strides: [usize; RANK],
}

/// `struct ggml_init_params`
#[repr(C)]
struct Parameters(usize, Handle, bool);

/// The memory of some tensors, which is freed with the last of them.
pub struct Context {
    pub raw: Handle,
    buffers: RefCell<Vec<Handle>>,
}

thread_local! {
    static CURRENT: RefCell<Weak<Context>> = RefCell::default();
}

impl Context {
    /// The one that the other tensors of the call are in, or else a new one.
    pub fn current() -> Result<Rc<Self>> {
        if let Some(context) = CURRENT.with_borrow(Weak::upgrade) {
            return Ok(context);
        }
        let parameters = Parameters(CONTEXT_BYTES, ptr::null_mut(), true);
        let context = Rc::new(Self {
            raw: call!("ggml_init"; parameters => Handle),
            buffers: RefCell::default(),
        });
        CURRENT.set(Rc::downgrade(&context));
        Ok(context)
    }

    /// Gives memory to each tensor that lacks it.
    fn allocate(&self) -> Result<()> {
        let kind = call!("ggml_backend_cpu_buffer_type"; => Handle);
        let buffer = call!("ggml_backend_alloc_ctx_tensors_from_buft"; self.raw, kind => Handle);
        self.buffers.borrow_mut().push(buffer);
        Ok(())
    }

    fn free(&self) -> Result<()> {
        for buffer in self.buffers.take() {
            call!("ggml_backend_buffer_free"; buffer => ());
        }
        call!("ggml_free"; self.raw => ());
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.free().expect("a library that makes contexts also frees them");
    }
}

/// Makes a node by one of ggml's functions that take a context first.
macro_rules! node {
    ($rank:expr, $name:expr $(, $argument:expr)*) => {{
        let context = $crate::node::Context::current()?;
        let raw = $crate::library::call!($name; context.raw $(, $argument)* => $crate::library::Handle);
        $crate::node::Node::new(raw, $rank, context)?
    }};
}
pub(crate) use node;

/// A tensor of ggml's, with the shape that it has for opinfo.
#[derive(Clone)]
pub struct Node {
    pub raw: Handle,
    pub shape: Vec<usize>,
    context: Rc<Context>,
}

/// The lengths of a shape in ggml's order. Axes past the fourth are folded into it.
pub fn lengths(shape: &[usize]) -> [i64; RANK] {
    let mut lengths = [1; RANK];
    for (axis, &length) in shape.iter().rev().enumerate() {
        lengths[axis.min(RANK - 1)] *= length as i64;
    }
    lengths
}

impl Node {
    /// A node of at least this rank.
    pub fn new(raw: Handle, rank: usize, context: Rc<Context>) -> Result<Self> {
        context.allocate()?;
        let mut node = Self { raw, shape: Vec::new(), context };
        let lengths = node.header().lengths;
        let used = lengths.iter().rposition(|&length| length != 1).map_or(0, |last| last + 1);
        node.shape =
            lengths[..rank.max(used).min(RANK)].iter().rev().map(|&n| n as usize).collect();
        if lengths.iter().any(|&length| length < 0)
            || node.data()?.is_null() && !lengths.contains(&0)
        {
            return Err("ggml has allocated no memory for the result".into());
        }
        Ok(node)
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The node without the axes of length 1 that a reduction leaves at this index.
    pub fn without_axis(mut self, axis: usize) -> Self {
        self.shape.remove(axis);
        self
    }

    fn header(&self) -> &Header {
        // SAFETY: the tensor lives as long as its context.
        unsafe { &*self.raw.cast() }
    }

    pub fn data(&self) -> Result<*mut u8> {
        Ok(call!("ggml_get_data"; self.raw => *mut u8))
    }

    pub fn dtype(&self) -> Result<DType> {
        let pair = TYPES.iter().find(|pair| pair.1 == self.header().type_code);
        Ok(pair.ok_or("opinfo has no dtype for this tensor")?.0)
    }

    pub fn empty(dtype: DType, shape: &[usize]) -> Result<Self> {
        let [a, b, c, d] = lengths(shape);
        Ok(Self {
            shape: shape.to_vec(),
            ..node!(0, "ggml_new_tensor_4d", type_code(dtype)?, a, b, c, d)
        })
    }

    pub fn upload(tensor: &Tensor) -> Result<Self> {
        let (node, bytes) = (Self::empty(tensor.dtype(), tensor.shape())?, tensor.bytes());
        if !bytes.is_empty() {
            // SAFETY: ggml has just made room for this type and shape.
            unsafe { node.data()?.copy_from(bytes.as_ptr(), bytes.len()) };
        }
        Ok(node)
    }

    /// Reads the elements through the strides, so that no kernel of ggml's takes part.
    pub fn download(&self) -> Result<Tensor> {
        let (dtype, data, Header { lengths, strides, .. }) =
            (self.dtype()?, self.data()?, self.header());
        let [length, rows, planes, cubes] = lengths.map(|length| length as usize);
        let size = dtype.bytes_for(&[dtype.block_len()]).unwrap_or_default();
        let mut bytes = Vec::new();
        for row in 0..rows * planes * cubes {
            let indices = [row % rows, row / rows % planes, row / rows / planes];
            let start: usize =
                indices.iter().zip(&strides[1..]).map(|(at, stride)| at * stride).sum();
            for block in 0..length / dtype.block_len() {
                // SAFETY: the strides lead to the tensor's own elements, in host memory.
                bytes.extend(unsafe {
                    slice::from_raw_parts(data.add(start + block * strides[0]), size)
                });
            }
        }
        Ok(Tensor::from_bytes(dtype, &self.shape, &bytes)?)
    }

    /// `None` where ggml has no such view.
    pub fn view(&self, view: &View) -> Option<Result<Self>> {
        Some(match view {
            _ if self.rank() > RANK => return None,
            View::Permute { axes } => self.permute(axes),
            &View::Narrow { axis, start, len } => self.narrow(axis, start, len),
            &View::Select { axis, index } => self.narrow(axis, index, 1).and_then(|narrowed| {
                let others = (0..self.rank()).filter(|&other| other != axis);
                Ok(narrowed
                    .permute(&Vec::from_iter([axis].into_iter().chain(others)))?
                    .without_axis(0))
            }),
            _ => return None,
        })
    }

    pub fn permute(&self, axes: &[usize]) -> Result<Self> {
        let mut places = [0, 1, 2, 3];
        for (place, &axis) in axes.iter().rev().enumerate() {
            let own = self.rank().checked_sub(axis + 1).ok_or("there is no such axis")?;
            places[own] = place as i32;
        }
        Ok(node!(self.rank(), "ggml_permute", self.raw, places[0], places[1], places[2], places[3]))
    }

    fn narrow(&self, axis: usize, start: usize, len: usize) -> Result<Self> {
        let (mut shape, strides) = (self.shape.clone(), self.header().strides);
        shape[axis] = len;
        let ([a, b, c, d], offset) = (lengths(&shape), start * strides[self.rank() - 1 - axis]);
        Ok(node!(
            self.rank(),
            "ggml_view_4d",
            self.raw,
            a,
            b,
            c,
            d,
            strides[1],
            strides[2],
            strides[3],
            offset
        ))
    }

    fn graph(&self) -> Result<Handle> {
        let graph = call!("ggml_new_graph_custom"; self.context.raw, 16_usize, false => Handle);
        call!("ggml_build_forward_expand"; graph, self.raw => ());
        Ok(graph)
    }

    pub fn compute(self, backend: Handle) -> Result<Self> {
        match call!("ggml_backend_graph_compute"; backend, self.graph()? => i32) {
            0 => Ok(self),
            status => Err(format!("computing the graph gave the status {status}").into()),
        }
    }

    /// Whether the backend says that it supports each step that makes this node.
    pub fn is_supported(&self, backend: Handle) -> Result<bool> {
        let graph = self.graph()?;
        for index in 0..call!("ggml_graph_n_nodes"; graph => i32) {
            let step = call!("ggml_graph_node"; graph, index => Handle);
            if !call!("ggml_backend_supports_op"; backend, step => bool) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
