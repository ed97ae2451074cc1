//! `branch`: the first case that matches, by a rule or by a judge's verdict.

use remit_api::Failure;

use super::{Behaviour, Staff};
use crate::{
    Reference,
    compile::Bench,
    diagnostic::{Field, did_you_mean},
    expr::Expr,
    run::{Progress, Setback, Site, attempt},
};

#[derive(Debug)]
pub struct Branch {
    judge: Option<Staff>,
    cases: Vec<(Test, Vec<String>)>,
    default: Vec<String>,
}

#[derive(Debug)]
enum Test {
    When(Expr),
    Verdict(String),
}

impl Branch {
    pub fn judge(spec: &remit_api::Branch) -> Option<Reference> {
        spec.judge.clone().map(Reference::Role)
    }

    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Branch) -> Option<Self> {
        bench.require(!spec.cases.is_empty(), &at.key("cases"), "lists no case");
        let judge = match &spec.judge {
            Some(role) => Some(Staff::serving(bench, &at.key("judge"), role, &[])?),
            None => None,
        };
        let cases = spec.cases.iter().enumerate().filter_map(|(index, case)| {
            let at = at.item("cases", index);
            let test = match (&judge, &case.when, &case.verdict) {
                (None, Some(when), None) => Test::When(bench.expr(&at.key("when"), when)),
                (Some(judge), None, Some(verdict)) => {
                    if let Err(cause) = check_verdict(judge, verdict) {
                        bench.findings().expect_of_other(false, &at.key("verdict"), cause);
                    }
                    Test::Verdict(verdict.clone())
                }
                (None, ..) => return bench.findings().refuse(&at, "with no judge, a case has `when` and no `verdict`"),
                (Some(_), ..) => {
                    return bench.findings().refuse(&at, "with a judge, a case has `verdict` and no `when`");
                }
            };
            Some((test, case.to.clone()))
        });
        Some(Self { cases: cases.collect(), judge, default: spec.default.clone() })
    }

    fn choose(&self, site: &Site) -> Result<&[String], Failure> {
        for (test, targets) in &self.cases {
            let matches = match test {
                Test::When(when) => site.reader().truth(when)?,
                Test::Verdict(verdict) => site.slot.get().status.verdict.as_ref() == Some(verdict),
            };
            if matches {
                return Ok(targets);
            }
        }
        Ok(&self.default)
    }
}

fn check_verdict(judge: &Staff, verdict: &str) -> Result<(), String> {
    let verdicts = &judge.contract.verdicts;
    match verdicts.iter().find(|it| it.name == verdict) {
        Some(found) if found.fails => Err(format!("{verdict} fails the node, so it can choose nothing")),
        Some(_) => Ok(()),
        None => {
            let hint = did_you_mean(verdict, verdicts.iter().map(|it| it.name.as_str()));
            Err(format!("AgentRole {} has no verdict {verdict:?}{hint}", judge.name))
        }
    }
}

impl Behaviour for Branch {
    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        let progress = self.judge.as_ref().map_or(Ok(Progress::Done), |judge| attempt::poll(site, judge))?;
        if progress == Progress::Done {
            site.slot.edit().chosen = self.choose(site)?.to_vec();
        }
        Ok(progress)
    }

    fn staff(&self) -> Option<&Staff> {
        self.judge.as_ref()
    }

    fn extra_fields(&self) -> &'static [&'static str] {
        &["chosen"]
    }
}
