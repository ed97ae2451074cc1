mod tenants;

use std::{sync::Arc, time::Duration};

use remit_api::{
    Digest, Machine, PoolPods, Provider,
    protocol::{
        Assignment, Executor,
        machine::{Binding, RunnerClaim},
    },
    signing::PublicKey,
};
use remit_driver::Prospect;
use serde_json::json;
use tokio::time::Instant;

use super::{
    board::{AVOID_FOR, Board, Effect, Note},
    runner::{OFFLINE_AFTER, Poll, PollId, Record, pod_prefix},
};
use crate::tenancy::Tenants;

const NOTHING: [&str; 0] = [];

/// A board in an installation that allows two `anthropic` sessions.
struct Bench {
    board: Board,
    now: Instant,
}

fn key(number: u8) -> PublicKey {
    format!("ed25519:{number:064}").parse().unwrap()
}

fn binding(name: &str) -> Binding {
    Binding { namespace: "team".into(), name: name.into(), uid: name.into() }
}

fn machine() -> Machine {
    let grants = json!({"workflows": ["*"], "workers": ["model"]});
    serde_json::from_value(json!({"version": "", "platform": "", "capacity": 2, "grants": grants})).unwrap()
}

/// A pool, or a machine that is online and has room for two.
fn record(name: &str, spec: &str) -> Record {
    let is_machine = !spec.contains("pool");
    Record {
        binding: binding(name),
        generation: 1,
        labels: [].into(),
        spec: serde_saphyr::from_str(spec).ok(),
        key: is_machine.then(|| key(0)),
        paired_with: None,
        machine: is_machine.then(machine),
        was_online: is_machine,
    }
}

/// `RUN/NODE PROVIDER`, for any Runner unless ` in a pod` follows.
fn assignment(text: &str) -> Assignment {
    let [run, node, provider, ref rest @ ..] = text.split(['/', ' ']).collect::<Vec<_>>()[..] else { panic!("{text}") };
    let assignment = json!({
        "attempt": {"run": {"namespace": "team", "name": run, "uid": run}, "node": node, "number": 1},
        "placement": if rest.is_empty() { json!({"runner": {}}) } else { json!({}) },
        "idempotencyKey": "",
        "input": {},
        "contract": {},
        "work": {"model": {"provider": provider, "model": "m", "maxTurns": 1}},
        "allowance": {"tokens": 0, "costUsd": "0"},
    });
    serde_json::from_value(assignment).unwrap()
}

fn pod(pool: &str, number: u8) -> Executor {
    Executor { name: format!("pod/{}{number}", pod_prefix(&binding(pool))), key: key(number) }
}

fn on_machine(name: &str, number: u8) -> Executor {
    Executor { name: format!("runner/{name}"), key: key(number) }
}

impl Bench {
    fn restarted(records: impl IntoIterator<Item = Record>) -> Self {
        let mut bench =
            Self { board: Board::new([(Provider::Anthropic, 2)].into(), Tenants::default()), now: Instant::now() };
        bench.board.bind_all(records.into_iter().collect(), bench.now);
        bench
    }

    fn new(records: impl IntoIterator<Item = Record>) -> Self {
        let mut bench = Self::restarted(records);
        bench.board.recovered(Vec::new(), bench.now);
        bench
    }

    fn start(&mut self, attempts: &[&str]) -> &mut Self {
        for text in attempts {
            self.board.start(Arc::new(assignment(text)), None, self.now);
        }
        self
    }

    fn resume(&mut self, text: &str, holder: Executor) {
        self.board.start(Arc::new(assignment(text)), Some(holder), self.now);
    }

    fn stop(&mut self, path: &str) -> &mut Self {
        self.board.stop(&assignment(&format!("{path} openai")).attempt, self.now).unwrap();
        self
    }

    fn poll(&mut self, name: &str, number: u8) -> PollId {
        let claim = RunnerClaim { key: Some(key(number)), machine: machine() };
        self.board.hear(&binding(name), key(0), claim, self.now).unwrap();
        self.board.poll(&binding(name), Poll { executor: Some(on_machine(name, number)), generation: None }).unwrap()
    }

    fn ask(&mut self, name: &str, number: u8) -> &mut Self {
        self.poll(name, number);
        self
    }

    fn ask_as_pod(&mut self, pool: &str, executor: Executor, generation: i64) -> &mut Self {
        self.board.poll(&binding(pool), Poll { executor: Some(executor), generation: Some(generation) }).unwrap();
        self
    }

    fn waiting(&self, pool: &str) -> u32 {
        self.board.pools()[&binding(pool)].waiting
    }

    /// What the next round does, in words. A claim's note is left out, since its answer says the same.
    fn round(&mut self) -> Vec<String> {
        let words = |effect| match effect {
            Effect::Answer(_, Ok(Some((it, holder)))) => {
                Some(format!("{}/{} to {}", it.run.name, it.node, holder.name.split(['/', '-']).nth(1).unwrap()))
            }
            Effect::Answer(_, Ok(None)) => Some("ask again".to_owned()),
            Effect::Answer(_, Err(_)) => Some("refused".to_owned()),
            Effect::Tell(it, note) => {
                let said = match note {
                    Note::Queued(cause) => format!("queues: {cause}"),
                    Note::Stalled(cause) => format!("waits: {cause}"),
                    Note::Lost(cause) => format!("is lost: {cause}"),
                    Note::Barred(failure) => format!("fails: {}", failure.message),
                    Note::Launched => "gets a pod".to_owned(),
                    Note::Claimed(_) => return None,
                };
                Some(format!("{}/{} {said}", it.run.name, it.node))
            }
        };
        self.board.settle(self.now).into_iter().filter_map(words).collect()
    }
}

#[test]
fn says_once_which_condition_a_runner_fails() {
    let cases = [
        (Record { was_online: false, ..record("m", "{}") }, "it is offline"),
        (Record { machine: None, ..record("m", "{}") }, "no machine has connected as it"),
        (record("m", "{workflows: [other]}"), "it does not serve Workflow "),
        (record("m", "{drain: true}"), "it is draining"),
        (record("m", "{capacity: many}"), "its spec is malformed"),
        (record("m", "{capacity: 0}"), "it is full"),
        (record("m", "{sessions: {openai: 0}}"), "it is at its limit of 0 openai sessions"),
        (record("m", "{pool: {maxPods: 1}}"), "a pod is starting"),
    ];
    for (record, cause) in cases {
        let mut bench = Bench::new([record]);
        assert_eq!(bench.start(&["a/x openai"]).round(), [format!("a/x waits: m: {cause}")]);
        assert_eq!(bench.round(), NOTHING);
    }
}

#[test]
fn gives_no_more_than_the_least_of_its_limits() {
    for (spec, room) in [("{}", 2), ("{capacity: 1}", 1), ("{capacity: 9}", 2), ("{sessions: {openai: 1}}", 1)] {
        let mut bench = Bench::new([record("m", spec)]);
        let said = bench.start(&["a/x openai", "a/y openai", "a/z openai"]).ask("m", 1).ask("m", 2).ask("m", 3).round();
        assert_eq!(said.iter().filter(|it| it.ends_with("to m")).count(), room, "{spec}: {said:?}");
    }
}

#[test]
fn a_run_that_holds_less_goes_first() {
    let mut bench = Bench::new([record("m", "{}")]);
    bench.start(&["a/x openai", "a/y openai", "a/z openai"]).ask("m", 1);
    assert_eq!(bench.round(), ["a/x to m", "a/z waits: m: it is full"]);
    assert_eq!(bench.start(&["b/x openai"]).ask("m", 2).round(), ["b/x to m", "a/y waits: m: it is full"]);
    assert_eq!(bench.stop("b/x").ask("m", 3).round(), ["a/y to m"]);
}

#[test]
fn runs_take_turns_at_a_single_slot() {
    let mut bench = Bench::new([record("m", "{capacity: 1}")]);
    bench.start(&["a/x openai", "a/y openai", "b/x openai", "b/y openai", "c/x openai"]);
    for (number, next) in (1..).zip(["a/x", "b/x", "c/x", "a/y", "b/y"]) {
        assert_eq!(bench.ask("m", number).round()[0], format!("{next} to m"));
        bench.stop(next);
    }
}

#[test]
fn a_key_holds_one_attempt_and_a_withdrawn_poll_none() {
    let mut bench = Bench::new([record("m", "{}")]);
    let dropped = bench.poll("m", 9);
    bench.board.withdraw(&binding("m"), dropped);
    assert_eq!(bench.start(&["a/x openai", "a/y openai"]).round(), NOTHING);
    assert_eq!(bench.ask("m", 1).ask("m", 1).round(), ["a/x to m", "a/x to m"]);
    assert_eq!(bench.ask("m", 1).round(), ["a/x to m"]);
    assert_eq!(bench.ask("m", 2).round(), ["a/y to m"]);
}

#[test]
fn pods_and_runners_share_the_installations_sessions() {
    const QUEUES: &str = "queues: the installation is at its limit of 2 anthropic sessions";
    let mut bench = Bench::new([record("m", "{}")]);
    bench.start(&["a/x anthropic in a pod", "b/x anthropic", "c/x anthropic in a pod", "d/x anthropic"]).ask("m", 1);
    assert_eq!(bench.round(), ["a/x gets a pod", "b/x to m", &format!("c/x {QUEUES}"), &format!("d/x {QUEUES}")]);
    assert!(bench.board.holds_back(&assignment("c/x anthropic").attempt));
    assert_eq!(bench.start(&["e/x openai"]).ask("m", 2).round(), ["e/x to m"]);
    assert_eq!(bench.stop("b/x").round(), ["c/x gets a pod"]);

    bench.now += OFFLINE_AFTER;
    assert_eq!(bench.round(), ["d/x waits: m: it is offline"]);
}

#[test]
fn after_a_restart_nothing_is_let_go_until_all_that_is_held_has_come() {
    let mut bench = Bench::restarted([record("m", "{}"), record("p", "{pool: {maxPods: 1}}")]);
    assert_eq!(bench.start(&["a/x anthropic in a pod", "a/y openai"]).ask("m", 1).round(), NOTHING);
    bench.resume("b/x anthropic", on_machine("m", 1));
    bench.resume("b/y anthropic", pod("p", 2));
    bench.resume("b/z openai", on_machine("gone", 3));
    bench.board.recovered(Vec::new(), bench.now);
    let queues = "a/x queues: the installation is at its limit of 2 anthropic sessions";
    assert_eq!(bench.round(), ["b/z is lost: its RunnerBinding was deleted", "b/x to m", queues]);
    assert_eq!(bench.board.pools()[&binding("p")].held.len(), 1);
}

#[test]
fn only_deleting_and_pairing_again_lose_what_a_machine_holds() {
    let next = || Record { key: Some(key(7)), ..record("m", "{}") };
    let cases: [(_, &[&str]); 5] = [
        (None, &["a/x is lost: RunnerBinding m was deleted", "refused"]),
        (
            Some(Record { binding: Binding { uid: "new".into(), ..binding("m") }, ..next() }),
            &["a/x is lost: RunnerBinding m was deleted", "refused"],
        ),
        (
            Some(Record { paired_with: Some(Digest::of(b"")), ..next() }),
            &["a/x is lost: RunnerBinding m was paired with another machine", "refused"],
        ),
        (Some(next()), &["ask again"]),
        (Some(Record { spec: None, ..next() }), &["ask again"]),
    ];
    for (now, expected) in cases {
        let mut bench = Bench::new([record("m", "{}")]);
        bench.start(&["a/x openai"]).ask("m", 1).round();
        bench.ask("m", 2);
        bench.board.bind_all(now.into_iter().collect(), bench.now);
        assert_eq!(bench.round(), expected);
        let claim = RunnerClaim { key: None, machine: machine() };
        assert!(bench.board.hear(&binding("m"), key(0), claim, bench.now).is_err());
    }
}

#[test]
fn the_machine_that_lost_a_claim_is_passed_over_for_a_while_if_there_is_another() {
    let after = |has_reported: bool, other: Record| {
        let mut bench = Bench::new([record("m", "{}"), other]);
        bench.start(&["a/x openai"]).ask("m", 1).round();
        if has_reported {
            bench.board.reported(&assignment("a/x openai").attempt, || None);
        }
        bench.stop("a/x").start(&["a/x openai"]).ask("m", 2);
        bench
    };
    assert_eq!(after(true, record("n", "{}")).round(), ["a/x to m"]);
    assert_eq!(after(false, record("n", "{drain: true}")).round(), ["a/x to m"]);
    assert_eq!(after(false, record("n", "{}")).ask("n", 3).round(), ["a/x to n"]);

    let mut bench = after(false, record("n", "{capacity: 0}"));
    assert_eq!(bench.round(), ["a/x waits: m: it lost the last attempt, so another is preferred; n: it is full"]);
    let pardon = bench.now + AVOID_FOR;
    bench.now += Duration::from_secs(10);
    bench.ask("m", 2).ask("n", 3);
    assert_eq!(bench.board.next_change(bench.now), Some(pardon));
    bench.now = pardon;
    assert_eq!(bench.round(), ["a/x to m", "a/x to m"]);
}

#[test]
fn waiting_work_counts_for_one_pool_and_passes_one_whose_pods_fail() {
    let mut bench = Bench::new([record("p", "{pool: {maxPods: 2}}"), record("q", "{pool: {maxPods: 1}}")]);
    bench.start(&["a/x openai"]).round();
    assert_eq!([bench.waiting("p"), bench.waiting("q")], [1, 0]);
    bench.board.report_pool(&binding("p"), PoolPods::default(), Some("no quota".into()));
    assert_eq!(bench.round(), ["a/x waits: p: no quota; q: a pod is starting"]);
    bench.start(&["a/y openai", "a/z openai"]).round();
    assert_eq!([bench.waiting("p"), bench.waiting("q")], [2, 1]);
}

#[test]
fn a_pod_holds_one_attempt_and_only_while_it_matches_its_pool() {
    let mut bench = Bench::new([Record { generation: 2, ..record("p", "{pool: {maxPods: 5}}") }]);
    bench.start(&["a/x openai", "a/y openai"]).round();
    assert_eq!(bench.ask_as_pod("p", pod("p", 1), 1).ask_as_pod("p", pod("p", 2), 0).round(), ["ask again"]);
    assert_eq!(bench.ask_as_pod("p", pod("other", 3), 2).round(), NOTHING);
    assert_eq!(bench.ask_as_pod("p", pod("p", 4), 2).round(), ["a/x to p"]);
    assert_eq!(bench.ask_as_pod("p", Executor { key: key(5), ..pod("p", 4) }, 2).round(), NOTHING);
    assert_eq!(bench.ask_as_pod("p", pod("p", 4), 0).round(), ["a/x to p"]);
}

#[test]
fn a_runner_is_kept_for_a_foreseen_attempt_and_hears_of_it_only_after_the_write() {
    let mut bench = Bench::new([record("m", "{}")]);
    let (x, taken) = (assignment("a/x openai"), Some(Prospect::Taken(on_machine("m", 1))));
    bench.ask("m", 1);
    assert_eq!(bench.board.foresee(&x, bench.now), taken);
    assert_eq!(bench.board.foresee(&x, bench.now), taken);
    assert_eq!(bench.start(&["b/y openai"]).ask("m", 1).round(), NOTHING);

    bench.resume("a/x openai", on_machine("m", 1));
    assert_eq!(bench.round(), ["a/x to m", "a/x to m"]);
}

#[test]
fn a_foreseen_attempt_that_never_starts_frees_its_runner() {
    let mut bench = Bench::new([record("m", "{}")]);
    bench.ask("m", 1).board.foresee(&assignment("a/x openai"), Instant::now()).unwrap();
    assert_eq!(bench.stop("a/x").start(&["b/y openai"]).round(), ["b/y to m"]);
}

#[test]
fn a_reported_attempt_makes_room_for_the_next_step_but_not_before_those_who_wait() {
    for others in [&[][..], &["b/y openai"]] {
        let mut bench = Bench::new([record("m", "{capacity: 1}")]);
        assert_eq!(bench.start(&["a/x openai"]).ask("m", 1).round(), ["a/x to m"]);
        bench.start(others).ask("m", 2).round();
        let (next, full) = (assignment("a/z openai"), Some(Prospect::Stalled("m: it is full".to_owned())));
        assert_eq!(bench.board.foresee(&next, bench.now), full);

        bench.board.reported(&assignment("a/x openai").attempt, || None);
        let expected = if others.is_empty() { Some(Prospect::Taken(on_machine("m", 2))) } else { full };
        assert_eq!(bench.board.foresee(&next, bench.now), expected);
    }
}
