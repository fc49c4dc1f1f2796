//! Attributes as bare JSON values.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::call::{Attr, Attrs};
use crate::tensor::DType;

/// An attribute without the name of its type. A string that is the name of a dtype is that dtype.
#[derive(Debug, Clone, PartialEq)]
pub struct BareAttr(pub Attr);

/// Attributes as one object, in their order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct BareAttrs(pub Attrs);

impl<'a> FromIterator<(&'a str, &'a Attr)> for BareAttrs {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a Attr)>>(entries: I) -> Self {
        let mut attrs = Attrs::default();
        entries.into_iter().for_each(|(name, value)| attrs.set(name, value.clone()));
        Self(attrs)
    }
}

impl Serialize for BareAttr {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Attr::Flag(value) => value.serialize(serializer),
            Attr::Int(value) => value.serialize(serializer),
            Attr::Float(value) => value.serialize(serializer),
            Attr::Sizes(value) => value.serialize(serializer),
            Attr::Ints(value) => value.serialize(serializer),
            Attr::Text(value) => value.serialize(serializer),
            Attr::DType(value) => value.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for BareAttr {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AttrVisitor).map(Self)
    }
}

struct AttrVisitor;

impl<'de> Visitor<'de> for AttrVisitor {
    type Value = Attr;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an attribute: a boolean, a number, a string or a list of sizes")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Attr, E> {
        Ok(Attr::Flag(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Attr, E> {
        Ok(Attr::Int(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Attr, E> {
        value.try_into().map(Attr::Int).map_err(E::custom)
    }

    fn visit_f64<E>(self, value: f64) -> Result<Attr, E> {
        Ok(Attr::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Attr, E> {
        let dtype = DType::KNOWN.iter().find(|dtype| dtype.name() == value);
        Ok(dtype.map_or_else(|| value.into(), |&dtype| dtype.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Attr, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Attr::list)
    }
}

impl Serialize for BareAttrs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, BareAttr(value.clone()))))
    }
}

impl<'de> Deserialize<'de> for BareAttrs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(AttrsVisitor).map(Self)
    }
}

struct AttrsVisitor;

impl<'de> Visitor<'de> for AttrsVisitor {
    type Value = Attrs;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of attributes")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Attrs, A::Error> {
        let mut attrs = Attrs::default();
        while let Some((name, BareAttr(value))) = entries.next_entry::<String, _>()? {
            attrs.set(&name, value);
        }
        Ok(attrs)
    }
}
