//! The attributes of a call: everything that is not a tensor.

use std::fmt;

use super::{Inexpressible, Misuse};
use crate::names::UnknownName;
use crate::tensor::DType;

/// The value of an attribute. Make one with `into()`.
///
/// ```
/// use opinfo::Attr;
///
/// assert_eq!(Attr::from([2, 2]), Attr::Sizes(vec![2, 2]));
/// assert_eq!(Attr::from(1e-5), Attr::Float(1e-5));
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Attr {
    /// A boolean, such as `keepdim`.
    Flag(bool),
    /// An axis, a count, an offset, or a scalar that `f64` does not hold.
    Int(i64),
    /// A scalar such as `eps`. It is finite. Except in a described op of your own, it is already
    /// rounded to the cell's dtype.
    Float(f64),
    /// A list of axes or lengths.
    Sizes(Vec<usize>),
    /// A list of axes of which some are negative.
    Ints(Vec<i64>),
    /// The name of a mode.
    Text(String),
    /// The target of a cast.
    DType(DType),
}

macro_rules! conversions {
    ($($type:ty => $variant:ident),+) => {$(
        impl From<$type> for Attr {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}
conversions!(
    bool => Flag, i32 => Int, i64 => Int, f64 => Float, Vec<usize> => Sizes, &[usize] => Sizes,
    &str => Text, DType => DType
);

impl Attr {
    /// A list, which is one of sizes unless an entry is negative.
    pub(crate) fn list(ints: Vec<i64>) -> Self {
        let sizes: Option<_> = ints.iter().map(|&int| usize::try_from(int).ok()).collect();
        sizes.map_or(Self::Ints(ints), Self::Sizes)
    }
}

impl From<usize> for Attr {
    fn from(value: usize) -> Self {
        Self::Int(value.try_into().unwrap_or(i64::MAX))
    }
}

impl<const N: usize> From<[usize; N]> for Attr {
    fn from(value: [usize; N]) -> Self {
        Self::Sizes(value.into())
    }
}

impl fmt::Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Sizes(value) => write!(f, "{value:?}"),
            Self::Ints(value) => write!(f, "{value:?}"),
            Self::Text(value) => write!(f, "{value:?}"),
            Self::DType(value) => write!(f, "{value}"),
        }
    }
}

/// The attributes of a call, by name.
///
/// Asking for one that the op does not have, or as another type, is an error of the run. It is
/// never counted against the library.
///
/// A kernel or a reference calls these methods on its `args`.
///
/// ```
/// use opinfo::{Host, OpInfo, ops};
///
/// let leaky_relu = OpInfo::<Host>::standard(ops::LEAKY_RELU).run(|args| {
///     let slope = args.float("negative_slope") as f32;
///     Ok(args["input"].map(|x: f32| if x < 0.0 { slope * x } else { x })?)
/// });
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Attrs(pub(crate) Vec<(String, Attr)>);

impl Attrs {
    /// A boolean.
    pub fn flag(&self, name: &str) -> bool {
        match self.value(name) {
            Attr::Flag(value) => *value,
            other => mistyped(name, other, "a flag"),
        }
    }

    /// An integer that may be negative.
    pub fn int(&self, name: &str) -> i64 {
        match self.value(name) {
            Attr::Int(value) => *value,
            other => mistyped(name, other, "an integer"),
        }
    }

    /// An axis, a length or a count. A list gives one too if all its entries are the same, as they
    /// are under `Limit::single_axis` and `Limit::uniform`.
    pub fn size(&self, name: &str) -> usize {
        if let list @ Attr::Sizes(sizes) = self.value(name) {
            return match sizes.split_first() {
                Some((first, rest)) if rest.iter().all(|size| size == first) => *first,
                _ => mistyped(name, list, "one size"),
            };
        }
        let size = self.int(name).try_into();
        size.unwrap_or_else(|_| mistyped(name, self.value(name), "a size"))
    }

    /// A list of axes or lengths.
    pub fn sizes(&self, name: &str) -> &[usize] {
        match self.value(name) {
            Attr::Sizes(value) => value,
            other => mistyped(name, other, "a list"),
        }
    }

    /// A list of axes that may be negative, as they are under the convention `counts_from_end`.
    pub fn ints(&self, name: &str) -> Vec<i64> {
        match self.value(name) {
            Attr::Ints(values) => values.clone(),
            _ => self.sizes(name).iter().map(|&size| size as i64).collect(),
        }
    }

    /// A scalar. It is already rounded to the cell's dtype. If it is an integer that `f64` does not
    /// hold, the sample is left out: read it with [`whole`](Self::whole) to get those too.
    pub fn float(&self, name: &str) -> f64 {
        match self.value(name) {
            Attr::Float(value) => *value,
            Attr::Int(value) if value.unsigned_abs() > 1 << f64::MANTISSA_DIGITS => {
                Inexpressible::raise()
            }
            other => mistyped(name, other, "a float"),
        }
    }

    /// A scalar in an integer cell, exactly.
    pub fn whole(&self, name: &str) -> i64 {
        match self.value(name) {
            Attr::Int(value) => *value,
            _ => self.float(name) as i64,
        }
    }

    /// The name of a mode.
    pub fn text(&self, name: &str) -> &str {
        match self.value(name) {
            Attr::Text(value) => value,
            // The protocol does not tell a dtype from a text that spells one.
            Attr::DType(value) => value.name(),
            other => mistyped(name, other, "text"),
        }
    }

    /// The target of a cast.
    pub fn target(&self, name: &str) -> DType {
        match self.value(name) {
            Attr::DType(value) => *value,
            other => mistyped(name, other, "a dtype"),
        }
    }

    /// Whether the workaround of this name, a `Workaround::switch`, is on for this call.
    pub fn switch(&self, workaround: &str) -> bool {
        self.find(&Self::switch_name(workaround)).is_some()
    }

    pub(crate) fn switch_name(workaround: &str) -> String {
        format!("workaround.{workaround}")
    }

    /// Every name and value. A switch that is on is among them, as `workaround.NAME`.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Attr)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Attr> {
        self.iter().find(|attr| attr.0 == name).map(|attr| attr.1)
    }

    pub(crate) fn set(&mut self, name: &str, value: Attr) {
        match self.0.iter_mut().find(|attr| attr.0 == name) {
            Some(attr) => attr.1 = value,
            None => self.0.push((name.to_owned(), value)),
        }
    }

    fn value(&self, name: &str) -> &Attr {
        self.find(name).unwrap_or_else(|| {
            Misuse::raise(UnknownName::new("attribute", name, self.iter().map(|attr| attr.0)))
        })
    }
}

fn mistyped(name: &str, value: &Attr, wanted: &str) -> ! {
    Misuse::raise(format_args!("attribute {name:?} is {value}, not {wanted}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_a_size_only_if_it_has_one_value() {
        let size = |list: &[usize]| {
            let mut attrs = Attrs::default();
            attrs.set("axes", list.into());
            let size = std::panic::catch_unwind(move || attrs.size("axes"));
            size.map_err(|payload| payload.downcast::<Misuse>().unwrap().0)
        };
        assert_eq!([size(&[3]), size(&[2, 2])], [Ok(3), Ok(2)]);
        assert_eq!(size(&[0, 2]).unwrap_err(), r#"attribute "axes" is [0, 2], not one size"#);
        assert!(size(&[]).is_err());
    }
}
