//! A release-candidate zone: its GitOps repository, its Application, and a server of the version that is deployed.
//! The test plays Argo CD.

use std::sync::{Arc, Mutex};

use axum::{Router, routing::get};
use jiff::Timestamp;
use remit_tests::git::{Bare, GitServer};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::support::{Project, RUNTIME, host, operator};

const FILE: &str = "rc/kustomization.yaml";
const KUSTOMIZATION: &str = "images:\n  - name: app\n    newTag: main # remit-candidate\n";
/// One white pixel. The node has no browser.
const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";
/// As Argo CD's own, it has no subresource for its status.
const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Application, plural: applications}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

pub struct Zone<'p> {
    pub git: GitServer,
    project: &'p Project,
    port: u16,
    deployment: Arc<Mutex<Deployment>>,
}

#[derive(Default)]
struct Deployment {
    version: String,
    /// The version that answered each request.
    served: Vec<String>,
}

impl<'p> Zone<'p> {
    pub fn open(project: &'p Project, app: Bare) -> Self {
        let git = RUNTIME.block_on(GitServer::start("0.0.0.0:0")).unwrap();
        git.repository.commit("main", &[(FILE, KUSTOMIZATION)]).unwrap();
        project.admin.apply(CRD).ok();
        project.admin.kubectl("wait crd/applications.argoproj.io --for condition=Established --timeout 2m").ok();
        let_remit_watch(project);

        let deployment = Arc::<Mutex<Deployment>>::default();
        let shared = deployment.clone();
        let home = move || async move {
            let Deployment { version, served } = &mut *shared.lock().unwrap();
            served.push(version.clone());
            app.git(&["show", &format!("{version}:greeting")]).unwrap()
        };
        let listener = RUNTIME.block_on(TcpListener::bind("0.0.0.0:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        RUNTIME.spawn(async move { axum::serve(listener, Router::new().route("/", get(home))).await });

        let zone = Self { git, project, port, deployment };
        zone.sync();
        zone
    }

    /// Deploys the version that the GitOps repository pins now, and gives it.
    pub fn sync(&self) -> String {
        let revision = self.git.repository.tip("main").unwrap();
        let pinned = self.git.repository.git(&["show", &format!("{revision}:{FILE}")]).unwrap();
        let pinned: Value = serde_saphyr::from_str(&pinned).unwrap();
        let version = pinned["images"][0]["newTag"].as_str().unwrap().to_owned();
        self.deployment.lock().unwrap().version.clone_from(&version);
        let application = json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"name": "app-rc"},
            "status": {
                "sync": {"status": "Synced", "revision": revision},
                "health": {"status": "Healthy"},
                "operationState": {"phase": "Succeeded", "startedAt": Timestamp::now()},
            },
        });
        self.project.admin.apply(&application.to_string()).ok();
        version
    }

    /// The repository's `.remit/e2e`.
    pub fn journey(&self) -> String {
        let request =
            format!(r#"exec 3<>/dev/tcp/{}/{}; printf "GET / HTTP/1.0\r\n\r\n" >&3; cat <&3"#, host(), self.port);
        format!(r#"bash -c '{request}' | grep Hello && echo {PNG} | base64 -d > "$SCREENSHOTS/home.png""#)
    }

    pub fn versions_served(&self) -> Vec<String> {
        self.deployment.lock().unwrap().served.clone()
    }
}

fn let_remit_watch(project: &Project) {
    let watcher = format!("system:serviceaccount:{}:remit-watcher", project.namespace);
    project.admin.kubectl("create serviceaccount remit-watcher").ok();
    for (user, verbs, resource) in
        [(&*watcher, "list,watch", "applications.argoproj.io"), (operator::USER, "impersonate", "serviceaccounts")]
    {
        project.admin.kubectl(&format!("create role {resource} --verb {verbs} --resource {resource}")).ok();
        project.admin.kubectl(&format!("create rolebinding {resource} --role {resource} --user {user}")).ok();
    }
}
