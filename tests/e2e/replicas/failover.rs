//! The leader goes, in each of three ways, while attempts are under way.

use std::time::Instant;

use remit_api::{Phase, protocol::Assignment, signing::SigningKey};
use serde_json::json;

use super::{UnderWay, follower, gateway_of};
use crate::{
    runners::{
        WORK,
        client::{Gateway, Pending, Runner, key, proof, standing},
    },
    support::{Project, Run, assert_has, eventually, operator},
};

/// A Runner, and the one that the run of its name is placed on.
fn pair(project: &Project, gateway: &Gateway, name: &str) -> Runner {
    let runner = Runner::pair(project, gateway, name);
    project.admin.kubectl(&format!("label runner {name} site={name}")).ok();
    runner
}

fn placed(spec: &str, runner: &str) -> String {
    spec.replace("runner: {}", &format!("runner: {{matchLabels: {{site: {runner}}}}}"))
}

fn finish(run: &Run, runner: &Runner, gateway: &Gateway, (assignment, key): (&Assignment, &SigningKey)) {
    runner.complete(gateway, assignment, key).ok();
    assert_eq!(run.reaches(Phase::Succeeded).recoveries(), 0);
}

pub fn a_namespace_stays_at_its_ceiling_through(project: &Project, failovers: impl FnOnce()) {
    let single = project.neighbour("single");
    let start =
        |name: &str| single.run(name, &format!("{{nodes: [{{name: a, task: {{command: [SHELL, visit {name}]}}}}]}}"));
    single.witness.hold("holder");
    let holder = start("holder");
    single.witness.await_visits("holder", 1);
    let waiter = start("waiter");
    waiter.waits_for("its limit of 1 session");

    failovers();
    assert_eq!(single.witness.visits(), ["holder"]);
    single.witness.release("holder");
    assert_eq!([holder, waiter].map(|run| run.reaches(Phase::Succeeded).recoveries()), [0, 0]);
    assert_eq!(single.witness.visits(), ["holder", "waiter"]);
}

pub fn a_leader_that_stops_hands_over(project: &Project) {
    let (leader, gateway) = (operator::leader(), gateway_of(project, &follower()));
    let (holder, idler) = (pair(project, &gateway, "holder"), pair(project, &gateway, "idler"));
    let (run, held_by, idle_key) = (project.run("held", &placed(WORK, "holder")), key(), key());
    let assignment = holder.claim(&gateway, &held_by);
    let under_way = UnderWay::start(project, "stopped");
    let args = ["get", "leases", "--watch", "-o", r#"jsonpath={.spec.holderIdentity}{"\n"}"#];
    let admin = operator::administrator();
    let mut holders = admin.start_kubectl(&args, "");
    assert_eq!(holders.next_line().unwrap().trim(), leader.name);
    let direct = gateway_of(project, &leader);
    let poll = idler.ask(&direct, Some(&idle_key));
    standing(project, "idler", "Connected");

    let began = Instant::now();
    leader.stop();
    // The Lease is released, and does not run out.
    while !holders.next_line().expect("the Lease was not released").trim().is_empty() {}
    assert_eq!(holder.ask(&gateway, Some(&held_by)).offer().as_ref(), Some(&assignment));
    eprintln!("work went on {:.1?} after a clean stop", began.elapsed());
    poll.answer().refused(503, "no replica of the operator leads");

    finish(&run, &holder, &gateway, (&assignment, &held_by));
    under_way.ends_with_each_step_done_once();
    operator::await_service(project);
}

pub fn a_paused_leader_is_replaced_and_wakes_only_to_exit(project: &Project) {
    let (old, new) = (operator::leader(), follower());
    let (old_gateway, gateway) = (gateway_of(project, &old), gateway_of(project, &new));
    let (runner, first_key, second_key) = (pair(project, &gateway, "pair"), key(), key());
    let spec =
        "{placement: {runner: {}}, nodes: [{name: a, task: {command: [work]}}, {name: b, task: {command: [work]}}]}";
    let run = project.run("moved", &placed(spec, "pair"));
    let first = runner.claim(&gateway, &first_key);
    let under_way = UnderWay::start(project, "paused");

    let (began, pause) = (Instant::now(), old.pause());
    eventually("the result to count", || runner.complete(&gateway, &first, &first_key).status != 503);
    eprintln!("work went on {:.1?} after the leader stalled", began.elapsed());
    assert_eq!(operator::leader().name, new.name);
    let second = runner.claim(&gateway, &second_key);

    // It knows nothing of the second attempt, and takes the first for live. Either answer would do harm.
    let versions =
        || project.admin.kubectl("get wfr/moved wfr/paused -o jsonpath={.items[*].metadata.resourceVersion}").ok();
    let before = versions();
    let stale = [(&first, &first_key), (&second, &second_key)]
        .map(|(assignment, key)| old_gateway.post("/v1/heartbeat", &proof(&assignment.attempt, key), &json!({})));
    drop(pause);
    let mut ended = json!(null);
    eventually("the old leader to exit", || {
        let mut pod = operator::administrator().get(&format!("pod/{}", old.name));
        ended = pod["status"]["containerStatuses"][0]["lastState"]["terminated"].take();
        ended["containerID"] == old.container["containerID"]
    });
    assert_has(ended["message"].as_str().unwrap(), &["lost the lead"]);
    // A request that outlives the process is answered by the next, or by none.
    let [first_answer, second_answer] = stale.map(Pending::status);
    assert!(first_answer != Some(200) && second_answer != Some(410), "{first_answer:?} {second_answer:?}");
    assert_eq!((versions(), operator::leader().name), (before, new.name));

    finish(&run, &runner, &gateway, (&second, &second_key));
    under_way.ends_with_each_step_done_once();
    operator::await_service(project);
}

pub fn a_killed_leader_loses_nothing(project: &Project) {
    let (leader, gateway) = (operator::leader(), gateway_of(project, &follower()));
    let (runner, key) = (pair(project, &gateway, "survivor"), key());
    let run = project.run("survives", &placed(WORK, "survivor"));
    let assignment = runner.claim(&gateway, &key);
    let under_way = UnderWay::start(project, "killed");

    let began = Instant::now();
    leader.kill();
    under_way.release();
    eventually("the claim to be given again", || runner.ask(&gateway, Some(&key)).answer().status == 200);
    eprintln!("work went on {:.1?} after the leader was killed", began.elapsed());
    assert_eq!(runner.ask(&gateway, Some(&key)).offer().as_ref(), Some(&assignment));
    finish(&run, &runner, &gateway, (&assignment, &key));
    under_way.ends_with_each_step_done_once();
}
