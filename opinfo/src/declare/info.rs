//! The declaration that binds an op to a library.

use std::panic::Location;
use std::sync::Arc;

use super::{
    CodeClaim, CodeSkip, Constraint, Declaration, DeclarationError, DeclaredConstraint,
    DeclaredWorkaround, Limit, OpKind, StatedTolerance, Tolerance, Workaround,
};
use crate::backend::{Args, Backend};
use crate::call::{Attr, Operands, Outputs, OutputsOrNothing, Pass, Signature};
use crate::names::UnknownName;
use crate::op::{Delivery, Dimension, Op, Operand, Output, Reference, Samples};
use crate::ops::{StandardOp, own};
use crate::reference::Array;
use crate::tensor::{DType, Tensor};

type Returned<B, T> = Result<Vec<T>, <B as Backend>::Error>;
type Forward<B> = Box<dyn Fn(&mut Args<'_, B>) -> Returned<B, <B as Backend>::Tensor>>;
type Supports<B> = Box<dyn Fn(&Args<'_, B>) -> Result<bool, <B as Backend>::Error>>;
type Backward<B> = Box<
    dyn Fn(&Args<'_, B>, &<B as Backend>::Tensor) -> Returned<B, Option<<B as Backend>::Tensor>>,
>;

/// The code that an [`OpInfo`] runs in a worker process.
pub struct Kernels<B: Backend> {
    /// The forward kernel. It is missing only if the declaration has the error `NoKernel`.
    pub forward: Option<Forward<B>>,
    /// Given the upstream gradient, returns one gradient for each operand of the call, in order.
    /// Without it, the backend's autograd serves.
    pub backward: Option<Backward<B>>,
    /// The library's own answer to whether it supports a call.
    pub supports: Option<Supports<B>>,
}

/// One op of one backend: what it is, what is claimed of it, and how to call it.
///
/// Start from a constructor, add a kernel with [`run`](Self::run), and hand it to `register!`. Its
/// claims stand here or in `claims.toml`.
///
/// ```
/// use opinfo::{DType::F32, Host, ops};
///
/// opinfo::register! { Host:
///     OpInfo::standard(ops::SQRT)
///         .dtypes("cpu", [F32])
///         .run(|args| Ok(args["input"].map(f32::sqrt)?))
/// }
/// ```
#[must_use]
pub struct OpInfo<B: Backend> {
    declaration: Declaration,
    kernels: Kernels<B>,
    /// The operands that the kernel asks to get mutably.
    mutable: Vec<String>,
}

impl<B: Backend> OpInfo<B> {
    /// An op of your own. Describe its [operands](Self::operand) or list its
    /// [`samples`](Self::samples). Give it a [`formula`](Self::formula) or a
    /// [`reference`](Self::reference) if its values are to be judged.
    ///
    /// ```
    /// use opinfo::{DType::F32, Host, OpInfo, Tensor};
    ///
    /// let trace = OpInfo::<Host>::new("trace")
    ///     .dtypes("cpu", [F32])
    ///     .samples(|samples| {
    ///         samples.basic("square").operand("input", [3, 3]);
    ///     })
    ///     .reference(|args| {
    ///         let sum: f64 = args["input"].to_f64().iter().step_by(4).sum();
    ///         Tensor::new([], &[sum]).unwrap()
    ///     })
    ///     .run(|args| {
    ///         let sum: f32 = args["input"].as_slice::<f32>()?.iter().step_by(4).sum();
    ///         Ok(Tensor::new([], &[sum])?)
    ///     });
    /// ```
    #[track_caller]
    pub fn new(name: &str) -> Self {
        Self::of(own::custom(name), OpKind::Custom)
    }

    /// A standard op. Its samples and its reference come with it.
    #[track_caller]
    pub fn standard(op: StandardOp) -> Self {
        Self::of(op.definition(), OpKind::Standard)
    }

    /// An elementwise op of your own on the operand `input`, with every family of samples.
    ///
    /// ```
    /// use opinfo::{Host, OpInfo};
    ///
    /// let cube = OpInfo::<Host>::unary("cube", |x| x.powi(3))
    ///     .run(|args| Ok(args["input"].map(|x: f32| x * x * x)?));
    /// ```
    #[track_caller]
    pub fn unary(name: &str, reference: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::of(own::unary(name, reference), OpKind::Unary)
    }

    /// An elementwise op of your own on `input` and `other`, with every family of samples. They
    /// broadcast, unless you add [`Limit::same_shapes`].
    ///
    /// ```
    /// use opinfo::{Host, Limit, OpInfo};
    ///
    /// let midpoint = OpInfo::<Host>::binary("midpoint", f64::midpoint).limit(Limit::same_shapes());
    /// ```
    #[track_caller]
    pub fn binary(name: &str, reference: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::of(own::binary(name, reference), OpKind::Binary)
    }

    /// An op of your own that reduces each row of `input` along the attribute `axis` to one value,
    /// with every family of samples. The flag `keepdim` keeps the axis.
    ///
    /// ```
    /// use opinfo::{Host, OpInfo};
    ///
    /// let energy = OpInfo::<Host>::reduction("energy", |row| row.iter().map(|x| x * x).sum());
    /// ```
    #[track_caller]
    pub fn reduction(
        name: &str,
        reference: impl Fn(&[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self::of(own::reduction(name, reference), OpKind::Reduction)
    }

    /// An op of your own that maps each row of `input` along the attribute `axis` to one as long,
    /// with every family of samples.
    ///
    /// ```
    /// use opinfo::{Host, OpInfo};
    ///
    /// let centre = OpInfo::<Host>::rowwise("centre", |row| {
    ///     let mean = row.iter().sum::<f64>() / row.len() as f64;
    ///     row.iter().map(|x| x - mean).collect()
    /// });
    /// ```
    #[track_caller]
    pub fn rowwise(
        name: &str,
        reference: impl Fn(&[f64]) -> Vec<f64> + Send + Sync + 'static,
    ) -> Self {
        Self::of(own::rowwise(name, reference), OpKind::Rowwise)
    }

    #[track_caller]
    fn of(op: Op, kind: OpKind) -> Self {
        let declaration = Declaration::new(op, kind, caller());
        Self {
            declaration,
            kernels: Kernels { forward: None, backward: None, supports: None },
            mutable: Vec::new(),
        }
    }

    /// Names a second implementation of the op. It gets cells of its own, as in `softmax.fused`.
    pub fn variant(mut self, name: &str) -> Self {
        self.declaration.variant = Some(name.to_owned());
        self
    }

    /// Names the dimensions that the op's [operands](Self::operand) and [outputs](Self::output) are
    /// made of.
    pub fn dimensions(self, dimensions: impl IntoIterator<Item = Dimension>) -> Self {
        self.describe(|op| op.dimensions(dimensions))
    }

    /// Describes the next operand of an op of your own. Such an op needs no cases: its samples are
    /// derived from the description, in every family that fits.
    ///
    /// ```
    /// use opinfo::{Dimension, Host, OpInfo, Operand, Output};
    ///
    /// let swiglu = OpInfo::<Host>::new("swiglu")
    ///     .dimensions([Dimension::batch("tokens"), Dimension::channel("hidden")])
    ///     .operand(Operand::new("gate", "tokens, hidden"))
    ///     .operand(Operand::new("up", "tokens, hidden"))
    ///     .output(Output::new("tokens, hidden"))
    ///     .formula(|args| &args["gate"] * args["gate"].sigmoid() * &args["up"]);
    /// ```
    pub fn operand(self, operand: Operand) -> Self {
        self.describe(|op| op.operand(operand))
    }

    /// Describes the next output that the kernel returns.
    pub fn output(self, output: Output) -> Self {
        self.describe(|op| op.output(output))
    }

    /// Gives an attribute the value that it has in every case that sets no other.
    pub fn attr(self, name: &str, default: impl Into<Attr>) -> Self {
        self.describe(|op| op.attr(name, default))
    }

    fn describe(mut self, change: impl FnOnce(Op) -> Op) -> Self {
        self.declaration.describe(change);
        self
    }

    /// Gives the right answer as a formula over [`Array`]s. The bound of each element, and the
    /// gradients, are derived from the formula's steps, as those of the standard ops are.
    ///
    /// It returns the op's outputs, and then the new value of each operand that the kernel writes.
    /// An operand with [`Access::Write`](crate::Access::Write) comes as zeros.
    pub fn formula<R: Outputs<Array>>(
        mut self,
        formula: impl Fn(&Operands<Array>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.declaration.op = self.declaration.op.reference(move |args| formula(args));
        self.declaration.has_formula = true;
        self
    }

    /// Adds cases to those that the op has.
    pub fn samples(mut self, cases: impl Fn(&mut Samples<'_>) + Send + Sync + 'static) -> Self {
        self.declaration.add_cases(cases);
        self
    }

    /// Gives the right answer, computed in `f64` from operands that are already rounded to the
    /// cell's dtype. Its steps are unknown, so its bound is an estimate. Prefer a
    /// [`formula`](Self::formula) where you can write one.
    ///
    /// A float tensor stands for a result in the cell's dtype. An integer or `bool` tensor stands
    /// for a result of exactly that dtype and those values.
    pub fn reference<R: Outputs<Tensor>>(
        mut self,
        reference: impl Fn(&Operands<Tensor>) -> R + Send + Sync + 'static,
    ) -> Self {
        self.declaration.op.reference =
            Some(Reference::Plain(Arc::new(move |args| reference(args).into_vec())));
        self.declaration.has_formula = false;
        self
    }

    /// Names operands that can have a float dtype of their own, such as a weight and a bias. Every
    /// pair of different floats is then probed as a mixed signature.
    ///
    /// ```
    /// use opinfo::{DType::*, Host, OpInfo};
    ///
    /// let scale = OpInfo::<Host>::new("scale")
    ///     .samples(|samples| {
    ///         samples.basic("rows").operand("input", [3, 5]).operand("gain", [5]);
    ///     })
    ///     .role("params", &["gain"])
    ///     .mixed("cpu", [BF16], "params", [F32]);
    /// ```
    pub fn role(mut self, name: &str, operands: &[&str]) -> Self {
        self.declaration.add_role(name, operands);
        self
    }

    /// Claims these dtypes on a device. Leave it out to claim in `claims.toml`.
    ///
    /// ```
    /// use opinfo::{DType, Host, OpInfo, ops};
    ///
    /// let exp = OpInfo::<Host>::standard(ops::EXP)
    ///     .dtypes("cpu", DType::FLOATS)
    ///     .dtypes("npu", [DType::BF16])
    ///     .dtypes("dsp", []);
    /// ```
    #[track_caller]
    pub fn dtypes(self, device: &str, dtypes: impl AsRef<[DType]>) -> Self {
        self.claim(device, Pass::Forward, plain(dtypes.as_ref()))
    }

    /// Claims each of `dtypes` with each of `role_dtypes` in one role, such as `params` or `index`.
    /// The target of `cast` is the role `to`.
    ///
    /// ```
    /// use opinfo::{DType::*, Host, OpInfo, ops};
    ///
    /// let norm = OpInfo::<Host>::standard(ops::LAYER_NORM).mixed("cpu", [F16, BF16], "params", [F32]);
    /// let cast = OpInfo::<Host>::standard(ops::CAST).mixed("cpu", [F32], "to", [F16, I64]);
    /// ```
    #[track_caller]
    pub fn mixed(
        self,
        device: &str,
        dtypes: impl AsRef<[DType]>,
        role: &str,
        role_dtypes: impl AsRef<[DType]>,
    ) -> Self {
        let others = role_dtypes.as_ref();
        let pairs =
            |&dtype| others.iter().map(move |&other| Signature::plain(dtype).with(role, other));
        self.claim(device, Pass::Forward, dtypes.as_ref().iter().flat_map(pairs).collect())
    }

    /// Claims right gradients in these dtypes on a device.
    #[track_caller]
    pub fn backward(self, device: &str, dtypes: impl AsRef<[DType]>) -> Self {
        self.claim(device, Pass::Backward, plain(dtypes.as_ref()))
    }

    #[track_caller]
    fn claim(mut self, device: &str, pass: Pass, signatures: Vec<Signature>) -> Self {
        let (device, source) = (device.to_owned(), caller());
        self.declaration.claims.push(CodeClaim { device, pass, signatures, source });
        self
    }

    /// Leaves these dtypes unprobed on a device. Reports show the reason.
    ///
    /// ```
    /// use opinfo::{DType::F64, Host, OpInfo, ops};
    ///
    /// let sort = OpInfo::<Host>::standard(ops::SORT).skip("npu", [F64], "it resets the board");
    /// ```
    #[track_caller]
    pub fn skip(mut self, device: &str, dtypes: impl AsRef<[DType]>, reason: &str) -> Self {
        self.declaration.skips.push(CodeSkip {
            device: device.to_owned(),
            dtypes: dtypes.as_ref().to_vec(),
            reason: reason.to_owned(),
            source: caller(),
        });
        self
    }

    /// Replaces the derived or default bound for one dtype, on every device.
    ///
    /// ```
    /// use opinfo::{DType::*, Host, OpInfo, Tolerance, ops};
    ///
    /// let exp = OpInfo::<Host>::standard(ops::EXP)
    ///     .tolerance(F32, Tolerance::ulps(4))
    ///     .tolerance_on("npu", F32, Tolerance::relative(1e-3));
    /// ```
    pub fn tolerance(self, dtype: DType, tolerance: Tolerance) -> Self {
        self.state(StatedTolerance { device: None, dtype, tolerance })
    }

    /// Replaces the bound for one dtype on one device.
    pub fn tolerance_on(self, device: &str, dtype: DType, tolerance: Tolerance) -> Self {
        self.state(StatedTolerance { device: Some(device.to_owned()), dtype, tolerance })
    }

    fn state(mut self, stated: StatedTolerance) -> Self {
        self.declaration.add_tolerance(stated);
        self
    }

    /// Says that the kernel takes an operand or an attribute that the op sends only on request, as
    /// attention does its boolean mask `visible`.
    pub fn takes(mut self, name: &str) -> Self {
        let untaken = Vec::from_iter(self.declaration.op.untaken.iter().map(|kept| kept.0));
        if !untaken.contains(&name) {
            let unknown = UnknownName::new("operand or attribute on request", name, untaken);
            self.declaration.reject(DeclarationError::UnknownName(unknown));
        }
        self.declaration.take(&[name.to_owned()]);
        self
    }

    /// Says that the kernel compiles anew for each shape. It then gets every pattern of values, but
    /// only about twenty shapes, and its failures are shrunk less.
    pub fn few_shapes(mut self) -> Self {
        self.declaration.few_shapes = true;
        self
    }

    /// Says what the library's API cannot express.
    pub fn limit(mut self, limit: Limit) -> Self {
        self.declaration.limits.push(limit);
        self
    }

    /// Says what the kernel needs of shapes or attributes on a device, in every dtype.
    ///
    /// ```
    /// use opinfo::{Constraint, DType::F16, Host, OpInfo, ops};
    ///
    /// let bag = OpInfo::<Host>::standard(ops::EMBEDDING_BAG)
    ///     .constraint("cpu", Constraint::multiple("weight", 1, 4))
    ///     .constraint_in("cpu", [F16], Constraint::length("weight", 1, 0..=1024));
    /// ```
    #[track_caller]
    pub fn constraint(self, device: &str, constraint: Constraint) -> Self {
        self.constrain(device, None, constraint)
    }

    /// Says what the kernel needs of shapes or attributes on a device, in some dtypes.
    #[track_caller]
    pub fn constraint_in(
        self,
        device: &str,
        dtypes: impl AsRef<[DType]>,
        constraint: Constraint,
    ) -> Self {
        self.constrain(device, Some(dtypes.as_ref().to_vec()), constraint)
    }

    #[track_caller]
    fn constrain(
        mut self,
        device: &str,
        dtypes: Option<Vec<DType>>,
        constraint: Constraint,
    ) -> Self {
        self.declaration.constraints.push(DeclaredConstraint {
            device: device.to_owned(),
            dtypes,
            constraint,
            source: caller(),
        });
        self
    }

    /// Claims that the workaround's dtypes work on a device by way of it.
    #[track_caller]
    pub fn workaround(mut self, device: &str, workaround: Workaround) -> Self {
        let (device, source) = (device.to_owned(), caller());
        self.declaration.workarounds.push(DeclaredWorkaround { device, workaround, source });
        self
    }

    /// Calls the library. An error is a refusal. If the library lacks some of the op's outputs, say
    /// so with [`Limit::outputs`].
    pub fn run<R: Outputs<B::Tensor>>(
        mut self,
        kernel: impl Fn(&Args<'_, B>) -> Result<R, B::Error> + 'static,
    ) -> Self {
        self.kernels.forward = Some(Box::new(move |args| kernel(args).map(R::into_vec)));
        self
    }

    /// As [`run`](Self::run), for a kernel that writes operands. It gets the named ones mutably,
    /// and `args` holds the others. It may change their elements or replace them, and returns the
    /// op's [outputs](Self::output), or `()` if there are none.
    ///
    /// ```
    /// use opinfo::{Access, Dimension, Host, OpInfo, Operand};
    ///
    /// let accumulate = OpInfo::<Host>::new("accumulate")
    ///     .dimensions([Dimension::batch("length")])
    ///     .operand(Operand::new("total", "length").access(Access::ReadWrite))
    ///     .operand(Operand::new("term", "length"))
    ///     .formula(|args| &args["total"] + &args["term"])
    ///     .run_mut(["total"], |args, [total]| {
    ///         let terms = args["term"].as_slice::<f32>()?;
    ///         total.as_mut_slice::<f32>()?.iter_mut().zip(terms).for_each(|(sum, x)| *sum += x);
    ///         Ok(())
    ///     });
    /// ```
    pub fn run_mut<
        const N: usize,
        const IS_NOTHING: bool,
        R: OutputsOrNothing<B::Tensor, IS_NOTHING>,
    >(
        mut self,
        written: [&str; N],
        kernel: impl Fn(&Args<'_, B>, [&mut B::Tensor; N]) -> Result<R, B::Error> + 'static,
    ) -> Self {
        let names = written.map(str::to_owned);
        self.mutable = names.to_vec();
        self.kernels.forward =
            Some(Box::new(move |args| args.with_mutable(&names, &kernel).map(R::into_outputs)));
        self
    }

    /// Calls a kernel that writes the op's result over its first operand, apart from masks and
    /// indices. `args` holds the others. It gets cells of its own, as in `add.inplace`.
    ///
    /// ```
    /// use opinfo::{Host, OpInfo, ops};
    ///
    /// let neg = OpInfo::<Host>::standard(ops::NEG).run_in_place(|_args, input| {
    ///     input.as_mut_slice::<f32>()?.iter_mut().for_each(|x| *x = -*x);
    ///     Ok(())
    /// });
    /// ```
    pub fn run_in_place(
        self,
        kernel: impl Fn(&Args<'_, B>, &mut B::Tensor) -> Result<(), B::Error> + 'static,
    ) -> Self {
        self.run_writing(Delivery::InPlace, kernel)
    }

    /// Calls a kernel that writes the op's first output into a destination, which arrives holding
    /// NaN or other values far from the answer. It gets cells of its own, as in `add.out`.
    ///
    /// ```
    /// use opinfo::{Host, OpInfo, ops};
    ///
    /// let neg = OpInfo::<Host>::standard(ops::NEG).run_into(|args, out| {
    ///     let pairs = out.as_mut_slice::<f32>()?.iter_mut().zip(args["input"].as_slice::<f32>()?);
    ///     pairs.for_each(|(out, x)| *out = -x);
    ///     Ok(())
    /// });
    /// ```
    pub fn run_into(
        self,
        kernel: impl Fn(&Args<'_, B>, &mut B::Tensor) -> Result<(), B::Error> + 'static,
    ) -> Self {
        self.run_writing(Delivery::Out, kernel)
    }

    fn run_writing(
        mut self,
        delivery: Delivery,
        kernel: impl Fn(&Args<'_, B>, &mut B::Tensor) -> Result<(), B::Error> + 'static,
    ) -> Self {
        self.declaration.deliver(delivery);
        self.kernels.forward = Some(Box::new(move |args| {
            let written = [args.destination().to_owned()];
            args.with_mutable(&written, |args, [tensor]| kernel(args, tensor)).map(|()| Vec::new())
        }));
        self
    }

    /// Calls a hand-written backward kernel, in place of the backend's autograd. It gets the
    /// upstream gradient, and returns a gradient or `None` for each operand of the call, in order.
    ///
    /// ```
    /// use opinfo::{DType::F32, Host, OpInfo, ops};
    ///
    /// let neg = OpInfo::<Host>::standard(ops::NEG)
    ///     .dtypes("cpu", [F32])
    ///     .backward("cpu", [F32])
    ///     .run(|args| Ok(args["input"].map(|x: f32| -x)?))
    ///     .run_backward(|_args, upstream| Ok(vec![Some(upstream.map(|g: f32| -g)?)]));
    /// ```
    pub fn run_backward(
        mut self,
        kernel: impl Fn(&Args<'_, B>, &B::Tensor) -> Result<Vec<Option<B::Tensor>>, B::Error> + 'static,
    ) -> Self {
        self.declaration.has_backward = true;
        self.kernels.backward = Some(Box::new(kernel));
        self
    }

    /// The library's own answer to "do you support this call?", as ggml's `supports_op` gives it.
    /// The kernel is run whatever the answer. A call that is refused after a yes, and a cell that is
    /// right after a no, need a known entry.
    ///
    /// ```
    /// use opinfo::{DType::F32, Host, OpInfo, ops};
    ///
    /// let neg = OpInfo::<Host>::standard(ops::NEG)
    ///     .supports(|args| Ok(args.dtype() == F32))
    ///     .run(|args| Ok(args["input"].map(|x: f32| -x)?));
    /// ```
    pub fn supports(
        mut self,
        answer: impl Fn(&Args<'_, B>) -> Result<bool, B::Error> + 'static,
    ) -> Self {
        self.declaration.answers_support = true;
        self.kernels.supports = Some(Box::new(answer));
        self
    }

    #[doc(hidden)]
    pub fn into_parts(mut self) -> (Declaration, Kernels<B>) {
        if self.kernels.forward.is_none() {
            self.declaration.reject(DeclarationError::NoKernel);
        }
        for name in self.mutable {
            if !self.declaration.op.interface.written().any(|operand| operand.name == name) {
                self.declaration.reject(DeclarationError::NotWritten(name));
            }
        }
        (self.declaration, self.kernels)
    }
}

fn plain(dtypes: &[DType]) -> Vec<Signature> {
    dtypes.iter().copied().map(Signature::plain).collect()
}

#[track_caller]
fn caller() -> String {
    let location = Location::caller();
    format!("{}:{}", location.file(), location.line())
}
