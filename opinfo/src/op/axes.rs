//! Reads a list of axes, such as `"batch.., 2 * heads, width / 32"`.

use std::fmt;

/// The axes of an operand or an output, in terms of the op's dimensions.
#[derive(Debug, Clone)]
pub(crate) struct Axes {
    pub text: String,
    /// `None` if the text cannot be read. The op's description is then refused.
    list: Option<Vec<Axis>>,
}

/// One axis, whose length is `times * names / over + plus`, or a group of axes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Axis {
    /// Dimensions, or attributes. A group has exactly one.
    pub names: Vec<String>,
    pub times: usize,
    pub over: usize,
    pub plus: usize,
    /// Whether it stands for any number of axes.
    pub is_group: bool,
    /// Whether the operand may have length 1 here, or lack the axis if it comes first.
    pub broadcasts: bool,
}

impl Axes {
    pub fn new(text: &str) -> Self {
        let axes = text.split(',').filter(|_| !text.trim().is_empty());
        Self { text: text.to_owned(), list: axes.map(Axis::parse).collect() }
    }

    pub fn is_readable(&self) -> bool {
        self.list.is_some()
    }

    pub fn list(&self) -> &[Axis] {
        self.list.as_deref().unwrap_or_default()
    }
}

impl fmt::Display for Axes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", self.text)
    }
}

impl Axis {
    fn parse(text: &str) -> Option<Self> {
        let mut text = text.trim();
        let mut ends_with = |suffix| text.strip_suffix(suffix).map(|rest| text = rest).is_some();
        let (is_group, broadcasts) = (ends_with(".."), ends_with("?"));
        let mut number_after = |sign, otherwise| match text.rsplit_once(sign) {
            Some((before, number)) => {
                text = before;
                number.trim().parse().ok()
            }
            None => Some(otherwise),
        };
        let (plus, over) = (number_after('+', 0)?, number_after('/', 1).filter(|&over| over > 0)?);
        let mut axis = Self { names: Vec::new(), times: 1, over, plus, is_group, broadcasts };
        for factor in text.split('*').map(str::trim) {
            match factor.parse() {
                Ok(number) => axis.times = axis.times.checked_mul(number)?,
                Err(_) if is_name(factor) => axis.names.push(factor.to_owned()),
                Err(_) => return None,
            }
        }
        let is_bare = axis.names.len() == 1 && (axis.times, over, plus) == (1, 1, 0);
        (is_bare || !is_group && !broadcasts).then_some(axis)
    }
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_groups_products_and_offsets() {
        let axes = Axes::new("batch?.., 2 * heads * width / 32 + 1");
        let [batch, packed] = axes.list() else { panic!("{axes:?}") };
        assert!(batch.is_group && batch.broadcasts);
        assert_eq!((packed.names.len(), packed.times, packed.over, packed.plus), (2, 2, 32, 1));
        assert!(Axes::new(" ").list().is_empty() && Axes::new("").is_readable());
    }

    #[test]
    fn refuses_what_it_cannot_read() {
        for text in ["rows columns", "rows,", "k / 0", "k / n", "2 * k..", "k - 1", "..."] {
            assert!(!Axes::new(text).is_readable(), "{text}");
        }
    }
}
