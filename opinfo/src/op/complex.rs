//! How an op's answer in a complex dtype follows from its real reference, or replaces it.

use std::sync::Arc;

use super::Op;
use crate::call::Outputs;
use crate::reference::{Complex, Inputs};

type Formula = Arc<dyn Fn(&Inputs) -> Vec<Complex> + Send + Sync>;

/// How an op's complex answer is computed from the real and imaginary parts of its operands.
#[derive(Clone)]
pub(crate) enum ComplexRule {
    /// The op moves or adds values, so it does that to each part by itself. A float attribute is a
    /// real number among those values.
    ByParts,
    /// The op scales each part by a real attribute.
    Scales,
    /// The real reference multiplies the first of these operands by the others, and adds the rest.
    Multiplies(&'static [&'static str]),
    /// A reference of its own.
    Formula(Formula),
}

impl Op {
    pub(crate) fn complex(self, rule: ComplexRule) -> Self {
        Self { complex: Some(rule), ..self }
    }

    /// Sets the reference of the complex dtypes.
    pub(crate) fn complex_reference<R: Outputs<Complex>>(
        self,
        reference: impl Fn(&Inputs) -> R + Send + Sync + 'static,
    ) -> Self {
        self.complex(ComplexRule::Formula(Arc::new(move |args| reference(args).into_vec())))
    }

    /// As [`Self::complex_reference`], for a function of `input` alone.
    pub(crate) fn complex_function(self, function: fn(&Complex) -> Complex) -> Self {
        self.complex_reference(move |args| function(&args.complex("input")))
    }

    /// Sets one reference for the real dtypes and the complex ones.
    pub(crate) fn general_reference<R: Outputs<Complex>>(
        self,
        reference: impl Fn(&Inputs) -> R + Clone + Send + Sync + 'static,
    ) -> Self {
        self.complex_reference(reference.clone()).reference::<Vec<_>>(move |args| {
            reference(args).into_vec().into_iter().map(|result| result.real).collect()
        })
    }
}
