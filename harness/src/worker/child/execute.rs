//! Runs one call on a backend: uploads the inputs, runs the kernel and downloads the results.

use std::any::TypeId;
use std::borrow::Cow;
use std::cell::Cell;
use std::convert::identity;
use std::iter::zip;

use opinfo_core::probe::{Outcome, Stage};
use opinfo_core::{
    ApartFrom, Args, Autograd, Backend, Call, Inexpressible, Input, Kernels, Operands, Repetition,
    Tensor,
};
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
        match panics::catch(|| Inexpressible::catch(|| execution.run()).unwrap_or(Err(NOT_COVERED)))
        {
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
    /// The library refused the call, lacks a view, or used memory that is not its own.
    Outcome(Outcome),
    Adapter(AdapterError),
}

const NOT_COVERED: EarlyEnd = EarlyEnd::Outcome(Outcome::NotCovered);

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

/// An input on the device.
struct Uploaded<'a, B: Backend> {
    /// The call's input, or that with guard elements.
    input: Cow<'a, Input>,
    /// What the kernel gets.
    operand: B::Tensor,
    /// The storage behind the operand, if that is a view.
    storage: Option<B::Tensor>,
}

/// The arguments of a kernel, with what is needed to check them afterwards.
struct Arguments<'a, B: Backend> {
    args: Args<'a, B>,
    inputs: Vec<Cow<'a, Input>>,
    viewed_storages: Vec<Option<B::Tensor>>,
}

impl<B: Backend> Execution<'_, B> {
    fn run(&self) -> Result<Results, EarlyEnd> {
        let call = self.call;
        if !self.is_covered() {
            return Err(NOT_COVERED);
        }
        if let Some(repetition) = &call.repetition {
            return self.run_repeated(repetition);
        }
        let Arguments { mut args, inputs, viewed_storages } = self.arguments(&call.inputs)?;
        if call.asks_support {
            let supports = self.kernels.supports.as_ref().ok_or(NOT_COVERED)?;
            let answer = self.in_stage(Stage::Forward, || supports(&args))?;
            return Ok(vec![Tensor::new([], &[answer]).ok()]);
        }
        let originals = Vec::from_iter(inputs.iter().map(|input| out_of_reach(&input.storage)));
        let results = match &call.upstream {
            Some(upstream) => self.backward(&mut args, &viewed_storages, upstream)?,
            None => {
                let outputs = self.forward(&mut args)?;
                let written = zip(&inputs, args.tensors()).filter(|(input, _)| input.is_written);
                let written = written.map(|(_, operand)| operand);
                let results = self.download_all(outputs.iter().chain(written).map(Some))?;
                if call.apart_from == ApartFrom::NextCall {
                    self.check_apart_from_next_call(&outputs, &results)?;
                }
                self.check_inputs(&inputs, &originals, &storages(&args, &viewed_storages))?;
                self.check_apart_from_operands(&outputs, &args)?;
                return Ok(results);
            }
        };
        self.check_inputs(&inputs, &originals, &storages(&args, &viewed_storages))?;
        Ok(results)
    }

    /// Makes no second copy of the operands, and so does not check that they are unchanged.
    fn run_repeated(&self, repetition: &Repetition) -> Result<Results, EarlyEnd> {
        let call = self.call;
        let upload =
            |input: &Input| Ok((input.name.clone(), self.upload(&repetition.whole(input))?));
        let operands = call.inputs.iter().map(upload).collect::<Result<_, EarlyEnd>>()?;
        let operands = Operands::new(call.dtype, operands, call.attrs.clone());
        let outputs = self.forward(&mut Args::new(operands, self.executor.device, None))?;
        outputs.iter().map(|output| Ok(Some(repetition.kept(&self.download(output)?)))).collect()
    }

    /// Whether the call can show anything on this backend.
    fn is_covered(&self) -> bool {
        let takes_views = self.kernels.backward.is_some()
            || self.executor.autograd.is_none_or(|autograd| autograd.takes_views);
        // Our own tensors copy on writing, so no later call can change a result.
        let can_alias = TypeId::of::<B::Tensor>() != TypeId::of::<Tensor>();
        (takes_views || self.call.strided_upstream.is_none())
            && (can_alias || self.call.apart_from != ApartFrom::NextCall)
    }

    fn arguments<'a>(&'a self, inputs: &'a [Input]) -> Result<Arguments<'a, B>, EarlyEnd> {
        let uploaded = inputs.iter().map(|input| self.prepare(input));
        let mut uploaded = uploaded.collect::<Result<Vec<_>, _>>()?;
        let written = inputs.iter().position(|input| input.is_written);
        for (index, input) in inputs.iter().enumerate().filter(|(_, input)| input.overlaps_written)
        {
            let storage = written.and_then(|written| uploaded[written].storage.as_ref());
            let storage = storage.ok_or(NOT_COVERED)?;
            uploaded[index].operand = self.view(storage, input)?;
        }
        let (mut operands, mut sent, mut viewed_storages) = (Vec::new(), Vec::new(), Vec::new());
        for Uploaded { input, operand, storage } in uploaded {
            operands.push((input.name.clone(), operand));
            sent.push(input);
            viewed_storages.push(storage);
        }
        let operands = Operands::new(self.call.dtype, operands, self.call.attrs.clone());
        let args = Args::new(operands, self.executor.device, written.map(|at| &*inputs[at].name));
        Ok(Arguments { args, inputs: sent, viewed_storages })
    }

    /// Uploads an input. One that is written gets guard elements, if the library has views.
    fn prepare<'a>(&self, input: &'a Input) -> Result<Uploaded<'a, B>, EarlyEnd> {
        match input.guarded().map(|guarded| self.upload_input(Cow::Owned(guarded))) {
            Some(Ok(guarded)) => Ok(guarded),
            _ => self.upload_input(Cow::Borrowed(input)),
        }
    }

    fn upload_input<'a>(&self, input: Cow<'a, Input>) -> Result<Uploaded<'a, B>, EarlyEnd> {
        let mut storage = self.upload(&input.storage)?;
        if input.wants_gradient && self.call.upstream.is_some() && self.kernels.backward.is_none() {
            let track = &self.autograd()?.track;
            storage = self.in_stage(Stage::Backward, || track(storage))?;
        }
        Ok(match input.view {
            Some(_) => {
                Uploaded { operand: self.view(&storage, &input)?, storage: Some(storage), input }
            }
            None => Uploaded { input, operand: storage, storage: None },
        })
    }

    /// Takes an input's view of a storage.
    fn view(&self, storage: &B::Tensor, input: &Input) -> Result<B::Tensor, EarlyEnd> {
        let view =
            || input.view.as_ref().and_then(|view| self.executor.backend.view(storage, view));
        let operand = self.in_stage(Stage::View, || view().transpose())?;
        operand.ok_or(NOT_COVERED)
    }

    /// Checks that the storages are as they were uploaded, wherever the kernel must not write.
    fn check_inputs(
        &self,
        inputs: &[Cow<'_, Input>],
        originals: &[Cow<'_, Tensor>],
        storages: &[&B::Tensor],
    ) -> Result<(), EarlyEnd> {
        for ((input, original), storage) in zip(inputs, originals).zip(storages) {
            if !input.is_written || input.view.is_some() {
                let part = |tensor| input.read_only_part(tensor);
                self.check_unchanged(&input.name, original, storage, part)?;
            }
        }
        Ok(())
    }

    fn check_apart_from_operands(
        &self,
        outputs: &[B::Tensor],
        args: &Args<'_, B>,
    ) -> Result<(), EarlyEnd> {
        let mut operands =
            args.named().iter().filter(|_| self.call.apart_from == ApartFrom::Operands);
        match operands.find(|(_, operand)| self.is_shared(outputs, operand)) {
            Some((name, _)) => Err(EarlyEnd::Outcome(Outcome::SharedMemory(Some(name.clone())))),
            None => Ok(()),
        }
    }

    /// Calls the kernel again with other values, and checks that `outputs` still hold `results`.
    fn check_apart_from_next_call(
        &self,
        outputs: &[B::Tensor],
        results: &Results,
    ) -> Result<(), EarlyEnd> {
        let results = Vec::from_iter(results.iter().flatten().map(out_of_reach));
        let inputs = Vec::from_iter(self.call.inputs.iter().map(reversed));
        let Ok(later) = self.forward(&mut self.arguments(&inputs)?.args) else { return Ok(()) };
        // A lazy device computes only what is read.
        self.download_all(later.iter().map(Some))?;
        for (output, result) in zip(outputs, results) {
            if self.is_shared(&later, output) || self.download(output)? != *result {
                return Err(EarlyEnd::Outcome(Outcome::SharedMemory(None)));
            }
        }
        Ok(())
    }

    fn is_shared(&self, outputs: &[B::Tensor], other: &B::Tensor) -> bool {
        outputs.iter().any(|output| self.executor.backend.shares_memory(output, other))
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
        let strided = self.call.strided_upstream.as_deref();
        let sent = strided.map_or(upstream, |input| &input.storage);
        let (storage, original) = (self.upload(sent)?, out_of_reach(sent));
        let view = strided.map(|input| self.view(&storage, input)).transpose()?;
        let uploaded = view.as_ref().unwrap_or(&storage);
        let gradients = match &self.kernels.backward {
            Some(kernel) => {
                let all = self.in_stage(Stage::Backward, || kernel(args, uploaded))?;
                check_gradient_count("its backward kernel", all.len(), self.call.inputs.len())?;
                self.download_all(self.wanting_gradient(&all).map(Option::as_ref))?
            }
            None => self.differentiate(args, viewed_storages, uploaded)?,
        };
        self.check_unchanged("upstream", &original, &storage, identity)?;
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
        let Some(output) = outputs.get(self.call.differentiated) else {
            return Ok(vec![None; tracked.len()]);
        };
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

/// An input with its elements in reverse order, if they are floats. They then stay in their domain.
fn reversed(input: &Input) -> Input {
    let (storage, count) = (&input.storage, input.storage.len());
    let storage = match storage.dtype().is_float() {
        true => storage.pick_by(storage.shape(), |at| count - 1 - at),
        false => storage.clone(),
    };
    Input { storage, ..input.clone() }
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
