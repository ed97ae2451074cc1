//! A three-way merge of specs.
//!
//! Maps merge by key, lists of named things by name, lists of statements by statement, and long text by line. Any
//! other list is one value: half of one command and half of another is neither, and nor is a list of permissions.

use std::{collections::BTreeSet, fmt};

use serde_json::Value;

/// The lists of text in which each entry stands alone.
const STATEMENTS: [&str; 5] = ["responsibilities", "evidence", "guardrails", "skills", "needs"];

/// Who made a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The team.
    Mine,
    /// The catalog.
    Catalog,
}

/// A field that both have changed, each in its own way. `None` stands for a field that is not there.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    path: Vec<Step>,
    /// What it was.
    pub base: Option<Value>,
    /// What the team has made it.
    pub mine: Option<Value>,
    /// What the catalog has made it.
    pub theirs: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Field(String),
    Item(String),
}

/// The base, mine and theirs.
type Three<T> = [T; 3];
type Entries<'v> = Vec<(&'v str, &'v Value)>;

/// Both sides' changes to `base`. Where they conflict, the result has what `prefer` wrote.
pub fn merge(base: &Value, mine: &Value, theirs: &Value, prefer: Side) -> (Value, Vec<Conflict>) {
    let mut merger = Merger { prefer, path: Vec::new(), conflicts: Vec::new() };
    let result = merger.value([Some(base), Some(mine), Some(theirs)]);
    (result.unwrap_or_default(), merger.conflicts)
}

struct Merger {
    prefer: Side,
    path: Vec<Step>,
    conflicts: Vec<Conflict>,
}

impl Merger {
    fn value(&mut self, sides @ [base, mine, theirs]: Three<Option<&Value>>) -> Option<Value> {
        if base == mine {
            return theirs.cloned();
        }
        if base == theirs || mine == theirs {
            return mine.cloned();
        }
        if let Some(maps) = each(sides, fields) {
            return Some(self.entries(&maps, Step::Field).into_iter().collect());
        }
        let has_statements = matches!(self.path.last(), Some(Step::Field(it)) if STATEMENTS.contains(&it.as_str()));
        let lists = if has_statements {
            each(sides, |list| items(list, Value::as_str)).filter(|lists| !is_reworded_twice(lists))
        } else {
            each(sides, |list| items(list, |item| item["name"].as_str()))
        };
        if let Some(lists) = lists {
            let items: Vec<_> = self.entries(&lists, Step::Item).into_iter().map(|(_, item)| item).collect();
            return (!items.is_empty()).then(|| items.into());
        }
        if let Some(Ok(text)) = each(sides, |it| it?.as_str()).map(|[was, ours, new]| diffy::merge(was, ours, new)) {
            return Some(text.into());
        }
        let [base, mine, theirs] = sides.map(Option::<&Value>::cloned);
        let preferred = if self.prefer == Side::Mine { mine.clone() } else { theirs.clone() };
        self.conflicts.push(Conflict { path: self.path.clone(), base, mine, theirs });
        preferred
    }

    fn entries(&mut self, sides: &Three<Entries<'_>>, step: fn(String) -> Step) -> Vec<(String, Value)> {
        let mut entries = Vec::new();
        for key in order(sides) {
            self.path.push(step(key.to_owned()));
            let value = self.value(sides.each_ref().map(|side| get(side, key)));
            self.path.pop();
            entries.extend(value.map(|value| (key.to_owned(), value)));
        }
        entries
    }
}

fn each<'v, T>(sides: Three<Option<&'v Value>>, read: impl Fn(Option<&'v Value>) -> Option<T>) -> Option<Three<T>> {
    let [base, mine, theirs] = sides.map(read);
    Some([base?, mine?, theirs?])
}

fn fields(map: Option<&Value>) -> Option<Entries<'_>> {
    Some(map?.as_object()?.iter().map(|(key, value)| (key.as_str(), value)).collect())
}

/// The items of a list in which each has a key of its own. An empty list is left out of a spec.
fn items(list: Option<&Value>, key: fn(&Value) -> Option<&str>) -> Option<Entries<'_>> {
    let Some(list) = list else { return Some(Vec::new()) };
    let mut seen = BTreeSet::new();
    list.as_array()?.iter().map(|item| Some((key(item).filter(|it| seen.insert(*it))?, item))).collect()
}

fn get<'v>(entries: &Entries<'v>, key: &str) -> Option<&'v Value> {
    entries.iter().find(|(it, _)| *it == key).map(|(_, value)| *value)
}

/// The keys of `list` that `other` has too, or that it lacks.
fn keys<'v>(list: &Entries<'v>, other: &Entries<'_>, is_shared: bool) -> Vec<&'v str> {
    list.iter().map(|(key, _)| *key).filter(|key| get(other, key).is_some() == is_shared).collect()
}

/// A statement has no name, so a new wording looks like one gone and one come. Taking both sides' would say it twice,
/// or bring back what the team has struck out.
fn is_reworded_twice([base, mine, theirs]: &Three<Entries<'_>>) -> bool {
    let is_gone_from_both = keys(base, mine, false).iter().any(|key| get(theirs, key).is_none());
    is_gone_from_both && keys(theirs, base, false).iter().any(|key| get(mine, key).is_none())
}

/// The catalog's order, unless the team has changed it. What only the other has follows what it followed there.
fn order<'v>([base, mine, theirs]: &Three<Entries<'v>>) -> Vec<&'v str> {
    let has_moved = keys(mine, base, true) != keys(base, mine, true);
    let added = keys(mine, base, false);
    let [mine, mut theirs] = [mine, theirs].map(|list| list.iter().map(|(key, _)| *key).collect::<Vec<_>>());
    // What the team has added stays where they put it, even if the catalog adds the same.
    theirs.retain(|key| !added.contains(key));
    let (mut order, rest) = if has_moved { (mine, theirs) } else { (theirs, mine) };
    let mut next = 0;
    for key in rest {
        if let Some(at) = order.iter().position(|it| *it == key) {
            next = at;
        } else {
            order.insert(next, key);
        }
        next += 1;
    }
    order
}

impl Conflict {
    /// Makes this field of `theirs` as it is in `base`, so that a merge from the result meets this conflict again.
    pub fn postpone(&self, base: &Value, theirs: &mut Value) {
        restore(&self.path, base, theirs);
    }
}

/// All but the last step are in both, unless one is to an empty list.
fn restore(path: &[Step], base: &Value, theirs: &mut Value) {
    match (path, theirs) {
        ([], whole) => whole.clone_from(base),
        ([Step::Field(key)], Value::Object(fields)) if base.get(key).is_none() => drop(fields.shift_remove(key)),
        ([Step::Field(key), rest @ ..], Value::Object(fields)) => {
            restore(rest, &base[key], fields.entry(key).or_insert(Value::Array(Vec::new())));
        }
        ([Step::Item(name), rest @ ..], Value::Array(items)) => {
            let old = base.as_array().map(Vec::as_slice).unwrap_or_default();
            match [&items[..], old].map(|list| list.iter().position(|it| it["name"] == *name)) {
                [Some(at), Some(was_at)] => restore(rest, &old[was_at], &mut items[at]),
                [Some(at), None] => drop(items.remove(at)),
                [None, Some(was_at)] => {
                    let before = items.iter().rposition(|it| old[..was_at].iter().any(|was| was["name"] == it["name"]));
                    items.insert(before.map_or(0, |at| at + 1), old[was_at].clone());
                }
                [None, None] => {}
            }
        }
        _ => {}
    }
}

/// Its field, as `spec.opinions[tests].guidance`.
impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("spec")?;
        self.path.iter().try_for_each(|step| match step {
            Step::Field(key) => write!(f, ".{key}"),
            Step::Item(name) => write!(f, "[{name}]"),
        })
    }
}
