//! Cases: the shapes and attributes from which samples are made.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::lengths::Lengths;
use super::operand::{Content, DrawValues, Operand};
use super::{Interface, Op};
use crate::call::{Attr, Attrs, Family, Misuse};
use crate::names::UnknownName;
use crate::reference::EvalError;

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
    pub(super) op: &'a Op,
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
        self.cases.push(Case {
            family,
            name: name.to_owned(),
            operands: Vec::new(),
            attrs: self.op.attrs.clone(),
            lengths: Vec::new(),
            interface: Arc::clone(&self.op.interface),
            is_from_user: false,
            may_be_refused: false,
        });
        self.cases.last_mut().expect("a case was just added")
    }

    /// Derives these families from the `basic` cases too, as `layout` always is.
    ///
    /// `Exact`, `Range` and `Special` put other values in the operands that were not given any.
    /// `Shape` changes the lengths of axes, keeping equal ones equal, and lets failures shrink. An
    /// op that [describes its operands](crate::OpInfo::operand) has all but `Exact` already.
    pub fn derive(&mut self, families: impl AsRef<[Family]>) {
        let must_be_listed = [Family::Long, Family::Exhaustive, Family::Invalid, Family::Huge];
        if let Some(family) = families.as_ref().iter().find(|f| must_be_listed.contains(f)) {
            Misuse::raise(format_args!(
                "{family} samples cannot be derived: add cases to that family. Those that can are \
                 exact, shape, range and special"
            ));
        }
        self.derived.extend(families.as_ref());
    }

    /// How many operands the op describes.
    pub(crate) fn operand_count(&self) -> usize {
        self.op.interface.operands.len()
    }

    /// Adds a case whose shapes are those of the op's first operands, in order.
    pub(crate) fn case(&mut self, family: Family, name: &str, shapes: &[&[usize]]) -> &mut Case {
        let declared = &self.op.interface.operands;
        assert!(shapes.len() <= declared.len(), "case {name} has too many shapes");
        let case = self.add(family, name);
        for (operand, shape) in declared.iter().zip(shapes) {
            case.operands.push(Slot {
                operand: Arc::clone(operand),
                shape: shape.to_vec(),
                given: None,
            });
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
#[derive(Clone)]
pub struct Case {
    pub(crate) family: Family,
    pub(crate) name: String,
    pub(crate) operands: Vec<Slot>,
    pub(crate) attrs: Attrs,
    /// The dimensions that were given a length, until the operands are made from them.
    pub(crate) lengths: Vec<(String, usize)>,
    pub(crate) interface: Arc<Interface>,
    /// Whether a user listed the case. A user's case that cannot be judged is an error, while one
    /// of opinfo's own is just left out.
    pub(crate) is_from_user: bool,
    /// Whether not every library takes such a call, so that only a wrong answer or a crash counts.
    pub(crate) may_be_refused: bool,
}

/// An operand with its shape in one case.
#[derive(Debug, Clone)]
pub(crate) struct Slot {
    pub operand: Arc<Operand>,
    pub shape: Vec<usize>,
    /// The operand's values, if the case fixes them.
    pub given: Option<Vec<f64>>,
}

impl Case {
    /// The limit on the size of a case. It is far above real use, but low enough that a typo in a
    /// shape is an error and does not exhaust memory.
    pub(crate) const MAX_ELEMENTS: usize = 1 << 25;

    /// Gives a [`Dimension`](crate::Dimension) its length. The case then has every operand that
    /// the op describes, and the other dimensions get small lengths.
    ///
    /// ```
    /// fn model_sized(samples: &mut opinfo::Samples<'_>) {
    ///     samples.basic("llama").length("tokens", 512).length("hidden", 4096);
    /// }
    /// ```
    pub fn length(&mut self, dimension: &str, length: usize) -> &mut Self {
        let names = || self.interface.dimensions.iter().map(|dimension| &dimension.name);
        if !names().any(|name| name == dimension) {
            Misuse::raise(UnknownName::new("dimension", dimension, names()));
        }
        self.lengths.push((dimension.to_owned(), length));
        self
    }

    /// Adds an operand in the cell's dtype, with seeded values between -4 and 4. If the op
    /// describes an operand of this name, it has the values of that description.
    pub fn operand(&mut self, name: &str, shape: impl AsRef<[usize]>) -> &mut Self {
        let described = self.interface.operand(name);
        let operand = described.map_or_else(
            || Operand::undescribed(name, Content::Data),
            |operand| Operand::clone(operand),
        );
        self.push(operand, shape.as_ref(), None)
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
        self.push(
            Operand::undescribed(name, Content::Data).within(low..=high),
            shape.as_ref(),
            None,
        )
    }

    /// Adds an operand with these row-major values, rounded to the cell's dtype. An operand that the
    /// op describes as indices or a mask stays so.
    pub fn values(&mut self, name: &str, shape: impl AsRef<[usize]>, values: &[f64]) -> &mut Self {
        let content = self.interface.operand(name).map_or(Content::Data, |own| own.content.clone());
        self.push(Operand::undescribed(name, content).in_domain(), shape.as_ref(), None)
            .given(name, values)
    }

    /// Adds an operand in the backend's index dtype, with seeded values below `bound`.
    pub fn indices(&mut self, name: &str, shape: impl AsRef<[usize]>, bound: usize) -> &mut Self {
        self.push(Operand::undescribed(name, Content::IndicesBelow(bound)), shape.as_ref(), None)
    }

    /// Adds an operand in the backend's mask dtype, with seeded zeros and ones.
    pub fn mask(&mut self, name: &str, shape: impl AsRef<[usize]>) -> &mut Self {
        self.push(Operand::undescribed(name, Content::Mask), shape.as_ref(), None)
    }

    /// Sets an attribute. A float is rounded to the cell's dtype, unless the op is one of your own
    /// that describes its operands.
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

    /// Gives the values of an operand that the case already has another structure.
    pub(crate) fn structured(&mut self, name: &str, draw: DrawValues) -> &mut Self {
        let index = self.index_of(name);
        Arc::make_mut(&mut self.operands[index].operand).structure = Some(draw);
        self
    }

    /// Whether the case is a valid call whose lengths meet a condition.
    pub(crate) fn meets(&self, condition: fn(&Lengths<'_>) -> bool) -> bool {
        Lengths::bind(&self.interface, &self.shapes(), &self.attrs).is_ok_and(|l| condition(&l))
    }

    pub(crate) fn shape(&self, name: &str) -> &[usize] {
        &self.operands[self.index_of(name)].shape
    }

    /// The name and the shape of each operand.
    pub(crate) fn shapes(&self) -> Vec<(&str, &[usize])> {
        self.operands.iter().map(|slot| (&*slot.operand.name, &*slot.shape)).collect()
    }

    /// The shapes of the outputs, where the op describes them, or why the case is no valid call.
    pub(crate) fn output_shapes(&self) -> Result<Vec<Option<Vec<usize>>>, EvalError> {
        self.interface.output_shapes(&self.shapes(), &self.attrs)
    }

    /// The length of a dimension. `None` if the case is no valid call.
    pub(crate) fn length_of(&self, dimension: &str) -> Option<usize> {
        Lengths::bind(&self.interface, &self.shapes(), &self.attrs)
            .ok()
            .map(|lengths| lengths.of(dimension))
    }

    pub(crate) fn slot(&self, name: &str) -> Option<&Slot> {
        self.operands.iter().find(|slot| slot.operand.name == name)
    }

    /// Whether the case fixes values, or the range of some indices. Whether it is valid then depends
    /// on more than its shapes and attributes.
    pub(crate) fn has_fixed_values(&self) -> bool {
        let is_fixed = |slot: &Slot| {
            slot.given.is_some() || matches!(slot.operand.content, Content::IndicesBelow(_))
        };
        self.operands.iter().any(is_fixed)
    }

    /// Whether making and judging a sample of the case takes far longer than a call does.
    pub(crate) fn is_large(&self) -> bool {
        self.elements() > 1 << 11
    }

    /// Whether a sample of the case takes longer than all small samples of a cell together.
    pub(crate) fn is_model_sized(&self) -> bool {
        self.elements() > 1 << 18
    }

    /// How many elements the operands hold together.
    pub(crate) fn elements(&self) -> usize {
        elements_of(self.operands.iter().map(|slot| &slot.shape))
    }

    /// How many elements the operands hold together, or the outputs if they hold more.
    pub(crate) fn size(&self) -> usize {
        let outputs = self.output_shapes().unwrap_or_default();
        self.elements().max(elements_of(outputs.iter().flatten()))
    }

    /// Whether both have the same operands, shapes and attributes.
    pub(crate) fn same_call(&self, other: &Self) -> bool {
        let alike = |(a, b): (&Slot, &Slot)| {
            // By bits, since given values may be NaN.
            let [of_a, of_b] =
                [a, b].map(|slot| slot.given.iter().flatten().map(|value| value.to_bits()));
            (&a.operand.name, &a.shape) == (&b.operand.name, &b.shape) && of_a.eq(of_b)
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

    pub(super) fn push(
        &mut self,
        mut operand: Operand,
        shape: &[usize],
        given: Option<Vec<f64>>,
    ) -> &mut Self {
        if self.slot(&operand.name).is_some() {
            Misuse::raise(format_args!(
                "case {:?} has operand {:?} twice",
                self.name, operand.name
            ));
        }
        // A case can give an operand other values, but it is still the operand that the op describes.
        if let Some(described) = self.interface.operand(&operand.name) {
            (operand.dtype, operand.access) = (described.dtype, described.access);
            operand.block_len = described.block_len;
        }
        self.operands.push(Slot { operand: Arc::new(operand), shape: shape.to_vec(), given });
        self
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{} {:?} {:?}", self.family, self.name, self.shapes(), self.attrs)
    }
}

fn elements_of<'a>(shapes: impl Iterator<Item = &'a Vec<usize>>) -> usize {
    let count = |shape: &Vec<usize>| shape.iter().copied().fold(1, usize::saturating_mul);
    shapes.map(count).fold(0, usize::saturating_add)
}
