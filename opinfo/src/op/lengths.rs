//! Finds the length of each dimension of an op from the shapes of one call.

use std::ops::{Deref, Range};

use super::axes::{Axes, Axis};
use super::{Content, Dimension, Interface, Shapes};
use crate::call::{Attr, Attrs, Misuse};
use crate::names::UnknownName;
use crate::tensor::broadcast_shape;

/// The lengths of an op's dimensions in one call, and through [`Attrs`] its attributes.
/// [`Output::shaped_by`](crate::Output::shaped_by) has an example.
pub struct Lengths<'a> {
    dimensions: &'a [Dimension],
    shapes: &'a Shapes<'a>,
    attrs: &'a Attrs,
    /// For each dimension that some operand has, its length. A group has one for each axis.
    pub(super) found: Vec<Option<Vec<usize>>>,
    pub(super) entries: Vec<Entry<'a>>,
}

/// An entry of an operand's axes, and the axes of the call that it stands for.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub axis: &'a Axis,
    /// The index of the operand in the call.
    pub operand: usize,
    pub covers: Range<usize>,
    all_axes: &'a Axes,
}

impl<'a> Lengths<'a> {
    /// The length of a dimension.
    pub fn of(&self, dimension: &str) -> usize {
        self.group(dimension).iter().product()
    }

    /// The lengths of a dimension that is written with `..`.
    pub fn group(&self, dimension: &str) -> &[usize] {
        let names = || self.dimensions.iter().map(|dimension| &dimension.name);
        let unknown = || Misuse::raise(UnknownName::new("dimension", dimension, names()));
        self.found[self.index_of(dimension).unwrap_or_else(unknown)].as_deref().unwrap_or_default()
    }

    /// The shape of an operand. One that the call lacks has no axes.
    pub(crate) fn shape(&self, operand: &str) -> &[usize] {
        self.shapes.iter().find(|(name, _)| *name == operand).map_or(&[], |(_, shape)| shape)
    }

    pub(crate) fn operand_count(&self) -> usize {
        self.shapes.len()
    }

    pub(super) fn index_of(&self, dimension: &str) -> Option<usize> {
        self.dimensions.iter().position(|own| own.name == dimension)
    }

    /// The lengths that are given for the dimensions, in their order.
    pub(super) fn given(interface: &'a Interface, lengths: Vec<usize>, attrs: &'a Attrs) -> Self {
        let found = lengths.into_iter().map(|length| Some(vec![length])).collect();
        Self { dimensions: &interface.dimensions, shapes: &[], attrs, found, entries: Vec::new() }
    }

    /// The lengths that these shapes have, or why they are no valid call.
    pub(super) fn bind(
        interface: &'a Interface,
        shapes: &'a Shapes<'a>,
        attrs: &'a Attrs,
    ) -> Result<Self, String> {
        let (dimensions, found) = (&interface.dimensions, vec![None; interface.dimensions.len()]);
        let mut lengths = Self { dimensions, shapes, attrs, found, entries: Vec::with_capacity(8) };
        for operand in &interface.operands {
            let Some(index) = shapes.iter().position(|(name, _)| *name == operand.name) else {
                match operand.is_optional {
                    true => continue,
                    false => return Err(format!("it lacks the operand {}", operand.name)),
                }
            };
            let (shape, len) = (shapes[index].1, operand.block_len);
            if len > 1 && !shape.last().is_some_and(|length| length.is_multiple_of(len)) {
                return Err(format!(
                    "{} has the shape {shape:?}, but its last axis must be whole blocks of {len}",
                    operand.name
                ));
            }
            if !operand.axes.iter().any(|axes| lengths.add_entries(index, axes)) {
                let (name, shape, axes) = (&operand.name, shapes[index].1, &operand.axes[0]);
                return Err(format!(
                    "{name} has the shape {shape:?}, whose rank does not fit {axes}"
                ));
            }
        }
        // An entry with several dimensions waits for the others to give all but one of them. A
        // broadcast entry comes last, since it only fills in what no other gives.
        let mut entries = std::mem::take(&mut lengths.entries);
        entries.sort_by_key(|entry| (entry.axis.broadcasts, entry.axis.names.len()));
        for (done, entry) in entries.iter().enumerate() {
            let is_fixed = entries[..done]
                .iter()
                .any(|other| !other.axis.broadcasts && other.axis.names == entry.axis.names);
            if lengths.take(entry, is_fixed).is_none() {
                return Err(lengths.mismatch(entry));
            }
        }
        lengths.entries = entries;
        lengths.check_limits()?;
        for operand in &interface.operands {
            if let Content::IndicesInto(dimension) = &operand.content
                && lengths.single(dimension) == Some(0)
                && shapes.iter().any(|(name, shape)| *name == operand.name && !shape.contains(&0))
            {
                return Err(format!(
                    "{} has indices into {dimension}, which is empty",
                    operand.name
                ));
            }
        }
        Ok(lengths)
    }

    /// Assigns the axes of one operand to the entries of `axes`. Returns whether its rank fits.
    fn add_entries(&mut self, operand: usize, axes: &'a Axes) -> bool {
        let (mut list, rank) = (axes.list(), self.shapes[operand].1.len());
        while list.len() > rank && list[0].broadcasts && !list[0].is_group {
            list = &list[1..];
        }
        let count = |axis: &Axis| {
            if !axis.is_group {
                return Some(1);
            }
            let attr = self.dimensions[self.index_of(&axis.names[0])?].counted_by.as_ref()?;
            Some(usize::try_from(self.attrs.int(attr)).unwrap_or(rank + 1))
        };
        let counted = list.iter().filter_map(count).fold(0, usize::saturating_add);
        if counted > rank || counted < rank && list.iter().all(|axis| count(axis).is_some()) {
            return false;
        }
        let (mut start, mut entries) = (0, Vec::new());
        for axis in list {
            let end = start + count(axis).unwrap_or(rank - counted);
            entries.push(Entry { axis, operand, covers: start..end, all_axes: axes });
            start = end;
        }
        self.entries.append(&mut entries);
        true
    }

    /// Learns lengths from one entry, or checks it against those that are known. `is_fixed` says
    /// that broadcasting must not change the known ones.
    fn take(&mut self, entry: &Entry<'_>, is_fixed: bool) -> Option<()> {
        let (axis, seen) = (entry.axis, &self.shapes[entry.operand].1[entry.covers.clone()]);
        if axis.is_group || axis.broadcasts {
            let index = self.index_of(&axis.names[0])?;
            let Some(known) = &self.found[index] else {
                self.found[index] = Some(seen.to_vec());
                return Some(());
            };
            let both = if axis.broadcasts { broadcast_shape(known, seen)? } else { seen.to_vec() };
            if both != *known && (is_fixed || !axis.broadcasts) {
                return None;
            }
            self.found[index] = Some(both);
            return Some(());
        }
        let product = seen[0].checked_sub(axis.plus)?.checked_mul(axis.over)?;
        let (mut known, mut unknown) = (axis.times, None);
        for name in &axis.names {
            match self.single(name) {
                Some(length) => known = known.checked_mul(length)?,
                None if unknown.is_none() => unknown = Some(self.index_of(name)?),
                None => return None,
            }
        }
        let Some(index) = unknown else { return (known == product).then_some(()) };
        let length = product.checked_div(known).unwrap_or(1);
        (length * known == product).then(|| self.found[index] = Some(vec![length]))
    }

    /// The length of a dimension if it is known, or the value of an integer attribute.
    fn single(&self, name: &str) -> Option<usize> {
        match self.index_of(name) {
            Some(index) => self.found[index].as_ref()?.first().copied(),
            None => usize::try_from(self.attrs.int(name)).ok(),
        }
    }

    fn mismatch(&self, entry: &Entry<'_>) -> String {
        let (operand, shape) = self.shapes[entry.operand];
        let known = entry.axis.names.iter().filter_map(|name| match entry.axis.is_group {
            true => Some(format!("{name} is {:?}", self.found[self.index_of(name)?].as_ref()?)),
            false => Some(format!("{name} is {}", self.single(name)?)),
        });
        let known = Vec::from_iter(known).join(" and ");
        let condition = if known.is_empty() { known } else { format!(" where {known}") };
        format!(
            "{operand} has the shape {shape:?}, which does not fit {}{condition}",
            entry.all_axes
        )
    }

    fn check_limits(&self) -> Result<(), String> {
        for (dimension, found) in self.dimensions.iter().zip(&self.found) {
            let (Dimension { name, at_most, .. }, Some(lengths)) = (dimension, found) else {
                continue;
            };
            for &length in lengths {
                if let Some(demand) = dimension.demand_on(length) {
                    return Err(format!("{name} has the length {length}, and must {demand}"));
                }
            }
            let Some(other) = at_most else { continue };
            let Some(limits) = self.index_of(other).and_then(|index| self.found[index].as_ref())
            else {
                continue;
            };
            if limits.len() != lengths.len()
                || lengths.iter().zip(limits).any(|(own, limit)| own > limit)
            {
                return Err(format!(
                    "{name} is {lengths:?}, which does not fit in {other}, which is {limits:?}"
                ));
            }
        }
        Ok(())
    }

    /// The shape that these axes have. A dimension that the call lacks is left out.
    pub(super) fn shape_of(&self, axes: &Axes) -> Result<Vec<usize>, String> {
        let mut shape = Vec::new();
        for axis in axes.list() {
            let lacks = |name: &String| {
                self.index_of(name).is_some_and(|index| self.found[index].is_none())
            };
            match &axis.names[..] {
                names if names.iter().any(lacks) => {}
                [name] if axis.is_group => match self.attrs.find(name) {
                    Some(Attr::Sizes(sizes)) if self.index_of(name).is_none() => {
                        shape.extend(sizes)
                    }
                    _ => shape.extend(self.group(name)),
                },
                names => {
                    let product = names.iter().try_fold(axis.times, |product, name| {
                        Some(product.saturating_mul(self.single(name)?))
                    });
                    let product = product.filter(|product| product.is_multiple_of(axis.over));
                    let product =
                        product.ok_or_else(|| format!("the axes {axes} have no whole lengths"))?;
                    shape.push((product / axis.over).saturating_add(axis.plus));
                }
            }
        }
        Ok(shape)
    }
}

impl Deref for Lengths<'_> {
    type Target = Attrs;

    fn deref(&self) -> &Attrs {
        self.attrs
    }
}
