//! A tiny tensor library with shared storage, one kind of view, and autograd for scaling.

use std::cell::RefCell;
use std::rc::Rc;

use opinfo::{Autograd, Backend, DType, Tensor, View};

/// The backend. The name of a device says how opening it fails, and uploads fail for some dtypes.
pub struct Faulty;

#[derive(Clone)]
pub struct Array {
    /// An error here shows only at the download, as on a lazy device.
    storage: Rc<RefCell<Result<Tensor, String>>>,
    view: Option<View>,
    is_tracked: bool,
    /// The array that this one is a multiple of, and the factor.
    origin: Option<(Box<Array>, f64)>,
}

impl Array {
    pub fn new(content: Result<Tensor, String>) -> Self {
        Self { storage: Rc::new(content.into()), view: None, is_tracked: false, origin: None }
    }

    pub fn number(value: u32) -> Self {
        Self::new(Ok(Tensor::new([], &[value]).unwrap()))
    }

    pub fn overwrite(&self) {
        let mut storage = self.storage.borrow_mut();
        *storage = Ok(scale(storage.as_ref().unwrap(), 0.0));
    }

    pub fn scaled(&self, factor: f64) -> Self {
        let content = self.read().map(|tensor| scale(&tensor, factor));
        Self { origin: Some((Box::new(self.clone()), factor)), ..Self::new(content) }
    }

    fn read(&self) -> Result<Tensor, String> {
        let whole = self.storage.borrow().clone()?;
        let Some(View::Narrow { start, len, .. }) = self.view else { return Ok(whole) };
        Ok(Tensor::from_f64(whole.dtype(), [len], &whole.to_f64()[start..][..len]).unwrap())
    }
}

fn scale(tensor: &Tensor, factor: f64) -> Tensor {
    let values: Vec<f64> = tensor.to_f64().iter().map(|value| value * factor).collect();
    Tensor::from_f64(tensor.dtype(), tensor.shape(), &values).unwrap()
}

/// The gradient of `operand`, if `output` is a multiple of it.
fn gradient(output: &Array, upstream: &Array, operand: &Array) -> Option<Array> {
    let (source, factor) = output.origin.as_ref()?;
    if !(source.is_tracked && Rc::ptr_eq(&source.storage, &operand.storage)) {
        return None;
    }
    let (whole, part) = (operand.read().ok()?, upstream.scaled(*factor).read().ok()?.to_f64());
    let start = if let Some(View::Narrow { start, .. }) = source.view { start } else { 0 };
    let mut values = vec![0.0; whole.len()];
    values[start..][..part.len()].copy_from_slice(&part);
    Some(Array::new(Ok(Tensor::from_f64(whole.dtype(), whole.shape(), &values).unwrap())))
}

impl Backend for Faulty {
    type Tensor = Array;
    type Device = ();
    type Error = String;

    fn name(&self) -> &str {
        "faulty"
    }

    fn version(&self) -> &str {
        "1"
    }

    fn open(&self, device: &str) -> Result<(), String> {
        println!("opening {device}");
        match device {
            "absent" => Err("no driver".into()),
            "panicking" => panic!("no adapter"),
            "dying" => std::process::exit(4),
            "stalling" => crate::stall(),
            _ => Ok(()),
        }
    }

    fn upload(&self, tensor: &Tensor, _: &()) -> Result<Array, String> {
        match tensor.dtype() {
            DType::U16 => Err("no u16".into()),
            DType::I16 => panic!("no i16"),
            DType::Bool => Ok(Array::new(Ok(Tensor::new(tensor.shape(), tensor.bytes()).unwrap()))),
            _ => Ok(Array::new(Ok(tensor.clone()))),
        }
    }

    fn download(&self, array: &Array) -> Result<Tensor, String> {
        array.read()
    }

    /// Only a narrowed vector is read correctly. The other views are for kernels that ignore their
    /// values.
    fn view(&self, array: &Array, view: &View) -> Option<Result<Array, String>> {
        match view {
            View::Broadcast { shape } if shape.len() > 1 => None,
            View::Narrow { len: 0, .. } => Some(Err("an empty view".into())),
            _ => Some(Ok(Array { view: Some(view.clone()), ..array.clone() })),
        }
    }

    fn autograd(&self) -> Option<Autograd<Self>> {
        Some(Autograd::<Self>::new(
            |array| Ok(Array { is_tracked: true, ..array }),
            |output, upstream, operands| match output.origin {
                Some(_) => Ok(operands.iter().map(|one| gradient(output, upstream, one)).collect()),
                None => Err("no graph".into()),
            },
        ))
    }
}
