//! The command worker, and the life of an attempt around it.

use remit_api::{
    Digest,
    FailureClass::{Contract, Environment, Logic, Permission, Tests, Timeout},
    protocol::LogKind,
};
use remit_runner::GatewayError;
use serde_json::{Value, json};

use crate::support::{SECRET, Trial, secret_ref, until_ended};

#[tokio::test]
async fn input_arrives_unchanged_and_the_receipt_binds_it() {
    let input = json!({"text": "'\" {x} $(HOME) `id` @/etc/hostname\né"});
    let trial = Trial::shell(r#"cp "$REMIT_INPUT" "$REMIT_OUTPUT/copy"; echo ' DONE' > "$REMIT_OUTPUT/verdict""#)
        .set("input", input.clone())
        .set("contract/verdicts", json!([{"name": "DONE"}]))
        .output("copy", "json");
    let outcome = trial.run().await.succeeded();

    assert_eq!(serde_json::from_slice::<Value>(&outcome.bytes("copy")).unwrap(), input);
    let (receipt, assignment) = (outcome.receipt, trial.assignment());
    assert_eq!(receipt.verdict.as_deref(), Some("DONE"));
    assert_eq!(receipt.attempt, assignment.attempt);
    assert_eq!(receipt.input_digest, Digest::of_json(&input));
    assert_eq!(receipt.contract_digest, Digest::of_json(&assignment.contract));
}

#[tokio::test]
async fn a_command_gets_its_own_variables_and_inherits_none() {
    let script = r#"echo "$REMIT_ATTEMPT $REMIT_IDEMPOTENCY_KEY $PLAIN"
        echo "${CARGO_MANIFEST_DIR-none} ${REMIT_PROMPT-none} ${REMIT_WORKSPACE-none} ${ABSENT-none}""#;
    let optional = json!({"secretKeyRef": {"name": "keys", "key": "absent", "optional": true}});
    let env = json!([{"name": "PLAIN", "value": "$(HOME)"}, {"name": "ABSENT", "valueFrom": optional}]);
    let outcome = Trial::shell(script).set("work/command/env", env).run().await.succeeded();
    assert_eq!(outcome.stdout(), ["2 same-each-time $(HOME)", "none none none none"]);
}

#[tokio::test]
async fn a_role_gets_its_prompt_with_the_input_after_it() {
    let trial = Trial::shell(r#"cp "$REMIT_PROMPT" "$REMIT_OUTPUT/prompt""#).output("prompt", "text");
    let prompt = trial.set("prompt", "Sort it.").set("input/case", "Refund me").run().await.succeeded().text("prompt");
    assert!(prompt.starts_with("Sort it.\n\n# Input") && prompt.contains("Refund me"), "{prompt}");
}

#[tokio::test]
async fn how_a_command_ends_chooses_the_class() {
    for (script, class, words) in [
        ("echo broke >&2; exit 1", Logic, "exited with code 1: broke"),
        ("exit 7", Tests, "exited with code 7"),
        ("kill -KILL $$", Environment, "signal 9"),
        ("sh -c 'kill -KILL $$'; exit 0", Logic, "exited with code 137"),
        ("kill -ALRM $$", Logic, "signal 14"),
    ] {
        let trial = Trial::shell(script).set("work/command/exitCodes", json!([{"code": 7, "class": "Tests"}]));
        trial.run().await.failed(class, words);
    }
    Trial::new("command", json!({"command": ["no-such-program"]})).run().await.failed(Logic, "no-such-program");
}

#[tokio::test]
async fn a_failed_command_keeps_its_outputs_and_fails_alike_each_time() {
    let script = r#"cd "$REMIT_OUTPUT"; echo 3 failed > report; echo OK > verdict; echo "see $PWD/report" >&2; exit 1"#;
    let trial = Trial::shell(script).output("report", "text").set("contract/verdicts", json!([{"name": "OK"}]));
    let first = trial.run().await.failed(Logic, "see $REMIT_OUTPUT/report");
    assert_eq!((first.text("report").as_str(), &first.receipt.verdict), ("3 failed\n", &None));
    assert_eq!(trial.run().await.receipt.failure, first.receipt.failure);
}

#[tokio::test]
async fn a_broken_contract_names_the_field() {
    let contract = json!({
        "outputs": [{"name": "label", "kind": "json", "maxBytes": 40, "schema": {"required": ["topic"]}}],
        "verdicts": [{"name": "SORTED"}],
        "successCriteria": [{"name": "known", "statement": "It is a bug.", "check": "outputs.label.topic == 'bug'"}],
    });
    for (script, words) in [
        ("rm label", "outputs.label is missing"),
        ("echo '{' > label", "outputs.label is not JSON"),
        ("echo '{}' > label", "topic"),
        ("seq 100 > label", "outputs.label is larger than its limit of 40 bytes"),
        ("rm verdict", "verdict is missing"),
        ("echo MAYBE > verdict", "MAYBE"),
        (r#"echo '{"topic": "other"}' > label"#, "successCriteria.known"),
    ] {
        let sound = r#"cd "$REMIT_OUTPUT"; echo '{"topic": "bug"}' > label; echo SORTED > verdict"#;
        let trial = Trial::shell(&format!("{sound}; {script}")).set("contract", contract.clone());
        trial.run().await.failed(Contract, words);
    }
}

#[tokio::test]
async fn a_verdict_that_fails_is_left_to_the_engine() {
    let trial = Trial::shell(r#"echo BLOCKED > "$REMIT_OUTPUT/verdict""#)
        .output("label", "json")
        .set("contract/verdicts", json!([{"name": "BLOCKED", "fails": true}]));
    assert_eq!(trial.run().await.succeeded().receipt.verdict.as_deref(), Some("BLOCKED"));
}

#[tokio::test]
async fn secrets_are_masked_in_logs_and_failures() {
    let script = r#"echo "is $TOKEN."; printf swordf; sleep 0.1; echo ish-1234; echo "bad $TOKEN" >&2; exit 1"#;
    let outcome = Trial::shell(script).with_token(SECRET).run().await.failed(Logic, "bad [redacted]");
    assert_eq!(outcome.stdout(), ["is [redacted].", "[redacted]"]);
    assert_eq!(outcome.gateway.lines(LogKind::Stderr), ["bad [redacted]"]);

    let lines = Trial::shell(r#"echo "$TOKEN""#).with_token("first line\nsecond line").run().await.stdout();
    assert_eq!(lines, ["[redacted]", "[redacted]"]);
}

#[tokio::test]
async fn a_missing_secret_starts_nothing() {
    let env = json!([{"name": "TOKEN", "valueFrom": {"secretKeyRef": secret_ref()}}]);
    let outcome = Trial::shell("echo started").set("work/command/env", env).run().await;
    assert!(outcome.failed(Permission, "key token of Secret keys is missing").stdout().is_empty());
}

#[tokio::test]
async fn a_log_that_is_too_long_keeps_its_start_and_its_end() {
    let short = Trial::shell("seq 500000; echo FINAL-ERROR").run().await.succeeded();
    let (lines, notices) = (short.stdout(), short.gateway.lines(LogKind::Runner));
    assert_eq!([&lines[249_999], &lines[250_000], &lines[250_999]], ["250000", "499002", "FINAL-ERROR"]);
    assert!(notices[0].contains("limit of 250000 lines") && notices[1] == "249001 lines are left out", "{notices:?}");

    let script = r"printf 'a\377b\r\n'; head -c 40000000 /dev/zero | tr '\0' x; printf '\nend'";
    let long = Trial::shell(script).run().await.succeeded();
    let lines = long.stdout();
    assert_eq!([&lines[0], lines.last().unwrap()], ["a\u{fffd}b", "end"]);
    assert!(long.gateway.lines(LogKind::Runner)[0].contains("limit of 32 MiB"));
    assert_eq!(lines.concat().len() >> 20, 32);
}

#[tokio::test]
async fn what_a_command_leaves_running_is_ended() {
    let outcome = Trial::shell("(trap '' TERM; exec sleep 600) & echo $!").run().await.succeeded();
    until_ended(&outcome.stdout()[0]).await;
}

#[tokio::test]
async fn a_timeout_ends_even_a_command_that_ignores_it() {
    let outcome = Trial::shell("trap '' TERM; sleep 600 & echo $!; wait").set("timeout", "3s").run().await;
    until_ended(&outcome.failed(Timeout, "within 3s").stdout()[0]).await;
}

#[tokio::test]
async fn a_stopped_command_that_exits_0_has_not_succeeded() {
    let trial = Trial::shell("trap 'echo leaving; exit 0' TERM; sleep 600 & echo ready; wait");
    let stop = async {
        trial.gateway.first_line().await;
        trial.stop.cancel();
    };
    let (outcome, ()) = tokio::join!(trial.run(), stop);
    assert_eq!(outcome.failed(Environment, "told to stop").stdout(), ["ready", "leaving"]);
}

#[tokio::test]
async fn a_lost_lease_ends_the_work_and_hands_in_nothing() {
    let trial = Trial::shell("echo $$; exec sleep 600");
    trial.gateway.stored().gone = true;
    assert_eq!(trial.try_run().await.err(), Some(GatewayError::Gone));
    assert!(trial.gateway.stored().receipt.is_none());
    until_ended(&trial.gateway.first_line().await).await;
}
