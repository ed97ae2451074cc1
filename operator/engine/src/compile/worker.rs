//! Checks workers, and the programs, headers and secrets that they name.

use std::collections::BTreeSet;

use remit_api::{Credential, EnvVar, ExitCode, Worker, WorkerKind};

use crate::{
    diagnostic::{Field, Findings},
    value::{check_object_name, web_url},
};

/// Headers that Remit sets, or that would change where the request goes.
const RESERVED_HEADERS: [&str; 4] = ["content-length", "host", "idempotency-key", "transfer-encoding"];

pub fn check_worker(findings: &mut Findings, at: &Field, worker: &Worker) {
    use WorkerKind::{Acp, ClaudeCode, Codex, Command, Model};
    let kind = worker.kind;
    let fields = [
        ("command", !worker.command.is_empty(), kind != Model),
        ("env", !worker.env.is_empty(), kind != Model),
        ("exitCodes", !worker.exit_codes.is_empty(), kind == Command),
        ("model", worker.model.is_some(), kind != Command),
        ("provider", worker.provider.is_some(), matches!(kind, Model | Acp)),
        ("endpoint", worker.endpoint.is_some(), kind != Command),
        ("apiKeyRef", worker.api_key_ref.is_some(), kind != Command),
        ("effort", worker.effort.is_some(), kind != Command),
        ("login", worker.login, matches!(kind, ClaudeCode | Codex)),
    ];
    for (field, given, applies) in fields {
        findings.require(!given || applies, &at.key(field), format!("is not for the type {kind}"));
    }
    if matches!(kind, Command | Acp) || !worker.command.is_empty() {
        check_program(findings, at, &worker.command);
    }
    check_environment(findings, at, &worker.env);
    check_exit_codes(findings, at, &worker.exit_codes);
    let has_model = kind == Command || worker.model.as_ref().is_some_and(|it| !it.is_empty());
    findings.require(has_model, &at.key("model"), "is missing");
    findings.accept(&at.key("endpoint"), worker.endpoint.as_deref().map(web_url).transpose());
    if let Some(secret) = &worker.api_key_ref {
        check_secret(findings, &at.key("apiKeyRef"), &secret.name, secret.key.as_deref());
        findings.require(!worker.login, at, "has login and apiKeyRef; give only one");
    }
}

pub fn check_command(findings: &mut Findings, at: &Field, command: &[String], env: &[EnvVar], exits: &[ExitCode]) {
    check_program(findings, at, command);
    check_environment(findings, at, env);
    check_exit_codes(findings, at, exits);
}

fn check_program(findings: &mut Findings, at: &Field, command: &[String]) {
    findings.require(command.first().is_some_and(|it| !it.is_empty()), &at.key("command"), "names no program");
    findings.require(!command.iter().any(|it| it.contains('\0')), &at.key("command"), "holds a NUL character");
}

pub fn check_environment(findings: &mut Findings, at: &Field, env: &[EnvVar]) {
    for (index, variable) in env.iter().enumerate() {
        let (at, name) = (at.item("env", index), &variable.name);
        let is_valid = !name.is_empty() && !name.contains(['=', '\0']);
        findings.require(is_valid, &at.key("name"), format!("{name:?} cannot name a variable"));
        findings.require(!name.starts_with("REMIT_"), &at.key("name"), "names that start with REMIT_ are Remit's own");
        findings.require(
            variable.value.is_none() || variable.value_from.is_none(),
            &at,
            "has both value and valueFrom",
        );
        if let Some(secret) = variable.value_from.as_ref().map(|source| &source.secret_key_ref) {
            check_secret(findings, &at.key("valueFrom.secretKeyRef"), &secret.name, Some(&secret.key));
        }
    }
}

fn check_exit_codes(findings: &mut Findings, at: &Field, exits: &[ExitCode]) {
    let mut seen = BTreeSet::from([0]);
    for (index, exit) in exits.iter().enumerate() {
        let at = at.item("exitCodes", index).key("code");
        findings.require(seen.insert(exit.code), &at, "must be from 1 to 255, and there only once");
    }
}

pub fn check_credentials(findings: &mut Findings, at: &Field, credentials: &[Credential]) {
    for (index, Credential { header, prefix, secret_key_ref: secret }) in credentials.iter().enumerate() {
        let at = at.item("credentials", index);
        check_header(findings, &at, header, prefix.as_deref().unwrap_or_default());
        check_secret(findings, &at.key("secretKeyRef"), &secret.name, Some(&secret.key));
    }
}

pub fn check_header(findings: &mut Findings, at: &Field, name: &str, value: &str) {
    let is_token = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c));
    findings.require(is_token, at, format!("{name:?} cannot name a header"));
    findings.require(
        !RESERVED_HEADERS.contains(&name.to_lowercase().as_str()),
        at,
        format!("Remit sets {name} itself"),
    );
    findings.require(!value.contains(|c: char| c.is_control() && c != '\t'), at, "a header holds no line end");
}

/// Refuses a reference that no Secret could answer, and for which the API server would refuse the pod.
pub fn check_secret(findings: &mut Findings, at: &Field, name: &str, key: Option<&str>) {
    findings.accept(&at.key("name"), check_object_name(name));
    let is_key = |key: &str| {
        (1..=253).contains(&key.len())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            && key != "."
            && !key.starts_with("..")
    };
    let cause = "is not a Secret's key: use at most 253 letters, digits, `-`, `_` and `.`";
    findings.require(key.is_none_or(is_key), &at.key("key"), cause);
}
