//! Groups, counts and lists items for a sentence or a table.

use std::collections::BTreeMap;
use std::fmt::Display;

/// Collects the values of each key, in the order in which they come.
pub fn group<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    for (key, value) in pairs {
        groups.entry(key).or_default().push(value);
    }
    groups
}

/// Joins items with commas: `a, b, c`.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Lists the first `max_items` items and counts the rest: `a, b and 7 more`.
pub fn short_list(items: impl IntoIterator<Item = impl Display>, max_items: usize) -> String {
    let mut items = items.into_iter();
    let shown = list(items.by_ref().take(max_items));
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// Puts a number before a noun, which gets an `s` in the plural: `1 cell`, `2 cells`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_list_counts_what_it_leaves_out() {
        assert_eq!(short_list(1..=5, 2), "1, 2 and 3 more");
        assert_eq!(short_list(1..=2, 2), "1, 2");
    }
}
