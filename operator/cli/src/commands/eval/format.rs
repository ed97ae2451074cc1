//! A WorkflowEval, as it is written. A comment on a field is what an editor shows for it.

use std::{collections::BTreeMap, path::PathBuf};

use remit_api::{DecisionAction, Duration, Envelope, Json, Override, Phase};
use remit_client::testing::format::FailureSpec;
use schemars::JsonSchema;
use serde::Deserialize;

/// Two configurations, and the cases on which to compare them.
#[derive(Deserialize, JsonSchema)]
pub struct EvalSpec {
    /// What is in use now.
    pub baseline: ConfigurationSpec,
    /// What is to replace it.
    pub candidate: ConfigurationSpec,
    /// How often each configuration runs each case. Default 1.
    pub repeats: Option<usize>,
    /// Limits for each run, tighter than the Workflow's.
    pub envelope: Option<Envelope>,
    /// How much worse the candidate may be.
    #[serde(default)]
    pub tolerance: Tolerance,
    /// Checks of every case.
    #[serde(default)]
    pub checks: Vec<CheckSpec>,
    /// Decisions for the nodes on which a case has none.
    #[serde(default)]
    pub decisions: Vec<DecisionSpec>,
    /// By node: results for the effects to which a case gives none.
    #[serde(default)]
    pub effects: BTreeMap<String, EffectSpec>,
    /// The cases.
    pub cases: Vec<CaseSpec>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ConfigurationSpec {
    /// Manifests or folders, relative to this file. A later definition replaces an earlier one of its name.
    pub files: Vec<PathBuf>,
    /// The Workflow. Default: the only one that is no other's subworkflow.
    pub workflow: Option<String>,
    /// An AgentRole to run alone.
    pub role: Option<String>,
    /// Other workers, models or efforts, as in a WorkflowRun.
    #[serde(default)]
    pub overrides: Vec<Override>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tolerance {
    /// The fall in the share of runs that are accepted.
    pub acceptance: f64,
    /// The fall in the share of completed runs that pass their checks.
    pub quality: f64,
    /// The fall in the share of runs that complete.
    pub reliability: f64,
    /// The rise in the time of a run, as a fraction of the baseline's.
    pub time: f64,
    /// The rise in the cost of an accepted run, as a fraction of the baseline's.
    pub cost: f64,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { acceptance: 0.1, quality: 0.1, reliability: 0.1, time: 0.5, cost: 0.25 }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CaseSpec {
    /// Its name in the report.
    pub name: String,
    /// The run's input.
    pub input: Option<Json>,
    /// Any value for checks to read. Workers never see it.
    pub expected: Option<Json>,
    /// Where a run stands when it has completed. Default Succeeded.
    pub phase: Option<Phase>,
    /// Checks of this case alone.
    #[serde(default)]
    pub checks: Vec<CheckSpec>,
    /// What people decide. Each instance of a node takes those that name it, in order.
    #[serde(default)]
    pub decisions: Vec<DecisionSpec>,
    /// By node: the result that an effect is given, since none is performed.
    #[serde(default)]
    pub effects: BTreeMap<String, EffectSpec>,
}

/// Give `expression` or `command`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckSpec {
    /// Its name in the report.
    pub name: String,
    /// CEL over `input`, `expected`, `phase`, `verdict`, `outputs`, `nodes` and `effects`, which must be true.
    pub expression: Option<String>,
    /// A program and its arguments, which must exit with 0. It starts in a checkout of the run's commit.
    pub command: Option<Vec<String>>,
    /// For `command`: the path of the node whose commit is checked out. Default: the last to make or show one.
    pub commit_of: Option<String>,
    /// For `command`: the longest that it may take. Default 10m.
    pub timeout: Option<Duration>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct DecisionSpec {
    /// The node, as `review` for all of its instances or `each[2].review` for one.
    pub node: String,
    /// What to do.
    pub action: DecisionAction,
    /// Why.
    pub comment: Option<String>,
    /// As in a Decision.
    pub value: Option<Json>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct EffectSpec {
    /// Its outputs, by name.
    #[serde(default)]
    pub outputs: BTreeMap<String, Json>,
    /// Makes it fail.
    pub failure: Option<FailureSpec>,
}
