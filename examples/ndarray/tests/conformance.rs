//! The gate of a library with its own tensor type: ndarray, in `f32`. The claims are in `claims.toml`.

use ndarray::{ArrayD, Axis, Ix2};
use opinfo::conventions::{Conventions, Halves};
use opinfo::{Backend, Limit, Tensor, ops};

struct Ndarray;

impl Backend for Ndarray {
    type Tensor = ArrayD<f32>;
    type Device = ();
    type Error = Box<dyn std::error::Error>;

    fn name(&self) -> &str {
        "ndarray"
    }

    fn version(&self) -> &str {
        "0.17"
    }

    fn open(&self, _device: &str) -> Result<(), Self::Error> {
        Ok(())
    }

    fn upload(&self, tensor: &Tensor, _device: &()) -> Result<ArrayD<f32>, Self::Error> {
        let values = tensor.as_slice()?.to_vec();
        Ok(ArrayD::from_shape_vec(tensor.shape(), values)?)
    }

    fn download(&self, array: &ArrayD<f32>) -> Result<Tensor, Self::Error> {
        let values: Vec<f32> = array.iter().copied().collect();
        Ok(Tensor::new(array.shape(), &values)?)
    }

    fn conventions(&self) -> Conventions {
        let mut conventions = Conventions::default();
        // ndarray rounds 2.5 to 3, and panics on shapes that do not match. Neither is a defect.
        conventions.halves = Halves::AwayFromZero;
        conventions.refuses_by_panic = true;
        conventions
    }
}

opinfo::register! { Ndarray:
    OpInfo::standard(ops::ABS).run(|args| Ok(args["input"].abs())),
    OpInfo::standard(ops::EXP).run(|args| Ok(args["input"].exp())),
    OpInfo::standard(ops::LOG).run(|args| Ok(args["input"].ln())),
    OpInfo::standard(ops::SQRT).run(|args| Ok(args["input"].sqrt())),
    OpInfo::standard(ops::ROUND).run(|args| Ok(args["input"].round())),
    OpInfo::standard(ops::ADD).run(|args| Ok(&args["input"] + &args["other"])),
    OpInfo::standard(ops::DIV).run(|args| Ok(&args["input"] / &args["other"])),
    // A limit says what ndarray's API has no way to ask for, so that opinfo does not try it.
    OpInfo::standard(ops::SUM)
        .limit(Limit::single_axis("axes"))
        .limit(Limit::fixed("keepdim", false))
        .run(|args| Ok(args["input"].sum_axis(Axis(args.size("axes"))))),
    OpInfo::standard(ops::MEAN)
        .limit(Limit::single_axis("axes"))
        .limit(Limit::fixed("keepdim", false))
        .run(|args| Ok(args["input"].mean_axis(Axis(args.size("axes"))).ok_or("no mean")?)),
    OpInfo::standard(ops::MATMUL)
        .limit(Limit::rank("input", 2..=2))
        .limit(Limit::rank("other", 2..=2))
        .run(|args| {
            let matrix = |name| args[name].view().into_dimensionality::<Ix2>();
            Ok(matrix("input")?.dot(&matrix("other")?).into_dyn())
        }),
    // This op is not a standard one, so it needs a formula for the right answer.
    OpInfo::unary("to_degrees", |x| x * 180.0 / std::f64::consts::PI)
        .run(|args| Ok(args["input"].to_degrees())),
}

fn main() -> std::process::ExitCode {
    opinfo::main(Ndarray)
}
