//! A paired machine, as a process of its own.

#![cfg(target_os = "linux")]

mod formats;
mod gateway;
mod outages;
mod pairing;
mod policy;
mod releases;
mod shims;
mod work;

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Stdio,
};

use remit_runner::daemon::{Revoked, Runner, Served};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use self::gateway::Gateway;
use crate::support::{Trial, until};

/// All that is on a machine's PATH, so that no agent of the user's is found.
const PROGRAMS: [&str; 10] = ["bash", "cat", "cp", "cut", "env", "git", "ls", "sh", "sleep", "uname"];
const SHELL: &str = "version: 1\nworkflows: [nightly]\nworkers: [command, model]\ncommands: [[sh, '*']]\n";

/// Not a test: [`Machine::command`] starts this program again, to run this alone.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "it is the daemon of other tests"]
async fn process() {
    let Some(home) = env::var_os("DAEMON_UNDER_TEST") else { return };
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(false).init();
    let mut runner = Runner::new(home.as_ref()).unwrap();
    runner.program = env!("CARGO_BIN_EXE_remit-runner").into();
    if let Ok(script) = env::var("SERVE") {
        let (command, around) = (vec!["bash".to_owned(), "-c".to_owned(), script], Path::new(&home).parent().unwrap());
        runner.served = Served { programs: vec!["refund@1".to_owned()], command, readable: vec![around.join("data")] };
    }
    if env::var_os("EXAMINE").is_some() {
        return runner.examine().await.iter().for_each(|it| eprintln!("{:?} {}: {}", it.health, it.subject, it.detail));
    }
    if let Err(error) = runner.run().await {
        eprintln!("{error:#}");
        std::process::exit(if error.is::<Revoked>() { 3 } else { 1 });
    }
}

struct Machine {
    folder: TempDir,
    runner: Runner,
    gateway: Gateway,
}

impl Machine {
    async fn unpaired() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["bin", "home", "tmp", "data"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        for name in PROGRAMS {
            let found = env::split_paths(env!("PATH")).map(|folder| folder.join(name)).find(|it| it.exists());
            symlink(found.unwrap(), folder.path().join("bin").join(name)).unwrap();
        }
        Self { runner: Runner::new(&folder.path().join("state")).unwrap(), folder, gateway: Gateway::start().await }
    }

    /// Its policy allows `sh`, and what `more` says.
    async fn paired(more: &str) -> Self {
        let machine = Self::unpaired().await;
        machine.runner.join(&machine.gateway.invitation()).await.unwrap();
        machine.write_policy(&format!("{SHELL}{more}"));
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `DATA` stands for a folder of the owner's.
    fn write_policy(&self, text: &str) {
        fs::write(self.path("policy"), text.replace("DATA", self.path("data").to_str().unwrap())).unwrap();
        fs::rename(self.path("policy"), self.runner.policy_file()).unwrap();
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", "daemon::process", "--ignored", "--nocapture"]).kill_on_drop(true).env_clear();
        let variables = [
            ("DAEMON_UNDER_TEST", "state"),
            ("REMIT_HOME", "state"),
            ("PATH", "bin"),
            ("HOME", "home"),
            ("TMPDIR", "tmp"),
        ];
        command.envs(variables.map(|(name, folder)| (name, self.path(folder)))).stdout(Stdio::null());
        command
    }

    fn start(&self) -> Child {
        self.command().spawn().unwrap()
    }

    /// The exit code and the standard error of a daemon that ends by itself.
    async fn run_to_the_end(&self) -> (Option<i32>, String) {
        let output = self.command().output().await.unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }

    async fn examine(&self) -> String {
        String::from_utf8(self.command().env("EXAMINE", "1").output().await.unwrap().stderr).unwrap()
    }

    async fn until_idle(&self) {
        until(|| (self.runner.held().unwrap() == 0 && is_empty(&self.path("tmp"))).then_some(())).await;
    }

    /// Lets [`gated`] attempts go on.
    fn open_gate(&self) {
        fs::write(self.path("data/open"), "").unwrap();
    }
}

const DATA: &str = "folders: {my-data: DATA}\n";

/// Prints its process id, waits for [`Machine::open_gate`], and runs `script`. It needs [`DATA`].
fn gated(script: &str) -> Trial {
    let wait = r#"echo $$; until [ -e "$REMIT_FOLDER_MY_DATA/open" ]; do sleep 0.05; done"#;
    Trial::shell(&format!("{wait}\n{script}")).set("placement/runner/folders", ["my-data"])
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

fn signal(daemon: &Child, signal: Signal) {
    kill_process(Pid::from_raw(daemon.id().unwrap().cast_signed()).unwrap(), signal).unwrap();
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "{text}\nwanted: {words}");
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: anyhow::Result<T>, words: &str) {
    assert_has(&format!("{:#}", result.unwrap_err()), words);
}
