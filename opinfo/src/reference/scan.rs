//! Maxima, minima and products along an axis, which combine one element after another.

use super::array::Array;
use super::elements::{Elements, Integers, Reals};
use super::gradient::Flow;
use super::integer::Integer;
use super::model::Model;
use super::real::Real;
use super::sum::Accumulator;

/// How the result so far is combined with the next element.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Max,
    Min,
    Product,
}

impl Step {
    #[inline]
    fn of_reals(self, so_far: Real, next: Real) -> Real {
        match self {
            Self::Max => so_far.max(next),
            Self::Min => so_far.min(next),
            // Multiplying by one is exact in any kernel.
            Self::Product if next.is_exactly(1.0) => so_far,
            Self::Product if so_far.is_exactly(1.0) => next,
            Self::Product => so_far.mul(next),
        }
    }

    #[inline]
    fn of_integers(self, so_far: Integer, next: Integer, model: &Model) -> Integer {
        let result = match self {
            Self::Max => so_far.value.max(next.value).into(),
            Self::Min => so_far.value.min(next.value).into(),
            Self::Product => Integer::product(so_far.value, next.value, model),
        };
        result.marked(so_far.marks | next.marks)
    }

    /// The slopes of the step's result by the result so far, and by the next element.
    #[inline]
    fn slopes(self, so_far: Real, next: Real) -> [Real; 2] {
        let kept = match self {
            Self::Max => so_far.share_above(next),
            Self::Min => so_far.neg().share_above(next.neg()),
            Self::Product => return [next, so_far],
        };
        [kept, Real { value: 1.0 - kept.value, ..kept }]
    }
}

/// Which results of a row are kept.
#[derive(Clone, Copy, PartialEq)]
enum Kept {
    All,
    Last,
}

impl Array {
    /// The greatest values over `axes`, which stay with length 1 and must not be empty.
    pub fn max(&self, axes: impl AsRef<[usize]>) -> Self {
        self.fold(axes.as_ref(), Step::Max)
    }

    /// The least values over `axes`, which stay with length 1 and must not be empty.
    pub fn min(&self, axes: impl AsRef<[usize]>) -> Self {
        self.fold(axes.as_ref(), Step::Min)
    }

    /// The products along `axis`, which stays with length 1.
    pub fn prod(&self, axis: usize) -> Self {
        match self.dim(axis) {
            0 => Self::from(1.0).broadcast_to(self.shape_with(axis, 1)),
            _ => self.fold(&[axis], Step::Product),
        }
    }

    /// The running products along `axis`.
    pub(crate) fn cumprod(&self, axis: usize) -> Self {
        self.by_rows(axis, |rows| rows.scan(Step::Product, Kept::All))
    }

    /// The running maxima along `axis`.
    pub(crate) fn cummax(&self, axis: usize) -> Self {
        self.by_rows(axis, |rows| rows.scan(Step::Max, Kept::All))
    }

    /// The running minima along `axis`.
    pub(crate) fn cummin(&self, axis: usize) -> Self {
        self.by_rows(axis, |rows| rows.scan(Step::Min, Kept::All))
    }

    fn fold(&self, axes: &[usize], step: Step) -> Self {
        let (rows, shape) = self.rows_over(axes);
        super::require(rows.dim(1) > 0, "a reduced axis is empty");
        rows.scan(step, Kept::Last).reshape(shape)
    }

    /// Scans each row of a matrix.
    fn scan(&self, step: Step, kept: Kept) -> Self {
        let ([count, length], model) = (self.dims(), Model::current());
        let shape = [count, if kept == Kept::All { length } else { 1 }];
        let rows = (0..count).map(|row| row * length..(row + 1) * length);
        let elements = match &*self.elements {
            Elements::Integers(integers) => {
                let mut results = Integers::default();
                let combine = |so_far, next| step.of_integers(so_far, next, &model);
                for row in rows {
                    scan_row(row.map(|at| integers.at(at)), kept, combine, |result| {
                        results.push(result)
                    });
                }
                Elements::Integers(results)
            }
            Elements::Reals(reals) => {
                let mut results = Reals::with_capacity(shape.iter().product());
                let combine = |so_far, next| step.of_reals(so_far, next);
                for row in rows {
                    scan_row(row.map(|at| reals.at(at)), kept, combine, |result| {
                        results.push_worst(result)
                    });
                }
                Elements::Reals(results.trimmed())
            }
        };
        Self::of(&shape[..], elements).with_rule(self, Flow::Passes, |_| {
            let rows = Self { node: None, ..self.clone() };
            move |gradient| rows.scan_backward(step, kept, gradient)
        })
    }

    /// The gradient of a matrix, from that of its scan.
    fn scan_backward(&self, step: Step, kept: Kept, gradient: &Self) -> Self {
        let ([count, length], mut reaching) = (self.dims(), Accumulator::new());
        let (reals, gradient) = (self.reals(), gradient.reals());
        let mut results = Reals::with_capacity(count * length);
        let (mut slopes, mut of_row) = (Vec::with_capacity(length), vec![Real::ZERO; length]);
        for (row, start) in (0..count * length).step_by(length.max(1)).enumerate() {
            self.slopes_of_row(&reals, start..start + length, step, &mut slopes);
            // The gradient of the result so far. It passes a slope of 1 unrounded, as one sum.
            reaching.clear();
            for (index, &[by_so_far, by_next]) in slopes.iter().enumerate().rev() {
                match kept {
                    Kept::All => reaching.push(gradient.at(start + index)),
                    Kept::Last if index + 1 == length => reaching.push(gradient.at(row)),
                    Kept::Last => {}
                }
                let scaled = |slope: Real| match () {
                    () if reaching.sum.is_zero() || slope.is_exactly(0.0) => Real::ZERO,
                    () if slope.is_exactly(1.0) => reaching.finish().0,
                    () => reaching.finish().0.mul(slope),
                };
                of_row[index] = scaled(by_next);
                if !by_so_far.is_exactly(1.0) && !reaching.sum.is_zero() {
                    let passed = scaled(by_so_far);
                    reaching.clear();
                    reaching.push(passed);
                }
            }
            of_row.iter().for_each(|&real| results.push_worst(real));
        }
        Self::of_reals(self.shape(), results.trimmed())
    }

    /// Puts the slopes of each step of one row in `slopes`.
    fn slopes_of_row(
        &self,
        reals: &Reals,
        row: std::ops::Range<usize>,
        step: Step,
        slopes: &mut Vec<[Real; 2]>,
    ) {
        let origins =
            self.origins.as_deref().and_then(Self::integers).filter(|_| step != Step::Product);
        let (mut so_far, mut leader) = (reals.at(row.start), row.start);
        slopes.clear();
        slopes.push([Real::ZERO, Real::ONE]);
        for at in row.skip(1) {
            let next = reals.at(at);
            let is_copy =
                origins.is_some_and(|origins| origins.values[at] == origins.values[leader]);
            let pair = match is_copy && next.value == so_far.value {
                // The copies of a broadcast element do not tie: their shares of the gradient must
                // add up to the whole, each with a rounding.
                true => [Real::ONE, Real::near(0.0, Model::current().steps.unit)],
                false => step.slopes(so_far, next),
            };
            leader = if pair[1].is_exactly(1.0) { at } else { leader };
            slopes.push(pair);
            so_far = step.of_reals(so_far, next);
        }
    }
}

#[inline(always)]
fn scan_row<T: Copy>(
    mut row: impl Iterator<Item = T>,
    kept: Kept,
    combine: impl Fn(T, T) -> T,
    mut keep: impl FnMut(T),
) {
    let Some(mut so_far) = row.next() else { return };
    for next in row {
        if kept == Kept::All {
            keep(so_far);
        }
        so_far = combine(so_far, next);
    }
    keep(so_far);
}
