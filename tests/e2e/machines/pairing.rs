//! Pairing, and what a machine's owner and the cluster's users can each do afterwards.

use remit_api::{Digest, Phase};
use serde_json::json;

use super::machine::{Machine, invite};
use crate::support::{Project, assert_has, eventually};

const GREET: &str = r"
    placement: {runner: {matchLabels: {place: desk}}}
    nodes:
      - name: greet
        task: {command: [sh, -c, 'curl -fsS http://WITNESS/greet']}";

#[test]
#[ignore = "needs the test cluster"]
fn the_printed_command_pairs_one_machine_and_no_second() {
    let project = Project::new();
    project.admin.remit(&["runner", "pair", "laptop"]).refused(&["no address outside the cluster", "--url"]);
    assert_eq!(project.admin.get("runnerbinding/laptop")["spec"]["pairing"], json!(null));

    let command = invite(&project, "laptop").stdout;
    assert_eq!(command.lines().count(), 1, "{command}");
    let after = |flag| command.split_whitespace().skip_while(|word| *word != flag).nth(1).unwrap();
    let binding = project.admin.get("runnerbinding/laptop");
    assert_eq!(binding["spec"]["pairing"]["codeDigest"], json!(Digest::of(after("--code").as_bytes())));
    assert!(!binding.to_string().contains(after("--code")));

    let (mut machine, second) = (Machine::new(), Machine::new());
    assert_has(&machine.shell("remit runner doctor").exits(1).stdout, &["not paired", "remit runner pair"]);
    let other_key = Digest::of(b"another installation").to_string();
    machine.shell(&command.replace(after("--fingerprint"), &other_key)).refused(&["fingerprint"]);
    assert_has(&machine.shell(&command).ok(), &[&format!("Paired as {}/laptop", project.namespace)]);
    second.shell(&command).refused(&["used"]);

    machine.allow(&machine.scripts(&project));
    machine.start(&project, "laptop");
    machine.shell("remit runner doctor").ok();
    assert_has(&project.admin.remit(&["runner", "list"]).ok(), &["laptop", "linux-", "True", "place=desk"]);

    assert_has(&machine.shell("remit runner rotate").ok(), &["key is now"]);
    let status = project.run("greet", GREET).reaches(Phase::Succeeded);
    assert_eq!(status.node("greet").runner.as_deref(), Some("laptop"));
    assert_has(&project.admin.remit(&["get", "greet"]).ok(), &["on laptop"]);

    let again = invite(&project, "laptop");
    assert_has(&again.stderr, &["warning: a machine is paired as laptop"]);
    second.shell(&again.stdout).ok();
    assert_eq!(machine.await_exit(), Some(1));
}

#[test]
#[ignore = "needs the test cluster"]
fn work_that_the_owner_forbids_waits_with_the_cause_until_it_is_allowed() {
    let project = Project::new();
    let mut machine = Machine::new();
    machine.shell(&invite(&project, "laptop").stdout).ok();
    machine.start(&project, "laptop");
    invite(&project, "spare").ok();

    let hello = "{placement: {runner: {}}, nodes: [{name: where, task: {command: [uname, -a]}}]}";
    assert_eq!(project.run("hello", hello).reaches(Phase::Succeeded).node("where").runner.as_deref(), Some("laptop"));

    let run = project.run("greet", GREET);
    let waits_since = |cause: &str| {
        run.until(cause, |status| status.nodes.iter().flat_map(|it| &it.waiting).any(|it| it.message.contains(cause)));
    };
    waits_since("laptop: its owner's policy has no [\"sh\", \"-c\", \"curl");
    for command in ["explain", "get"] {
        let said = project.admin.remit(&[command, "greet"]).ok();
        let lines: Vec<_> = said.lines().map(str::trim).collect();
        assert!(lines.contains(&"spare: no machine has connected as it"), "{said}");
    }

    let mut policy = machine.scripts(&project);
    policy["workflows"] = json!(["another"]);
    machine.allow(&policy);
    waits_since("has no greet in `workflows`");

    machine.shell("remit runner drain --wait").ok();
    machine.allow(&machine.scripts(&project));
    waits_since("laptop: it is draining");
    assert!(project.witness.visits().is_empty());

    machine.shell("remit runner drain --undo").ok();
    assert_eq!(run.reaches(Phase::Succeeded).node("greet").attempts, 1);
    assert_eq!(project.witness.visits(), ["greet"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn deleting_the_binding_stops_the_daemon_and_its_work() {
    let project = Project::new();
    let mut machine = Machine::serving(&project, "laptop");
    project.witness.hold("greet");
    let run = project.run("greet", GREET);
    project.witness.await_visits("greet", 1);

    project.admin.kubectl("delete runnerbinding laptop").ok();
    assert_eq!(machine.await_exit(), Some(1));
    assert_has(&machine.log(), &["error: ", "laptop"]);
    // Its worker is all that has a connection from there to the witness.
    let connections = format!("ss --no-header --tcp state established dst {}", project.witness.address());
    eventually("the worker's connection to close", || machine.shell(&connections).ok().is_empty());
    run.until("a second attempt", |status| status.node("greet").attempts == 2);

    assert_has(&machine.shell("remit runner doctor").exits(1).stdout, &["remit runner pair"]);
    machine.shell("remit runner run --as-service").ok();
}
