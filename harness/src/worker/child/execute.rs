//! Runs one call on a backend: uploads the inputs, runs the kernel and downloads the results.

use std::borrow::Cow;
use std::cell::Cell;
use std::convert::identity;
use std::iter::zip;

use opinfo_core::probe::{Outcome, Stage};
use opinfo_core::{Args, Autograd, Backend, Call, Input, Kernels, Operands, Tensor};
use opinfo_wire::response::{Health, Response};

use super::panics::{self, Panic, Unwound};

/// A backend with an open device.
pub struct Executor<'a, B: Backend> {
    pub backend: &'a B,
    pub device: &'a B::Device,
    pub autograd: Option<&'a Autograd<B>>,
}

impl<B: Backend> Executor<'_, B> {
    /// Runs the call. The library's tensors are dropped before this returns, so a crash in their
    /// destructors is blamed on this call and not on the next.
    pub fn run(&self, kernels: &Kernels<B>, call: &Call) -> Response {
        let execution =
            Execution { executor: self, kernels, call, stage: Cell::new(Stage::Upload) };
        match panics::catch(|| execution.run()) {
            Ok(Ok(tensors)) if call.upstream.is_some() && kernels.backward.is_some() => {
                Response::ViewGradients(tensors)
            }
            Ok(Ok(tensors)) => Outcome::Returned(tensors).into(),
            Ok(Err(EarlyEnd::Outcome(outcome))) => outcome.into(),
            Ok(Err(EarlyEnd::Adapter(error))) => Response::Fault(error.to_string()),
            Err(Unwound::Misuse(message)) => Response::Fault(message),
            Err(Unwound::Panic(Panic { message, location })) => {
                let stage = execution.stage.get();
                Response::Outcome(Outcome::Panicked { stage, message, location }, Health::Panicked)
            }
        }
    }
}

/// Why a call ends without results.
enum EarlyEnd {
    /// The library refused the call, lacks a view or changed an input.
    Outcome(Outcome),
    Adapter(AdapterError),
}

/// A mistake in how an op was registered. The parent puts the op's name before the text.
#[derive(Debug, thiserror::Error)]
enum AdapterError {
    #[error("it has no kernel")]
    NoKernel,
    #[error("it has no backward kernel, and the backend has no autograd")]
    NoBackward,
    #[error(
        "{producer} must return a gradient or `None` for each operand: {expected}, not {found}"
    )]
    GradientCount { producer: &'static str, expected: usize, found: usize },
}

/// The outputs of a forward call, or the gradients of a backward call. Only a gradient can be
/// `None`.
type Results = Vec<Option<Tensor>>;

/// One call in progress.
struct Execution<'a, B: Backend> {
    executor: &'a Executor<'a, B>,
    kernels: &'a Kernels<B>,
    call: &'a Call,
    /// The stage that the library is in, which is reported if the library panics.
    stage: Cell<Stage>,
}

impl<B: Backend> Execution<'_, B> {
    fn run(&self) -> Result<Results, EarlyEnd> {
        let call = self.call;
        let (mut operands, mut viewed_storages) = (Vec::new(), Vec::new());
        let mut originals = Vec::new();
        for input in &call.inputs {
            let (operand, viewed_storage) = self.prepare(input)?;
            originals.push(out_of_reach(&input.storage));
            operands.push((input.name.clone(), operand));
            viewed_storages.push(viewed_storage);
        }
        let operands = Operands::new(call.dtype, operands, call.attrs.clone());
        let mut args = Args::<B>::new(operands, self.executor.device);
        let results = match &call.upstream {
            Some(upstream) => self.backward(&mut args, &viewed_storages, upstream)?,
            None => {
                let outputs = self.forward(&mut args)?;
                let written =
                    zip(&call.inputs, args.tensors()).filter(|(input, _)| input.is_written);
                let written = written.map(|(_, operand)| operand);
                self.download_all(outputs.iter().chain(written).map(Some))?
            }
        };
        for (index, storage) in storages(&args, &viewed_storages).into_iter().enumerate() {
            let input = &call.inputs[index];
            if !input.is_written || input.view.is_some() {
                let part = |tensor| input.read_only_part(tensor);
                self.check_unchanged(&input.name, &originals[index], storage, part)?;
            }
        }
        Ok(results)
    }

    /// Uploads an input. Returns the operand for the kernel and, if that is a view, the storage
    /// behind it.
    fn prepare(&self, input: &Input) -> Result<(B::Tensor, Option<B::Tensor>), EarlyEnd> {
        let mut storage = self.upload(&input.storage)?;
        if input.wants_gradient && self.call.upstream.is_some() && self.kernels.backward.is_none() {
            let track = &self.autograd()?.track;
            storage = self.in_stage(Stage::Backward, || track(storage))?;
        }
        let Some(view) = &input.view else { return Ok((storage, None)) };
        let take_view = || self.executor.backend.view(&storage, view).transpose();
        let operand = self.in_stage(Stage::View, take_view)?;
        Ok((operand.ok_or(EarlyEnd::Outcome(Outcome::NoSuchView))?, Some(storage)))
    }

    fn forward(&self, args: &mut Args<'_, B>) -> Result<Vec<B::Tensor>, EarlyEnd> {
        let kernel = self.kernels.forward.as_ref();
        let kernel = kernel.ok_or(EarlyEnd::Adapter(AdapterError::NoKernel))?;
        self.in_stage(Stage::Forward, || kernel(args))
    }

    fn backward(
        &self,
        args: &mut Args<'_, B>,
        viewed_storages: &[Option<B::Tensor>],
        upstream: &Tensor,
    ) -> Result<Results, EarlyEnd> {
        let uploaded = self.upload(upstream)?;
        let original = out_of_reach(upstream);
        let gradients = match &self.kernels.backward {
            Some(kernel) => {
                let all = self.in_stage(Stage::Backward, || kernel(args, &uploaded))?;
                check_gradient_count("its backward kernel", all.len(), self.call.inputs.len())?;
                self.download_all(self.wanting_gradient(&all).map(Option::as_ref))?
            }
            None => self.differentiate(args, viewed_storages, &uploaded)?,
        };
        self.check_unchanged("upstream", &original, &uploaded, identity)?;
        Ok(gradients)
    }

    /// Runs the forward kernel, and has autograd compute the gradients of the storages.
    fn differentiate(
        &self,
        args: &mut Args<'_, B>,
        viewed_storages: &[Option<B::Tensor>],
        upstream: &B::Tensor,
    ) -> Result<Results, EarlyEnd> {
        let outputs = self.forward(args)?;
        let storages = storages(args, viewed_storages);
        let tracked: Vec<_> = self.wanting_gradient(&storages).copied().collect();
        let Some(output) = outputs.first() else { return Ok(vec![None; tracked.len()]) };
        let differentiate = &self.autograd()?.differentiate;
        let gradients =
            self.in_stage(Stage::Backward, || differentiate(output, upstream, &tracked))?;
        check_gradient_count("the backend's autograd", gradients.len(), tracked.len())?;
        self.download_all(gradients.iter().map(Option::as_ref))
    }

    /// Given one item for each input, keeps the items of the inputs that want a gradient.
    fn wanting_gradient<'a, T>(&'a self, items: &'a [T]) -> impl Iterator<Item = &'a T> {
        let pairs = self.call.inputs.iter().zip(items);
        pairs.filter(|(input, _)| input.wants_gradient).map(|(_, item)| item)
    }

    /// Checks that a `part` of a tensor on the device is as it was uploaded.
    fn check_unchanged(
        &self,
        name: &str,
        original: &Tensor,
        on_device: &B::Tensor,
        part: impl Fn(Tensor) -> Tensor,
    ) -> Result<(), EarlyEnd> {
        let current = part(self.download(on_device)?);
        // Some libraries convert a tensor as they upload it, such as bool to u8. That is not the
        // kernel's doing, so a tensor that differs is compared with a fresh upload too.
        if current == part(original.clone())
            || current == part(self.download(&self.upload(original)?)?)
        {
            return Ok(());
        }
        Err(EarlyEnd::Outcome(Outcome::ChangedInput(name.to_owned())))
    }

    fn autograd(&self) -> Result<&Autograd<B>, EarlyEnd> {
        self.executor.autograd.ok_or(EarlyEnd::Adapter(AdapterError::NoBackward))
    }

    fn upload(&self, tensor: &Tensor) -> Result<B::Tensor, EarlyEnd> {
        self.in_stage(Stage::Upload, || self.executor.backend.upload(tensor, self.executor.device))
    }

    fn download(&self, tensor: &B::Tensor) -> Result<Tensor, EarlyEnd> {
        self.in_stage(Stage::Download, || self.executor.backend.download(tensor))
    }

    fn download_all<'t>(
        &self,
        tensors: impl Iterator<Item = Option<&'t B::Tensor>>,
    ) -> Result<Results, EarlyEnd> {
        tensors.map(|tensor| tensor.map(|tensor| self.download(tensor)).transpose()).collect()
    }

    /// Calls the library, so that an error or a panic in it is reported with this stage.
    fn in_stage<T>(
        &self,
        stage: Stage,
        work: impl FnOnce() -> Result<T, B::Error>,
    ) -> Result<T, EarlyEnd> {
        self.stage.set(stage);
        work().map_err(|error| {
            EarlyEnd::Outcome(Outcome::Refused { stage, message: error.to_string() })
        })
    }
}

/// The storage behind each operand. An operand that is not a view is its own storage.
fn storages<'a, B: Backend>(
    args: &'a Args<'_, B>,
    viewed_storages: &'a [Option<B::Tensor>],
) -> Vec<&'a B::Tensor> {
    let pairs = zip(args.tensors(), viewed_storages);
    pairs.map(|(operand, storage)| storage.as_ref().unwrap_or(operand)).collect()
}

/// A tensor that has just been uploaded, in memory that no kernel is given. An upload that clones
/// the tensor shares its bytes, and a write to those would change the original too.
fn out_of_reach(tensor: &Tensor) -> Cow<'_, Tensor> {
    tensor.copy_if_shared().map_or(Cow::Borrowed(tensor), Cow::Owned)
}

fn check_gradient_count(
    producer: &'static str,
    found: usize,
    expected: usize,
) -> Result<(), EarlyEnd> {
    if found != expected {
        return Err(EarlyEnd::Adapter(AdapterError::GradientCount { producer, expected, found }));
    }
    Ok(())
}
