//! Typed access to the values of a TOML file. Each value knows its line, for error messages.

use std::collections::BTreeSet;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{ClaimsError, ClaimsProblem};
use crate::suite::{Location, find_name};

/// A parsed TOML file.
pub struct TomlFile<'a> {
    name: String,
    text: &'a str,
    /// The offset of each `\n` in the text.
    line_ends: Vec<usize>,
    root: DeValue<'a>,
}

/// A value and its key. An element of a list has the key of the list.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    file: &'a TomlFile<'a>,
    offset: usize,
    pub key: &'a str,
    pub value: &'a DeValue<'a>,
}

/// The members of a table that may have only certain keys.
pub struct Fields<'a> {
    table: Node<'a>,
    /// Each member with the usual spelling of its key, in the order of the file.
    members: Vec<(&'static str, Node<'a>)>,
}

impl<'a> TomlFile<'a> {
    pub fn parse(text: &'a str, path: &Path) -> Result<Self, ClaimsError> {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let root = DeValue::Table(DeTable::new());
        let file = Self { name: path.display().to_string(), text, line_ends, root };
        match DeTable::parse(text) {
            Ok(table) => Ok(Self { root: DeValue::Table(table.into_inner()), ..file }),
            Err(error) => {
                let offset = error.span().map_or(0, |span| span.start);
                let (message, line) = (error.message().to_owned(), file.quote_line(offset));
                let problem = ClaimsProblem::NotToml { message, line };
                Err(ClaimsError::new(file.location(offset), problem))
            }
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { file: self, offset: 0, key: "the file", value: &self.root }
    }

    fn line_index(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset)
    }

    fn location(&self, offset: usize) -> Location {
        Location { file: self.name.clone(), line: Some(1 + self.line_index(offset)) }
    }

    /// The start of the line at an offset. Unusual spaces are escaped: a no-break space pasted from
    /// a web page looks like an ordinary one, but is not valid TOML.
    fn quote_line(&self, offset: usize) -> String {
        let line = self.text.lines().nth(self.line_index(offset)).unwrap_or_default();
        let visible = |c: char| match c.is_whitespace() && !c.is_ascii() {
            true => c.escape_unicode().to_string(),
            false => c.to_string(),
        };
        line.trim_ascii().chars().take(100).map(visible).collect()
    }
}

impl<'a> Node<'a> {
    pub fn location(self) -> Location {
        self.file.location(self.offset)
    }

    /// The `file:line` of the value.
    pub fn source(self) -> String {
        self.location().to_string()
    }

    pub fn error(self, problem: impl Into<Box<ClaimsProblem>>) -> ClaimsError {
        ClaimsError::new(self.location(), problem)
    }

    pub fn wrong_type(self, expected: &'static str) -> ClaimsError {
        let (key, found) = (self.key.to_owned(), self.value.type_str());
        self.error(ClaimsProblem::WrongType { key, expected, found })
    }

    pub fn text(self) -> Result<&'a str, ClaimsError> {
        self.value.as_str().ok_or_else(|| self.wrong_type("a string"))
    }

    pub fn flag(self) -> Result<bool, ClaimsError> {
        self.value.as_bool().ok_or_else(|| self.wrong_type("true or false"))
    }

    pub fn integer(self) -> Result<i64, ClaimsError> {
        let number = self.value.as_integer().ok_or_else(|| self.wrong_type("a whole number"))?;
        i64::from_str_radix(number.as_str(), number.radix())
            .map_err(|_| self.error(ClaimsProblem::TooLarge { key: self.key.to_owned() }))
    }

    /// The members of a table, in the order of the file.
    pub fn members(self) -> Result<Vec<Self>, ClaimsError> {
        let table = self.value.as_table().ok_or_else(|| self.wrong_type("a table"))?;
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

    /// The members of a table that may have only these keys, written in any case.
    pub fn fields(self, keys: &[&'static str]) -> Result<Fields<'a>, ClaimsError> {
        let mut fields = Fields { table: self, members: Vec::new() };
        for member in self.members()? {
            let key = find_name("key", member.key, keys.iter().copied());
            let key = key.map_err(|error| member.error(error))?;
            if let Some(first) = fields.get(key).filter(|first| !member.continues(*first, key)) {
                let first = first.location();
                return Err(member.error(ClaimsProblem::DuplicateKey { key, first }));
            }
            fields.members.push((key, member));
        }
        Ok(fields)
    }

    /// Whether this member adds to an earlier one whose key differs only in spelling.
    ///
    /// To TOML, `[[Known]]` and `[[known]]` are two lists, and `[OP.a]` and `[op.b]` belong to two
    /// tables. The author meant one of each.
    fn continues(self, earlier: Self, key: &str) -> bool {
        let has_headers = |node: Self| {
            let first = node.value.as_array().and_then(|list| list.first());
            first.is_some_and(|entry| self.file.text[entry.span().start..].starts_with("[["))
        };
        key == "op" || has_headers(self) && has_headers(earlier)
    }

    /// The elements of a list.
    pub fn elements(self) -> Result<Vec<Self>, ClaimsError> {
        let list = self.value.as_array();
        let list =
            list.ok_or_else(|| self.wrong_type("a list of tables, as `[[...]]` starts one,"))?;
        let element = |value: &'a Spanned<DeValue<'a>>| Self {
            offset: value.span().start,
            value: value.get_ref(),
            ..self
        };
        Ok(list.iter().map(element).collect())
    }

    /// Parses one name or a list of names. A name may stand for several items, as `floats` does.
    pub fn names<T: Ord, I: IntoIterator<Item = T>, E: Into<Box<ClaimsProblem>>>(
        self,
        parse: impl Fn(&str) -> Result<I, E>,
    ) -> Result<BTreeSet<T>, ClaimsError> {
        let names = if self.value.is_array() { self.elements()? } else { vec![self] };
        let mut items = BTreeSet::new();
        for name in names {
            items.extend(parse(name.text()?).map_err(|error| name.error(error))?);
        }
        Ok(items)
    }

    /// Like [`names`](Self::names), but an empty list is an error.
    pub fn nonempty_names<T: Ord, I: IntoIterator<Item = T>, E: Into<Box<ClaimsProblem>>>(
        self,
        parse: impl Fn(&str) -> Result<I, E>,
    ) -> Result<BTreeSet<T>, ClaimsError> {
        let items = self.names(parse)?;
        if items.is_empty() {
            return Err(self.error(ClaimsProblem::EmptyList { key: self.key.to_owned() }));
        }
        Ok(items)
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.get_all(key).next()
    }

    /// Every member with this key. There are several if the file spells the key in several ways.
    pub fn get_all(&self, key: &str) -> impl Iterator<Item = Node<'a>> {
        self.members.iter().filter(move |(usual, _)| *usual == key).map(|&(_, member)| member)
    }

    pub fn required(&self, key: &'static str) -> Result<Node<'a>, ClaimsError> {
        let missing = || ClaimsProblem::MissingKey { table: self.table.key.to_owned(), key };
        self.get(key).ok_or_else(|| self.table.error(missing()))
    }

    /// A flag that is false if it is left out.
    pub fn flag(&self, key: &str) -> Result<bool, ClaimsError> {
        self.get(key).map_or(Ok(false), Node::flag)
    }

    /// The elements of a list of tables that may be left out.
    pub fn tables(&self, key: &str) -> Result<Vec<Node<'a>>, ClaimsError> {
        let lists: Result<Vec<_>, _> = self.get_all(key).map(Node::elements).collect();
        Ok(lists?.concat())
    }

    /// A list of names that may be left out, but may not be empty.
    pub fn names<T: Ord, I: IntoIterator<Item = T>, E: Into<Box<ClaimsProblem>>>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> Result<I, E>,
    ) -> Result<Option<BTreeSet<T>>, ClaimsError> {
        self.get(key).map(|node| node.nonempty_names(parse)).transpose()
    }
}

/// Parses a name that stands for exactly one item, in the form that [`Node::names`] takes.
pub fn parse_one<T: std::str::FromStr>(name: &str) -> Result<[T; 1], T::Err> {
    name.parse().map(|item| [item])
}
