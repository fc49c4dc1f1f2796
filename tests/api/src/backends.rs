//! A backend with only what is required, and one with everything.

use opinfo::conventions::{Conventions, Rule};
use opinfo::{Autograd, Backend, DType, Device, Family, Hardware, Tensor, TensorError, View, ops};

pub struct Minimal;

impl Backend for Minimal {
    type Tensor = (Vec<usize>, Vec<f32>);
    type Device = ();
    type Error = TensorError;

    fn name(&self) -> &str {
        "minimal"
    }

    fn version(&self) -> &str {
        "1"
    }

    fn open(&self, _device: &str) -> Result<(), TensorError> {
        Ok(())
    }

    fn upload(&self, tensor: &Tensor, _device: &()) -> Result<Self::Tensor, TensorError> {
        Ok((tensor.shape().to_vec(), tensor.as_slice()?.to_vec()))
    }

    fn download(&self, (shape, values): &Self::Tensor) -> Result<Tensor, TensorError> {
        Tensor::new(shape, values)
    }
}

opinfo::register! { Minimal:
    OpInfo::standard(ops::NEG).dtypes("cpu", [DType::F32]).run(|args| {
        let (shape, values) = &args["input"];
        Ok((shape.clone(), values.iter().map(|x| -x).collect::<Vec<f32>>()))
    })
}

/// Its one op is `neg`, which is all that its autograd knows.
pub struct Full;

#[derive(Clone)]
pub struct Strided {
    values: Vec<f32>,
    offset: usize,
    /// The length and stride of each axis.
    axes: Vec<(usize, usize)>,
}

impl Strided {
    fn negated(&self) -> Self {
        Self { values: self.values.iter().map(|x| -x).collect(), ..self.clone() }
    }
}

impl Backend for Full {
    type Tensor = Strided;
    type Device = u8;
    type Error = Box<dyn std::error::Error>;

    fn name(&self) -> &str {
        "full"
    }

    fn version(&self) -> &str {
        "2"
    }

    fn devices(&self) -> Vec<Device> {
        vec![Device::new("cpu").families([Family::Basic, Family::Layout])]
    }

    fn open(&self, _device: &str) -> Result<u8, Self::Error> {
        Ok(7)
    }

    fn hardware(&self, device: &u8) -> Option<Hardware> {
        let mut hardware = Hardware::new(&format!("card {device}"), "driver 3");
        hardware.software = true;
        Some(hardware)
    }

    fn supports_dtype(&self, _device: &u8, dtype: DType) -> Option<bool> {
        Some(dtype == DType::F32)
    }

    fn upload(&self, tensor: &Tensor, _device: &u8) -> Result<Strided, Self::Error> {
        let shape = tensor.shape();
        let axes = (0..shape.len()).map(|axis| (shape[axis], shape[axis + 1..].iter().product()));
        Ok(Strided { values: tensor.as_slice()?.to_vec(), offset: 0, axes: axes.collect() })
    }

    fn download(&self, tensor: &Strided) -> Result<Tensor, Self::Error> {
        let places = tensor.axes.iter().fold(vec![tensor.offset], |places, &(length, stride)| {
            places.iter().flat_map(|place| (0..length).map(move |n| place + n * stride)).collect()
        });
        let values: Vec<f32> = places.iter().map(|&place| tensor.values[place]).collect();
        Ok(Tensor::new(Vec::from_iter(tensor.axes.iter().map(|axis| axis.0)), &values)?)
    }

    fn view(&self, tensor: &Strided, view: &View) -> Option<Result<Strided, Self::Error>> {
        let mut viewed = tensor.clone();
        match view {
            View::Permute { axes } => viewed.axes = axes.iter().map(|&n| tensor.axes[n]).collect(),
            View::Narrow { axis, start, len } => {
                viewed.offset += start * tensor.axes[*axis].1;
                viewed.axes[*axis].0 = *len;
            }
            View::Select { axis, index } => viewed.offset += index * viewed.axes.remove(*axis).1,
            View::Broadcast { shape } => {
                let stretched = viewed.axes.iter_mut().zip(shape).filter(|(axis, _)| axis.0 == 1);
                stretched.for_each(|(axis, &length)| *axis = (length, 0));
            }
            _ => return None,
        }
        Some(Ok(viewed))
    }

    fn shares_memory(&self, first: &Strided, second: &Strided) -> bool {
        !first.values.is_empty() && first.values.as_ptr() == second.values.as_ptr()
    }

    fn autograd(&self) -> Option<Autograd<Self>> {
        Some(
            Autograd::<Self>::new(Ok, |output, upstream, operands| {
                // The output has the operand's layout, so its gradient goes back the same way.
                let size = operands[0].values.len();
                let places =
                    Strided { values: (0..size).map(|n| n as f32).collect(), ..output.clone() };
                let mut values = vec![0.0; size];
                let weights = Self.download(upstream)?.to_f64();
                for (place, weight) in Self.download(&places)?.to_f64().iter().zip(weights) {
                    values[*place as usize] -= weight as f32;
                }
                Ok(vec![Some(Strided { values, ..operands[0].clone() })])
            })
            .takes_views(),
        )
    }

    fn conventions(&self) -> Conventions {
        Conventions::default()
    }

    fn rules(&self) -> Vec<Rule> {
        crate::values::rules()
    }

    fn survived(&self, _device: &Self::Device) -> bool {
        true
    }

    fn other_dtypes(&self) -> Vec<String> {
        vec!["f4".into()]
    }
}

opinfo::register! { Full: ..[ops::NEG].map(|op| {
    OpInfo::standard(op).dtypes("cpu", [DType::F32]).backward("cpu", [DType::F32]).run(|args| {
        assert_eq!(*args.device(), 7);
        Ok(args["input"].negated())
    })
}) }
