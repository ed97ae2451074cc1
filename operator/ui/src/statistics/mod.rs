//! What many runs of one workflow come to. Nothing here does I/O or reads a clock.

mod sample;

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date, tz::Offset};
use macro_rules_attribute::apply;
use remit_api::{FailureClass, Phase, Usd};

use self::sample::Fault;
pub use self::sample::Sample;

const MAX_FAILURES: usize = 20;

/// So many out of so many.
#[apply(view)]
#[derive(Default)]
pub struct Rate {
    /// Those of which it holds.
    count: u32,
    /// Those to which it applies.
    of: u32,
}

/// The runs of one workflow, or of one role alone.
#[apply(view)]
#[derive(Default)]
pub struct WorkflowStatistics {
    /// Its name.
    workflow: String,
    /// How many were created.
    runs: u32,
    /// Those that have ended.
    finished: u32,
    /// Those that succeeded.
    succeeded: u32,
    /// Those that failed.
    failed: u32,
    /// Those that were cancelled.
    cancelled: u32,
    /// Of the runs that have ended, those that succeeded with no failed node and no failed criterion.
    verified_completion: Rate,
    /// Of the runs that have ended after a retry, a repair or a supervisor's help, those that succeeded.
    recovery: Rate,
    /// Of all runs, those that needed a person other than at a gate.
    escalation: Rate,
    /// From start to end, of the runs that succeeded or failed.
    median_seconds: Option<f64>,
    /// The 95th percentile of the same.
    p95_seconds: Option<f64>,
    /// Decisions that have counted.
    decisions: u32,
    /// Nodes that wait for one.
    waiting: u32,
    /// From a gate's opening to its first Decision.
    median_review_seconds: Option<f64>,
    /// Dollars charged in all.
    cost_usd: Usd,
    /// Tokens charged in all.
    tokens: u64,
    /// The cost of all runs that have ended, over those that succeeded.
    cost_per_accepted_usd: Option<Usd>,
    /// What has gone wrong in more than one run, most often first.
    repeated_failures: Vec<RepeatedFailure>,
    /// Each day of the period, in UTC. A run counts on the day on which it was created.
    days: Vec<Day>,
}

/// One class of failure at one node.
#[apply(view)]
pub struct RepeatedFailure {
    /// Its path, without iterations.
    node: String,
    /// How it failed.
    class: FailureClass,
    /// In how many runs.
    runs: u32,
    /// That of one of them.
    message: String,
}

/// The runs that were created on one day.
#[apply(view)]
#[derive(Default)]
pub struct Day {
    /// The day, in UTC.
    date: Date,
    /// How many were created.
    runs: u32,
    /// Those that succeeded.
    succeeded: u32,
    /// Those that failed.
    failed: u32,
    /// Dollars charged for them.
    cost_usd: Usd,
    /// Tokens charged for them.
    tokens: u64,
    /// Decisions that have counted in them.
    decisions: u32,
}

/// The sum so far, which keeps no run.
#[derive(Default)]
pub struct Tally {
    totals: WorkflowStatistics,
    cost_of_finished: Usd,
    seconds: Vec<f64>,
    review_seconds: Vec<f64>,
    failures: BTreeMap<Fault, (u32, String)>,
    days: BTreeMap<Date, Day>,
}

pub fn day_of(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

impl Rate {
    fn add(&mut self, applies: bool, holds: bool) {
        self.of += u32::from(applies);
        self.count += u32::from(applies && holds);
    }
}

impl Tally {
    pub fn add(&mut self, run: &Sample) {
        let (totals, date) = (&mut self.totals, run.date);
        let (has_ended, succeeded) = (run.phase.is_finished(), run.phase == Phase::Succeeded);
        totals.finished += u32::from(has_ended);
        totals.cancelled += u32::from(run.phase == Phase::Cancelled);
        totals.waiting += run.waiting;
        totals.verified_completion.add(has_ended, succeeded && run.is_sound);
        totals.recovery.add(has_ended && run.has_recovered, succeeded);
        totals.escalation.add(true, run.has_escalated);
        if has_ended {
            self.cost_of_finished = self.cost_of_finished.saturating_add(run.cost);
        }
        self.seconds.extend(run.seconds);
        self.review_seconds.extend(&run.review_seconds);
        for (fault, message) in &run.faults {
            self.failures.entry(fault.clone()).or_insert_with(|| (0, message.clone())).0 += 1;
        }

        let day = self.days.entry(date).or_insert(Day { date, ..Day::default() });
        day.runs += 1;
        day.succeeded += u32::from(succeeded);
        day.failed += u32::from(run.phase == Phase::Failed);
        day.cost_usd = day.cost_usd.saturating_add(run.cost);
        day.tokens = day.tokens.saturating_add(run.tokens);
        day.decisions += run.decisions;
    }

    pub fn finish(mut self, workflow: String, first: Date, last: Date) -> WorkflowStatistics {
        let dates = first.series(jiff::Span::new().days(1)).take_while(|date| *date <= last);
        let days: Vec<_> =
            dates.map(|date| self.days.remove(&date).unwrap_or(Day { date, ..Day::default() })).collect();
        let sum = |part: fn(&Day) -> u32| days.iter().map(part).sum::<u32>();
        let succeeded = sum(|day| day.succeeded);
        let repeated = self.failures.into_iter().filter(|(_, (runs, _))| *runs > 1);
        let mut repeated_failures: Vec<_> =
            repeated.map(|((node, class), (runs, message))| RepeatedFailure { node, class, runs, message }).collect();
        repeated_failures.sort_by_key(|failure| std::cmp::Reverse(failure.runs));
        repeated_failures.truncate(MAX_FAILURES);
        WorkflowStatistics {
            workflow,
            runs: sum(|day| day.runs),
            succeeded,
            failed: sum(|day| day.failed),
            decisions: sum(|day| day.decisions),
            median_seconds: percentile(&mut self.seconds, 50),
            p95_seconds: percentile(&mut self.seconds, 95),
            median_review_seconds: percentile(&mut self.review_seconds, 50),
            cost_usd: days.iter().map(|day| day.cost_usd).fold(Usd::default(), Usd::saturating_add),
            tokens: days.iter().map(|day| day.tokens).fold(0, u64::saturating_add),
            cost_per_accepted_usd: self
                .cost_of_finished
                .as_micros()
                .checked_div(succeeded.into())
                .map(Usd::from_micros),
            repeated_failures,
            days,
            ..self.totals
        }
    }
}

/// By nearest rank.
fn percentile(values: &mut [f64], percent: usize) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get((values.len() * percent).div_ceil(100).checked_sub(1)?).copied()
}

#[cfg(test)]
mod tests {
    use remit_api::WorkflowRun;
    use serde_json::{Value, json};

    use super::*;

    fn run(phase: &str, day: u8, minutes: u8, usage: &Value, nodes: &Value) -> WorkflowRun {
        let at = |minute: u8| format!("2026-03-0{day}T23:{minute:02}:00Z");
        let status =
            json!({"phase": phase, "startedAt": at(0), "finishedAt": at(minutes), "usage": usage, "nodes": nodes});
        let metadata = json!({"creationTimestamp": at(0)});
        serde_json::from_value(json!({"metadata": metadata, "spec": {}, "status": status})).unwrap()
    }

    fn sum(runs: &[WorkflowRun]) -> Value {
        let mut tally = Tally::default();
        for run in runs {
            tally.add(&Sample::of(run));
        }
        json!(tally.finish("flow".into(), Date::constant(2026, 3, 1), Date::constant(2026, 3, 3)))
    }

    fn node(mut fields: Value) -> Value {
        fields["name"] = fields.get("name").cloned().unwrap_or("a".into());
        fields["phase"] = fields.get("phase").cloned().unwrap_or("Succeeded".into());
        fields
    }

    fn decided(action: &str) -> Value {
        json!([{"action": action, "by": "ann", "authenticated": true, "time": "2026-03-01T23:02:00Z"}])
    }

    #[test]
    fn each_run_counts_in_the_rates_that_apply_to_it() {
        let waits = |reason| json!({"waiting": {"reason": reason, "message": "", "actions": ["Reject"]}});
        let cases = [
            ("Succeeded", 0, json!({"decisions": decided("Approve")}), "1/1 0/0 0/1"),
            ("Succeeded", 2, json!({"attempts": 3, "decisions": decided("Retry")}), "1/1 1/1 1/1"),
            ("Succeeded", 0, json!({"phase": "Failed"}), "0/1 0/0 0/1"),
            ("Succeeded", 0, json!({"criteria": [{"name": "c", "passed": false}]}), "0/1 0/0 0/1"),
            ("Succeeded", 0, json!({"phase": "Skipped", "skipReason": "SkippedByDecision"}), "0/1 0/0 0/1"),
            ("Failed", 1, json!({"attempts": 2, "decisions": decided("Reject")}), "0/1 0/1 1/1"),
            ("Failed", 0, json!({"decisions": decided("Reject")}), "0/1 0/0 0/1"),
            ("DeadLettered", 1, waits("DeadLetter"), "0/0 0/0 1/1"),
            ("AwaitingApproval", 0, waits("Approval"), "0/0 0/0 0/1"),
        ];
        for (phase, recoveries, fields, expected) in cases {
            let sum = sum(&[run(phase, 1, 1, &json!({"recoveries": recoveries}), &json!([node(fields.clone())]))]);
            let rates = ["verifiedCompletion", "recovery", "escalation"];
            let rates = rates.map(|rate| format!("{}/{}", sum[rate]["count"], sum[rate]["of"]));
            assert_eq!(rates.join(" "), expected, "{phase} {fields}");
        }
    }

    #[test]
    fn adds_up_time_cost_and_what_fails_again() {
        let broke = |name| node(json!({"name": name, "failure": {"class": "Tests", "message": "red"}}));
        let gate = node(json!({"startedAt": "2026-03-01T23:00:30Z", "decisions": decided("Approve")}));
        let sum = sum(&[
            run("Succeeded", 1, 3, &json!({"costUsd": "1.50", "tokens": 7}), &json!([gate, broke("each[0].test")])),
            run("Failed", 1, 1, &json!({"costUsd": "0.50"}), &json!([broke("each[1].test"), broke("each[2].test")])),
            run("Succeeded", 3, 9, &json!({"costUsd": "1"}), &json!([broke("once")])),
            run("Running", 3, 59, &json!({"costUsd": "4"}), &json!([])),
        ]);
        let expected = json!({
            "runs": 4, "finished": 3, "succeeded": 2, "failed": 1, "decisions": 1, "tokens": 7, "costUsd": "7.00",
            "costPerAcceptedUsd": "1.50", "medianSeconds": 180.0, "p95Seconds": 540.0, "medianReviewSeconds": 90.0,
            "repeatedFailures": [{"node": "each.test", "class": "Tests", "runs": 2, "message": "red"}],
        });
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(sum[field], *value, "{field}");
        }
        assert_eq!([0, 1, 2].map(|day| sum["days"][day]["runs"].as_u64().unwrap()), [2, 0, 2]);
    }
}
