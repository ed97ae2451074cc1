//! Nothing that a program starts outlives it.

use remit_api::{
    FailureClass::{Environment, Logic},
    protocol::Spend,
};
use serde_json::json;

use crate::support::{Trial, until_ended};

/// Prints the id of a grandchild that has a session of its own, no parent and no ear for TERM.
const DAEMON: &str = r#"echo "$(setsid sh -c 'trap "" TERM; sleep 600 >/dev/null 2>&1 & echo $!')""#;

fn is_running(id: &str) -> bool {
    std::path::Path::new("/proc").join(id).exists()
}

#[tokio::test]
async fn a_daemon_is_gone_before_the_outputs_are_gathered() {
    for confined in [false, true] {
        let outcome = Trial::shell(DAEMON).set("policy/confined", confined).run().await.succeeded();
        assert!(!is_running(&outcome.stdout()[0]));
    }
}

#[tokio::test]
async fn a_halt_reaches_what_has_left_the_group() {
    let stray = r#"setsid sh -c 'trap "echo leaving; exit" TERM; echo $$; while :; do sleep 0.1; done' &"#;
    let trial = Trial::shell(&format!("trap 'wait; exit' TERM; {stray} wait"));
    let stop = async {
        trial.gateway.first_line().await;
        trial.stop.cancel();
    };
    let (outcome, ()) = tokio::join!(trial.run(), stop);
    let lines = outcome.failed(Environment, "told to stop").stdout();
    assert!(lines[1] == "leaving" && !is_running(&lines[0]), "{lines:?}");
}

#[tokio::test]
async fn an_attempt_that_is_dropped_takes_its_tree_along() {
    let trial = Trial::shell(&format!("{DAEMON}; sleep 600"));
    let daemon = tokio::select! {
        _ = trial.run() => panic!("it ended by itself"),
        daemon = trial.gateway.first_line() => daemon,
    };
    until_ended(&daemon).await;
}

#[tokio::test]
async fn a_program_that_kills_its_shim_takes_its_group_along() {
    let outcome = Trial::shell("sleep 600 & echo $!; kill -KILL $PPID; wait").run().await;
    until_ended(&outcome.failed(Environment, "died of signal 9").stdout()[0]).await;
    Trial::shell("kill -ALRM 0").run().await.failed(Logic, "died of signal 14");
}

#[tokio::test]
async fn what_no_program_can_be_given_is_the_workflows_fault() {
    for (argument, cause) in [("a\0b".to_owned(), "nul byte"), ("x".repeat(1 << 20), "too long")] {
        let outcome = Trial::new("command", json!({"command": ["echo", argument]})).run().await.failed(Logic, cause);
        assert_eq!(outcome.receipt.spend, Spend::NOTHING);
    }
}
