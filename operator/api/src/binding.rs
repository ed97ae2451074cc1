//! The RunnerBinding resource.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use macro_rules_attribute::apply;

use crate::{
    Capability, Digest, Duration, NodePath, PodSettings, Provider, SecretKeyRef, WorkerKind, signing::PublicKey,
};

/// A paired machine or, with `pool`, warm pods. Nodes choose it by its name or labels, in `placement.runner`.
#[apply(record)]
#[derive(CustomResource, Default)]
#[kube(group = "remit.dev", version = "v1alpha1", kind = "RunnerBinding", namespaced, category = "remit")]
#[kube(shortname = "runner", status = "RunnerBindingStatus", derive = "PartialEq")]
#[kube(doc = "A paired machine, or a pool of warm pods, that takes attempts of this namespace's runs.")]
#[kube(printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"))]
#[kube(printcolumn(name = "Status", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].message"))]
#[kube(printcolumn(name = "Version", type_ = "string", json_path = ".status.machine.version", priority = 1))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
pub struct RunnerBindingSpec {
    /// The Workflows whose runs it may serve. Default: all.
    pub workflows: Vec<String>,
    /// The types of worker that it may run. Default: all, and effects too.
    pub workers: Vec<WorkerKind>,
    /// For a machine: the most attempts at once, from 1 to 1000, if that is less than its owner allows.
    pub capacity: Option<u32>,
    /// The most attempts at once that use each provider's models.
    pub sessions: BTreeMap<Provider, u32>,
    /// It finishes what it holds, and takes nothing new.
    pub drain: bool,
    /// For a machine: the code with which one may pair. `remit runner pair` writes it.
    pub pairing: Option<Pairing>,
    /// Makes it a pool of warm pods.
    pub pool: Option<Pool>,
}

/// A code that pairs one machine, in place of any earlier one.
#[apply(record)]
pub struct Pairing {
    /// The digest of the code.
    pub code_digest: Digest,
    /// When it stops counting.
    pub expires: Timestamp,
}

/// Pods that are started before their work comes.
#[apply(record)]
#[derive(Default)]
pub struct Pool {
    /// How many idle pods to keep, as far as `maxPods` allows. Default 0.
    pub min_idle: Option<u32>,
    /// The most pods, idle or not: from 1 to 1000.
    pub max_pods: u32,
    /// What its pods are like.
    pub template: Option<PoolTemplate>,
    /// A pod takes further attempts after its first. They are then not kept apart as well as by pods of their own.
    pub reuse: bool,
    /// How long after a pod is taken its replacement starts, unless work is waiting. Default 2s.
    pub refill_delay: Option<Duration>,
    /// How long a pod beyond `minIdle` stays idle before it is removed. Default 1m.
    pub idle_timeout: Option<Duration>,
}

/// A pool takes only attempts that would have had this very image and these very secrets in a pod of their own.
#[apply(record)]
#[derive(Default)]
pub struct PoolTemplate {
    /// The image, as workers name it. Default: the installation's for `worker`.
    pub image: Option<String>,
    /// The native agent whose default image it has. Default: none, and so the runner's image.
    pub worker: Option<WorkerKind>,
    /// The secrets that its runners hold.
    pub secrets: Vec<SecretKeyRef>,
    /// Resources and scheduling.
    pub pod: Option<PodSettings>,
}

/// How a machine or a pool stands.
#[apply(record)]
#[derive(Default)]
pub struct RunnerBindingStatus {
    /// The generation that this status describes.
    pub observed_generation: Option<i64>,
    /// Where a machine finds the gateway.
    pub gateway: Option<GatewayAddress>,
    /// The key of the machine that is paired.
    pub key: Option<PublicKey>,
    /// When that key came.
    pub key_since: Option<Timestamp>,
    /// The digest of the code that it was paired with, which is so used up.
    pub paired_with: Option<Digest>,
    /// What it last said of itself.
    pub machine: Option<Machine>,
    /// For a pool: its pods.
    pub pods: Option<PoolPods>,
    /// The attempts that it holds, a few seconds ago at most.
    pub claims: Vec<HeldAttempt>,
    /// Ready while its machine is connected or its pods can start; Reconciling until then; Stalled if it is invalid or its code has expired.
    pub conditions: Vec<Condition>,
}

/// The gateway, as seen from outside the cluster.
#[apply(record)]
pub struct GatewayAddress {
    /// Its URL, if the installation exposes it.
    pub url: Option<String>,
    /// The digest of the installation's public key, in its written form.
    pub fingerprint: Digest,
}

/// A pool's pods.
#[apply(record)]
#[derive(Copy, Default)]
pub struct PoolPods {
    /// Those that are not yet asking for work.
    pub starting: u32,
    /// Those that wait for work.
    pub idle: u32,
    /// Those that hold an attempt.
    pub busy: u32,
}

/// An attempt that a Runner holds.
#[apply(record)]
pub struct HeldAttempt {
    /// The WorkflowRun.
    pub run: String,
    /// The node's path.
    pub node: NodePath,
    /// The attempt's number.
    pub attempt: u32,
}

/// What a paired machine says of itself.
#[apply(record)]
#[derive(Default)]
pub struct Machine {
    /// The version of its Runner.
    pub version: String,
    /// Such as `linux-x86_64`.
    pub platform: String,
    /// The most attempts that its owner allows at once.
    pub capacity: u32,
    /// Its owner has asked it to take nothing new.
    pub draining: bool,
    /// What keeps its workers from its key. Unset if nothing does.
    pub isolation: Option<Isolation>,
    /// The native agents that it has found.
    pub agents: Vec<FoundAgent>,
    /// What its workers can be capable of.
    pub capabilities: Vec<Capability>,
    /// What its owner allows. The machine enforces this itself; here it only saves offers that would be refused.
    pub grants: Grants,
}

/// What keeps a machine's workers from speaking for it.
#[apply(keywords)]
pub enum Isolation {
    /// Every worker is confined by the kernel.
    Landlock,
}

/// A native agent on a machine.
#[apply(record)]
pub struct FoundAgent {
    /// Its type of worker.
    #[serde(rename = "type")]
    pub kind: WorkerKind,
    /// Its version, as it gives it.
    pub version: String,
}

/// What a machine's owner allows. An empty list allows nothing, and `*` anything.
#[apply(record)]
#[derive(Default)]
pub struct Grants {
    /// Workflows, by name.
    pub workflows: Vec<String>,
    /// AgentRoles, by name. A task, a `prompt` and an effect have none.
    pub roles: Vec<String>,
    /// Types of worker.
    pub workers: Vec<WorkerKind>,
    /// Programs with their arguments, of commands, agents and MCP servers. A last `*` stands for any further ones.
    pub commands: Vec<Vec<String>>,
    /// The `program` nodes that it serves with a command of its own, as `NAME@VERSION`.
    pub programs: Vec<String>,
    /// The variables that a workflow may set for those programs.
    pub env: Vec<String>,
    /// The names of mapped folders.
    pub folders: Vec<String>,
    /// Hosts of repositories, models' endpoints, MCP servers, effects and workers' egress. A wildcard covers only a wildcard of a worker's egress.
    pub hosts: Vec<String>,
    /// Secrets, as `NAME/KEY`, that may only be a model's key or git's login, and so never reach a worker.
    pub keys: Vec<String>,
    /// Secrets, as `NAME/KEY`, for any use.
    pub secrets: Vec<String>,
    /// Agents may use the owner's own logins.
    pub login: bool,
    /// Effects may run.
    pub effects: bool,
    /// Workers may run with all of the owner's rights: a role's that is `unconfined`, and all where there is no Landlock.
    pub unconfined: bool,
}
