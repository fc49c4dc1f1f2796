//! BRIDGE: `Prober` with `String` errors. Use `OpProber`.
//!
//! `OpProber::new` gives a `SetupError` with the fields `location` and `problem`, so that nothing
//! needs to parse its text. `subject` is `judge` there.
#![allow(missing_docs)]

use super::{CallRunner, CastAttempt, OpProber};
use crate::backend::DeviceSettings;
use crate::backend::conventions::Conventions;
use crate::call::{Pass, Signature};
use crate::declare::Declaration;
use crate::judge::CellJudge;
use crate::result::{Cell, SuggestedCast};
use crate::samples::SampleOptions;

pub struct Prober(OpProber);

impl std::ops::Deref for Prober {
    type Target = OpProber;

    fn deref(&self) -> &OpProber {
        &self.0
    }
}

impl Prober {
    pub fn new(
        declaration: &Declaration,
        device: &DeviceSettings,
        conventions: Conventions,
        options: &SampleOptions,
    ) -> Result<Self, String> {
        OpProber::new(declaration, device, conventions, options)
            .map(Self)
            .map_err(|e| e.to_string())
    }

    pub fn subject(&self, pass: Pass, signature: &Signature) -> CellJudge<'_> {
        self.0.judge(pass, signature)
    }

    pub fn probe(
        &self,
        pass: Pass,
        signature: &Signature,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<Cell>, String> {
        self.0.probe(pass, signature, runner).map_err(|error| error.to_string())
    }

    pub fn suggest_cast(
        &self,
        cell: &Cell,
        trial: &[Cell],
        runner: &mut dyn CallRunner,
        tried: &mut Vec<CastAttempt>,
    ) -> Result<Option<SuggestedCast>, String> {
        self.0.suggest_cast(cell, trial, runner, tried).map_err(|error| error.to_string())
    }
}
