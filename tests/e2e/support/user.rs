//! Someone at a terminal, with a kubeconfig for one namespace.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Outcome, Process, ROOT};

pub struct User {
    config: Value,
    home: TempDir,
}

/// The harness's own file. Neither `KUBECONFIG` nor its default is trusted to name a test cluster.
pub fn test_kubeconfig() -> PathBuf {
    let state = env::var_os("REMIT_CLUSTER_STATE").expect("there is no test cluster: use `tests/run cluster`");
    PathBuf::from(state).join("kubeconfig")
}

pub fn remit() -> PathBuf {
    let built = || env::current_exe().unwrap().ancestors().nth(2).unwrap().join("remit");
    env::var_os("REMIT_BIN").map_or_else(built, PathBuf::from)
}

impl User {
    pub(super) fn administrator(namespace: &str) -> Self {
        let mut view = Command::new("kubectl");
        view.args(["config", "view", "--flatten", "--minify", "-o", "json", "--kubeconfig"]).arg(test_kubeconfig());
        let mut config = Process::start(view, "").finish().json();
        config["contexts"][0]["context"]["namespace"] = json!(namespace);
        Self::new(config)
    }

    /// Someone whom the API server knows by this name and these groups.
    pub fn person(&self, name: &str, groups: &[&str]) -> Self {
        let mut config = self.config.clone();
        config["users"][0]["user"]["as"] = json!(name);
        config["users"][0]["user"]["as-groups"] = json!(groups);
        Self::new(config)
    }

    /// Whoever holds this token, and nothing else.
    pub fn bearer(&self, token: &str) -> Self {
        let mut config = self.config.clone();
        config["users"][0]["user"] = json!({"token": token.trim()});
        Self::new(config)
    }

    fn new(config: Value) -> Self {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("kubeconfig"), config.to_string()).unwrap();
        Self { config, home }
    }

    /// Runs kubectl with these words, which hold no spaces.
    #[track_caller]
    pub fn kubectl(&self, words: &str) -> Outcome {
        self.kubectl_with(words, "")
    }

    #[track_caller]
    pub fn kubectl_with(&self, words: &str, input: &str) -> Outcome {
        self.start_kubectl(&words.split_whitespace().collect::<Vec<_>>(), input).finish()
    }

    pub fn start_kubectl(&self, args: &[&str], input: &str) -> Process {
        let mut command = self.command("kubectl".into());
        command.args(args).env("KUBECACHEDIR", test_kubeconfig().with_file_name("kubectl"));
        Process::start(command, input)
    }

    #[track_caller]
    pub fn apply(&self, manifest: &str) -> Outcome {
        self.kubectl_with("apply -f -", manifest)
    }

    #[track_caller]
    pub fn create(&self, object: &Value) -> Outcome {
        self.kubectl_with("create -f - -o json", &object.to_string())
    }

    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        self.kubectl(&format!("get {what} -o json")).json()
    }

    #[track_caller]
    pub fn helm(&self, words: &str) -> Outcome {
        let mut command = self.command("helm".into());
        command.args(words.split_whitespace());
        Process::start(command, "").finish()
    }

    #[track_caller]
    pub fn remit(&self, args: &[&str]) -> Outcome {
        self.start_remit(args).finish()
    }

    pub fn start_remit(&self, args: &[&str]) -> Process {
        Process::start(self.remit_command(args), "")
    }

    pub fn remit_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(remit());
        command.args(args);
        command
    }

    /// Runs a script as a CI job does, with `remit` on its `PATH`.
    #[track_caller]
    pub fn bash(&self, script: &str, folder: &Path, variables: &[(String, String)]) -> Outcome {
        let path = format!("{}:{}", remit().parent().unwrap().display(), env::var("PATH").unwrap());
        let mut command = self.command("bash".into());
        command.args(["-eo", "pipefail", "-c", script]).current_dir(folder);
        command.env("PATH", path).envs(variables.iter().cloned());
        Process::start(command, "").finish()
    }

    /// A program that has their kubeconfig, and nothing else of the environment.
    pub fn command(&self, program: PathBuf) -> Command {
        let mut command = Command::new(program);
        command.current_dir(ROOT).env_clear().env("PATH", env::var_os("PATH").unwrap());
        command.env("HOME", self.home.path()).env("KUBECONFIG", self.home.path().join("kubeconfig"));
        command
    }
}
