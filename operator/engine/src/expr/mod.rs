//! CEL, with the bounds that its interpreter lacks.

mod convert;
mod demand;
mod inspect;
mod lookup;
mod meter;

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, LazyLock},
};

use cel::{Context, Env, IdedExpr, ParseError, ParseErrors, extensions};
use remit_api::{Failure, FailureClass, clip};
use serde_json::Value;

pub use self::demand::Demand;
use self::lookup::Lookup;
use crate::value::{check_limits, type_name};

const MAX_SOURCE_BYTES: usize = 8 << 10;
/// The parser and the interpreter recurse for each level, on a stack of their own that holds this many.
const MAX_DEPTH: u16 = 64;
const STACK_BYTES: usize = 32 << 20;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    for extension in [extensions::strings, extensions::lists, extensions::math, meter::install] {
        let added = env.add_extension(extension);
        debug_assert!(added.is_ok(), "{added:?}");
    }
    Arc::new(env)
});

/// A parsed expression, and what it reads.
#[derive(Debug)]
pub struct Expr {
    /// The field that it was written in.
    field: String,
    tree: IdedExpr,
    demand: Demand,
    lookups: Vec<Lookup>,
}

impl Expr {
    pub fn parse(field: &str, source: &str) -> Result<Self, String> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err("an expression may be at most 8 KiB".to_owned());
        }
        let parsed = contained(|| {
            let mut tree = ENV.parser().max_recursion_depth(MAX_DEPTH).parse(source).map_err(|it| describe(&it))?;
            inspect::prepare(&mut tree).map(|reads| (tree, reads))
        });
        let (tree, (demand, lookups)) = parsed.unwrap_or_else(|| Err("is not valid CEL".to_owned()))?;
        Ok(Self { field: field.to_owned(), tree, demand, lookups })
    }

    /// Stands in for source that does not parse, so that compiling can go on. It fails if it is ever evaluated.
    pub fn broken(field: &str) -> Self {
        let tree = IdedExpr { id: 0, expr: cel::common::ast::Expr::Ident("@broken".to_owned()) };
        Self { field: field.to_owned(), tree, demand: Demand::default(), lookups: Vec::new() }
    }

    /// The variables that it reads, as fields.
    pub fn demand(&self) -> &Demand {
        &self.demand
    }

    /// Evaluates it, and adds about the number of values that it touched to `effort`.
    ///
    /// `variable` need only give the parts of each variable that are demanded.
    pub fn eval(
        &self,
        effort: &Cell<usize>,
        mut variable: impl FnMut(&str, &Demand) -> Value,
    ) -> Result<Value, Failure> {
        let mut context = Context::with_env(ENV.clone());
        for (name, demand) in self.demand.fields() {
            context.add_variable_from_value(name, convert::to_cel(variable(name, demand), effort));
        }
        for lookup in &self.lookups {
            context.add_variable_from_value(&lookup.name, lookup.stand_in(effort, &mut variable));
        }
        let result = contained(|| meter::metered(effort, || context.resolve(&self.tree)));
        let result =
            result.unwrap_or_else(|| Err("cannot be evaluated".to_owned())).map_err(|cause| self.failure(cause))?;
        let value = convert::to_json(&result.map_err(|error| self.failure(error))?);
        value.and_then(|value| check_limits(&value).map(|()| value)).map_err(|cause| self.failure(cause))
    }

    /// A Logic failure that names its field.
    pub fn failure(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::new(FailureClass::Logic, format!("{}: {cause}", self.field))
    }

    /// The failure of giving `value` where `wanted` was needed.
    pub fn mismatch(&self, value: &Value, wanted: &str) -> Failure {
        self.failure(format_args!("gave {}, not {wanted}", type_name(value)))
    }
}

/// The library has arms that panic, and large frames. A user's expression must not take the operator down by either.
fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    stacker::grow(STACK_BYTES, || catch_unwind(AssertUnwindSafe(work)).ok())
}

fn too_deep() -> String {
    format!("is too deep: at most {MAX_DEPTH} operations may build on each other")
}

fn describe(errors: &ParseErrors) -> String {
    match errors.errors.first() {
        Some(error) if error.msg.contains("Recursion limit") => too_deep(),
        Some(ParseError { pos: (line, column), msg, .. }) => {
            format!(
                "is not valid CEL at {line}:{column}: {}; text needs quotes of its own, as in \"'text'\"",
                clip(msg, 120)
            )
        }
        None => "is not valid CEL".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn eval(source: &str, input: &Value) -> Result<Value, String> {
        Expr::parse("when", source)?
            .eval(&Cell::new(0), |_, demand| demand.pick(input))
            .map_err(|failure| failure.message)
    }

    #[test]
    fn evaluates() {
        let input = json!({"count": 2, "a-b": {"list": [1, 2.5]}, "text": "x,y"});
        for (source, expected) in [
            ("input.count + 1", json!(3)),
            ("input['a-b'].list.filter(n, n > 2)", json!([2.5])),
            ("has(input.nothing) || has(input.text)", json!(true)),
            ("input.?nothing.orValue('else')", json!("else")),
            ("input.text.split(',').join('+')", json!("x+y")),
            ("input.text.replace(',', '').replace('', '-', 2)", json!("-x-y")),
            ("[?input.?nothing, ?input.?count] + [{?'a': input.?nothing}]", json!([2, {}])),
            ("{'c': 0, 'a': 0, 'd': 0, 'b': 0, 'e': 0}.map(key, key).join()", json!("abcde")),
            ("'x' in ['x'] && 'count' in input && [1, 1].distinct() == [1]", json!(true)),
            ("timestamp('2030-01-01T00:00:00Z') + duration('1h')", json!("2030-01-01T01:00:00+00:00")),
            ("[duration('90s')]", json!(["1m30s"])),
            ("math.greatest([1, input.count])", json!(2)),
            ("size(input) == 3 && type(input.count) == int", json!(true)),
            ("[1].map(input, input + 1)", json!([2])),
        ] {
            assert_eq!(eval(source, &input), Ok(expected), "{source}");
        }
    }

    #[test]
    fn evaluates_to_the_depth_that_it_admits() {
        assert_eq!(eval(&format!("{}1{}", "(1 + ".repeat(30), ")".repeat(30)), &Value::Null), Ok(json!(31)));
        assert_eq!(eval(&format!("1{}", " + 1".repeat(60)), &Value::Null), Ok(json!(61)));
    }

    #[test]
    fn a_lookup_by_the_iteration_touches_one_element() {
        let variables =
            json!({"input": {"list": vec![[7]; 1000], "map": {"a": 1}}, "iteration": {"index": 999, "item": "b"}});
        for (source, expected) in [
            ("input.list[iteration.index][0]", Ok(json!(7))),
            ("input.map[?iteration.item].orValue(0) + input.map.a", Ok(json!(1))),
            ("input.?nothing[iteration.item].orValue(0)", Ok(json!(0))),
            ("input.typo[?iteration.item].orValue(0)", Err("with: No such key: typo".to_owned())),
            ("input.map[iteration.item]", Err("with: No such key: b".to_owned())),
        ] {
            let effort = Cell::new(0);
            let value =
                Expr::parse("with", source).unwrap().eval(&effort, |name, demand| demand.pick(&variables[name]));
            assert_eq!((value.map_err(|failure| failure.message), effort.get() < 20), (expected, true), "{source}");
        }
    }

    /// The interpreter appends in place only if a macro keeps its exact shape. Otherwise this takes hours.
    #[test]
    fn maps_the_longest_loops_results() {
        let input = json!({"list": vec![1; 100_000]});
        assert_eq!(eval("size(input.list.map(n, n + 1).filter(n, n == 2))", &input), Ok(json!(100_000)));
    }

    #[test]
    fn names_the_cause() {
        let input = json!({"list": vec![0; 3000], "text": "x".repeat(1 << 20)});
        for (source, cause) in [
            ("input.nothing".to_owned(), "when: No such key: nothing"),
            ("input.list.sum()".to_owned(), "no function \"sum\""),
            ("two words".to_owned(), "not valid CEL at 1:5"),
            ("1.0 / 0.0".to_owned(), "not a finite number"),
            ("input.list.all(a, input.list.exists(b, true))".to_owned(), "visits more than"),
            (format!("(input.list{}).distinct()", " + input.list".repeat(9)), "visits more than"),
            ("input.list.map(a, input.text) == [] || true".to_owned(), "builds more than"),
            (format!("[input.text]{}", ".map(a, a + a)".repeat(12)), "builds more than"),
            ("input.text.replace('x', input.text)".to_owned(), "builds more than"),
            ("input.list.map(a, '').join(input.text)".to_owned(), "builds more than"),
            (format!("{}1{}", "(".repeat(4000), ")".repeat(4000)), "too deep"),
            (format!("1{}", "+1".repeat(4000)), "too deep"),
            (format!("input{}", ".a".repeat(4000)), "too deep"),
        ] {
            let error = eval(&source, &input).unwrap_err();
            assert!(error.contains(cause), "{}: {error}", clip(&source, 40));
        }
    }
}
