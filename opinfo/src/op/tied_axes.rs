//! The axes of a case that must change length together.

use super::lengths::Lengths;
use super::{Case, DimensionRole};

/// The axes of a case that have one dimension.
///
/// An op without a description has no names for its dimensions. Its cases give unrelated axes
/// different lengths, so axes of equal length are taken to be tied.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct TiedAxes {
    /// Each axis, as the index of its operand and its index in that operand.
    pub axes: Vec<(usize, usize)>,
    /// The length of the dimension. That of an axis may be a multiple or a fraction of it.
    pub length: usize,
    /// The op takes only lengths that are multiples of this.
    pub step: usize,
    pub role: Option<DimensionRole>,
    /// The index of the dimension among the op's. With the role, it names it in any case.
    pub dimension: usize,
    /// For a dimension that stands for several axes, how many of them follow this one.
    pub from_last: usize,
    /// For each axis, the part of its length that does not grow with the dimension.
    offsets: Vec<usize>,
    /// The dimensions that this one must not exceed, and those that must not exceed it.
    longer: Vec<TiedAxes>,
    shorter: Vec<TiedAxes>,
}

impl TiedAxes {
    /// The dimensions of a case that are longer than 1, in order of first use.
    pub fn all(case: &Case) -> Vec<Self> {
        let mut all = Self::with_units(case);
        all.retain(|tied| tied.length > 1);
        all
    }

    /// As [`Self::all`], with the named dimensions of length 1 too.
    pub fn with_units(case: &Case) -> Vec<Self> {
        let (interface, shapes) = (&case.interface, case.shapes());
        let is_described = shapes.iter().all(|(name, _)| interface.operand(name).is_some());
        let bound = is_described.then(|| Lengths::bind(interface, &shapes, &case.attrs).ok());
        let mut all = bound
            .flatten()
            .map_or_else(|| Self::by_length(case), |lengths| Self::by_name(case, &lengths));
        all.retain(|tied| tied.length > usize::from(tied.role.is_none()) && !tied.axes.is_empty());
        all.sort_by_key(|tied| tied.axes[0]);
        all
    }

    /// The dimensions whose length can change, which are those of no operand with fixed values.
    pub fn free(case: &Case) -> Vec<Self> {
        let mut all = Self::all(case);
        all.retain(|tied| tied.is_free(case));
        all
    }

    pub fn is_free(&self, case: &Case) -> bool {
        self.axes.iter().all(|&(index, _)| case.operands[index].given.is_none())
    }

    /// The axes of a case that the description gives as a multiple of an attribute, as
    /// `groups * in` is of `groups`. An axis is listed once for each time that it names it.
    pub fn of_attr(case: &Case, name: &str) -> Option<Self> {
        let shapes = case.shapes();
        let lengths = Lengths::bind(&case.interface, &shapes, &case.attrs).ok()?;
        let mut tied = Self::new(usize::try_from(case.attrs.int(name)).ok()?, None);
        for entry in lengths.entries.iter().filter(|entry| !entry.axis.is_group) {
            for _ in entry.axis.names.iter().filter(|factor| *factor == name) {
                tied.add((entry.operand, entry.covers.start), entry.axis.plus);
            }
        }
        (!tied.axes.is_empty() && tied.is_free(case)).then_some(tied)
    }

    /// Whether both are axes of one dimension, and the op does the same along them.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.dimension, self.role) == (other.dimension, other.role)
    }

    /// The case with the dimension at `length`. A dimension that limits it follows if it must.
    pub fn resized(&self, case: &Case, length: usize) -> Case {
        let mut case = case.clone();
        self.resize(&mut case, length);
        self.longer.iter().for_each(|other| other.resize(&mut case, length.max(other.length)));
        self.shorter.iter().for_each(|other| other.resize(&mut case, length.min(other.length)));
        case
    }

    fn resize(&self, case: &mut Case, length: usize) {
        for (&(index, axis), offset) in self.axes.iter().zip(&self.offsets) {
            let own = &mut case.operands[index].shape[axis];
            *own = own.saturating_sub(*offset).saturating_mul(length) / self.length.max(1) + offset;
        }
    }

    fn new(length: usize, role: Option<DimensionRole>) -> Self {
        let (axes, offsets, longer, shorter) = Default::default();
        Self { axes, length, step: 1, role, dimension: 0, from_last: 0, offsets, longer, shorter }
    }

    fn add(&mut self, axis: (usize, usize), offset: usize) {
        let at = self.axes.partition_point(|&other| other < axis);
        self.axes.insert(at, axis);
        self.offsets.insert(at, offset);
    }

    fn by_length(case: &Case) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (index, slot) in case.operands.iter().enumerate() {
            for (axis, &length) in slot.shape.iter().enumerate() {
                let at = all.iter().position(|tied| tied.length == length).unwrap_or(all.len());
                if at == all.len() {
                    all.push(Self { dimension: at, ..Self::new(length, None) });
                }
                all[at].add((index, axis), 0);
            }
        }
        all
    }

    fn by_name(case: &Case, lengths: &Lengths<'_>) -> Vec<Self> {
        let dimensions = &case.interface.dimensions;
        // For each dimension, one entry for each axis that it stands for.
        let mut all: Vec<Vec<Self>> = Vec::new();
        for (dimension, found) in dimensions.iter().zip(&lengths.found) {
            let reduced =
                dimension.reduced_by.as_ref().map_or(&[][..], |attr| case.attrs.sizes(attr));
            let role = |axis| {
                if reduced.contains(&axis) { DimensionRole::Reduced } else { dimension.role }
            };
            let found = found.as_deref().unwrap_or_default();
            let (step, dimension) = (case.interface.step_of(dimension), all.len());
            let tied = |(axis, &length): (usize, &usize)| {
                let from_last = found.len() - 1 - axis;
                Self { step, dimension, from_last, ..Self::new(length, Some(role(axis))) }
            };
            all.push(found.iter().enumerate().map(tied).collect());
        }
        for entry in &lengths.entries {
            for index in entry.axis.names.iter().filter_map(|name| lengths.index_of(name)) {
                // A broadcast group lines up with the last axes.
                for (tied, axis) in all[index].iter_mut().rev().zip(entry.covers.clone().rev()) {
                    if !entry.axis.broadcasts || case.operands[entry.operand].shape[axis] != 1 {
                        tied.add((entry.operand, axis), entry.axis.plus);
                    }
                }
            }
        }
        for (index, dimension) in dimensions.iter().enumerate() {
            let other = dimension.at_most.as_ref().or(dimension.follows.as_ref());
            let other = other.and_then(|name| lengths.index_of(name));
            let Some([own, other]) =
                other.and_then(|other| all.get_disjoint_mut([index, other]).ok())
            else {
                continue;
            };
            own.iter_mut()
                .zip(other)
                .for_each(|(own, other)| own.tie_to(other, dimension.at_most.is_some()));
        }
        all.into_iter().flatten().collect()
    }

    /// Two tied dimensions that are equally long stay so. Otherwise the tie counts only if the other
    /// is a limit.
    fn tie_to(&mut self, limit: &mut Self, is_limit: bool) {
        if self.length == limit.length {
            self.axes
                .drain(..)
                .zip(&self.offsets)
                .for_each(|(axis, &offset)| limit.add(axis, offset));
        } else if is_limit {
            let (own, other) = (self.clone(), limit.clone());
            self.longer.push(other);
            limit.shorter.push(own);
        }
    }
}
