//! Runs one call on a backend, inside a worker.

use std::cell::Cell;

use opinfo_core::probe::{Outcome, Stage};
use opinfo_core::{Args, Autograd, Backend, Call, Input, Kernels, Operands, Tensor};
use opinfo_wire::answer::{Answer, Health};

use super::panics::{self, Panic, Unwound};

/// A backend with an open device.
pub struct Executor<'a, B: Backend> {
    pub backend: &'a B,
    pub device: &'a B::Device,
    pub autograd: Option<&'a Autograd<B>>,
}

impl<B: Backend> Executor<'_, B> {
    /// The library's tensors are dropped before this returns, so a crash there is this call's too.
    pub fn run(&self, kernels: &Kernels<B>, call: &Call) -> Answer {
        let run = Run { executor: self, kernels, call, stage: Cell::new(Stage::Upload) };
        match panics::catch(|| run.results()) {
            Ok(Ok(tensors)) if call.upstream.is_some() && kernels.backward.is_some() => {
                Answer::OfViews(tensors)
            }
            Ok(Ok(tensors)) => Outcome::Returned(tensors).into(),
            Ok(Err(answer)) => answer,
            Err(Unwound::Misuse(message)) => Answer::Fault(message),
            Err(Unwound::Panic(Panic { message, location })) => {
                let stage = run.stage.get();
                Answer::Outcome(Outcome::Panicked { stage, message, location }, Health::Shaken)
            }
        }
    }
}

/// One call under way. Its steps end early with the answer to give.
struct Run<'a, B: Backend> {
    executor: &'a Executor<'a, B>,
    kernels: &'a Kernels<B>,
    call: &'a Call,
    stage: Cell<Stage>,
}

type Results = Result<Vec<Option<Tensor>>, Answer>;

impl<B: Backend> Run<'_, B> {
    fn results(&self) -> Results {
        let call = self.call;
        let (mut operands, mut behind_views) = (Vec::new(), Vec::new());
        for input in &call.inputs {
            let (operand, behind_view) = self.operand(input)?;
            operands.push((input.name.clone(), operand));
            behind_views.push(behind_view);
        }
        let operands = Operands::new(call.dtype, operands, call.attrs.clone());
        let args = Args::<B>::new(operands, self.executor.device);
        let storages = args.tensors().into_iter().zip(&behind_views);
        let storages: Vec<_> =
            storages.map(|(whole, behind)| behind.as_ref().unwrap_or(whole)).collect();
        let results = match &call.upstream {
            Some(upstream) => self.backward(&args, &storages, upstream)?,
            None => self.download_all(self.forward(&args)?.iter().map(Some))?,
        };
        for (input, storage) in call.inputs.iter().zip(storages) {
            self.check_unchanged(&input.name, &input.storage, storage)?;
        }
        Ok(results)
    }

    /// What the kernel gets, and the storage behind it if that is a view.
    fn operand(&self, input: &Input) -> Result<(B::Tensor, Option<B::Tensor>), Answer> {
        let mut storage = self.upload(&input.storage)?;
        if input.wants_gradient && self.call.upstream.is_some() && self.kernels.backward.is_none() {
            let track = &self.autograd()?.track;
            storage = self.step(Stage::Backward, || track(storage))?;
        }
        let Some(view) = &input.view else { return Ok((storage, None)) };
        let viewed =
            self.step(Stage::View, || self.executor.backend.view(&storage, view).transpose())?;
        Ok((viewed.ok_or(Answer::from(Outcome::NoSuchView))?, Some(storage)))
    }

    fn forward(&self, args: &Args<'_, B>) -> Result<Vec<B::Tensor>, Answer> {
        let kernel = self.kernels.forward.as_ref().ok_or_else(|| fault("it has no kernel"))?;
        self.step(Stage::Forward, || kernel(args))
    }

    fn backward(&self, args: &Args<'_, B>, storages: &[&B::Tensor], upstream: &Tensor) -> Results {
        let uploaded = self.upload(upstream)?;
        let gradients = match &self.kernels.backward {
            Some(kernel) => {
                self.of_operands(&self.step(Stage::Backward, || kernel(args, &uploaded))?)?
            }
            None => self.differentiate(args, storages, &uploaded)?,
        };
        self.check_unchanged("upstream", upstream, &uploaded)?;
        Ok(gradients)
    }

    fn differentiate(
        &self,
        args: &Args<'_, B>,
        storages: &[&B::Tensor],
        upstream: &B::Tensor,
    ) -> Results {
        let tracked: Vec<_> = self.wanted(storages).map(|(_, storage)| *storage).collect();
        let outputs = self.forward(args)?;
        let Some(output) = outputs.first() else { return Ok(vec![None; tracked.len()]) };
        let differentiate = &self.autograd()?.differentiate;
        let gradients = self.step(Stage::Backward, || differentiate(output, upstream, &tracked))?;
        check_count("the backend's autograd", gradients.len(), tracked.len())?;
        self.download_all(gradients.iter().map(Option::as_ref))
    }

    /// A backward kernel gives the gradient of every operand as it saw it, view or not.
    fn of_operands(&self, gradients: &[Option<B::Tensor>]) -> Results {
        check_count("its backward kernel", gradients.len(), self.call.inputs.len())?;
        self.download_all(self.wanted(gradients).map(|(_, gradient)| gradient.as_ref()))
    }

    /// Of one item for each input, those of the inputs that want a gradient.
    fn wanted<'a, T>(&'a self, items: &'a [T]) -> impl Iterator<Item = (&'a Input, &'a T)> {
        self.call.inputs.iter().zip(items).filter(|(input, _)| input.wants_gradient)
    }

    fn check_unchanged(&self, name: &str, sent: &Tensor, held: &B::Tensor) -> Result<(), Answer> {
        let now = self.download(held)?;
        // A library that alters a tensor as it uploads it, say bool to u8, has changed no input.
        if now == *sent || now == self.download(&self.upload(sent)?)? {
            return Ok(());
        }
        Err(Answer::from(Outcome::ChangedInput(name.to_owned())))
    }

    fn autograd(&self) -> Result<&Autograd<B>, Answer> {
        let missing = || fault("it has no backward kernel, and the backend has no autograd");
        self.executor.autograd.ok_or_else(missing)
    }

    fn upload(&self, tensor: &Tensor) -> Result<B::Tensor, Answer> {
        self.step(Stage::Upload, || self.executor.backend.upload(tensor, self.executor.device))
    }

    fn download(&self, tensor: &B::Tensor) -> Result<Tensor, Answer> {
        self.step(Stage::Download, || self.executor.backend.download(tensor))
    }

    fn download_all<'t>(&self, tensors: impl Iterator<Item = Option<&'t B::Tensor>>) -> Results {
        tensors.map(|tensor| tensor.map(|tensor| self.download(tensor)).transpose()).collect()
    }

    /// Calls the library, so that an error or a panic carries the stage.
    fn step<T>(
        &self,
        stage: Stage,
        work: impl FnOnce() -> Result<T, B::Error>,
    ) -> Result<T, Answer> {
        self.stage.set(stage);
        work().map_err(|error| Answer::from(Outcome::Refused { stage, message: error.to_string() }))
    }
}

fn check_count(source: &str, gradients: usize, operands: usize) -> Result<(), Answer> {
    if gradients == operands {
        return Ok(());
    }
    Err(fault(&format!(
        "{source} must return a gradient or `None` for each operand: {operands}, not {gradients}"
    )))
}

fn fault(message: &str) -> Answer {
    Answer::Fault(message.to_owned())
}
