//! What one release has stored, later ones must run on. What a later one has stored, this one must leave alone.
//!
//! `fixtures/v1` is all that one installation held, in the first formats. Never change those files.
//!
//! | File | Holds |
//! |---|---|
//! | `store/` | Its store |
//! | `runs.json` | Its WorkflowRuns: `refund`; `first` and its retries `second` and `third`; the live `frugal` and `main` |
//! | `key.der` | Its key, which was made for this and signs nothing else |
//! | `third.tar` | The bundle of `third` |
//! | `program.json` | Each request that the program of `refund` was given, with the step that it handed back |

mod newer;
mod older;
mod record;

use std::time::Duration;

use remit_api::{DecisionAction, FailureClass, OutputKind, Phase, protocol::Assignment};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::sleep;

use crate::harness::{Answer, World, settle};

const BASE: &str = "1111111111111111111111111111111111111111";

#[derive(Serialize, Deserialize)]
struct Activation {
    request: Value,
    step: Value,
}

/// An answer that meets the contract.
fn fitting(job: &Assignment) -> Answer {
    let verdict = job.contract.verdicts.first().map(|verdict| verdict.name.clone());
    let start = Answer { verdict, base: job.checkout.as_ref().map(|_| BASE.to_owned()), ..Answer::done() };
    let outputs = job.contract.outputs.iter().filter(|output| output.is_required());
    outputs.fold(start, |answer, it| answer.with(&it.name, if it.kind == OutputKind::Json { "200" } else { "text" }))
}

impl World {
    async fn rule(&self, run: &str, node: &str, action: DecisionAction) {
        self.decide(&self.decision(run, node, action), "ann").await.unwrap();
    }

    async fn suspend(&self, run: &str, suspend: bool) {
        self.edit(run, |spec| spec.suspend = suspend);
        self.wake(run);
        settle().await;
    }

    /// Hands in each step for the program of this run, and sees to its calls. Its effect fails once.
    async fn converse(&self, run: &str, steps: impl IntoIterator<Item = Value>) -> Vec<Activation> {
        let mut activations = Vec::new();
        for step in steps {
            for node in self.status(run).nodes {
                if node.phase == Phase::AwaitingApproval {
                    self.rule(run, node.name.as_str(), DecisionAction::Approve).await;
                } else if node.phase == Phase::DeadLettered {
                    // Only then does the journal show a retry that has been asked for, and has not begun.
                    self.suspend(run, true).await;
                    self.rule(run, node.name.as_str(), DecisionAction::Retry).await;
                    self.suspend(run, false).await;
                }
            }
            sleep(Duration::from_secs(2)).await;
            let calls: Vec<_> = self.objects().offers.keys().map(|it| it.node.to_string()).collect();
            for call in calls.iter().filter(|node| *node != "code") {
                let (runner, job) = self.claim(call).await;
                let fails = call.ends_with("pay") && job.attempt.number == 1;
                let answer = if fails { Answer::failed(FailureClass::Logic, "declined") } else { fitting(&job) };
                runner.report(&job, &answer).await.unwrap();
            }
            let (runner, job) = self.claim("code").await;
            runner.report(&job, &Answer::done().with("step", &step.to_string()).with("memo", "memo")).await.unwrap();
            activations.push(Activation { request: job.input.0, step });
        }
        activations
    }
}
