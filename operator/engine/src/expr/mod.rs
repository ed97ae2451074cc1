//! CEL, with the bounds that its interpreter lacks.

mod convert;
mod demand;
mod inspect;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use cel::{Context, Env, ExecutionError, IdedExpr, extensions};
use remit_api::{Failure, FailureClass, clip};
use serde_json::Value;

pub use self::demand::Demand;
use crate::value::{check_limits, type_name};

const MAX_SOURCE_BYTES: usize = 8 << 10;
const MAX_BRACKETS: u16 = 32;
/// The most elements that the macros of one expression may visit.
const MAX_STEPS: u64 = 2_000_000;
/// The function that counts those steps. No source can spell it.
const STEP: &str = "@step";

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    for extension in [extensions::strings, extensions::lists, extensions::math] {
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
}

impl Expr {
    pub fn parse(field: &str, source: &str) -> Result<Self, String> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err("an expression may be at most 8 KiB".to_owned());
        }
        let parse = || ENV.parser().max_recursion_depth(MAX_BRACKETS).parse(source);
        let parsed = catch_unwind(AssertUnwindSafe(parse)).map_err(|_| "is not valid CEL")?;
        let mut tree = parsed.map_err(|errors| {
            let first = errors.errors.first();
            let cause = first.map(|it| format!(" at {}:{}: {}", it.pos.0, it.pos.1, clip(&it.msg, 120)));
            format!("is not valid CEL{}; text needs quotes of its own, as in \"'text'\"", cause.unwrap_or_default())
        })?;
        let demand = inspect::prepare(&mut tree)?;
        Ok(Self { field: field.to_owned(), tree, demand })
    }

    /// Stands in for source that does not parse, so that compiling can go on. It fails if it is ever evaluated.
    pub fn broken(field: &str) -> Self {
        let tree = IdedExpr { id: 0, expr: cel::common::ast::Expr::Ident("@broken".to_owned()) };
        Self { field: field.to_owned(), tree, demand: Demand::default() }
    }

    /// The variables that it reads, as fields.
    pub fn demand(&self) -> &Demand {
        &self.demand
    }

    /// Evaluates it. `variable` need only give the parts of each variable that are demanded.
    pub fn eval(&self, mut variable: impl FnMut(&str, &Demand) -> Value) -> Result<Value, Failure> {
        let mut context = Context::with_env(ENV.clone());
        for (name, demand) in self.demand.fields() {
            context.add_variable_from_value(name, convert::to_cel(variable(name, demand)));
        }
        let steps = Arc::new(AtomicU64::new(0));
        let counter = steps.clone();
        let added = context.add_function(STEP, move || counter.fetch_add(1, Ordering::Relaxed) < MAX_STEPS);
        added.map_err(|error| self.failure(error))?;

        let result = resolve(&context, &self.tree);
        if steps.load(Ordering::Relaxed) > MAX_STEPS {
            return Err(self.failure(format_args!("visits more than {MAX_STEPS} elements")));
        }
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

/// The interpreter has arms that panic, and a user's expression must not take the operator down.
fn resolve(context: &Context, tree: &IdedExpr) -> Result<cel::Value, ExecutionError> {
    catch_unwind(AssertUnwindSafe(|| context.resolve(tree)))
        .unwrap_or_else(|_| Err(ExecutionError::function_error("CEL", "cannot evaluate this")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn eval(source: &str, input: &Value) -> Result<Value, String> {
        Expr::parse("when", source)?.eval(|_, demand| demand.pick(input)).map_err(|failure| failure.message)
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
            ("math.greatest([1, input.count])", json!(2)),
            ("size(input) == 3 && type(input.count) == int", json!(true)),
            ("[1].map(input, input + 1)", json!([2])),
        ] {
            assert_eq!(eval(source, &input), Ok(expected), "{source}");
        }
    }

    #[test]
    fn names_the_cause() {
        let input = json!({"list": vec![0; 2000]});
        for (source, cause) in [
            ("input.nothing".to_owned(), "when: No such key: nothing"),
            ("input.list.sum()".to_owned(), "no function \"sum\""),
            ("two words".to_owned(), "not valid CEL at 1:5"),
            ("1.0 / 0.0".to_owned(), "not a finite number"),
            ("input.list.all(a, input.list.all(b, true))".to_owned(), "visits more than"),
            (format!("{}1{}", "(".repeat(4000), ")".repeat(4000)), "not valid CEL"),
            (format!("1{}", "+1".repeat(4000)), "too"),
            (format!("input{}", ".a".repeat(4000)), "too"),
        ] {
            let error = eval(&source, &input).unwrap_err();
            assert!(error.contains(cause), "{}: {error}", clip(&source, 40));
        }
    }
}
