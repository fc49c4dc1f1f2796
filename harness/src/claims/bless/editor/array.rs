//! Edits TOML arrays in place. No comment is lost, and each stays on the line that it was on.

use toml_edit::{Array, RawString, Value};

const NEW_LINE: &str = "\n    ";
/// The most characters of names on one line, without the indentation or the key.
const WIDTH: usize = 84;

/// An array, taken apart into its values and the text between them.
pub struct ArrayEditor {
    values: Vec<Value>,
    /// The spaces, line breaks and comments before each value, and then those before the closing
    /// bracket. Commas are not included.
    gaps: Vec<String>,
    trailing_comma: bool,
}

fn as_text(text: Option<&RawString>) -> Option<&str> {
    text.and_then(RawString::as_str)
}

impl ArrayEditor {
    /// Takes an array apart, lets `change` edit it, and puts it together again.
    pub fn edit(array: &mut Array, change: impl FnOnce(&mut Self)) {
        let mut editor = Self::of(array);
        change(&mut editor);
        array.clear();
        array.set_trailing(editor.gaps.pop().unwrap_or_default());
        array.set_trailing_comma(editor.trailing_comma);
        for (value, gap) in editor.values.into_iter().zip(editor.gaps) {
            array.push_formatted(value.decorated(gap, ""));
        }
    }

    fn of(array: &Array) -> Self {
        let mut gaps = vec![String::new()];
        for (index, value) in array.iter().enumerate() {
            gaps[index] +=
                as_text(value.decor().prefix()).unwrap_or(if index == 0 { "" } else { " " });
            gaps.push(as_text(value.decor().suffix()).unwrap_or_default().to_owned());
        }
        gaps[array.len()] += array.trailing().as_str().unwrap_or_default();
        let values = array.iter().cloned().collect();
        Self { values, gaps, trailing_comma: array.trailing_comma() }
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    pub fn insert(&mut self, index: usize, value: Value) {
        let gap = self.gaps[index].clone();
        let is_last = index == self.values.len();
        let (before, after) = match gap.find('\n') {
            // A comment before the line break is about the previous value, and stays beside it.
            Some(end) => (format!("{}{}", &gap[..end], self.line_break()), gap[end..].to_owned()),
            None if is_last && index == 0 => (gap.clone(), gap),
            None if is_last => (" ".to_owned(), gap),
            None => (gap, " ".to_owned()),
        };
        self.gaps[index] = after;
        self.gaps.insert(index, before);
        self.values.insert(index, value);
    }

    pub fn remove(&mut self, index: usize) {
        self.values.remove(index);
        let before = self.gaps.remove(index);
        let after = &self.gaps[index];
        let was_last = index == self.values.len();
        // The two gaps around the value become one, which must keep the comments of both.
        let had_comment = after.lines().next().is_some_and(|line| line.contains('#'));
        self.gaps[index] = if had_comment {
            before + after.trim_start()
        } else if after.contains('\n') {
            before.trim_end().to_owned() + after
        } else if was_last && !before.contains('#') {
            after.clone()
        } else {
            before
        };
    }

    /// Gives each value a line of its own, if there are several and they are all on one line.
    pub fn one_value_per_line(&mut self) {
        if self.values.len() > 1 && !self.gaps.iter().any(|gap| gap.contains('\n')) {
            self.break_lines(|_| true);
        }
    }

    /// Wraps a long list of names. A list with comments, or with one name on each line, keeps the
    /// layout that its author gave it.
    pub fn wrap_long_line(&mut self) {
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
        let gaps =
            self.values.iter().map(|value| if breaks_before(value) { NEW_LINE } else { " " });
        self.gaps = gaps.chain(["\n"]).map(str::to_owned).collect();
        self.trailing_comma = true;
    }

    /// A line break with the indentation that the array already uses.
    fn line_break(&self) -> &str {
        let before_values = &self.gaps[..self.values.len()];
        before_values.iter().find_map(|gap| Some(&gap[gap.rfind('\n')?..])).unwrap_or(NEW_LINE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, change: impl FnOnce(&mut ArrayEditor)) -> String {
        let mut value: Value = text.parse().unwrap();
        ArrayEditor::edit(value.as_array_mut().unwrap(), change);
        value.to_string()
    }

    #[test]
    fn one_line_stays_one_line() {
        assert_eq!(edited("[1, 2]", |editor| editor.insert(0, 0.into())), "[0, 1, 2]");
        assert_eq!(edited("[ 1, 2 ]", |editor| editor.insert(2, 3.into())), "[ 1, 2, 3 ]");
        assert_eq!(edited("[]", |editor| editor.insert(0, 1.into())), "[1]");
        assert_eq!(edited("[1, 2]", |editor| editor.remove(0)), "[2]");
        assert_eq!(edited("[1, 2]", |editor| editor.remove(1)), "[1]");
    }

    #[test]
    fn comments_stay_with_their_lines() {
        let text = "[\n  1, # one\n  # before two\n  2, # two\n]";
        assert_eq!(
            edited(text, |editor| editor.insert(1, 5.into())),
            "[\n  1, # one\n  5,\n  # before two\n  2, # two\n]"
        );
        assert_eq!(
            edited(text, |editor| editor.insert(2, 5.into())),
            "[\n  1, # one\n  # before two\n  2, # two\n  5,\n]"
        );
        assert_eq!(
            edited(text, |editor| editor.remove(1)),
            "[\n  1, # one\n  # before two\n  # two\n]"
        );
    }

    #[test]
    fn a_comment_never_swallows_what_follows_it() {
        assert_eq!(edited("[1, # one\n 2]", |editor| editor.remove(1)), "[1 # one\n ]");
        assert_eq!(
            edited("[1 # one\n]", |editor| editor.insert(1, 2.into())),
            "[1, # one\n    2\n]"
        );
    }
}
