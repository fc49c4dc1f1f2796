//! Spells a claims file in one of the many ways that a person might, without changing its meaning.

use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item};

use crate::common::random::Random;

/// The data of a TOML file, as JSON.
pub fn to_json(text: &str) -> Value {
    fn of(value: &toml_edit::Value) -> Value {
        match value {
            toml_edit::Value::Array(list) => list.iter().map(of).collect(),
            toml_edit::Value::InlineTable(table) => table.iter().map(|(k, v)| (k, of(v))).collect(),
            toml_edit::Value::Integer(number) => (*number.value()).into(),
            toml_edit::Value::Float(number) => (*number.value()).into(),
            toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
            text => text.as_str().unwrap().into(),
        }
    }
    of(&Item::Table(text.parse::<DocumentMut>().unwrap().into_table()).into_value().unwrap())
}

/// A TOML file with one line for each top-level key.
pub fn to_toml(data: &Value) -> String {
    fn of(value: &Value) -> toml_edit::Value {
        match value {
            Value::Array(list) => list.iter().map(of).collect(),
            Value::Object(table) => table.iter().map(|(key, value)| (key, of(value))).collect(),
            Value::Number(number) => number.to_string().parse().unwrap(),
            Value::Bool(flag) => (*flag).into(),
            text => text.as_str().unwrap().into(),
        }
    }
    data.as_object()
        .unwrap()
        .iter()
        .map(|(key, value)| format!("{key} = {}\n", of(value)))
        .collect()
}

/// A comment or a spelling that blessing must keep, unless the value that it belongs to changes.
pub struct Fragment {
    pub text: String,
    /// The JSON pointer of the value that it belongs to.
    pub owner: String,
}

/// The text of a respelled file, and its fragments.
pub struct Respelled {
    pub text: String,
    pub fragments: Vec<Fragment>,
}

impl Respelled {
    pub fn of(data: &Value, random: &mut Random) -> Self {
        let mut writer = Writer { random, fragments: Vec::new() };
        let (lines, sections) = writer.members(data.as_object().unwrap(), "", "", "");
        let text = lines + &sections + &writer.comment("") + "\n";
        let fragments = writer.fragments;
        let text = if random.one_in(2) { text.replace('\n', "\r\n") } else { text };
        Self { text: format!("{}{text}", random.pick(&["", "\u{feff}"])), fragments }
    }
}

struct Writer<'a> {
    random: &'a mut Random,
    fragments: Vec<Fragment>,
}

impl Writer<'_> {
    /// Writes a table's members, and returns their lines and the sections that must follow those.
    /// `at` is the table's JSON pointer. `header` holds the keys of the enclosing `[section]`, and
    /// `dotted` the keys from there to the table. Each key is followed by a dot.
    fn members(
        &mut self,
        table: &Map<String, Value>,
        at: &str,
        header: &str,
        dotted: &str,
    ) -> (String, String) {
        let (mut lines, mut sections) = (String::new(), String::new());
        for (name, value) in self.random.shuffled(table) {
            let (at, key) = (format!("{at}/{name}"), self.key(name));
            let path = format!("{header}{dotted}{key}");
            match (value, self.random.below(3)) {
                (Value::Object(table), 0) => sections += &self.section(table, &at, &path, "[]"),
                (Value::Object(table), 1) if !table.is_empty() => {
                    let (own, below) = self.members(table, &at, header, &format!("{dotted}{key}."));
                    (lines, sections) = (lines + &own, sections + &below);
                }
                (Value::Array(list), 0 | 1) if list.first().is_some_and(Value::is_object) => {
                    for (place, entry) in self.random.shuffled(list.iter().enumerate()) {
                        let path = format!("{header}{dotted}{}", self.key(name));
                        let (entry, at) = (entry.as_object().unwrap(), format!("{at}/{place}"));
                        sections += &self.section(entry, &at, &path, "[[]]");
                    }
                }
                _ => {
                    let (indent, equals) = (self.space(), self.random.pick(&["=", " = ", "\t=  "]));
                    let pair = format!("{equals}{}", self.value(name, value, &at));
                    self.fragments.push(Fragment { text: pair.clone(), owner: at.clone() });
                    let owner = at.rsplit_once('/').unwrap().0;
                    lines += &format!(
                        "{}{indent}{dotted}{key}{pair}{}",
                        self.maybe_comment_line(owner),
                        self.line_end(owner)
                    );
                }
            }
        }
        (lines, sections)
    }

    fn section(
        &mut self,
        table: &Map<String, Value>,
        at: &str,
        path: &str,
        brackets: &str,
    ) -> String {
        let ((open, close), space) = (brackets.split_at(brackets.len() / 2), self.space());
        // A comment with a blank line below it belongs to the table's parent.
        let apart = if self.random.one_in(4) {
            self.comment(at.rsplit_once('/').unwrap().0) + "\n\n"
        } else {
            String::new()
        };
        let start = format!(
            "\n{apart}{}{open}{space}{path}{space}{close}{}",
            self.maybe_comment_line(at),
            self.line_end(at)
        );
        let (lines, sections) = self.members(table, at, &format!("{path}."), "");
        start + &lines + &sections
    }

    fn value(&mut self, key: &str, value: &Value, at: &str) -> String {
        match value {
            Value::String(text) => self.text(key, text),
            Value::Array(list)
                if list.len() == 1 && list[0].is_string() && self.random.one_in(2) =>
            {
                self.value(key, &list[0], at)
            }
            Value::Array(list) => {
                let is_spread = self.random.one_in(3);
                let element = |(place, element)| {
                    let element = self.value(key, element, &format!("{at}/{place}"));
                    if is_spread {
                        format!("  {element},{}", self.line_end(at))
                    } else {
                        element + ", "
                    }
                };
                let order = Random::new(list.len() as u64).shuffled(list.iter().enumerate());
                let elements: String = order.into_iter().map(element).collect();
                format!(
                    "[{}{}]",
                    if is_spread { "\n" } else { "" },
                    elements.trim_end_matches(", ")
                )
            }
            Value::Object(table) => {
                let members = self.random.shuffled(table).into_iter().map(|(name, value)| {
                    format!(
                        "{} = {}",
                        self.key(name),
                        self.value(name, value, &format!("{at}/{name}"))
                    )
                });
                format!("{{{}}}", Vec::from_iter(members).join(", "))
            }
            other => other.to_string(),
        }
    }

    fn text(&mut self, key: &str, text: &str) -> String {
        let aliases: &[&str] = match text {
            "f16" => &["half", "float16", "torch.float16"],
            "f32" => &["float32", "np.float32", "DType::F32"],
            "f64" => &["double", "float64"],
            "u8" => &["uint8", "u8"],
            _ => &[text],
        };
        let text = match key {
            "reason" | "intended" if self.random.one_in(3) => return format!("'''\n{text}\n'''"),
            // These are the user's own words, or names that a sample's generator chose.
            "reason" | "intended" | "name" | "samples" | "operand" | "rank" | "attr"
            | "contiguous" | "non_empty" => text.to_owned(),
            _ => {
                let alias = self.random.pick(aliases);
                self.in_any_case(alias)
            }
        };
        let quote = self.random.pick(&['"', '\'']);
        format!("{quote}{}{text}{}{quote}", self.space(), self.space())
    }

    fn key(&mut self, name: &str) -> String {
        let name = self.in_any_case(name);
        match name.contains('.') || self.random.one_in(6) {
            true => format!("\"{name}{}\"", self.space()),
            false => name,
        }
    }

    fn in_any_case(&mut self, name: &str) -> String {
        match self.random.below(4) {
            0 => name.to_uppercase(),
            1 => name[..1].to_uppercase() + &name[1..],
            _ => name.to_owned(),
        }
    }

    fn space(&mut self) -> &'static str {
        self.random.pick(&["", "", " ", "\t"])
    }

    fn comment(&mut self, owner: &str) -> String {
        let text = format!("# note {}: déjà \"vu\" [x] = y", self.fragments.len());
        self.fragments.push(Fragment { text: text.clone(), owner: owner.to_owned() });
        text
    }

    fn maybe_comment_line(&mut self, owner: &str) -> String {
        if self.random.one_in(3) { self.comment(owner) + "\n" } else { String::new() }
    }

    fn line_end(&mut self, owner: &str) -> String {
        format!(
            "{}{}\n",
            self.space(),
            if self.random.one_in(3) { self.comment(owner) } else { String::new() }
        )
    }
}
