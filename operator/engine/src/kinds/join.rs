//! `join`: where paths meet. Needs that it does not wait for run on to their own end.

use remit_api::{Failure, FailureClass, JoinMode};
use serde_json::Map;

use super::Behaviour;
use crate::{
    compile::Bench,
    diagnostic::Field,
    run::{Progress, Setback, Site},
};

#[derive(Debug)]
pub struct Join {
    quorum: Option<usize>,
}

impl Join {
    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Join) -> Option<Self> {
        let quorum = match (spec.mode.unwrap_or(JoinMode::All), spec.quorum) {
            (JoinMode::All, None) => None,
            (JoinMode::Any, None) => Some(1),
            (JoinMode::Quorum, Some(quorum)) => Some(quorum as usize),
            _ => return bench.findings().refuse(at, "the mode Quorum and `quorum` go together"),
        };
        let needs = bench.needs().len();
        let cause = format!("waits for {} of its needs, but has {needs}", quorum.unwrap_or(0));
        bench.require(quorum.is_none_or(|quorum| (1..=needs).contains(&quorum)), at, cause);
        Some(Self { quorum })
    }
}

impl Behaviour for Join {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        let succeeded: Vec<&str> = site.successes().map(|(name, _)| name).collect();
        if let Some(quorum) = self.quorum.filter(|&quorum| succeeded.len() < quorum) {
            let cause = format!("{} of its needs succeeded, and it waits for {quorum}", succeeded.len());
            return Err(Failure::new(FailureClass::Logic, cause).into());
        }
        Ok(site.conclude(None, Map::from_iter([("succeeded".to_owned(), succeeded.into())])))
    }

    fn output_names(&self) -> Option<Vec<&str>> {
        Some(vec!["succeeded"])
    }

    fn quorum(&self) -> Option<usize> {
        self.quorum
    }
}
