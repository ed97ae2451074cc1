//! CEL, with the bounds that its interpreter lacks.

mod convert;
mod demand;
mod inspect;
mod lookup;
mod meter;
mod parse;
mod pattern;

use std::{
    borrow::Cow,
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, LazyLock},
};

use cel::{Context, Env, IdedExpr, extensions};
use remit_api::{Failure, FailureClass};
use serde_json::Value;

pub use self::demand::Demand;
use self::lookup::Lookup;
use crate::value::{check_limits, type_name};

const MAX_SOURCE_BYTES: usize = 8 << 10;
const MAX_DEPTH: u16 = 64;
/// The parser and the interpreter recurse for each level of an expression.
const STACK_BYTES_PER_LEVEL: usize = 512 << 10;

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
    field: Box<str>,
    program: Box<Program>,
}

/// A tree that is ready to be evaluated.
#[derive(Debug, Default)]
struct Program {
    tree: IdedExpr,
    depth: usize,
    demand: Demand,
    lookups: Vec<Lookup>,
}

impl Expr {
    pub fn parse(field: &str, source: &str) -> Result<Self, String> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err("an expression may be at most 8 KiB".to_owned());
        }
        Ok(Self { field: field.into(), program: parse::with_tree(source, inspect::prepare)?.into() })
    }

    /// Stands in for source that does not parse, so that compiling can go on. It fails if it is ever evaluated.
    pub fn broken(field: &str) -> Self {
        let tree = IdedExpr { id: 0, expr: cel::common::ast::Expr::Ident("@broken".to_owned()) };
        Self { field: field.into(), program: Program { tree, ..Program::default() }.into() }
    }

    /// The variables that it reads, as fields.
    pub fn demand(&self) -> Cow<'_, Demand> {
        let mut demand = Cow::Borrowed(&self.program.demand);
        for path in self.program.lookups.iter().filter_map(Lookup::of_each) {
            demand.to_mut().add(&path);
        }
        demand
    }

    /// Evaluates it, and adds about the number of values that it touched to `effort`.
    ///
    /// `variable` need only give the parts of each variable that are demanded.
    pub fn eval(
        &self,
        effort: &Cell<usize>,
        mut variable: impl FnMut(&str, &Demand) -> Value,
    ) -> Result<Value, Failure> {
        let Program { tree, depth, demand, lookups } = &*self.program;
        let mut context = Context::with_env(ENV.clone());
        for (name, demand) in demand.fields() {
            context.add_variable_from_value(name, convert::to_cel(variable(name, demand), effort));
        }
        let resolve = || {
            for lookup in lookups {
                let stand_in = lookup.stand_in(&context, effort, &mut variable);
                context.add_variable_from_value(&lookup.name, stand_in);
            }
            context.resolve(tree)
        };
        let result = contained(*depth, || meter::metered(effort, resolve));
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
///
/// A new stack costs more than most expressions, so one is made only if the thread's own cannot hold `levels`.
fn contained<T>(levels: usize, work: impl FnOnce() -> T) -> Option<T> {
    let bytes = (levels + 2) * STACK_BYTES_PER_LEVEL;
    stacker::maybe_grow(bytes, bytes, || catch_unwind(AssertUnwindSafe(work)).ok())
}

fn too_deep() -> String {
    format!("is too deep: at most {MAX_DEPTH} operations may build on each other")
}

#[cfg(test)]
mod tests {
    use remit_api::clip;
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
            ("lists.range(input.count).map(at, input['a-b'].list[at])", json!([1, 2.5])),
            ("math.greatest([1, input.count])", json!(2)),
            ("size(input) == 3 && type(input.count) == int", json!(true)),
            ("[1].map(input, input + 1)", json!([2])),
            ("input.text.matches('^x,\\\\w{1,64}$') && !matches(input.text, 'z')", json!(true)),
            ("['ab', 'c'].filter(t, t.contains('a') && size(t) == 2 && t != 'c' && type(t) == string)", json!(["ab"])),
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

    #[test]
    fn one_result_of_a_loop_costs_one() {
        let results = |demand: &Demand| -> Value {
            assert!(demand.of(Demand::EACH).is_none());
            let part = |step: &str, demand: &Demand| match step.parse::<u32>() {
                Ok(index) => (index < 1000).then(|| demand.pick(&json!({"a": {"n": index, "other": vec![0; 99]}}))),
                Err(_) => (step == Demand::COUNT).then(|| json!(1000)),
            };
            demand.fields().filter_map(|(step, demand)| Some((step, part(step, demand)?))).collect()
        };
        let variable = |name: &str, demand: &Demand| match name {
            "nodes" => demand.object(["l"], |_, it| Some(it.object(["results"], |_, it| Some(results(it))))),
            _ => json!({"index": 7}),
        };
        for (source, expected) in [
            ("R[iteration.index].a.n", Ok(json!(7))),
            ("R[iteration.index - 1]['a'].?n.orValue(0) + R[2u].a.n + R[3.0].a.n", Ok(json!(11))),
            ("R[size(R) - 1].a.n + R[R[R.size() - 999].a.n].a.n", Ok(json!(1000))),
            ("[1, 2].map(x, x + R[iteration.index].a.n)", Ok(json!([8, 9]))),
            ("R[?1000].a.n.orValue(-1) + (has(R[0].a.typo) ? 1 : 0)", Ok(json!(-1))),
            ("true || R[iteration.typo].a.n", Ok(json!(true))),
            ("R[iteration.typo].a.n", Err("No such key: typo")),
            ("R[1000].a.n", Err("out of bounds: Int(1000)")),
            ("R[-1].a.n", Err("out of bounds: Int(-1)")),
        ] {
            let (effort, expr) = (Cell::new(0), Expr::parse("with", &source.replace('R', "nodes.l.results")).unwrap());
            match (expr.eval(&effort, variable), expected) {
                (Err(failure), Err(words)) => assert!(failure.message.contains(words), "{}", failure.message),
                (value, expected) => assert_eq!(value.as_ref().ok(), expected.as_ref().ok(), "{source}: {value:?}"),
            }
            assert!(effort.get() < 50, "{source}");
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
            ("input.list.map(a, input.list.slice(0, 9).all(b, input.text != 'y'))".to_owned(), "visits more than"),
            (
                "input.list.exists(a, input.text.contains('y') || input.text.endsWith('y'))".to_owned(),
                "visits more than",
            ),
            ("input.list.exists(a, size(lists.range(1000000)) == 0)".to_owned(), "visits more than"),
            ("input.text.matches('(')".to_owned(), "is not a regular expression"),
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
