//! Bounds the work and memory of one evaluation.
//!
//! The interpreter has no limits of its own, so calls to the functions here are planted in each expression, under names
//! that no source can spell. They must be plain `fn`s, which leaves the thread as the only place for their counts.

use std::cell::Cell;

use cel::{
    DeclarationError, Env, ExecutionError,
    common::{
        types::{
            CelBool, CelBytes, CelInt, CelList, CelMap, CelOptional, CelString, DYN_TYPE, INT_TYPE, LIST_TYPE,
            STRING_TYPE,
        },
        value::{CowVal, Val},
    },
};

use super::pattern;

/// Passes on what a macro ranges over, and counts its elements. A map gives its keys in order, where CEL leaves that
/// open, since equal inputs must give equal bytes.
pub const RANGE: &str = "@range";
/// Pass on a list that is searched once, or once for each of its elements, and count the comparisons.
pub const SEARCHED: &str = "@searched";
pub const PAIRED: &str = "@paired";
/// Pass on a value that a function reads through, or text whose characters it counts, and count its size.
pub const SCANNED: &str = "@scanned";
pub const COUNTED: &str = "@counted";
/// Passes on a value that has been built or copied, and counts its size.
pub const BUILT: &str = "@built";
/// Passes on the length of a list that is about to be made out of nothing, and counts its elements.
pub const ORDERED: &str = "@ordered";
/// The two functions whose result can be as large as the product of their arguments, counted before they build it.
pub const REPLACE: &str = "@replace";
pub const JOIN: &str = "@join";
/// Compiles each pattern once, and counts the room that it takes.
pub const MATCHES: &str = "@matches";

const MAX_VISITS: usize = 5_000_000;
const COMPARISONS_PER_VISIT: usize = 32;
const SCANNED_BYTES_PER_VISIT: usize = 1024;
const MAX_BYTES: usize = 256 << 20;
/// About what the interpreter allocates for a value, besides its content.
const VALUE_BYTES: usize = 48;

thread_local! {
    static VISITS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

type Outcome<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

pub fn install(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(RANGE, RANGE, vec![DYN_TYPE], range)?;
    env.add_overload(SEARCHED, SEARCHED, vec![DYN_TYPE], searched)?;
    env.add_overload(PAIRED, PAIRED, vec![DYN_TYPE], paired)?;
    env.add_overload(SCANNED, SCANNED, vec![DYN_TYPE], scanned)?;
    env.add_overload(COUNTED, COUNTED, vec![DYN_TYPE], counted)?;
    env.add_overload(MATCHES, MATCHES, vec![STRING_TYPE, STRING_TYPE], matches)?;
    env.add_overload(BUILT, BUILT, vec![DYN_TYPE], built)?;
    env.add_overload(ORDERED, ORDERED, vec![DYN_TYPE], ordered)?;
    env.add_overload(JOIN, JOIN, vec![LIST_TYPE, STRING_TYPE], join)?;
    env.add_overload(REPLACE, "@replace_all", vec![STRING_TYPE, STRING_TYPE, STRING_TYPE], replace)?;
    env.add_overload(REPLACE, "@replace_some", vec![STRING_TYPE, STRING_TYPE, STRING_TYPE, INT_TYPE], replace)
}

/// Runs `evaluate` on a fresh meter, and adds its visits to `effort`. The meter has the last word, since `||` and
/// `exists` can swallow an error.
pub fn metered<T>(effort: &Cell<usize>, evaluate: impl FnOnce() -> T) -> Result<T, String> {
    VISITS.set(0);
    BYTES.set(0);
    let result = evaluate();
    pattern::forget();
    effort.set(effort.get().saturating_add(VISITS.get() + BYTES.get() / VALUE_BYTES));
    check().map(|()| result)
}

fn check() -> Result<(), String> {
    if VISITS.get() > MAX_VISITS {
        Err(format!("visits more than {MAX_VISITS} elements"))
    } else if BYTES.get() > MAX_BYTES {
        Err(format!("builds more than {} MiB of values", MAX_BYTES >> 20))
    } else {
        Ok(())
    }
}

fn charge(visits: usize, bytes: usize) -> Result<(), ExecutionError> {
    VISITS.set(VISITS.get().saturating_add(visits));
    BYTES.set(BYTES.get().saturating_add(bytes));
    check().map_err(|cause| ExecutionError::function_error("CEL", cause))
}

fn range<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let range = args.swap_remove(0);
    let Some(map) = range.downcast_ref::<CelMap>() else { return charge(length(&*range), 0).map(|()| range) };
    charge(map.inner().len(), 0)?;
    let mut keys: Vec<_> = map.inner().keys().collect();
    keys.sort();
    Ok(CowVal::owned(CelList::from(keys.into_iter().map(|key| key.inner().clone_as_boxed()).collect::<Vec<_>>())))
}

fn searched<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let list = args.swap_remove(0);
    charge(length(&*list) / COMPARISONS_PER_VISIT, 0).map(|()| list)
}

fn paired<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let list = args.swap_remove(0);
    charge(length(&*list).saturating_pow(2) / 2 / COMPARISONS_PER_VISIT, 0).map(|()| list)
}

fn scanned<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let value = args.swap_remove(0);
    charge(0, 0)?;
    charge(weight(&*value) / SCANNED_BYTES_PER_VISIT, 0).map(|()| value)
}

fn counted<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let value = args.swap_remove(0);
    let bytes = value.downcast_ref::<CelString>().map_or(0, |text| text.inner().len());
    charge(bytes / SCANNED_BYTES_PER_VISIT, 0).map(|()| value)
}

fn length(value: &dyn Val) -> usize {
    value.downcast_ref::<CelList>().map_or(0, |list| list.inner().len())
}

fn built<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let value = args.swap_remove(0);
    charge(0, 0)?;
    charge(0, weight(&*value)).map(|()| value)
}

fn ordered<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let length = args.swap_remove(0);
    let count = length.downcast_ref::<CelInt>().and_then(|it| usize::try_from(*it.inner()).ok()).unwrap_or(0);
    charge(count, count.saturating_mul(VALUE_BYTES)).map(|()| length)
}

fn weight(value: &dyn Val) -> usize {
    let content = if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().len()
    } else if let Some(bytes) = value.downcast_ref::<CelBytes>() {
        bytes.inner().len()
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| weight(&**item)).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner().iter().map(|(key, field)| weight(key.inner()) + weight(&**field)).sum()
    } else {
        value.downcast_ref::<CelOptional>().and_then(CelOptional::option).map_or(0, weight)
    };
    VALUE_BYTES + content
}

fn text(value: &dyn Val) -> Result<&str, ExecutionError> {
    let mismatch =
        || ExecutionError::UnexpectedType { got: value.get_type().name().to_owned(), want: "string".to_owned() };
    value.downcast_ref::<CelString>().map(CelString::inner).ok_or_else(mismatch)
}

#[expect(clippy::needless_pass_by_value, reason = "the interpreter's signature")]
fn replace<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let (whole, from, to) = (text(&*args[0])?, text(&*args[1])?, text(&*args[2])?);
    let most = args.get(3).and_then(|it| usize::try_from(*it.downcast_ref::<CelInt>()?.inner()).ok());
    let count = whole.matches(from).take(most.unwrap_or(usize::MAX)).count();
    charge(0, whole.len().saturating_add(count.saturating_mul(to.len())))?;
    Ok(CowVal::owned(CelString::from(whole.replacen(from, to, count))))
}

#[expect(clippy::needless_pass_by_value, reason = "the interpreter's signature")]
fn join<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let items = args[0].downcast_ref::<CelList>().map_or(&[][..], CelList::inner);
    let (parts, separator) = (items.iter().map(|item| text(&**item)).collect::<Result<Vec<_>, _>>()?, text(&*args[1])?);
    charge(0, weight(&*args[0]).saturating_add(parts.len().saturating_mul(separator.len())))?;
    Ok(CowVal::owned(CelString::from(parts.join(separator))))
}

#[expect(clippy::needless_pass_by_value, reason = "the interpreter's signature")]
fn matches<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let found = pattern::is_match(text(&*args[1])?, text(&*args[0])?, |bytes| charge(0, bytes))?;
    Ok(CowVal::owned(CelBool::from(found)))
}
