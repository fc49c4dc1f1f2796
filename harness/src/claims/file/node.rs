//! Values of a TOML file that know their line, so that every error can name it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::suite::catalog::resolve;

/// A parsed TOML file.
pub struct File<'a> {
    name: String,
    text: &'a str,
    line_ends: Vec<usize>,
    root: DeValue<'a>,
}

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    file: &'a File<'a>,
    offset: usize,
    pub key: &'a str,
    pub value: &'a DeValue<'a>,
}

/// The members of a table whose keys are fixed.
pub struct Fields<'a> {
    table: Node<'a>,
    /// Each under its proper key, in the order of the file.
    members: Vec<(&'static str, Node<'a>)>,
}

impl<'a> File<'a> {
    pub fn parse(text: &'a str, path: &Path) -> Result<Self, String> {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let name = path.display().to_string();
        let mut file = Self { name, text, line_ends, root: DeValue::Boolean(false) };
        match DeTable::parse(text) {
            Ok(table) => file.root = DeValue::Table(table.into_inner()),
            Err(error) => {
                let line = file.line(error.span().map_or(0, |span| span.start));
                let quoted = text.lines().nth(line - 1).unwrap_or_default().trim_ascii();
                // A no-break space, as pasted from a web page, looks like one that TOML takes.
                let shown = |c: char| match c.is_whitespace() && !c.is_ascii() {
                    true => c.escape_unicode().to_string(),
                    false => c.to_string(),
                };
                let quoted: String = quoted.chars().take(100).map(shown).collect();
                let (name, problem) = (&file.name, error.message());
                return Err(format!("{name}:{line}: this is not TOML: {problem}\n  | {quoted}"));
            }
        }
        Ok(file)
    }

    pub fn root(&self) -> Node<'_> {
        Node { file: self, offset: 0, key: "the file", value: &self.root }
    }

    fn line(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }
}

impl<'a> Node<'a> {
    /// `file:line`
    pub fn source(self) -> String {
        format!("{}:{}", self.file.name, self.file.line(self.offset))
    }

    pub fn error(self, problem: impl Display) -> String {
        format!("{}: {problem}", self.source())
    }

    pub fn mistyped(self, expected: &str) -> String {
        let found = self.value.type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.error(format_args!("expected {expected} for `{}`, not {article} {found}", self.key))
    }

    pub fn text(self) -> Result<&'a str, String> {
        self.value.as_str().ok_or_else(|| self.mistyped("a string"))
    }

    pub fn flag(self) -> Result<bool, String> {
        self.value.as_bool().ok_or_else(|| self.mistyped("true or false"))
    }

    pub fn integer(self) -> Result<i64, String> {
        let number = self.value.as_integer().ok_or_else(|| self.mistyped("a whole number"))?;
        i64::from_str_radix(number.as_str(), number.radix())
            .map_err(|_| self.error(format_args!("`{}` is too large", self.key)))
    }

    /// The members of a table, in the order of the file.
    pub fn members(self) -> Result<Vec<Self>, String> {
        let table = self.value.as_table().ok_or_else(|| self.mistyped("a table"))?;
        let members = table.iter().map(|(key, value)| Self {
            file: self.file,
            offset: key.span().start,
            key: key.get_ref(),
            value: value.get_ref(),
        });
        let mut members: Vec<Self> = members.collect();
        members.sort_by_key(|member| member.offset);
        Ok(members)
    }

    pub fn fields(self, keys: &[&'static str]) -> Result<Fields<'a>, String> {
        let mut fields = Fields { table: self, members: Vec::new() };
        for member in self.members()? {
            let key = resolve("key", member.key, keys.iter().copied());
            let key = key.map_err(|error| member.error(error))?;
            if let Some(first) = fields.get(key).filter(|first| !member.adds_to(*first, key)) {
                let first = first.source();
                return Err(member.error(format_args!("`{key}` is given twice, first at {first}")));
            }
            fields.members.push((key, member));
        }
        Ok(fields)
    }

    /// To TOML, `[[Known]]` is another list than `[[known]]`, and `[OP.a]` is not beside `[op.b]`.
    fn adds_to(self, first: Self, key: &str) -> bool {
        let has_headers = |node: Self| {
            let first = node.value.as_array().and_then(|list| list.first());
            first.is_some_and(|entry| self.file.text[entry.span().start..].starts_with("[["))
        };
        key == "op" || has_headers(self) && has_headers(first)
    }

    /// The elements of a list of tables.
    pub fn entries(self) -> Result<Vec<Self>, String> {
        let list = self.value.as_array();
        let list =
            list.ok_or_else(|| self.mistyped("a list of tables, as `[[...]]` starts one,"))?;
        let element = |value: &'a Spanned<DeValue<'a>>| Self {
            offset: value.span().start,
            value: value.get_ref(),
            ..self
        };
        Ok(list.iter().map(element).collect())
    }

    /// What a name, or each name of a list, stands for.
    pub fn names<T: Ord, I: IntoIterator<Item = T>, E: Display>(
        self,
        parse: impl Fn(&str) -> Result<I, E>,
    ) -> Result<BTreeSet<T>, String> {
        let names = if self.value.is_array() { self.entries()? } else { vec![self] };
        let mut meant = BTreeSet::new();
        for name in names {
            meant.extend(parse(name.text()?).map_err(|error| name.error(error))?);
        }
        Ok(meant)
    }

    /// As [`names`](Self::names), where an empty list would match nothing.
    pub fn some_names<T: Ord, I: IntoIterator<Item = T>, E: Display>(
        self,
        parse: impl Fn(&str) -> Result<I, E>,
    ) -> Result<BTreeSet<T>, String> {
        let meant = self.names(parse)?;
        if meant.is_empty() {
            return Err(self.error(format_args!("`{}` is empty, so nothing matches", self.key)));
        }
        Ok(meant)
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.spellings(key).next()
    }

    /// The members that spell a key, each in its own way.
    pub fn spellings(&self, key: &str) -> impl Iterator<Item = Node<'a>> {
        self.members.iter().filter(move |member| member.0 == key).map(|member| member.1)
    }

    pub fn required(&self, key: &str) -> Result<Node<'a>, String> {
        let table = self.table;
        let missing = || table.error(format_args!("this `{}` entry has no `{key}`", table.key));
        self.get(key).ok_or_else(missing)
    }

    /// A flag that is false if left out.
    pub fn flag(&self, key: &str) -> Result<bool, String> {
        self.get(key).map_or(Ok(false), Node::flag)
    }

    /// The elements of a list of tables that may be left out.
    pub fn entries(&self, key: &str) -> Result<Vec<Node<'a>>, String> {
        let lists: Result<Vec<_>, _> = self.spellings(key).map(Node::entries).collect();
        Ok(lists?.concat())
    }

    /// A list of names that may be left out, but not empty.
    pub fn list<T: Ord, I: IntoIterator<Item = T>, E: Display>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> Result<I, E>,
    ) -> Result<Option<BTreeSet<T>>, String> {
        self.get(key).map(|node| node.some_names(parse)).transpose()
    }
}
