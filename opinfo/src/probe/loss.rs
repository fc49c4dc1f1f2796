//! What a cell loses when its operands are cast to another dtype and its results are cast back.

use crate::call::Family;
use crate::judge::Failure;
use crate::tensor::DType;

/// The errors that casts added to results that the kernel got right.
#[derive(Default)]
pub(super) struct CastLoss {
    /// The first sample that the casts made inexact: its family, and what was seen.
    first: Option<(Family, String)>,
    /// The worst error among the `basic` samples.
    basic_ulps: f64,
}

impl CastLoss {
    pub fn add(&mut self, family: Family, failure: Failure) {
        if let (Family::Basic, Some(accuracy)) = (family, failure.accuracy) {
            self.basic_ulps = self.basic_ulps.max(accuracy.ulps);
        }
        self.first.get_or_insert((family, failure.message));
    }

    /// A sentence such as "f32 through bf16 is off by up to 9 ULPs on basic samples". `None` if
    /// nothing was lost.
    pub fn describe(&self, from: DType, through: &[DType]) -> Option<String> {
        let (family, message) = self.first.as_ref()?;
        let example = format!("{family} samples: {message}");
        let names = Vec::from_iter(through.iter().map(|dtype| dtype.name()));
        let casts = format!("{from} through {}", names.join(" and "));
        let largest_kept = through.iter().map(|dtype| dtype.exact_integers().1).min()?;
        Some(if !from.part().is_float() && largest_kept < from.exact_integers().1 {
            format!("{casts} changes integers above {largest_kept} ({example})")
        } else if self.basic_ulps == 0.0 {
            format!("{casts} changes results ({example})")
        } else {
            format!("{casts} is off by up to {:.0} ULPs on basic samples", self.basic_ulps)
        })
    }
}
