//! The ceilings of namespaces, and their turns.

use remit_api::{Usd, protocol::AttemptRef};

use super::*;
use crate::broker::shadows::{WIND_DOWN, Workers};

const AT_ONE: &str = "queues: the namespace is at its limit of 1 session";
const AT_TWO: &str = "queues: the installation is at its limit of 2 anthropic sessions";
const RESERVED: &str = "queues: attempts ahead of it have reserved the rest of the namespace's $10.00 a day";

/// `RUN/NODE PROVIDER DOLLARS`, in a pod. A run's first letter is its namespace.
fn paid(text: &str) -> Assignment {
    let (text, dollars) = text.rsplit_once(' ').unwrap();
    let mut assignment = assignment(&format!("{text} in a pod"));
    (assignment.attempt.run.namespace, assignment.allowance.cost_usd) =
        (text[..1].to_owned(), dollars.parse().unwrap());
    assignment
}

fn id(path: &str) -> AttemptRef {
    paid(&format!("{path} openai 0")).attempt
}

impl Bench {
    fn recovering(ceilings: &str) -> Self {
        let mut bench = Self::restarted([]);
        bench.board.tenants = serde_saphyr::from_str(&format!("{{defaults: {ceilings}}}")).unwrap();
        bench.board.ledger.restore(serde_json::from_value(json!({"day": "2027-03-01", "namespaces": {}})).unwrap());
        bench
    }

    fn with(ceilings: &str) -> Self {
        let mut bench = Self::recovering(ceilings);
        bench.board.recovered(Vec::new(), bench.now);
        bench
    }

    fn submit(&mut self, attempts: &[&str]) -> &mut Self {
        for text in attempts {
            self.board.start(Arc::new(paid(text)), None, self.now);
        }
        self
    }

    /// Ends an attempt that has begun, with the cost that it reports, if it does.
    fn end(&mut self, path: &str, dollars: Option<u64>) -> &mut Self {
        self.board.hand_over(&id(path));
        if dollars.is_some() {
            self.board.reported(&id(path), || dollars.map(Usd::from_dollars));
        }
        self.board.stop(&id(path), self.now).unwrap();
        self
    }

    fn wind_down(&mut self) -> &mut Self {
        assert_eq!(self.board.next_change(self.now), Some(self.now + WIND_DOWN));
        self.now += WIND_DOWN;
        self
    }

    fn launched(&mut self) -> Vec<String> {
        self.round().iter().filter_map(|it| Some(it.strip_suffix(" gets a pod")?.to_owned())).collect()
    }
}

#[test]
fn a_namespace_at_its_limit_holds_up_no_other() {
    let mut bench = Bench::with("{maxSessions: 1}");
    bench.submit(&["a1/x openai 0", "a2/x openai 0", "b1/x openai 0"]);
    assert_eq!(bench.round(), ["a1/x gets a pod", &format!("a2/x {AT_ONE}"), "b1/x gets a pod"]);
    assert_eq!(bench.end("b1/x", Some(0)).round(), NOTHING);
    assert_eq!(bench.end("a1/x", Some(0)).round(), ["a2/x gets a pod"]);
}

#[test]
fn namespaces_take_turns_however_many_runs_each_has() {
    let mut bench = Bench::with("{}");
    let attempts = ["a1/x", "a2/x", "a3/x", "a4/x", "b1/x", "b1/y", "c1/x"].map(|it| format!("{it} anthropic 0"));
    assert_eq!(bench.submit(&attempts.each_ref().map(String::as_str)).launched(), ["a1/x", "b1/x"]);
    for (ended, next) in [("a1/x", "c1/x"), ("c1/x", "a2/x"), ("a2/x", "a3/x"), ("b1/x", "b1/y"), ("b1/y", "a4/x")] {
        assert_eq!(bench.end(ended, Some(0)).launched(), [next], "after {ended}");
    }
}

#[test]
fn a_worker_that_is_stopped_keeps_its_session_while_it_winds_down() {
    let mut bench = Bench::with("{maxSessions: 1}");
    bench.submit(&["a1/x openai 0", "a2/x openai 0", "a3/x openai 0"]).round();
    bench.board.stop(&id("a1/x"), bench.now);
    assert_eq!(bench.round(), ["a2/x gets a pod"], "the first had not begun");
    assert_eq!(bench.end("a2/x", None).round(), NOTHING);
    assert_eq!(bench.wind_down().round(), ["a3/x gets a pod"]);

    for spec in ["{capacity: 1}", "{sessions: {openai: 1}}"] {
        let mut bench = Bench::new([record("m", spec)]);
        bench.resume("a/x openai", on_machine("m", 1));
        bench.start(&["b/x openai"]).ask("m", 2).round();
        assert_eq!(bench.stop("a/x").round(), NOTHING, "{spec}");
        assert_eq!(bench.wind_down().round(), ["b/x to m"], "{spec}");
    }
}

#[test]
fn a_worker_whose_run_ended_during_an_outage_is_given_the_same_time() {
    for is_cancelled in [true, false] {
        let mut bench = Bench::recovering("{maxSessions: 1}");
        if is_cancelled {
            bench.board.stop(&id("a1/x"), bench.now);
        }
        bench.submit(&["a2/x openai 0"]);
        bench.board.recovered([id("a2/x")].into_iter().chain((!is_cancelled).then(|| id("a1/x"))).collect(), bench.now);
        assert_eq!(bench.round(), [format!("a2/x {AT_ONE}")]);
        assert_eq!(bench.wind_down().round(), ["a2/x gets a pod"]);
    }
}

#[test]
fn a_run_that_cannot_be_opened_counts_as_its_status_shows() {
    let nodes = json!([{"name": "x"}, {"name": "y"}, {"name": "z", "waiting": {"reason": "Executor"}}]);
    let workers = Workers::of(&json!({"usage": {"sessions": 3, "reservedTokens": 1}, "nodes": nodes}));
    assert_eq!(workers, Workers { count: 2, use_models: true });

    let mut bench = Bench::with("{maxSessions: 1}");
    bench.board.presume(id("a1/x").run, workers);
    bench.submit(&["b1/x anthropic 0", "c1/x openai 0", "a2/x openai 0"]);
    assert_eq!(bench.round(), [&format!("b1/x {AT_TWO}"), "c1/x gets a pod", &format!("a2/x {AT_ONE}")]);
    assert!(bench.board.holds_back(&id("a1/z")));
    bench.now += Duration::from_hours(1);
    assert_eq!(bench.round(), NOTHING);
    bench.board.shadows.lift(&id("a1/x").run, bench.now);
    assert_eq!(bench.wind_down().launched(), ["b1/x", "a2/x"]);
}

#[test]
fn reservations_count_and_a_cheaper_attempt_does_not_pass_one_that_waits_for_them() {
    let mut bench = Bench::with("{maxDailyCostUsd: '10'}");
    bench.submit(&["a1/x openai 6", "a2/x openai 6", "a3/x openai 1", "a4/x openai 0", "b1/x openai 10"]);
    let waiting = ["a2/x", "a3/x"].map(|it| format!("{it} {RESERVED}"));
    assert_eq!(bench.round(), ["a1/x gets a pod", &waiting[0], &waiting[1], "a4/x gets a pod", "b1/x gets a pod"]);
    assert_eq!(bench.end("a1/x", Some(3)).launched(), ["a2/x", "a3/x"]);
}

#[test]
fn what_does_not_fit_today_waits_for_tomorrow_and_what_never_fits_fails() {
    let mut bench = Bench::with("{maxDailyCostUsd: '10'}");
    bench.submit(&["a1/x openai 6"]).round();
    let said = bench.end("a1/x", None).submit(&["a2/x openai 5", "a3/x openai 11", "a4/x openai 4"]).round();
    assert_eq!(said[0], "a2/x queues: the namespace has less than $5.00 left of its $10.00 a day, until 00:00 UTC");
    assert!(said[1].starts_with("a3/x fails: its budget of $11.00 is more than the $10.00"), "{said:?}");
    assert_eq!(said[2], "a4/x gets a pod");
    bench.board.ledger.turn_to("2027-03-02T00:00:00Z".parse().unwrap());
    assert_eq!(bench.round(), ["a2/x gets a pod"]);
}

#[test]
fn paid_work_is_handed_over_only_once_its_reservation_is_saved() {
    let mut bench = Bench::with("{maxDailyCostUsd: '10'}");
    bench.submit(&["a1/x openai 6", "a1/y openai 0"]).round();
    assert_eq!(bench.board.hand_over(&id("a1/y")), None);
    let needed = bench.board.hand_over(&id("a1/x")).unwrap();
    assert!(!bench.board.ledger.has_saved(needed));

    bench.board.ledger_trouble = Some("no".to_owned());
    let said = bench.submit(&["a2/x openai 1"]).round();
    assert_eq!(said, ["a2/x queues: the namespace's daily spend cannot be recorded: no"]);
    let (revision, page) = bench.board.ledger.unsaved().unwrap();
    assert_eq!(json!(page)["namespaces"]["a"]["reserved"][id("a1/x").id()], "6.00");
    bench.board.ledger.saved(revision);
    assert!(bench.board.ledger.has_saved(needed));
    assert_eq!((bench.round(), bench.board.ledger.unsaved()), (Vec::new(), None));
}
