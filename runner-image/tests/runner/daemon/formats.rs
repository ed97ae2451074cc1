//! `fixtures/v1` is a machine as the first release left it, which every later release must take up.
//!
//! Its daemon was killed in an outage. One attempt had ended, with its result unsent and an output kept, and one was
//! still at work. `keys.json` has what its gateway knew. None of its keys is used anywhere else.

use std::{fs, path::Path};

use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use remit_api::{FailureClass::Environment, signing::SigningKey};
use serde_json::{Value, from_value, json};
use walkdir::WalkDir;

use super::{Machine, gateway::Gateway, is_empty};
use crate::support::{Trial, until};

const V1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runner/fixtures/v1");
/// It has every field.
const POLICY: &str = r#"version: 1
capacity: 2
workflows: [nightly]
roles: ["*"]
workers: [command, model, claude-code, codex, antigravity, acp]
commands:
  - [sh, "*"]
env: [CI]
folders:
  data: ~/data
hosts: [git.example.com, "*.example.org"]
keys:
  anthropic/api-key: {env: ANTHROPIC_API_KEY}
secrets:
  keys/token: {file: ~/token}
login: true
effects: true
unconfined: true
retention: 7d
"#;

/// Git keeps no empty folder, so neither does this.
fn copy(from: &Path, to: &Path) {
    for file in WalkDir::new(from).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file()) {
        let target = to.join(file.path().strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::write(target, fs::read(file.path()).unwrap()).unwrap();
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[tokio::test]
async fn a_machine_of_the_first_release_hands_in_what_it_held_and_works_on() {
    let (v1, mut machine) = (Path::new(V1), Machine::unpaired().await);
    let keys = read_json(&v1.join("keys.json"));
    let installation = BASE64_STANDARD.decode(keys["installation"].as_str().unwrap()).unwrap();
    machine.gateway = Gateway::with_key(SigningKey::from_pkcs8(&installation).unwrap()).await;
    let (gateway, [ended, cut_short]) = (&machine.gateway, [(); 2].map(|()| Trial::shell("exit 1")));
    gateway.books().machine_key = from_value(keys["machine"].clone()).unwrap();
    gateway.remember(from_value(keys["ended"].clone()).unwrap(), &ended);
    gateway.remember(from_value(keys["cutShort"].clone()).unwrap(), &cut_short);

    copy(&v1.join("runner"), &machine.path("state/runner"));
    let mut pairing = read_json(&v1.join("runner/pairing.json"));
    *pairing.get_mut("url").unwrap() = gateway.invitation().url.as_str().into();
    fs::write(machine.path("state/runner/pairing.json"), pairing.to_string()).unwrap();
    assert_eq!(machine.runner.held().unwrap(), 2);

    let _daemon = machine.start();
    let outcome = gateway.outcome(&ended).await.succeeded();
    assert_eq!((outcome.text("answer"), outcome.stdout()), ("42\n".into(), vec!["last words".into()]));
    gateway.outcome(&cut_short).await.failed(Environment, "the Runner ended before the work did");

    let kept = outcome.receipt.artifacts.iter().find(|artifact| artifact.name == "rows").unwrap();
    let reader = Trial::shell(r#"cat "$(cut -d '"' -f 4 "$REMIT_INPUT")""#)
        .set("files", json!([{"pointer": "/given", "artifact": kept, "keptOn": "laptop"}]))
        .set("input/given", json!(kept));
    assert_eq!(gateway.run(&reader).await.succeeded().stdout(), ["private"]);

    let said = gateway.hears(|_| true).await.machine;
    let grants = json!({
        "workflows": ["nightly"], "roles": ["*"],
        "workers": ["command", "model", "claude-code", "codex", "antigravity", "acp"],
        "commands": [["sh", "*"]], "env": ["CI"], "folders": ["data"], "hosts": ["git.example.com", "*.example.org"],
        "keys": ["anthropic/api-key"], "secrets": ["keys/token"], "login": true, "effects": true, "unconfined": true,
    });
    assert_eq!((said.capacity, said.grants), (2, from_value(grants).unwrap()));

    machine.write_policy(&fs::read_to_string(v1.join("policy-as-joined.yaml")).unwrap());
    let said = gateway.hears(|claim| claim.machine.capacity == 1).await.machine;
    let grants = json!({"workflows": ["*"], "workers": ["command"], "commands": [["uname", "*"]]});
    assert_eq!(said.grants, from_value(grants).unwrap());
}

#[tokio::test]
#[ignore = "writes the fixture of a new format into the target folder"]
async fn record_a_machine_in_the_current_format() {
    let (installation, mut machine) = (SigningKey::generate_pkcs8().unwrap(), Machine::unpaired().await);
    machine.gateway = Gateway::with_key(SigningKey::from_pkcs8(&installation).unwrap()).await;
    let gateway = &machine.gateway;
    machine.runner.join(&gateway.invitation()).await.unwrap();
    let as_joined = fs::read(machine.runner.policy_file()).unwrap();
    machine.write_policy(POLICY);
    fs::create_dir(machine.path("home/data")).unwrap();

    let script = r#"until [ -e "$REMIT_FOLDER_DATA/open" ]; do sleep 0.05; done
        echo last words; echo 42 > "$REMIT_OUTPUT/answer"; echo private > "$REMIT_OUTPUT/rows""#;
    let outputs = json!([{"name": "answer", "kind": "text"}, {"name": "rows", "kind": "file", "keep": true}]);
    let ended = Trial::shell(script).set("placement/runner/folders", ["data"]).set("contract/outputs", outputs);
    let cut_short = Trial::shell("echo at work; sleep 600").set("attempt/node", "slow");
    let mut daemon = machine.start();
    gateway.offer(&ended);
    gateway.offer(&cut_short);
    cut_short.gateway.first_line().await;
    gateway.books().failing = Some(("/", StatusCode::BAD_GATEWAY));
    fs::write(machine.path("home/data/open"), "").unwrap();
    let outboxes = || fs::read_dir(machine.path("state/runner/attempts")).unwrap().map(|it| it.unwrap().path());
    let has_result = |outbox: &Path| outbox.join("receipt.json").metadata().is_ok_and(|it| it.len() > 0);
    until(|| outboxes().find(|outbox| has_result(outbox) && !is_empty(&outbox.join("log")))).await;
    daemon.kill().await.unwrap();

    let fixture = Path::new(env!("CARGO_TARGET_TMPDIR")).join("machine");
    fs::remove_dir_all(&fixture).ok();
    copy(&machine.path("state/runner"), &fixture.join("runner"));
    let machine_key = gateway.books().machine_key.unwrap();
    let keys = json!({
        "installation": BASE64_STANDARD.encode(installation), "machine": machine_key,
        "ended": gateway.key_of(&ended), "cutShort": gateway.key_of(&cut_short),
    });
    fs::write(fixture.join("keys.json"), format!("{keys:#}\n")).unwrap();
    fs::write(fixture.join("policy-as-joined.yaml"), as_joined).unwrap();
}
