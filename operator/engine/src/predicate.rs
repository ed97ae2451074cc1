//! A CEL condition for tools that judge a run from outside, with the same functions and bounds as a workflow's.

use std::cell::Cell;

use remit_api::Failure;
use serde_json::Value;

use crate::expr::Expr;

/// An expression that gives true or false.
#[derive(Debug)]
pub struct Predicate(Expr);

impl Predicate {
    /// Refuses source that is not CEL, or that reads anything but `variables`.
    pub fn parse(source: &str, variables: &[&str]) -> Result<Self, String> {
        let expr = Expr::parse("the expression", source)?;
        if let Some((name, _)) = expr.demand().fields().find(|(name, _)| !variables.contains(name)) {
            return Err(format!("there is no variable `{name}`; there are {}", variables.join(", ")));
        }
        Ok(Self(expr))
    }

    /// Evaluates it. Each variable is the field of that name in `variables`.
    pub fn holds(&self, variables: &Value) -> Result<bool, Failure> {
        let value = self.0.eval(&Cell::new(0), |name, demand| demand.pick(&variables[name]))?;
        value.as_bool().ok_or_else(|| self.0.mismatch(&value, "true or false"))
    }
}
