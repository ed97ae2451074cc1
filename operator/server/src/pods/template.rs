//! The pod for an attempt, and how to know it again.
//!
//! The kubelet expands `$(VAR)` in a container's command and environment, so nothing that a user wrote goes there:
//! the runner gets its work from the gateway.

use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{
        Capabilities, Container, EmptyDirVolumeSource, EnvVar, EnvVarSource, Pod, PodSecurityContext, PodSpec,
        ProjectedVolumeSource, SeccompProfile, SecretKeySelector, SecurityContext, ServiceAccountTokenProjection,
        Volume, VolumeMount, VolumeProjection,
    },
    apimachinery::pkg::{api::resource::Quantity, apis::meta::v1::OwnerReference},
};
use kube::{Resource as _, ResourceExt as _, api::ObjectMeta};
use remit_api::{
    SecretKeyRef, WorkflowRun,
    protocol::{Assignment, AttemptRef, Work, pod},
};
use serde_json::json;
use tokio::sync::watch;

use crate::config::{Config, Placement, RunnerImage};

/// As a label it holds the attempt's id, and marks the pods that the operator watches. As an annotation, the attempt.
pub const ATTEMPT: &str = "remit.dev/attempt";
const RUN: &str = "remit.dev/run";
const MAX_LABEL_BYTES: usize = 63;

const RUNNER: &str = "/usr/local/bin/remit-runner";
const BIN: Mount = Mount { volume: "remit-bin", path: "/remit/bin" };
const TOKEN: Mount = Mount { volume: "remit-token", path: "/remit/token" };
const WORK: Mount = Mount { volume: "remit-work", path: "/remit/work" };
/// The least that Kubernetes allows. The token serves only to claim.
const TOKEN_SECONDS: i64 = 600;

pub struct Template {
    gateway_url: String,
    authorities: watch::Receiver<String>,
    runner: RunnerImage,
    placement: Placement,
}

/// The same for the same attempt, so that a second create finds the first.
pub fn name_of(attempt: &AttemptRef) -> String {
    let run = format!("{:.42}", attempt.run.name).replace('.', "-");
    format!("{}-{}", run.trim_end_matches('-'), attempt.id())
}

/// The attempt that this pod was made for, if its namespace, name and owner all agree.
pub fn attempt_of(pod: &Pod) -> Option<AttemptRef> {
    let attempt: AttemptRef = serde_json::from_str(pod.annotations().get(ATTEMPT)?).ok()?;
    let owned = pod.owner_references().iter().any(|it| it.controller == Some(true) && it.uid == attempt.run.uid);
    (owned && pod.namespace()? == attempt.run.namespace && pod.name_any() == name_of(&attempt)).then_some(attempt)
}

impl Template {
    pub fn new(config: &Config, authorities: watch::Receiver<String>) -> Self {
        Self {
            gateway_url: format!("https://{}", config.host()),
            authorities,
            runner: config.runner.clone(),
            placement: config.attempts.clone(),
        }
    }

    pub fn pod(&self, assignment: &Assignment) -> Pod {
        let mut worker = self.container("worker", &[RUNNER, "pod"]);
        worker.env = Some(self.environment(assignment));
        let placement = self.placement.clone();
        let mut mounts = [vec![TOKEN.read_only(), WORK.writable()], placement.volume_mounts].concat();
        let mut volumes = [vec![token_volume(), WORK.empty_volume(placement.work_size)], placement.volumes].concat();
        let mut installer = None;
        if let Work::Command(work) = &assignment.work
            && let Some(image) = &work.image
        {
            let install = self.container("install-runner", &[RUNNER, "install", BIN.path]);
            installer = Some(vec![Container { volume_mounts: Some(vec![BIN.writable()]), ..install }]);
            worker.image = Some(image.clone());
            worker.image_pull_policy = None;
            worker.command = Some(vec![format!("{}/remit-runner", BIN.path), "pod".to_owned()]);
            mounts.push(BIN.read_only());
            volumes.push(BIN.empty_volume(None));
        }
        worker.volume_mounts = Some(mounts);

        let spec = PodSpec {
            init_containers: installer,
            containers: vec![worker],
            volumes: Some(volumes),
            restart_policy: Some("Never".to_owned()),
            service_account_name: placement.service_account_name,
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
        Pod { metadata: self.metadata(&assignment.attempt), spec: Some(spec), status: None }
    }

    /// None of the run's own labels is copied: a GitOps tool would take the pod for one of its objects.
    fn metadata(&self, attempt: &AttemptRef) -> ObjectMeta {
        let run = &attempt.run;
        let mut labels = self.placement.labels.clone();
        labels.insert("app.kubernetes.io/managed-by".to_owned(), "remit".to_owned());
        labels.insert(ATTEMPT.to_owned(), attempt.id());
        labels
            .insert(RUN.to_owned(), format!("{:.MAX_LABEL_BYTES$}", run.name).trim_end_matches(['-', '.']).to_owned());
        let mut annotations = self.placement.annotations.clone();
        annotations.insert(ATTEMPT.to_owned(), json!(attempt).to_string());
        ObjectMeta {
            namespace: Some(run.namespace.clone()),
            name: Some(name_of(attempt)),
            labels: Some(labels),
            annotations: Some(annotations),
            owner_references: Some(vec![owner(&run.name, &run.uid, true)]),
            ..ObjectMeta::default()
        }
    }

    fn container(&self, name: &str, command: &[&str]) -> Container {
        Container {
            name: name.to_owned(),
            image: Some(self.runner.image.clone()),
            image_pull_policy: self.runner.pull_policy.clone(),
            command: Some(command.iter().map(ToString::to_string).collect()),
            resources: self.placement.resources.clone(),
            termination_message_policy: Some("FallbackToLogsOnError".to_owned()),
            security_context: Some(SecurityContext {
                allow_privilege_escalation: Some(false),
                capabilities: Some(Capabilities { drop: Some(vec!["ALL".to_owned()]), add: None }),
                ..SecurityContext::default()
            }),
            ..Container::default()
        }
    }

    fn environment(&self, assignment: &Assignment) -> Vec<EnvVar> {
        let plain = [
            (pod::GATEWAY_URL, self.gateway_url.clone()),
            (pod::GATEWAY_CA, self.authorities.borrow().clone()),
            (pod::TOKEN_FILE, format!("{}/token", TOKEN.path)),
            (pod::WORK_DIR, WORK.path.to_owned()),
            (pod::POD_NAME, name_of(&assignment.attempt)),
        ];
        let mut secrets = BTreeMap::<String, SecretKeyRef>::new();
        for secret in assignment.secrets() {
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
        let plain = plain.map(|(name, value)| EnvVar { name: name.to_owned(), value: Some(value), value_from: None });
        self.placement.env.iter().cloned().chain(plain).chain(secrets).collect()
    }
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

/// The token names the pod, for an audience that the API server does not accept.
fn token_volume() -> Volume {
    let token = ServiceAccountTokenProjection {
        audience: Some(pod::AUDIENCE.to_owned()),
        expiration_seconds: Some(TOKEN_SECONDS),
        path: "token".to_owned(),
    };
    let sources = Some(vec![VolumeProjection { service_account_token: Some(token), ..VolumeProjection::default() }]);
    let projected = Some(ProjectedVolumeSource { sources, ..ProjectedVolumeSource::default() });
    Volume { name: TOKEN.volume.to_owned(), projected, ..Volume::default() }
}

struct Mount {
    volume: &'static str,
    path: &'static str,
}

impl Mount {
    fn empty_volume(&self, size_limit: Option<Quantity>) -> Volume {
        Volume {
            name: self.volume.to_owned(),
            empty_dir: Some(EmptyDirVolumeSource { size_limit, medium: None }),
            ..Volume::default()
        }
    }

    fn writable(&self) -> VolumeMount {
        VolumeMount { name: self.volume.to_owned(), mount_path: self.path.to_owned(), ..VolumeMount::default() }
    }

    fn read_only(&self) -> VolumeMount {
        VolumeMount { read_only: Some(true), ..self.writable() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn pod(run: &str, command: &Value) -> Pod {
        let config = json!({
            "namespace": "remit-system",
            "store": "/store",
            "runner": {"image": "runner:1", "pullPolicy": "Never"},
            "attempts": {
                "labels": {ATTEMPT: "theirs", "team": "a"},
                "nodeSelector": {"pool": "agents"},
                "serviceAccountName": "agents",
                "env": [{"name": "SSL_CERT_FILE", "value": "/ca/ca.crt"}],
                "volumes": [{"name": "ca", "configMap": {"name": "ca"}}],
                "volumeMounts": [{"name": "ca", "mountPath": "/ca"}],
                "workSize": "1Gi",
            },
        });
        let assignment = json!({
            "attempt": {"run": {"namespace": "team", "name": run, "uid": "u-1"}, "node": "each[2].review", "number": 1},
            "idempotencyKey": "k",
            "input": {"text": "$(INPUT)"},
            "contract": {},
            "work": {"command": command},
            "allowance": {"tokens": 0, "costUsd": "0"},
        });
        let template = Template::new(&serde_json::from_value(config).unwrap(), watch::channel("PEM".to_owned()).1);
        template.pod(&serde_json::from_value(assignment).unwrap())
    }

    #[test]
    fn holds_no_text_of_the_users_and_each_secret_once_by_reference() {
        let secret = |optional| json!({"secretKeyRef": {"name": "keys", "key": "api", "optional": optional}});
        let env = json!([
            {"name": "A", "value": "$(VALUE)"},
            {"name": "B", "valueFrom": secret(true)},
            {"name": "C", "valueFrom": secret(false)},
        ]);
        let pod = json!(pod("monday", &json!({"command": ["echo", "$(HOME)"], "env": env})));
        assert!(!pod.to_string().contains("$("), "{pod}");
        let env = pod["spec"]["containers"][0]["env"].as_array().unwrap();
        assert_eq!(env.iter().filter_map(|var| var.get("valueFrom")).collect::<Vec<_>>(), [&secret(false)]);
        assert_eq!(pod["spec"]["automountServiceAccountToken"], false);
    }

    #[test]
    fn injects_the_runner_into_another_image_only() {
        assert_eq!(pod("monday", &json!({})).spec.unwrap().init_containers, None);
        let spec = json!(pod("monday", &json!({"image": "python:3"})).spec);
        let (installer, worker) = (&spec["initContainers"][0], &spec["containers"][0]);
        assert_eq!([&installer["image"], &worker["image"]], ["runner:1", "python:3"]);
        assert_eq!(installer["command"], json!([RUNNER, "install", "/remit/bin"]));
        assert_eq!(worker["command"], json!(["/remit/bin/remit-runner", "pod"]));
        assert_eq!(installer["securityContext"], worker["securityContext"]);
    }

    #[test]
    fn takes_the_placement_but_keeps_its_own_label() {
        let pod = pod("monday", &json!({}));
        assert_eq!(pod.labels()["team"], "a");
        assert_eq!(pod.labels()[ATTEMPT], attempt_of(&pod).unwrap().id());
        let spec = json!(pod.spec);
        let (worker, volumes) = (&spec["containers"][0], &spec["volumes"]);
        assert_eq!([&spec["nodeSelector"]["pool"], &spec["serviceAccountName"]], ["agents", "agents"]);
        assert_eq!([&worker["env"][0]["value"], &worker["volumeMounts"][2]["mountPath"]], ["/ca/ca.crt", "/ca"]);
        assert_eq!([&volumes[1]["emptyDir"]["sizeLimit"], &volumes[2]["name"]], ["1Gi", "ca"]);
    }

    #[test]
    fn the_longest_run_name_gives_a_valid_name_and_label() {
        let pod = pod(&format!("{}.{}-{}", "a".repeat(41), "b".repeat(20), "c".repeat(190)), &json!({}));
        assert_eq!(pod.name_any(), format!("{}-{}", "a".repeat(41), pod.labels()[ATTEMPT]));
        assert_eq!(pod.labels()[RUN], format!("{}.{}", "a".repeat(41), "b".repeat(20)));
    }

    #[test]
    fn a_copy_with_another_namespace_name_or_owner_stands_for_no_attempt() {
        let changes: [fn(&mut ObjectMeta); 3] = [
            |it| it.namespace = Some("other".into()),
            |it| it.name = Some("copy".into()),
            |it| it.owner_references = Some(vec![owner("monday", "u-2", true)]),
        ];
        for change in changes {
            let mut pod = pod("monday", &json!({}));
            change(&mut pod.metadata);
            assert_eq!(attempt_of(&pod), None);
        }
    }
}
