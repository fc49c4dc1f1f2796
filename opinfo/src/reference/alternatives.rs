//! How a reference says that correct kernels may differ from its own formula.

use super::array::Array;
use super::integer::Integer;
use super::marks::Marks;
use super::model::{Emulation, Model};
use super::ordinary::Ordinary;
use super::real::Real;
use crate::tensor::FloatFormat;

impl Array {
    /// These values, with bounds that also cover `other`: a second way in which good kernels
    /// compute the same thing.
    ///
    /// ```
    /// use opinfo::Array;
    ///
    /// fn lerp(start: &Array, end: &Array, weight: &Array) -> Array {
    ///     (start + weight * (end - start)).or((1.0 - weight) * start + weight * end)
    /// }
    /// ```
    pub fn or(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.zip_integers(&other, |value, _| value.into()).unwrap_or_else(|| {
            let covering =
                Self::elementwise([self, &other], |[a, b]| a.covering(b), |[a, b]| a.covering(b));
            covering.with_gradient_of(&self.broadcast_to(covering.shape()))
        })
    }

    /// Names a less careful formula for these values. A kernel whose result or gradient has only the
    /// rounding or the overflow of that formula is `imprecise`, and not `wrong`. An emulated fault
    /// runs through the formula.
    #[inline]
    pub(crate) fn or_naive(&self, formula: impl FnOnce() -> Self) -> Self {
        if self.is_integer() || !Model::current().naive {
            self.clone()
        } else {
            self.with_naive(&formula())
        }
    }

    fn with_naive(&self, naive: &Self) -> Self {
        if Model::current().emulation != Emulation::None {
            return self.test(f64::is_finite).choose(naive, self);
        }
        let overflows = |naive: Real| naive.marks.intersects(Marks::OVERFLOWED);
        let counts = move |real: Real, naive: Real| {
            real.value.is_finite() && (overflows(naive) || naive.high().is_finite())
        };
        let covering = Self::elementwise(
            [self, naive],
            |[real, naive]| real.covering(naive).only_if(naive.reach() <= f64::MAX),
            |[real, naive]| match counts(real, naive) {
                true if overflows(naive) => real.marked(Marks::OVERFLOWED),
                true => real.covering(naive),
                false => real,
            },
        );
        if !self.is_tracked() {
            return covering;
        }
        let counted = Self::zip_reals([self, naive], |[a, b]| Real::exact(counts(a, b).into()));
        covering.with_gradient_of(&counted.choose(naive, self))
    }

    /// Names a less careful formula for the gradient of these values: the derivative of `stand_in`,
    /// whose own values do not count.
    pub(crate) fn or_naive_gradient(&self, stand_in: impl FnOnce() -> Self) -> Self {
        if !self.is_tracked() || !Model::current().naive {
            return self.clone();
        }
        let naive = stand_in();
        self.with_gradient_of(&naive.test(f64::is_finite).choose(&naive, self))
    }

    /// These values, whose gradient is not exact even where it is just handed on. Kernels find the
    /// gradient of a factor by dividing the product by it.
    pub(crate) fn with_rounded_gradient(&self) -> Self {
        let slope = Self::of_real(Real::near(1.0, 4.0 * Model::current().steps.unit));
        self.detach().with_slope(self, move |_, _| slope.clone())
    }

    /// These values. Where `condition` holds, a kernel may just as well take `other` and its
    /// gradient, as at a tie.
    pub(crate) fn tied_where(&self, condition: &Self, other: impl FnOnce() -> Self) -> Self {
        if condition.values().iter().all(|&value| value == 0.0) {
            return self.clone();
        }
        condition
            .choose(&Self::of_real(Real::EITHER), &Self::of_real(Real::ONE))
            .choose(&self.to_real(), &other())
    }

    /// These values, with room for an intermediate that was rounded to a whole number. The lenient
    /// model adds no room, since the judge multiplies its bounds.
    pub(crate) fn rounded_in_between(&self) -> Self {
        self + Self::of_real(Real::near(0.0, if Model::current().naive { 0.0 } else { 0.5 }))
    }

    /// These values, with bounds of no less than so many roundings.
    pub(crate) fn rounded_at_least(&self, roundings: f64) -> Self {
        self.or(self.map_to_reals(|real| Real::exact(real.value).rounded(roundings)))
    }

    /// The values after a cast: they gain no rounding error, but may be flushed to zero if they are
    /// subnormal.
    pub(crate) fn flushable(&self) -> Self {
        self.with_error(Model::current().steps, 0.0)
    }

    /// The values after a kernel has stored them in another format than it computed in.
    pub(crate) fn stored_in(&self, format: &FloatFormat) -> Self {
        self.with_error(format, format.unit)
    }

    fn with_error(&self, format: &FloatFormat, relative: f64) -> Self {
        let format = *format;
        let short =
            move |[x]: [Ordinary; 1]| x.rounded(relative, &format).only_if(x.reach() <= f64::MAX);
        Self::elementwise([self], short, |[x]| x.rounded_in(&format, relative))
            .with_gradient_of(self)
    }

    /// These values. Where `condition` holds, NaN is right too.
    pub(crate) fn or_nan_where(&self, condition: &Self) -> Self {
        self.replaced_where(condition, || {
            self.map_to_reals(|real| real.marked(Marks::MAY_BE_NAN)).with_gradient_of(self)
        })
    }

    /// These values, which are not judged where `condition` holds.
    pub(crate) fn unknown_where(&self, condition: &Self) -> Self {
        self.replaced_where(condition, || match self.is_integer() {
            true => Self::from(0.0).map_to_integers(|_| Integer::UNKNOWN),
            false => Self::unknown(),
        })
    }

    /// These values, but `replacement` where `condition` holds. That is seldom, so the replacement
    /// is computed only if it is needed.
    #[inline]
    pub(crate) fn replaced_where(
        &self,
        condition: &Self,
        replacement: impl FnOnce() -> Self,
    ) -> Self {
        match condition.values().iter().all(|&value| value == 0.0) {
            true => self.clone(),
            false => condition.choose(&replacement(), self),
        }
    }
}
