//! A text that an effect sends.

use remit_api::Failure;

use crate::{compile::Bench, diagnostic::Field, expr::Expr, run::Site};

/// A field, or its twin that ends in `From`.
#[derive(Debug)]
pub enum Text {
    Fixed(String),
    From(Box<Expr>),
}

impl Text {
    pub fn optional(bench: &mut Bench, at: &Field, key: &str, twins: [&Option<String>; 2]) -> Option<Self> {
        let [fixed, from] = twins;
        bench.require(fixed.is_none() || from.is_none(), at, format!("has {key} and {key}From; give only one"));
        bench
            .optional(at, &format!("{key}From"), from.as_ref())
            .map(Box::new)
            .map(Self::From)
            .or(fixed.clone().map(Self::Fixed))
    }

    pub fn required(bench: &mut Bench, at: &Field, key: &str, twins: [&Option<String>; 2]) -> Option<Self> {
        let missing = |bench: &mut Bench| bench.findings().refuse(at, format!("give one of {key}, {key}From"));
        Self::optional(bench, at, key, twins).or_else(|| missing(bench))
    }

    pub fn read(&self, site: &Site) -> Result<String, Failure> {
        match self {
            Self::Fixed(text) => Ok(text.clone()),
            Self::From(expr) => site.reader().text(expr),
        }
    }
}
