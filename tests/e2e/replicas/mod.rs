//! The store in a bucket, several replicas, and outages of what they stand on.

mod chart;
mod failover;
mod following;
mod opening;
mod outages;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
    thread,
    time::Instant,
};

use remit_api::Phase;

use crate::{
    runners::client::Gateway,
    support::{
        Project, Run,
        operator::{self, Replica},
    },
};

/// One test, since moving the release takes longer than most of its parts.
#[test]
#[ignore = "needs the test cluster"]
fn two_replicas_on_s3_lose_nothing_and_repeat_nothing() {
    let project = Project::alone();
    let gated = project.run("gated", "{nodes: [{name: gate, approval: {}}]}");
    gated.reaches(Phase::AwaitingApproval);
    operator::copy_to_s3(&project);
    let _s3 = operator::on_s3(&project, 2);
    let failed = Mutex::new(Vec::new());
    let play = |name: &'static str, part: fn(&Project)| {
        let began = Instant::now();
        if catch_unwind(AssertUnwindSafe(|| part(&project))).is_err() {
            failed.lock().unwrap().push(name);
        }
        eprintln!("{name}: {:.1?}", began.elapsed());
    };
    // The first spends its time in long polls.
    thread::scope(|scope| {
        scope.spawn(|| play("claims", following::of_twenty_runners_at_two_replicas_one_wins));
        play("opening", opening::a_wrong_setting_is_named_and_no_key_is);
        play("events", following::a_delivery_to_each_replica_starts_one_run);
        play("decisions", following::the_leader_stamps_a_decision_that_comes_to_a_follower);
    });
    play("artifacts", following::an_artifact_streams_through_both_and_is_seen_only_whole);
    play("following", following::a_follower_has_written_nothing_and_follows_a_new_certificate);
    play("store", outages::a_store_that_is_full_or_down_loses_nothing);
    play("API server", outages::a_restart_of_the_api_server_loses_nothing);
    failover::a_namespace_stays_at_its_ceiling_through(&project, || {
        play("clean stop", failover::a_leader_that_stops_hands_over);
        play("pause", failover::a_paused_leader_is_replaced_and_wakes_only_to_exit);
        play("crash", failover::a_killed_leader_loses_nothing);
    });
    assert_eq!(failed.into_inner().unwrap(), [""; 0]);
}

fn gateway_of(project: &Project, replica: &Replica) -> Gateway {
    Gateway::at(project, &format!("pod/{}", replica.name))
}

fn follower() -> Replica {
    operator::followers().remove(0)
}

/// A run of two steps, whose first worker has begun and is kept waiting.
struct UnderWay<'p> {
    project: &'p Project,
    run: Run<'p>,
}

impl<'p> UnderWay<'p> {
    fn start(project: &'p Project, name: &str) -> Self {
        let spec = "
            nodes:
              - {name: first, task: {command: [SHELL, visit NAME-1]}}
              - {name: second, task: {command: [SHELL, visit NAME-2]}}";
        project.witness.hold(&format!("{name}-1"));
        let run = project.run(name, &spec.replace("NAME", name));
        project.witness.await_visits(&format!("{name}-1"), 1);
        Self { project, run }
    }

    fn release(&self) {
        self.project.witness.release(&format!("{}-1", self.run.name));
    }

    #[track_caller]
    fn ends_with_each_step_done_once(self) {
        self.release();
        assert_eq!(self.run.reaches(Phase::Succeeded).recoveries(), 0);
        let (name, mut visits) = (&self.run.name, self.project.witness.visits());
        visits.retain(|visit| visit.starts_with(name));
        assert_eq!(visits, [format!("{name}-1"), format!("{name}-2")]);
    }
}
