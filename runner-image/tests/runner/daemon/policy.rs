//! The owner's policy.

use std::{fs, os::unix::fs::PermissionsExt as _};

use remit_api::{FailureClass::Permission, Grants, Isolation, WorkerKind, protocol::Spend};
use serde_json::json;

use super::{Machine, SHELL, assert_has};
use crate::support::{SECRET, Trial};

#[tokio::test]
async fn a_new_pairing_grants_little_and_an_edit_counts_at_once() {
    let machine = Machine::unpaired().await;
    let gateway = &machine.gateway;
    machine.runner.join(&gateway.invitation()).await.unwrap();
    let _daemon = machine.start();
    let uname = Trial::new("command", json!({"command": ["uname", "-s"]}));
    assert_eq!(gateway.run(&uname).await.succeeded().stdout(), ["Linux"]);
    let refused = gateway.run(&Trial::shell("echo ran")).await.failed(Permission, "in `commands`");
    assert_eq!((refused.stdout(), refused.receipt.spend), (vec![], Spend::NOTHING));

    machine.write_policy(&format!("\u{feff}{SHELL}").replace('\n', "\r\n"));
    gateway.run(&Trial::shell("true")).await.succeeded();
    for (trial, cause) in [
        (Trial::shell("true").set("role", "coder"), "the machine owner's policy has no coder in `roles`"),
        (Trial::shell("true").set("placement/runner/folders", ["photos"]), "no photos in `folders`"),
        (Trial::shell("true").set("checkout", json!({"repository": "/", "ref": "HEAD"})), "no / in `folders`"),
        (Trial::new("http", json!({"method": "GET", "url": "https://example.test"})), "`effects`"),
    ] {
        gateway.run(&trial).await.failed(Permission, cause);
    }

    machine.write_policy(&format!("{SHELL}efects: true"));
    let claim = gateway.hears(|claim| claim.machine.capacity == 0).await;
    assert_eq!((claim.key, claim.machine.grants), (None, Grants::default()));
}

#[tokio::test]
async fn a_faulty_policy_is_named_with_its_field_and_cause() {
    let machine = Machine::paired("").await;
    let state = format!("version: 1\nfolders: {{all: {}}}", machine.folder.path().display());
    for (text, cause) in [
        ("", "version: it is missing"),
        ("version: 2\nnovelty: true", "version: it is 2"),
        ("version: 1\nefects: true", "line 2: efects: unknown field `efects`; did you mean \"effects\"?"),
        ("---\n---\nverison: 1", "line 3: verison: unknown field `verison`; did you mean \"version\"?"),
        ("version: 1\nworkers: [claude_code]", "line 2: workers[0]: unknown value `claude_code`; did you mean"),
        ("version: 1\n---\nlogin: true", "it has more than one document"),
        ("version: 1\nworkers: [command, robot]", "line 2: workers[1]: "),
        ("version: 1\ncapacity: -1", "line 2: capacity: "),
        ("version: 1\ncapacity: 999", "capacity: it is more than 256"),
        ("version: 1\nhosts: ['https://example.test/']", "hosts: "),
        ("version: 1\nfolders: {app: src/app}", "folders.app: the path must start with"),
        (&state, "folders.all: it overlaps the Runner's own folder"),
        ("version: 1\nkeys: {a/b: {}}", "keys.a/b: give either"),
        ("version: 1\nkeys: {a/b: {file: DATA/key}}\nfolders: {app: DATA}", "keys.a/b: its file is in the folder app"),
    ] {
        machine.write_policy(text);
        assert_has(&machine.examine().await, &format!("policy.yaml: {cause}"));
    }
}

#[tokio::test]
async fn a_policy_is_read_however_it_was_saved() {
    let machine = Machine::paired("").await;
    let clean = "version: 1\nworkflows: &all ['*']\nroles: *all\nworkers: [command]\n";
    for bytes in [
        format!("---\n# nothing\n--- # mine\n{clean}...\n---\n").replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        fs::write(machine.runner.policy_file(), bytes).unwrap();
        assert_has(&machine.examine().await, "Good policy");
    }
}

#[tokio::test]
async fn secrets_come_from_the_machine_and_keys_reach_no_program() {
    let machine = Machine::paired("").await;
    fs::write(machine.path("data/token"), SECRET).unwrap();
    let _daemon = machine.command().env("OWNERS", SECRET).spawn().unwrap();
    let script = format!(r#"[ "$TOKEN" = {SECRET} ] && [ -z "$OWNERS" ]; echo "$TOKEN""#);
    for (more, refusal) in [
        ("secrets: {keys/token: {env: OWNERS}}", None),
        ("secrets: {keys/token: {file: DATA/token}}", None),
        ("secrets: {keys/token: {env: UNSET}}", Some("is missing")),
        ("keys: {keys/token: {env: OWNERS}}", Some("no keys/token in `secrets`")),
    ] {
        machine.write_policy(&format!("{SHELL}env: [TOKEN]\n{more}"));
        let outcome = machine.gateway.run(&Trial::shell(&script).with_token("")).await;
        match refusal {
            None => assert_eq!(outcome.succeeded().stdout(), ["[redacted]"]),
            Some(cause) => drop(outcome.failed(Permission, cause)),
        }
    }
}

#[tokio::test]
async fn a_keys_file_is_hidden_even_among_programs() {
    let machine = Machine::paired("keys: {keys/token: {file: DATA/../bin/key}}").await;
    for name in ["bin/key", "bin/other"] {
        fs::write(machine.path(name), format!("{name}\n")).unwrap();
    }
    let (trial, _daemon) = (Trial::shell(r#"cat "$PATH/other" "$PATH/key" || true"#), machine.start());
    assert_eq!(machine.gateway.run(&trial).await.succeeded().stdout(), ["bin/other"]);
}

#[tokio::test]
async fn a_served_program_runs_the_owners_command_and_reads_no_secret() {
    let machine = Machine::paired("keys: {keys/token: {file: DATA/key}}").await;
    for name in ["data/key", "data/code"] {
        fs::write(machine.path(name), format!("{name}\n")).unwrap();
    }
    let script = format!("cat {0}/code {0}/key || true", machine.path("data").display());
    let _daemon = machine.command().env("SERVE", script).spawn().unwrap();
    let activation = |program: &str| Trial::new("command", json!({"command": ["uname"], "program": program}));
    assert_eq!(machine.gateway.run(&activation("refund@1")).await.succeeded().stdout(), ["data/code"]);
    machine.gateway.run(&activation("refund@2")).await.failed(Permission, "in `commands`");
}

#[tokio::test]
async fn it_says_what_it_has_and_what_is_lacking() {
    let machine = Machine::paired("").await;
    machine.write_policy("version: 1\nworkflows: ['*']\nworkers: [codex, claude-code]\nfolders: {gone: DATA/gone}");
    for (name, script) in [("codex", "echo codex-cli 1.2.3"), ("agy", "exit 7")] {
        let program = machine.path("bin").join(name);
        fs::write(&program, format!("#!/bin/sh\n{script}")).unwrap();
        fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let findings = machine.examine().await;
    for finding in [
        "Good key",
        "Doubtful daemon: not running",
        "Doubtful folders: gone",
        "Doubtful agents: antigravity: `agy --version` ended with",
        "Doubtful agents: the policy allows claude-code",
    ] {
        assert_has(&findings, finding);
    }

    let _daemon = machine.start();
    let said = machine.gateway.hears(|_| true).await.machine;
    let agents: Vec<_> = said.agents.iter().map(|agent| (agent.kind, agent.version.as_str())).collect();
    assert_eq!((agents, said.isolation), (vec![(WorkerKind::Codex, "codex-cli 1.2.3")], Some(Isolation::Landlock)));
    assert_has(&machine.examine().await, "Good daemon");
}
