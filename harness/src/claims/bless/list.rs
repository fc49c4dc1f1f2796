//! Edits TOML arrays in place. No comment is lost, and each stays on the line that it was on.

use toml_edit::{Array, RawString, Value};

const INDENT: &str = "\n    ";
const WIDTH: usize = 84;

/// The elements of an array, and the space and comments around them.
pub struct List {
    values: Vec<Value>,
    /// One before each value, and one before the closing bracket.
    gaps: Vec<String>,
    trailing_comma: bool,
}

pub fn raw(text: Option<&RawString>) -> Option<&str> {
    text.and_then(RawString::as_str)
}

impl List {
    pub fn edit(array: &mut Array, change: impl FnOnce(&mut Self)) {
        let mut list = Self::of(array);
        change(&mut list);
        array.clear();
        array.set_trailing(list.gaps.pop().unwrap_or_default());
        array.set_trailing_comma(list.trailing_comma);
        for (value, gap) in list.values.into_iter().zip(list.gaps) {
            array.push_formatted(value.decorated(gap, ""));
        }
    }

    fn of(array: &Array) -> Self {
        let mut gaps = vec![String::new()];
        for (place, value) in array.iter().enumerate() {
            gaps[place] += raw(value.decor().prefix()).unwrap_or(if place == 0 { "" } else { " " });
            gaps.push(raw(value.decor().suffix()).unwrap_or_default().to_owned());
        }
        gaps[array.len()] += array.trailing().as_str().unwrap_or_default();
        let values = array.iter().cloned().collect();
        Self { values, gaps, trailing_comma: array.trailing_comma() }
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    pub fn insert(&mut self, place: usize, value: Value) {
        let gap = self.gaps[place].clone();
        let is_last = place == self.values.len();
        let (before, after) = match gap.find('\n') {
            Some(end) => (format!("{}{}", &gap[..end], self.indent()), gap[end..].to_owned()),
            None if is_last && place == 0 => (gap.clone(), gap),
            None if is_last => (" ".to_owned(), gap),
            None => (gap, " ".to_owned()),
        };
        self.gaps[place] = after;
        self.gaps.insert(place, before);
        self.values.insert(place, value);
    }

    pub fn remove(&mut self, place: usize) {
        self.values.remove(place);
        let before = self.gaps.remove(place);
        let after = &self.gaps[place];
        let was_last = place == self.values.len();
        self.gaps[place] = if after.lines().next().is_some_and(|line| line.contains('#')) {
            before + after.trim_start()
        } else if after.contains('\n') {
            before.trim_end().to_owned() + after
        } else if was_last && !before.contains('#') {
            after.clone()
        } else {
            before
        };
    }

    /// Gives each element a line of its own, if there are several and they are all on one.
    pub fn spread(&mut self) {
        if self.values.len() > 1 && !self.gaps.iter().any(|gap| gap.contains('\n')) {
            self.break_lines(|_| true);
        }
    }

    /// Fills lines with names, unless the author laid them out.
    pub fn fill(&mut self) {
        let one_per_line = self.gaps.iter().all(|gap| gap.contains('\n'));
        if one_per_line || self.gaps.iter().any(|gap| gap.contains('#')) {
            return;
        }
        let width = |value: &Value| value.as_str().map_or(0, str::len) + r#""", "#.len();
        if self.values.iter().map(width).sum::<usize>() > WIDTH {
            let mut used = WIDTH;
            self.break_lines(|value| {
                let breaks = used + width(value) > WIDTH;
                used = width(value) + if breaks { 0 } else { used };
                breaks
            });
        }
    }

    fn break_lines(&mut self, mut breaks_before: impl FnMut(&Value) -> bool) {
        let gaps = self.values.iter().map(|value| if breaks_before(value) { INDENT } else { " " });
        self.gaps = gaps.chain(["\n"]).map(str::to_owned).collect();
        self.trailing_comma = true;
    }

    fn indent(&self) -> &str {
        let before_values = &self.gaps[..self.values.len()];
        before_values.iter().find_map(|gap| Some(&gap[gap.rfind('\n')?..])).unwrap_or(INDENT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, change: impl FnOnce(&mut List)) -> String {
        let mut value: Value = text.parse().unwrap();
        List::edit(value.as_array_mut().unwrap(), change);
        value.to_string()
    }

    #[test]
    fn one_line_stays_one_line() {
        assert_eq!(edited("[1, 2]", |list| list.insert(0, 0.into())), "[0, 1, 2]");
        assert_eq!(edited("[ 1, 2 ]", |list| list.insert(2, 3.into())), "[ 1, 2, 3 ]");
        assert_eq!(edited("[]", |list| list.insert(0, 1.into())), "[1]");
        assert_eq!(edited("[1, 2]", |list| list.remove(0)), "[2]");
        assert_eq!(edited("[1, 2]", |list| list.remove(1)), "[1]");
    }

    #[test]
    fn comments_stay_with_their_lines() {
        let text = "[\n  1, # one\n  # before two\n  2, # two\n]";
        assert_eq!(
            edited(text, |list| list.insert(1, 5.into())),
            "[\n  1, # one\n  5,\n  # before two\n  2, # two\n]"
        );
        assert_eq!(
            edited(text, |list| list.insert(2, 5.into())),
            "[\n  1, # one\n  # before two\n  2, # two\n  5,\n]"
        );
        assert_eq!(
            edited(text, |list| list.remove(1)),
            "[\n  1, # one\n  # before two\n  # two\n]"
        );
    }

    #[test]
    fn a_comment_never_swallows_what_follows_it() {
        assert_eq!(edited("[1, # one\n 2]", |list| list.remove(1)), "[1 # one\n ]");
        assert_eq!(edited("[1 # one\n]", |list| list.insert(1, 2.into())), "[1, # one\n    2\n]");
    }
}
