//! It makes no difference which replica a request comes to.

use std::{
    env,
    fs::{self, File},
    io::{Read as _, Write as _},
    path::Path,
    process::Command,
};

use remit_api::{Digest, Phase};
use serde_json::json;

use super::{follower, gateway_of};
use crate::{
    runners::{
        WORK,
        client::{Runner, key, proof},
    },
    support::{Process, Project, eventually, operator},
    triggers::{Hook, a_push_starts_one_run},
};

pub fn of_twenty_runners_at_two_replicas_one_wins(project: &Project) {
    let gateways = [operator::leader(), follower()].map(|replica| gateway_of(project, &replica));
    let pair = |it: usize| (Runner::pair(project, &gateways[it % 2], &format!("r{it}")), key());
    let runners: Vec<_> = (0..20).map(pair).collect();
    let run = project.run("contested", WORK);
    run.waits_for("r0: no machine has connected");

    let asking = runners.iter().zip(gateways.iter().cycle());
    let polls: Vec<_> = asking.map(|((runner, key), gateway)| runner.ask(gateway, Some(key))).collect();
    let won: Vec<_> = runners.iter().zip(polls).filter_map(|(runner, poll)| Some((runner, poll.offer()?))).collect();
    let [((winner, key), assignment)] = &won[..] else { panic!("{} have won", won.len()) };
    for gateway in &gateways {
        assert_eq!(winner.ask(gateway, Some(key)).offer().as_ref(), Some(assignment));
    }
    winner.complete(&gateways[1], assignment, key).ok();
    assert_eq!(run.reaches(Phase::Succeeded).node("work").attempts, 1);
}

pub fn a_delivery_to_each_replica_starts_one_run(project: &Project) {
    drop(Hook::connect(project));
    a_push_starts_one_run(project, || {
        for replica in [follower(), operator::leader()] {
            let hook = Hook::at(project, &format!("pod/{}", replica.name));
            hook.github("push", &json!({"ref": "refs/heads/main", "after": "abc"}));
        }
    });
}

/// The run began on the volume. The test stands in for the API server, which cannot be told which replica to call.
pub fn the_leader_stamps_a_decision_that_comes_to_a_follower(project: &Project) {
    let run = project.find("gated");
    let mut decision = run.decision("gate", "Approve");
    decision["metadata"] = json!({"name": "yes"});
    let request = json!({
        "uid": "1",
        "kind": {"group": "remit.dev", "version": "v1alpha1", "kind": "Decision"},
        "resource": {"group": "remit.dev", "version": "v1alpha1", "resource": "decisions"},
        "name": "yes",
        "namespace": project.namespace,
        "operation": "CREATE",
        "userInfo": {"username": "ann"},
        "object": decision,
    });
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let webhooks = project.admin.get("mutatingwebhookconfiguration/remit");
    let path = webhooks["webhooks"][0]["clientConfig"]["service"]["path"].as_str().unwrap();

    let mut curl = Command::new("curl");
    curl.args(["--disable", "--silent", "--insecure", "--noproxy", "*", "--json", "@-"]);
    curl.arg(format!("https://{}:9443{path}", follower().address));
    let answer = Process::start(curl, &review.to_string()).finish().json();
    assert!(answer["response"]["allowed"] == true && answer["response"]["patchType"] == "JSONPatch", "{answer}");
    assert!(follower().metric(r#"remit_admission_reviews_total{result="admitted",webhook="decisions"}"#) < 1.0);

    project.member("ann", "approver", &[]).remit(&["approve", "gated"]).ok();
    assert_eq!(run.reaches(Phase::Succeeded).deciders("gate"), ["ann"]);
}

pub fn an_artifact_streams_through_both_and_is_seen_only_whole(project: &Project) {
    let mebibytes: u64 = env::var("REMIT_TEST_ARTIFACT_MIB").map_or(96, |it| it.parse().unwrap());
    let spec = r#"
        nodes:
          - name: make
            task:
              outputs: [{name: blob, kind: file, maxBytes: BYTES}]
              command: [sh, -euc, 'yes 0123456789 | head -c BYTES > "$REMIT_OUTPUT/blob"']
          - name: use
            placement: {runner: {matchLabels: {site: store}}}
            with: {blob: nodes.make.outputs.blob}
            task: {command: [work], outputs: [{name: copy, kind: file, required: false, maxBytes: BYTES}]}"#;
    let replicas = [operator::leader(), follower()];
    let before = replicas.each_ref().map(operator::Replica::peak_memory);
    let (gateway, key) = (gateway_of(project, &replicas[1]), key());
    let runner = Runner::pair(project, &gateway, "mover");
    project.admin.kubectl("label runner mover site=store").ok();
    let run = project.run("large", &spec.replace("BYTES", &(mebibytes << 20).to_string()));
    let assignment = runner.claim(&gateway, &key);

    let (folder, given) = (tempfile::tempdir().unwrap(), assignment.files[0].artifact.digest);
    let file = folder.path().join("blob");
    let transfer = |option, digest: Digest| {
        let (path, token) = (format!("/v1/artifacts/{digest}"), proof(&assignment.attempt, &key));
        gateway.send(&path, &token, &[option, file.to_str().unwrap()], "").answer()
    };
    transfer("--output", given).ok();
    assert_eq!(digest_of(&file), given);

    let mut changed = File::options().write(true).open(&file).unwrap();
    changed.write_all(b"!").unwrap();
    let digest = digest_of(&file);
    let data = Path::new(&env::var("REMIT_CLUSTER_STATE").unwrap()).join("s3/data");
    let stored = data.join(format!("remit/tests/v1/{}/artifacts/{}", project.namespace, digest.hex()));
    let unfinished = || {
        let objects = fs::read_dir(data.join(".minio.sys/multipart")).unwrap().flatten();
        objects.flat_map(|object| fs::read_dir(object.path())).flatten().count()
    };
    let unfinished_before = unfinished();
    changed.write_all(b"?").unwrap();
    transfer("--upload-file", digest).refused(422, "but found those of");
    assert!(!stored.exists());
    assert!(unfinished() <= unfinished_before);

    File::options().write(true).open(&file).unwrap().write_all(b"!1").unwrap();
    transfer("--upload-file", digest).ok();
    assert!(stored.exists());
    for (replica, before) in replicas.iter().zip(before) {
        let more = (replica.peak_memory() - before) >> 20;
        eprintln!("{mebibytes} MiB took {more} MiB more in {}", replica.name);
        assert!(more < 32);
    }
    run.cancel();
}

fn digest_of(path: &Path) -> Digest {
    let (mut file, mut hasher, mut buffer) = (File::open(path).unwrap(), Digest::hasher(), vec![0; 1 << 20]);
    while let size @ 1.. = file.read(&mut buffer).unwrap() {
        hasher.update(&buffer[..size]);
    }
    hasher.finish()
}

pub fn a_follower_has_written_nothing_and_follows_a_new_certificate(project: &Project) {
    let (leader, follower) = (operator::leader(), follower());
    for series in ["remit_leader", "remit_status_write_seconds_count"] {
        assert!(leader.metric(series) > 0.0 && follower.metric(series) < 1.0, "{series}");
    }
    operator::administrator().kubectl("delete secret remit-tls").ok();
    for replica in [&leader, &follower] {
        eventually("a rotation", || replica.log().contains("rotated the certificate"));
    }
    Runner::pair(project, &gateway_of(project, &follower), "later");
    operator::await_service(project);
}
