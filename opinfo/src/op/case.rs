//! Cases: the shapes and attributes from which samples are made.

use std::ops::RangeInclusive;

use super::Op;
use super::operand::{Content, Operand};
use crate::call::{Attr, Attrs, Family, Misuse};
use crate::names::UnknownName;

/// Collects the cases of an op. opinfo fills each with values for every dtype.
///
/// ```
/// use opinfo::{Family, Host, OpInfo};
///
/// let swiglu = OpInfo::<Host>::new("swiglu").samples(|samples| {
///     samples.basic("tokens").operand("gate", [3, 7]).operand("up", [3, 7]);
///     samples.add(Family::Invalid, "mismatch").operand("gate", [3, 7]).operand("up", [7, 3]);
///     samples.derive([Family::Shape, Family::Special]);
/// });
/// ```
pub struct Samples<'a> {
    op: &'a Op,
    pub(crate) cases: Vec<Case>,
    pub(crate) derived: Vec<Family>,
}

impl<'a> Samples<'a> {
    pub(crate) fn new(op: &'a Op) -> Self {
        Self { op, cases: Vec::new(), derived: op.derived.clone() }
    }

    /// Adds a `basic` case. Give its axes different lengths: that is what shows a mixed-up axis.
    pub fn basic(&mut self, name: &str) -> &mut Case {
        self.add(Family::Basic, name)
    }

    /// Adds a case to any family. Its name is made of letters, digits and `-_.+`.
    pub fn add(&mut self, family: Family, name: &str) -> &mut Case {
        let attrs = self.op.attrs.clone();
        let (name, operands) = (name.to_owned(), Vec::new());
        self.cases.push(Case { family, name, operands, attrs, is_from_user: false });
        self.cases.last_mut().expect("a case was just added")
    }

    /// Derives these families from the `basic` cases too, as `layout` always is.
    ///
    /// `Exact`, `Range` and `Special` put other values in the operands that were not given any.
    /// `Shape` changes the lengths of axes, keeping equal ones equal, and lets failures shrink.
    pub fn derive(&mut self, families: impl AsRef<[Family]>) {
        let must_be_listed = [Family::Long, Family::Exhaustive, Family::Invalid];
        if let Some(family) = families.as_ref().iter().find(|f| must_be_listed.contains(f)) {
            Misuse::raise(format_args!(
                "{family} samples cannot be derived: add cases to that family. Those that can are \
                 exact, shape, range and special"
            ));
        }
        self.derived.extend(families.as_ref());
    }

    /// Adds a case whose shapes are those of the op's first operands, in order.
    pub(crate) fn case(&mut self, family: Family, name: &str, shapes: &[&[usize]]) -> &mut Case {
        let declared = &self.op.operands;
        assert!(shapes.len() <= declared.len(), "case {name} has too many shapes");
        let case = self.add(family, name);
        for (operand, shape) in declared.iter().zip(shapes) {
            case.push(operand.clone(), shape, None);
        }
        case
    }
}

/// The operands and attributes of one call, in any dtype.
///
/// ```
/// fn cases(samples: &mut opinfo::Samples<'_>) {
///     samples
///         .basic("weighted")
///         .operand("table", [9, 4])
///         .indices("rows", [5], 9)
///         .operand_within("weights", [5], 0.0..=1.0)
///         .mask("valid", [5])
///         .values("scale", [1], &[0.5])
///         .attr("mode", "sum");
/// }
///
/// let lookup = opinfo::OpInfo::<opinfo::Host>::new("lookup").samples(cases);
/// ```
#[derive(Debug, Clone)]
pub struct Case {
    pub(crate) family: Family,
    pub(crate) name: String,
    pub(crate) operands: Vec<Slot>,
    pub(crate) attrs: Attrs,
    /// Whether a user listed the case. A user's case that cannot be judged is an error, while one
    /// of opinfo's own is just left out.
    pub(crate) is_from_user: bool,
}

/// An operand with its shape in one case.
#[derive(Debug, Clone)]
pub(crate) struct Slot {
    pub operand: Operand,
    pub shape: Vec<usize>,
    /// The operand's values, if the case fixes them.
    pub given: Option<Vec<f64>>,
}

impl Case {
    /// The limit on the size of a case. It is far above real use, but low enough that a typo in a
    /// shape is an error and does not exhaust memory.
    pub(crate) const MAX_ELEMENTS: usize = 1 << 24;

    /// Adds an operand in the cell's dtype, with seeded values between -4 and 4.
    pub fn operand(&mut self, name: &str, shape: impl AsRef<[usize]>) -> &mut Self {
        self.push(Operand::data(name), shape.as_ref(), None)
    }

    /// Adds an operand whose values stay within a range, in every family.
    pub fn operand_within(
        &mut self,
        name: &str,
        shape: impl AsRef<[usize]>,
        range: RangeInclusive<f64>,
    ) -> &mut Self {
        let (low, high) = range.into_inner();
        if !(low <= high && (high - low).is_finite()) {
            Misuse::raise(format_args!("operand {name:?} has no values in {low}..={high}"));
        }
        self.push(Operand::data(name).within(low, high).in_domain(), shape.as_ref(), None)
    }

    /// Adds an operand with these row-major values, rounded to the cell's dtype.
    pub fn values(&mut self, name: &str, shape: impl AsRef<[usize]>, values: &[f64]) -> &mut Self {
        self.push(Operand::data(name).in_domain(), shape.as_ref(), None).given(name, values)
    }

    /// Adds an operand in the backend's index dtype, with seeded values below `bound`.
    pub fn indices(&mut self, name: &str, shape: impl AsRef<[usize]>, bound: usize) -> &mut Self {
        self.push(Operand::discrete(name, Content::IndicesBelow(bound)), shape.as_ref(), None)
    }

    /// Adds an operand in the backend's mask dtype, with seeded zeros and ones.
    pub fn mask(&mut self, name: &str, shape: impl AsRef<[usize]>) -> &mut Self {
        self.push(Operand::mask(name), shape.as_ref(), None)
    }

    /// Sets an attribute. A float is rounded to the cell's dtype.
    pub fn attr(&mut self, name: &str, value: impl Into<Attr>) -> &mut Self {
        let value = value.into();
        if matches!(value, Attr::Float(float) if !float.is_finite()) {
            Misuse::raise(format_args!("attribute {name:?} is {value}; it must be finite"));
        }
        self.attrs.set(name, value);
        self
    }

    /// Fixes the values of an operand that the case already has.
    pub(crate) fn given(&mut self, name: &str, values: &[f64]) -> &mut Self {
        let index = self.index_of(name);
        let slot = &mut self.operands[index];
        if values.len() != slot.shape.iter().product() {
            let (count, shape) = (values.len(), &slot.shape);
            Misuse::raise(format_args!(
                "{count} values do not fill operand {name:?} of shape {shape:?}"
            ));
        }
        slot.given = Some(values.to_vec());
        self
    }

    pub(crate) fn shape(&self, name: &str) -> &[usize] {
        &self.operands[self.index_of(name)].shape
    }

    pub(crate) fn slot(&self, name: &str) -> Option<&Slot> {
        self.operands.iter().find(|slot| slot.operand.name == name)
    }

    /// Whether making and judging a sample of the case takes far longer than a call does.
    pub(crate) fn is_large(&self) -> bool {
        self.elements() > 1 << 11
    }

    pub(crate) fn elements(&self) -> usize {
        let count = |slot: &Slot| {
            slot.shape.iter().fold(1, |count: usize, &axis| count.saturating_mul(axis))
        };
        self.operands.iter().map(count).fold(0, usize::saturating_add)
    }

    /// Whether both have the same operands, shapes and attributes.
    pub(crate) fn same_call(&self, other: &Self) -> bool {
        let alike = |(a, b): (&Slot, &Slot)| {
            (&a.operand.name, &a.shape, &a.given) == (&b.operand.name, &b.shape, &b.given)
        };
        let operands = self.operands.iter().zip(&other.operands);
        self.attrs == other.attrs
            && self.operands.len() == other.operands.len()
            && operands.into_iter().all(alike)
    }

    fn index_of(&self, name: &str) -> usize {
        let names = || self.operands.iter().map(|slot| &slot.operand.name);
        let index = names().position(|present| present == name);
        index.unwrap_or_else(|| Misuse::raise(UnknownName::new("operand", name, names())))
    }

    fn push(&mut self, operand: Operand, shape: &[usize], given: Option<Vec<f64>>) -> &mut Self {
        if self.slot(&operand.name).is_some() {
            Misuse::raise(format_args!(
                "case {:?} has operand {:?} twice",
                self.name, operand.name
            ));
        }
        self.operands.push(Slot { operand, shape: shape.to_vec(), given });
        self
    }
}
