//! YAML as a tree that remembers where each part was written.

use std::{fmt, ops::Range};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::{Location, Spanned};

/// The keys that YAML 1.1 takes for booleans, and that kubectl therefore renames to `true` or `false`.
const BOOLEAN_KEYS: [&str; 16] =
    ["y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "n", "N", "no", "No", "NO", "off", "Off", "OFF"];

#[derive(Clone, Debug)]
pub struct Tree {
    /// The bytes of its key, or its own where it has no key.
    pub span: Range<usize>,
    shape: Shape,
}

#[derive(Clone, Debug)]
enum Shape {
    Scalar(Value),
    List(Vec<Tree>),
    Map(Vec<(String, Tree)>),
}

impl Tree {
    pub fn to_value(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value) => as_stored(value.clone()),
            Shape::List(items) => items.iter().map(Self::to_value).collect(),
            Shape::Map(entries) => entries.iter().map(|(key, tree)| (key.clone(), tree.to_value())).collect(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, tree)| tree)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries().iter().map(|(key, _)| key.as_str())
    }

    /// Each of its own entries that is a string.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.entries().iter().filter_map(|(_, tree)| tree.as_text())
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Shape::Scalar(value) = &self.shape { value.as_str() } else { None }
    }

    pub fn items(&self) -> &[Self] {
        if let Shape::List(items) = &self.shape { items } else { &[] }
    }

    fn entries(&self) -> &[(String, Self)] {
        if let Shape::Map(entries) = &self.shape { entries } else { &[] }
    }

    /// The part at a path such as `spec.nodes[2].needs`, or the nearest one around it that exists.
    pub fn find(&self, path: &str) -> &Self {
        self.step(path.trim_start_matches('.')).map_or(self, |(child, rest)| child.find(rest))
    }

    fn step<'a>(&self, path: &'a str) -> Option<(&Self, &'a str)> {
        if let Some((index, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) {
            let item = index.parse().ok().and_then(|index: usize| self.items().get(index));
            return Some((item.or_else(|| self.get(index.trim_matches('"')))?, rest));
        }
        // A key may itself hold dots, so the longest match wins.
        self.entries()
            .iter()
            .filter_map(|(key, tree)| Some((tree, path.strip_prefix(key.as_str())?)))
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '[']))
            .min_by_key(|(_, rest)| rest.len())
    }

    /// An entry that YAML silently reads as other than it looks in `source`, and how.
    pub fn misread(&self, source: &str) -> Option<(&Self, String)> {
        let in_entries = self.entries().iter().find_map(|(key, tree)| {
            let after_key = source.get(tree.span.end..).unwrap_or_default().trim_start_matches([':', ' ']);
            if BOOLEAN_KEYS.contains(&key.as_str()) && source.get(tree.span.clone()) == Some(key) {
                Some((tree, format!("kubectl reads the key `{key}` as true or false; quote it")))
            } else if after_key.starts_with("! ") {
                Some((tree, "YAML takes a leading `!` for a tag, and drops it; quote it".to_owned()))
            } else {
                tree.misread(source)
            }
        });
        in_entries.or_else(|| self.items().iter().find_map(|item| item.misread(source)))
    }
}

/// A value as the API server would hand it back: `1.0` is `1`.
pub fn as_stored(value: Value) -> Value {
    match value {
        Value::Number(number) => {
            let whole = number.as_f64().filter(|_| number.is_f64()).and_then(|it| it.to_string().parse::<i64>().ok());
            whole.map_or(Value::Number(number), Value::from)
        }
        Value::Array(items) => items.into_iter().map(as_stored).collect(),
        Value::Object(entries) => entries.into_iter().map(|(key, value)| (key, as_stored(value))).collect(),
        other => other,
    }
}

fn bytes_at(location: &Location) -> Range<usize> {
    let index = |bytes: Option<u64>| bytes.and_then(|it| usize::try_from(it).ok()).unwrap_or_default();
    let start = index(location.span().byte_offset());
    start..start + index(location.span().byte_len())
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let shape = Spanned::<Shape>::deserialize(deserializer)?;
        Ok(Self { span: bytes_at(&shape.defined), shape: shape.value })
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Shape, E> {
            Ok(Shape::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose()).collect::<Result<_, _>>().map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Shape, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, shape)) = access.next_entry::<Spanned<String>, Shape>()? {
            entries.push((key.value, Tree { span: bytes_at(&key.defined), shape }));
        }
        Ok(Shape::Map(entries))
    }
}
