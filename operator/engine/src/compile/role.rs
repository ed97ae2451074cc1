//! Checks roles, and the contracts that nodes also declare inline.

use std::collections::BTreeSet;

use remit_api::{AgentRoleSpec, Approvers, Contract, Criterion, Handover, Output, OutputKind, WorkerKind};

use super::{has_given_up, names::known_fields, permissions, spelling, worker::check_worker};
use crate::{
    diagnostic::{Field, Findings},
    expr::Expr,
    schema::Schema,
    value::{MAX_BYTES, NAME_RULE, is_name},
};

/// Outputs, verdicts or criteria in one contract.
pub const MAX_ENTRIES: usize = 100;

pub fn contract_of(role: &AgentRoleSpec) -> Contract {
    let (outputs, verdicts) = (role.outputs.clone(), role.verdicts.clone());
    Contract { outputs, verdicts, success_criteria: role.success_criteria.clone() }
}

/// The names of the inputs that the role must be given.
pub fn required_inputs(role: &AgentRoleSpec) -> impl Iterator<Item = &String> {
    role.inputs.iter().filter(|input| input.required != Some(false)).map(|input| &input.name)
}

pub fn check(findings: &mut Findings, at: &Field, role: &AgentRoleSpec) {
    check_names(findings, at, "inputs", role.inputs.iter().map(|input| &input.name));
    check_names(findings, at, "opinions", role.opinions.iter().map(|opinion| &opinion.name));
    check_contract(findings, at, &contract_of(role));
    if let Some(budget) = &role.budget {
        findings.require(budget.max_turns != Some(0), &at.key("budget.maxTurns"), "must be at least 1");
        if budget.max_turns.is_some() && role.worker.as_ref().is_some_and(|it| it.kind == WorkerKind::Command) {
            findings.warn(&at.key("budget.maxTurns"), "counts a model's answers, and does not limit a command");
        }
    }
    if let Some(worker) = &role.worker {
        check_worker(findings, &at.key("worker"), worker);
    }
    if let Some(Handover { after, approvers, .. }) = &role.escalation {
        findings.require(after.as_millis() > 0, &at.key("escalation.after"), "must be more than 0s");
        let names_nobody = approvers.as_ref().is_some_and(|it| *it == Approvers::default());
        findings.require(
            !names_nobody,
            &at.key("escalation.approvers"),
            "names no user and no group; leave it out for anyone",
        );
    }
    crate::memory::check(findings, at, role);
    permissions::check_role(findings, at, role);
}

pub fn check_contract(findings: &mut Findings, at: &Field, contract: &Contract) {
    check_names(findings, at, "outputs", contract.outputs.iter().map(|output| &output.name));
    check_names(findings, at, "verdicts", contract.verdicts.iter().map(|verdict| &verdict.name));
    check_names(findings, at, "successCriteria", contract.success_criteria.iter().map(|criterion| &criterion.name));
    for (index, output) in contract.outputs.iter().enumerate().take(MAX_ENTRIES) {
        check_output(findings, &at.item("outputs", index), output);
    }
    for (index, verdict) in contract.verdicts.iter().enumerate().take(MAX_ENTRIES) {
        let at = at.item("verdicts", index).key("class");
        findings.require(verdict.fails || verdict.class.is_none(), &at, "only a verdict that `fails` has a class");
    }
    for (index, criterion) in contract.success_criteria.iter().enumerate().take(MAX_ENTRIES) {
        if !has_given_up(findings) {
            findings.accept(&at.item("successCriteria", index).key("check"), check_criterion(criterion, contract));
        }
    }
}

fn check_names<'a>(findings: &mut Findings, at: &Field, list: &str, names: impl ExactSizeIterator<Item = &'a String>) {
    findings.require(names.len() <= MAX_ENTRIES, &at.key(list), format!("may have at most {MAX_ENTRIES} entries"));
    let mut seen = BTreeSet::new();
    for (index, name) in names.enumerate().take(MAX_ENTRIES) {
        let at = at.item(list, index).key("name");
        findings.require(is_name(name), &at, format!("{name:?} is not a name: {NAME_RULE}"));
        findings.require(seen.insert(name), &at, format!("{name:?} is there twice"));
    }
}

fn check_output(findings: &mut Findings, at: &Field, output: &Output) {
    findings.require(output.name != "verdict", &at.key("name"), "the file `verdict` holds the verdict; choose another");
    let fits = !output.kind.is_value() || output.size_limit() <= MAX_BYTES as u64;
    findings.require(fits, &at.key("maxBytes"), "a value may be at most 4 MiB; for more, use the kind `file`");
    let cause = "expressions could not read a value that stays on its machine; use the kind `file`";
    findings.require(!output.keep || !output.kind.is_value(), &at.key("keep"), cause);
    findings.require(!output.fetched || output.kind == OutputKind::Json, &at.key("fetched"), "needs the kind `json`");
    if let Some(schema) = &output.schema {
        findings.require(output.kind.is_value(), &at.key("schema"), format!("a {} has no schema", output.kind));
        if !has_given_up(findings) {
            spelling::schema(findings, &at.key("schema"), Some(schema), Schema::new);
        }
    }
}

fn check_criterion(criterion: &Criterion, contract: &Contract) -> Result<(), String> {
    let Some(source) = &criterion.check else { return Ok(()) };
    let expr = Expr::parse("check", source)?;
    known_fields("a check", &expr.demand(), &["input", "outputs", "verdict"])?;
    let outputs: Vec<&str> = contract.outputs.iter().map(|output| output.name.as_str()).collect();
    expr.demand().of("outputs").map_or(Ok(()), |demand| known_fields("outputs", demand, &outputs))
}
