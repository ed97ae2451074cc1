//! `fuse`: one result from those of the needs that succeeded.

use remit_api::{Failure, FailureClass, FuseRule, clip};
use serde_json::{Map, Value, json};

use super::{Behaviour, Staff};
use crate::{
    Reference,
    compile::Bench,
    diagnostic::Field,
    expr::{Demand, Expr},
    run::{Progress, Setback, Site, attempt, within_limits},
};

const CANDIDATES: &str = "candidates";

#[derive(Debug)]
pub enum Fuse {
    First,
    Best(Expr),
    Vote(Option<Expr>),
    Merge,
    Role(Box<Staff>),
}

impl Fuse {
    pub fn role(spec: &remit_api::Fuse) -> Option<Reference> {
        spec.role.clone().map(Reference::Role)
    }

    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Fuse) -> Option<Self> {
        bench.one_of(at, [("rule", spec.rule.is_some()), ("role", spec.role.is_some())])?;
        bench.require(!bench.needs().is_empty(), at, "has no needs to fuse");
        let by = spec.by.as_ref().map(|by| bench.expr_seeing(&["candidate"], &at.key("by"), by));
        match (spec.rule, by) {
            (Some(FuseRule::First), None) => Some(Self::First),
            (Some(FuseRule::Merge), None) => Some(Self::Merge),
            (Some(FuseRule::Best), Some(score)) => Some(Self::Best(score)),
            (Some(FuseRule::Best), None) => bench.findings().refuse(&at.key("by"), "the rule Best needs a score"),
            (Some(FuseRule::Vote), ballot) => Some(Self::Vote(ballot)),
            (_, Some(_)) => bench.findings().refuse(&at.key("by"), "is only for the rules Best and Vote"),
            (None, None) => {
                let is_free = bench.spec().is_some_and(|node| !node.with.contains_key(CANDIDATES));
                bench.require(is_free, at, "the role receives `candidates`, so `with` cannot have that name");
                Staff::serving(bench, &at.key("role"), spec.role.as_ref()?, &[CANDIDATES]).map(Box::new).map(Self::Role)
            }
        }
    }
}

fn candidates(site: &Site) -> Vec<Value> {
    let reader = site.reader();
    let described = site.successes().map(|(name, instance)| {
        json!({"name": name, "verdict": instance.status.verdict, "outputs": reader.outputs(instance, Demand::whole())})
    });
    described.collect()
}

fn of_each(site: &Site, expr: &Expr) -> Result<Vec<Value>, Failure> {
    candidates(site).iter().map(|candidate| site.reader().seeing("candidate", candidate).value(expr)).collect()
}

fn best(site: &Site, score: &Expr) -> Result<usize, Failure> {
    let mut best = (0, f64::NEG_INFINITY);
    for (place, value) in of_each(site, score)?.iter().enumerate() {
        let points = value.as_f64().ok_or_else(|| score.mismatch(value, "a number"))?;
        if points > best.1 {
            best = (place, points);
        }
    }
    Ok(best.0)
}

fn elected(site: &Site, ballot: Option<&Expr>) -> Result<usize, Failure> {
    let verdicts = || site.successes().map(|(_, instance)| json!(instance.status.verdict)).collect();
    let ballots = ballot.map_or_else(|| Ok(verdicts()), |ballot| of_each(site, ballot))?;
    let votes: Vec<usize> = ballots.iter().map(|own| ballots.iter().filter(|other| same(other, own)).count()).collect();
    let most = votes.iter().max();
    let mut leaders = (0..ballots.len()).filter(|&place| Some(&votes[place]) == most);
    let winner = leaders.next().unwrap_or(0);
    leaders.find(|&place| !same(&ballots[place], &ballots[winner])).map_or(Ok(winner), |rival| {
        let [winner, rival] = [winner, rival].map(|place| clip(&ballots[place].to_string(), 80));
        Err(Failure::new(FailureClass::Logic, format!("the vote is a tie between {winner} and {rival}")))
    })
}

/// Takes the result of the success at `place` as its own.
fn adopt(site: &mut Site, place: usize) -> Progress {
    let winner = site.successes().nth(place).map(|(name, instance)| (name, instance.clone()));
    if let Some((name, winner)) = winner {
        let own = site.slot.edit();
        own.made = (own.start != winner.hands_on()).then(|| winner.hands_on().to_vec());
        (own.chosen, own.outputs) = (vec![name.to_owned()], winner.outputs);
        (own.status.verdict, own.status.artifacts) = (winner.status.verdict, winner.status.artifacts);
        own.status.commit = winner.status.commit;
    }
    Progress::Done
}

fn merged(site: &mut Site) -> Result<Progress, Failure> {
    let mut outputs = Map::new();
    for mut candidate in candidates(site) {
        let Value::Object(own) = candidate["outputs"].take() else { continue };
        merge(&mut outputs, own).map_err(|place| {
            Failure::new(
                FailureClass::Logic,
                format!("cannot merge outputs{place}: {} has another value", candidate["name"]),
            )
        })?;
    }
    let mut verdicts: Vec<_> = site.successes().map(|(_, instance)| instance.status.verdict.clone()).collect();
    verdicts.dedup();
    let shared = verdicts.pop().flatten().filter(|_| verdicts.is_empty());
    site.slot.edit().chosen = site.successes().map(|(name, _)| name.to_owned()).collect();
    Ok(site.conclude(shared, within_limits("outputs", outputs)?))
}

/// An error is the place at which two values differ.
fn merge(all: &mut Map<String, Value>, next: Map<String, Value>) -> Result<(), String> {
    for (key, value) in next {
        match (all.get_mut(&key), value) {
            (None, value) => drop(all.insert(key, value)),
            (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
            (Some(Value::Object(fields)), Value::Object(more)) => {
                merge(fields, more).map_err(|it| format!(".{key}{it}"))?;
            }
            (Some(present), value) if same(present, &value) => {}
            _ => return Err(format!(".{key}")),
        }
    }
    Ok(())
}

/// As `==`, but `1` is the same as `1.0`.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

impl Behaviour for Fuse {
    fn input(&self, site: &Site, mut with: Map<String, Value>) -> Result<Value, Failure> {
        with.extend(self.runs_worker().then(|| (CANDIDATES.to_owned(), candidates(site).into())));
        within_limits(CANDIDATES, with).map(Value::Object)
    }

    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        if site.successes().next().is_none() {
            return Err(Failure::new(FailureClass::Logic, "none of its needs succeeded").into());
        }
        Ok(match self {
            Self::First => adopt(site, 0),
            Self::Best(score) => adopt(site, best(site, score)?),
            Self::Vote(ballot) => adopt(site, elected(site, ballot.as_ref())?),
            Self::Merge => merged(site)?,
            Self::Role(staff) => attempt::poll(site, &**staff)?,
        })
    }

    fn staff(&self) -> Option<&Staff> {
        match self {
            Self::Role(staff) => Some(staff),
            _ => None,
        }
    }

    fn reconciles(&self) -> bool {
        true
    }

    fn takes_only_successes(&self) -> bool {
        true
    }

    fn output_names(&self) -> Option<Vec<&str>> {
        self.staff().map(|staff| staff.contract.outputs.iter().map(|output| output.name.as_str()).collect())
    }

    fn extra_fields(&self) -> &'static [&'static str] {
        if self.runs_worker() { &[] } else { &["chosen"] }
    }
}
