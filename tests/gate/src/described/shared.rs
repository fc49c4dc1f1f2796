//! A backend whose tensors are views of shared storage, which kernels write through.

use std::cell::Cell;
use std::rc::Rc;

use opinfo::{Backend, DType, Tensor, View};

use super::in_place::described_relu_into;
use super::{fault, grid};
use crate::backend::Error;
use crate::script;

pub struct Shared;

pub struct Strided {
    storage: Rc<[Cell<f32>]>,
    shape: Vec<usize>,
    /// Where each element is in the storage.
    positions: Vec<usize>,
}

opinfo::register! { Shared: ..script::all().iter().map(fault).map(|fault| {
    described_relu_into::<Shared>().dtypes("cpu", [DType::F32]).run(move |args| {
        let (out, input) = (&args["out"], &args["input"]);
        if fault == "clears-storage" {
            out.storage.iter().for_each(|element| element.set(0.0));
        }
        for (index, (&to, &from)) in out.positions.iter().zip(&input.positions).enumerate() {
            let x = input.storage[from].get();
            let to = if fault == "ignores-strides" && out.storage.len() == out.positions.len() { index } else { to };
            out.storage[to].set(if x < 0.0 { 0.0 } else { x });
        }
        Ok(Vec::new())
    })
}) }

impl Backend for Shared {
    type Tensor = Strided;
    type Device = ();
    type Error = Error;

    fn name(&self) -> &str {
        "mock"
    }

    fn version(&self) -> &str {
        "1.2.3"
    }

    fn open(&self, _device: &str) -> Result<(), Error> {
        Ok(())
    }

    fn upload(&self, tensor: &Tensor, _device: &()) -> Result<Strided, Error> {
        let storage = tensor.as_slice()?.iter().copied().map(Cell::new).collect();
        Ok(Strided {
            storage,
            shape: tensor.shape().to_vec(),
            positions: (0..tensor.len()).collect(),
        })
    }

    fn download(&self, tensor: &Strided) -> Result<Tensor, Error> {
        let values = Vec::from_iter(tensor.positions.iter().map(|&at| tensor.storage[at].get()));
        Ok(Tensor::new(&tensor.shape, &values)?)
    }

    fn view(&self, tensor: &Strided, view: &View) -> Option<Result<Strided, Error>> {
        let &[rows, columns] = &tensor.shape[..] else { return None };
        let (shape, strides, offset) = match *view {
            View::Permute { ref axes } if axes == &[1, 0] => ([columns, rows], [1, columns], 0),
            View::Narrow { axis: 1, start, len } => ([rows, len], [columns, 1], start),
            _ => return None,
        };
        let positions =
            grid(shape[0], shape[1]).map(|(i, j)| offset + i * strides[0] + j * strides[1]);
        let storage = Rc::clone(&tensor.storage);
        Some(Ok(Strided { storage, shape: shape.to_vec(), positions: positions.collect() }))
    }
}
