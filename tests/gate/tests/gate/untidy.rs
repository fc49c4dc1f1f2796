//! Writes a claims file again as some person might have, without changing what it means.

use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item};

use crate::dice::Dice;

/// The data of a TOML file.
pub fn data(text: &str) -> Value {
    fn of(value: &toml_edit::Value) -> Value {
        match value {
            toml_edit::Value::Array(list) => list.iter().map(of).collect(),
            toml_edit::Value::InlineTable(table) => table.iter().map(|(k, v)| (k, of(v))).collect(),
            toml_edit::Value::Integer(number) => (*number.value()).into(),
            toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
            text => text.as_str().unwrap().into(),
        }
    }
    of(&Item::Table(text.parse::<DocumentMut>().unwrap().into_table()).into_value().unwrap())
}

/// A file of one line for each key at its top.
pub fn tidy(data: &Value) -> String {
    fn of(value: &Value) -> toml_edit::Value {
        match value {
            Value::Array(list) => list.iter().map(of).collect(),
            Value::Object(table) => table.iter().map(|(key, value)| (key, of(value))).collect(),
            Value::Number(number) => number.as_i64().unwrap().into(),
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

/// Text that blessing must keep as long as what it stands by is unchanged.
pub struct Kept {
    pub text: String,
    /// The JSON pointer of that.
    pub by: String,
}

pub struct Untidy {
    pub text: String,
    pub kept: Vec<Kept>,
}

impl Untidy {
    pub fn of(data: &Value, dice: &mut Dice) -> Self {
        let mut writer = Writer { dice, kept: Vec::new() };
        let (lines, sections) = writer.members(data.as_object().unwrap(), "", "", "");
        let text = lines + &sections + &writer.comment("") + "\n";
        let kept = writer.kept;
        let text = if dice.one_in(2) { text.replace('\n', "\r\n") } else { text };
        Self { text: format!("{}{text}", dice.pick(&["", "\u{feff}"])), kept }
    }
}

struct Writer<'a> {
    dice: &'a mut Dice,
    kept: Vec<Kept>,
}

impl Writer<'_> {
    /// The lines of a table's members, and the sections that follow them. `header` and `dotted`
    /// hold the keys that lead to it, each with a dot.
    fn members(
        &mut self,
        table: &Map<String, Value>,
        at: &str,
        header: &str,
        dotted: &str,
    ) -> (String, String) {
        let (mut lines, mut sections) = (String::new(), String::new());
        for (name, value) in self.dice.shuffled(table) {
            let (at, key) = (format!("{at}/{name}"), self.key(name));
            let path = format!("{header}{dotted}{key}");
            match (value, self.dice.below(3)) {
                (Value::Object(table), 0) => sections += &self.section(table, &at, &path, "[]"),
                (Value::Object(table), 1) if !table.is_empty() => {
                    let (own, below) = self.members(table, &at, header, &format!("{dotted}{key}."));
                    (lines, sections) = (lines + &own, sections + &below);
                }
                (Value::Array(list), 0 | 1) if list.first().is_some_and(Value::is_object) => {
                    for (place, entry) in self.dice.shuffled(list.iter().enumerate()) {
                        let path = format!("{header}{dotted}{}", self.key(name));
                        let (entry, at) = (entry.as_object().unwrap(), format!("{at}/{place}"));
                        sections += &self.section(entry, &at, &path, "[[]]");
                    }
                }
                _ => {
                    let (indent, equals) = (self.space(), self.dice.pick(&["=", " = ", "\t=  "]));
                    let pair = format!("{equals}{}", self.value(name, value, &at));
                    self.kept.push(Kept { text: pair.clone(), by: at.clone() });
                    let by = at.rsplit_once('/').unwrap().0;
                    lines +=
                        &format!("{}{indent}{dotted}{key}{pair}{}", self.above(by), self.end(by));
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
        // One that a blank line sets apart is about more than the table.
        let apart = if self.dice.one_in(4) {
            self.comment(at.rsplit_once('/').unwrap().0) + "\n\n"
        } else {
            String::new()
        };
        let start =
            format!("\n{apart}{}{open}{space}{path}{space}{close}{}", self.above(at), self.end(at));
        let (lines, sections) = self.members(table, at, &format!("{path}."), "");
        start + &lines + &sections
    }

    fn value(&mut self, key: &str, value: &Value, at: &str) -> String {
        match value {
            Value::String(text) => self.text(key, text),
            Value::Array(list) if list.len() == 1 && list[0].is_string() && self.dice.one_in(2) => {
                self.value(key, &list[0], at)
            }
            Value::Array(list) => {
                let is_spread = self.dice.one_in(3);
                let element = |(place, element)| {
                    let element = self.value(key, element, &format!("{at}/{place}"));
                    if is_spread { format!("  {element},{}", self.end(at)) } else { element + ", " }
                };
                let order = Dice::new(list.len() as u64).shuffled(list.iter().enumerate());
                let elements: String = order.into_iter().map(element).collect();
                format!(
                    "[{}{}]",
                    if is_spread { "\n" } else { "" },
                    elements.trim_end_matches(", ")
                )
            }
            Value::Object(table) => {
                let members = self.dice.shuffled(table).into_iter().map(|(name, value)| {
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
            "reason" if self.dice.one_in(3) => return format!("'''\n{text}\n'''"),
            // These are the user's own words, or names that a sample's generator chose.
            "reason" | "name" | "samples" | "operand" | "rank" | "attr" | "contiguous"
            | "non_empty" => text.to_owned(),
            _ => {
                let alias = self.dice.pick(aliases);
                self.cased(alias)
            }
        };
        let quote = self.dice.pick(&['"', '\'']);
        format!("{quote}{}{text}{}{quote}", self.space(), self.space())
    }

    fn key(&mut self, name: &str) -> String {
        let name = self.cased(name);
        match name.contains('.') || self.dice.one_in(6) {
            true => format!("\"{name}{}\"", self.space()),
            false => name,
        }
    }

    fn cased(&mut self, name: &str) -> String {
        match self.dice.below(4) {
            0 => name.to_uppercase(),
            1 => name[..1].to_uppercase() + &name[1..],
            _ => name.to_owned(),
        }
    }

    fn space(&mut self) -> &'static str {
        self.dice.pick(&["", "", " ", "\t"])
    }

    fn comment(&mut self, by: &str) -> String {
        let text = format!("# note {}: déjà \"vu\" [x] = y", self.kept.len());
        self.kept.push(Kept { text: text.clone(), by: by.to_owned() });
        text
    }

    fn above(&mut self, by: &str) -> String {
        if self.dice.one_in(3) { self.comment(by) + "\n" } else { String::new() }
    }

    fn end(&mut self, by: &str) -> String {
        format!(
            "{}{}\n",
            self.space(),
            if self.dice.one_in(3) { self.comment(by) } else { String::new() }
        )
    }
}
