//! Who may speak for a RunnerBinding, and until when.

use remit_api::{Digest, protocol::machine::Binding};
use serde_json::json;

use super::{
    WORK,
    client::{FAR_AHEAD, Gateway, Pending, Runner, key, offer_code, standing},
};
use crate::support::{Project, eventually};

#[test]
#[ignore = "needs the test cluster"]
fn a_code_pairs_one_of_those_who_race_for_it_and_a_stranger_learns_nothing() {
    let project = Project::new();
    let (gateway, namespace) = (Gateway::open(&project), &project.namespace);
    let pair = |code, key| gateway.pair(namespace, "laptop", code, key).answer();
    let keys = [(); 6].map(|()| key());
    let when_absent = pair("guess", &keys[0]).refused(403, "the code is wrong");

    offer_code(&project, "laptop", "old", "2020-01-01T00:00:00Z");
    let address = standing(&project, "laptop", "CodeExpired").gateway.unwrap();
    assert_eq!(address.fingerprint, Digest::of(gateway.introduction.key.to_string().as_bytes()));
    pair("old", &keys[0]).refused(403, "the code has expired");
    assert_eq!(pair("guess", &keys[0]).refused(403, "the code is wrong"), when_absent);
    gateway.pair("../..", "laptop", "old", &keys[0]).answer().refused(403, "the code is wrong");

    offer_code(&project, "laptop", "new", FAR_AHEAD);
    let answers = keys.each_ref().map(|key| gateway.pair(namespace, "laptop", "new", key)).map(Pending::answer);
    let (won, lost): (Vec<_>, Vec<_>) = keys.iter().zip(answers).partition(|(_, answer)| answer.status == 200);
    assert_eq!(won.len(), 1);
    for (_, answer) in lost {
        answer.refused(403, "the code has been used");
    }
    let (winner, answer) = won.into_iter().next().unwrap();
    assert_eq!(pair("new", winner).json::<Binding>(), answer.json());
    assert_eq!(standing(&project, "laptop", "Offline").key, Some(winner.public_key()));

    gateway.post("/v2/runner/pair", "", &json!({})).answer().refused(404, "speaks v1");
}

#[test]
#[ignore = "needs the test cluster"]
fn a_rotation_may_be_repeated_and_revokes_the_old_key_but_no_attempt() {
    let project = Project::new();
    let gateway = Gateway::open(&project);
    let (old, new, claimed) = (Runner::pair(&project, &gateway, "laptop"), key(), key());
    project.run("work", WORK);
    let assignment = old.claim(&gateway, &claimed);

    old.rotate(&gateway, &new).ok();
    old.rotate(&gateway, &new).ok();
    old.ask(&gateway, None).answer().refused(403, "this key is revoked");
    old.rotate(&gateway, &key()).refused(403, "this key is revoked");
    let mut rotated = Runner { key: new, ..old };
    assert_eq!(rotated.claim(&gateway, &claimed), assignment);
    rotated.complete(&gateway, &assignment, &claimed).ok();

    rotated.machine.platform = "x".repeat(70_000);
    rotated.ask(&gateway, None).answer().refused(413, "limit");
}

#[test]
#[ignore = "needs the test cluster"]
fn pairing_again_or_deleting_the_binding_revokes_at_once() {
    let project = Project::new();
    let gateway = Gateway::open(&project);
    let first = Runner::pair(&project, &gateway, "laptop");
    project.run("work", WORK);
    let lose_all = |runner: &Runner, revoke: &dyn Fn(), cause| {
        let claimed = key();
        let attempt = runner.claim(&gateway, &claimed).attempt;
        let poll = runner.ask(&gateway, None);
        revoke();
        // Under load, a long poll may have had its time by then.
        let answer = Some(poll.answer()).filter(|answer| answer.status != 200);
        answer.unwrap_or_else(|| runner.ask(&gateway, None).answer()).refused(403, cause);
        // A heartbeat renews the lease, so this is not its end.
        eventually("the attempt to be lost", || gateway.heartbeat(&attempt, &claimed, false).status == 410);
        runner.ask(&gateway, Some(&claimed)).answer().refused(403, cause);
    };

    let second = Runner { key: key(), binding: first.binding.clone(), machine: first.machine.clone() };
    offer_code(&project, "laptop", "second", FAR_AHEAD);
    let pair_again = || drop(gateway.pair(&project.namespace, "laptop", "second", &second.key).answer().ok());
    lose_all(&first, &pair_again, "another machine has been paired");
    lose_all(&second, &|| drop(project.admin.kubectl("delete runner laptop").ok()), "it was deleted");

    Runner::pair(&project, &gateway, "laptop");
    second.ask(&gateway, None).answer().refused(403, "no RunnerBinding laptop with this UID");
}

#[test]
#[ignore = "needs the test cluster"]
fn a_machine_gets_nothing_of_another_namespace() {
    let (project, neighbour) = (Project::new(), Project::new());
    let gateway = Gateway::open(&project);
    let (ours, theirs) = (Runner::pair(&project, &gateway, "laptop"), Runner::pair(&neighbour, &gateway, "laptop"));
    let run = project.run("work", WORK);
    run.waits_for("laptop: no machine has connected");
    assert_eq!(theirs.ask(&gateway, Some(&key())).offer(), None);

    let renamed = Binding { namespace: project.namespace.clone(), ..theirs.binding };
    let mut stray = Runner { binding: renamed, ..theirs };
    let cause = format!("the namespace {} has no RunnerBinding laptop with this UID", project.namespace);
    stray.ask(&gateway, Some(&key())).answer().refused(403, &cause);
    stray.binding = ours.binding.clone();
    stray.ask(&gateway, Some(&key())).answer().refused(403, "was never that of RunnerBinding laptop");
    assert_eq!(ours.claim(&gateway, &key()).attempt.number, 1);
}

#[test]
#[ignore = "needs the test cluster"]
fn the_api_server_keeps_a_binding_sound_and_its_status_the_operators() {
    let project = Project::new();
    let (eve, vic) = (project.member("eve", "editor", &[]), project.member("vic", "viewer", &[]));
    let binding = |spec: &str| project.manifest("RunnerBinding", "one", spec);
    let pairing = format!("pairing: {{codeDigest: '{}', expires: '{FAR_AHEAD}'}}", Digest::of(b""));
    for (spec, cause) in [
        (&*format!("{{pool: {{maxPods: 1}}, {pairing}}}"), "a pool cannot be paired"),
        ("{pool: {maxPods: 1}, capacity: 1}", "capacity is for a machine"),
        ("{pool: {minIdle: 2, maxPods: 1}}", "pool.minIdle must not exceed"),
        ("{pool: {maxPods: 1001}}", "from 1 to 1000"),
        ("{capacity: 0}", "from 1 to 1000"),
    ] {
        eve.apply(&binding(spec)).refused(&[cause]);
    }
    vic.apply(&binding("{}")).refused(&["forbidden"]);
    eve.apply(&binding("{}")).ok();
    eve.apply(&binding("{pool: {maxPods: 1}}")).refused(&["a machine cannot become a pool"]);
    vic.kubectl("get runnerbindings").ok();
    let forge = json!({"status": {"key": key().public_key()}});
    let forged = project.admin.kubectl(&format!("patch runner one --subresource status --type merge -p {forge}"));
    forged.refused(&["only Remit's operator writes status"]);

    // The schema lets this pass, and the operator cannot read it.
    eve.apply(&project.manifest("RunnerBinding", "odd", "{pool: {maxPods: 1, idleTimeout: 99999d}}")).ok();
    assert!(standing(&project, "odd", "Invalid").conditions[0].message.contains("spec.pool.idleTimeout"));
    project.run("work", WORK).waits_for("odd: its spec is malformed");
    let gateway = Gateway::open(&project);
    Runner::pair(&project, &gateway, "sound").claim(&gateway, &key());
}
