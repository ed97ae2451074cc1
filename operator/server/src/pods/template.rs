//! The pod for an attempt or a pool, and how to know an attempt's again.
//!
//! The kubelet expands `$(VAR)` in a container's command and environment, so nothing that a user wrote goes there:
//! the runner gets its work from the gateway.

mod volumes;

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{
        Capabilities, Container, EnvVar, EnvVarSource, Pod, PodSecurityContext, PodSpec, ResourceRequirements,
        SeccompProfile, SecretKeySelector, SecurityContext,
    },
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{Resource, ResourceExt as _, api::ObjectMeta};
use remit_api::{
    ClusterRule, Failure, FailureClass, PodSettings, PoolTemplate, SecretKeyRef, WorkerKind, WorkflowRun,
    protocol::{Assignment, AttemptRef, Work, pod},
};
use serde_json::json;
use tokio::sync::watch;

use self::volumes::{BIN, CLUSTER, TOKEN, WORK, cluster_volume, token_volume};
use super::account::Account;
use crate::config::{Config, Placement, RunnerImage};

/// As a label it holds the attempt's id, and marks the pods that the operator watches. As an annotation, the attempt.
pub const ATTEMPT: &str = "remit.dev/attempt";
/// The runner's container.
pub const WORKER: &str = "worker";
const RUN: &str = "remit.dev/run";
const MAX_LABEL_BYTES: usize = 63;

/// Any other resource may be a device of the node's.
const COMMON_RESOURCES: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

const RUNNER: &str = "/usr/local/bin/remit-runner";

#[derive(Clone)]
pub struct Template {
    gateway_url: String,
    authorities: watch::Receiver<String>,
    runner: RunnerImage,
    agent_images: BTreeMap<WorkerKind, String>,
    placement: Placement,
    cluster_rules: Vec<ClusterRule>,
}

/// What to create for one attempt.
pub struct Wanted {
    pub account: Option<Account>,
    pub pod: Pod,
}

/// What sets one pod apart from the others.
struct Particulars<'a> {
    metadata: ObjectMeta,
    /// The image to inject the runner into, if its own does not serve.
    image: Option<&'a String>,
    secrets: Vec<&'a SecretKeyRef>,
    settings: Option<&'a PodSettings>,
    /// For `remit-runner pod`.
    args: Option<Vec<String>>,
    /// It has a service account of its own name, and that account's token.
    has_account: bool,
}

/// The same for the same attempt, so that a second create finds the first.
pub fn name_of(attempt: &AttemptRef) -> String {
    let run = format!("{:.42}", attempt.run.name).replace('.', "-");
    format!("{}-{}", run.trim_end_matches('-'), attempt.id())
}

/// The attempt that this pod or account was made for, if its namespace, name and owner all agree.
pub fn attempt_of(object: &impl Resource) -> Option<AttemptRef> {
    let attempt: AttemptRef = serde_json::from_str(object.annotations().get(ATTEMPT)?).ok()?;
    let owned = object.owner_references().iter().any(|it| it.controller == Some(true) && it.uid == attempt.run.uid);
    (owned && object.namespace()? == attempt.run.namespace && object.name_any() == name_of(&attempt)).then_some(attempt)
}

impl Template {
    pub fn new(config: &Config, authorities: watch::Receiver<String>) -> Self {
        Self {
            gateway_url: format!("https://{}", config.host()),
            authorities,
            runner: config.runner.clone(),
            agent_images: config.agent_images.clone(),
            placement: config.attempts.clone(),
            cluster_rules: config.cluster_rules.clone(),
        }
    }

    /// Fails if this installation cannot run the attempt.
    pub fn wanted(&self, assignment: &Assignment) -> Result<Wanted, Failure> {
        let rules = &assignment.policy.cluster;
        let image = match &assignment.work {
            Work::Command(work) => work.image.as_ref(),
            Work::Model(work) => work.image.as_ref(),
            Work::Agent(work) => Some(self.agent_image(work.kind, work.image.as_ref())?),
            Work::Http(_) | Work::Publish(_) => None,
        };
        let pod = self.pod(Particulars {
            metadata: metadata(&assignment.attempt),
            image,
            secrets: assignment.secrets().into_iter().collect(),
            settings: assignment.placement.pod.as_ref(),
            args: None,
            has_account: !rules.is_empty(),
        });
        let account = (!rules.is_empty()).then(|| Account::new(pod.metadata.clone(), rules, &self.cluster_rules));
        Ok(Wanted { account: account.transpose()?, pod })
    }

    /// A pool's pod, whose runner gets `args`. Fails if this installation has no image for it.
    pub fn warm(&self, metadata: ObjectMeta, template: &PoolTemplate, args: Vec<String>) -> Result<Pod, Failure> {
        let image = match template.worker.filter(|kind| kind.is_native()) {
            Some(kind) => Some(self.agent_image(kind, template.image.as_ref())?),
            None => template.image.as_ref(),
        };
        let (secrets, settings) = (template.secrets.iter().collect(), template.pod.as_ref());
        Ok(self.pod(Particulars { metadata, image, secrets, settings, args: Some(args), has_account: false }))
    }

    fn agent_image<'a>(&'a self, kind: WorkerKind, named: Option<&'a String>) -> Result<&'a String, Failure> {
        named.or(self.agent_images.get(&kind)).ok_or_else(|| {
            let advice = format!("set the worker's image, or agentImages.{kind} in Remit's chart");
            Failure::new(FailureClass::Environment, format!("there is no image for {kind}: {advice}"))
        })
    }

    fn pod(&self, particulars: Particulars) -> Pod {
        let Particulars { mut metadata, image, secrets, settings, args, has_account } = particulars;
        let name = metadata.name.clone().unwrap_or_default();
        let mut placement = self.placement.clone();
        if let Some(settings) = settings {
            placement.annotations.extend(to_be_opened(settings));
            placement.add(settings.clone());
        }
        // None of the owner's labels is copied: a GitOps tool would take the pod for one of its objects.
        placement.labels.insert("app.kubernetes.io/managed-by".to_owned(), "remit".to_owned());
        metadata.labels = Some(merged(placement.labels, metadata.labels));
        metadata.annotations = Some(merged(placement.annotations, metadata.annotations));

        let container = |name, command| self.container(name, command, placement.resources.clone());
        let mut worker =
            Container { args, env: Some(self.environment(&name, &secrets)), ..container(WORKER, &[RUNNER, "pod"]) };
        let mut mounts = [vec![TOKEN.read_only(), WORK.writable()], placement.volume_mounts].concat();
        let mut volumes = [vec![token_volume(), WORK.empty_volume(placement.work_size)], placement.volumes].concat();
        let mut installer = None;
        if let Some(image) = image {
            let install = container("install-runner", &[RUNNER, "install", BIN.path]);
            installer = Some(vec![Container { volume_mounts: Some(vec![BIN.writable()]), ..install }]);
            worker.image = Some(image.clone());
            worker.image_pull_policy = None;
            worker.command = Some(vec![format!("{}/remit-runner", BIN.path), "pod".to_owned()]);
            mounts.push(BIN.read_only());
            volumes.push(BIN.empty_volume(None));
        }
        let mut service_account_name = placement.service_account_name;
        if has_account {
            service_account_name = Some(name);
            worker.env.get_or_insert_default().push(variable(pod::CLUSTER_DIR, CLUSTER.path.to_owned()));
            mounts.push(CLUSTER.read_only());
            volumes.push(cluster_volume());
        }
        worker.volume_mounts = Some(mounts);

        let spec = PodSpec {
            init_containers: installer,
            containers: vec![worker],
            volumes: Some(volumes),
            restart_policy: Some("Never".to_owned()),
            service_account_name,
            automount_service_account_token: Some(false),
            enable_service_links: Some(false),
            security_context: Some(PodSecurityContext {
                run_as_non_root: Some(true),
                run_as_user: placement.run_as_user,
                run_as_group: placement.run_as_user,
                seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".to_owned(), localhost_profile: None }),
                ..PodSecurityContext::default()
            }),
            node_selector: placement.node_selector,
            tolerations: placement.tolerations,
            affinity: placement.affinity,
            runtime_class_name: placement.runtime_class_name,
            priority_class_name: placement.priority_class_name,
            image_pull_secrets: placement.image_pull_secrets,
            ..PodSpec::default()
        };
        Pod { metadata, spec: Some(spec), status: None }
    }

    fn container(&self, name: &str, command: &[&str], resources: Option<ResourceRequirements>) -> Container {
        Container {
            name: name.to_owned(),
            image: Some(self.runner.image.clone()),
            image_pull_policy: self.runner.pull_policy.clone(),
            command: Some(command.iter().map(ToString::to_string).collect()),
            resources,
            termination_message_policy: Some("FallbackToLogsOnError".to_owned()),
            security_context: Some(SecurityContext {
                allow_privilege_escalation: Some(false),
                capabilities: Some(Capabilities { drop: Some(vec!["ALL".to_owned()]), add: None }),
                ..SecurityContext::default()
            }),
            ..Container::default()
        }
    }

    fn environment(&self, pod_name: &str, given: &[&SecretKeyRef]) -> Vec<EnvVar> {
        let plain = [
            (pod::GATEWAY_URL, self.gateway_url.clone()),
            (pod::GATEWAY_CA, self.authorities.borrow().clone()),
            (pod::TOKEN_FILE, format!("{}/token", TOKEN.path)),
            (pod::WORK_DIR, WORK.path.to_owned()),
            (pod::POD_NAME, pod_name.to_owned()),
        ];
        let mut secrets = BTreeMap::<String, SecretKeyRef>::new();
        for &secret in given {
            secrets.entry(secret.variable()).or_insert_with(|| secret.clone()).optional &= secret.optional;
        }
        let secrets = secrets.into_iter().map(|(variable, SecretKeyRef { name, key, optional })| {
            let secret_key_ref = Some(SecretKeySelector { name, key, optional: Some(optional) });
            EnvVar {
                name: variable,
                value: None,
                value_from: Some(EnvVarSource { secret_key_ref, ..EnvVarSource::default() }),
            }
        });
        let plain = plain.map(|(name, value)| variable(name, value));
        self.placement.env.iter().cloned().chain(plain).chain(secrets).collect()
    }
}

impl Placement {
    /// Lays a node's or a pool's settings over the installation's.
    fn add(&mut self, PodSettings { requests, limits, node_selector, tolerations }: PodSettings) {
        let resources = self.resources.get_or_insert_default();
        resources.requests.get_or_insert_default().extend(requests);
        resources.limits.get_or_insert_default().extend(limits);
        self.node_selector = Some(merged(node_selector, self.node_selector.take()));
        self.tolerations.get_or_insert_default().extend(tolerations);
    }
}

/// Annotations that list what an author asks for. The policy `remit-opened` holds each to its namesake on the Namespace.
fn to_be_opened(settings: &PodSettings) -> impl Iterator<Item = (String, String)> {
    let selectors = settings.node_selector.iter().map(|(label, value)| format!("{label}={value}"));
    // One with no key tolerates every taint.
    let taints = settings.tolerations.iter().map(|it| it.key.as_deref().filter(|key| !key.is_empty()).unwrap_or("*"));
    let resources = settings.requests.keys().chain(settings.limits.keys()).map(String::as_str);
    let lists = [
        ("node-selectors", selectors.collect::<Vec<_>>().join(",")),
        ("tolerations", taints.collect::<Vec<_>>().join(",")),
        ("resources", resources.filter(|it| !COMMON_RESOURCES.contains(it)).collect::<Vec<_>>().join(",")),
    ];
    lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(kind, list)| (format!("remit.dev/{kind}"), list))
}

fn merged(mut base: BTreeMap<String, String>, winners: Option<BTreeMap<String, String>>) -> BTreeMap<String, String> {
    base.extend(winners.into_iter().flatten());
    base
}

fn metadata(attempt: &AttemptRef) -> ObjectMeta {
    let run = &attempt.run;
    ObjectMeta {
        namespace: Some(run.namespace.clone()),
        name: Some(name_of(attempt)),
        labels: Some([(ATTEMPT.to_owned(), attempt.id()), (RUN.to_owned(), as_label(&run.name))].into()),
        annotations: Some([(ATTEMPT.to_owned(), json!(attempt).to_string())].into()),
        owner_references: Some(vec![owner(&run.name, &run.uid, true)]),
        ..ObjectMeta::default()
    }
}

/// As much of an object's name as a label can hold.
pub fn as_label(name: &str) -> String {
    format!("{name:.MAX_LABEL_BYTES$}").trim_end_matches(['-', '.']).to_owned()
}

/// A run, as the owner of something that goes when it goes.
pub fn owner(run: &str, uid: &str, controller: bool) -> OwnerReference {
    OwnerReference {
        api_version: WorkflowRun::api_version(&()).into(),
        kind: WorkflowRun::kind(&()).into(),
        name: run.to_owned(),
        uid: uid.to_owned(),
        controller: controller.then_some(true),
        block_owner_deletion: None,
    }
}

fn variable(name: &str, value: String) -> EnvVar {
    EnvVar { name: name.to_owned(), value: Some(value), value_from: None }
}

#[cfg(test)]
mod tests;
