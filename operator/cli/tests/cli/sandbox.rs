//! A machine of its own for each test, and what a command printed there.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use remit_api::{NodeStatus, Phase, WorkflowRun, WorkflowRunStatus};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

/// Only a test that hangs waits this long.
const PATIENCE: Duration = Duration::from_mins(2);

/// Programs on the workers' `PATH`. `tally NAME` counts an execution, and `hold NAME` also stays until released.
const TOOLS: [(&str, &str); 2] = [
    ("tally", r#"echo "$1" >> "$HOME/tally""#),
    (
        "hold",
        r#"echo $$ > "$HOME/$1.pid"; tally "$1"; while [ -d "$HOME" ] && [ ! -e "$HOME/$1.go" ]; do sleep 0.05; done"#,
    ),
];

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        fs::create_dir(sandbox.path("tmp")).unwrap();
        // A shell writes them: a file that this process has open for writing could be busy for another test's child.
        for (name, script) in TOOLS {
            let install = r#"mkdir -p bin && printf '#!/bin/sh\n%s\n' "$2" > "bin/$1" && chmod +x "bin/$1""#;
            assert!(sandbox.program("sh").args(["-c", install, "sh", name, script]).status().unwrap().success());
        }
        sandbox
    }

    /// With `flow.yaml`, which holds the Workflow `flow`.
    pub fn with_workflow(spec: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("flow.yaml", resource("Workflow", "flow", spec));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).stdin(Stdio::null()).env_clear();
        command.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        command.env("HOME", self.0.path()).env("REMIT_HOME", self.path("state")).env("TMPDIR", self.path("tmp"));
        command.env("USER", "tester");
        command
    }

    /// `remit` with `words`, which are split at spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_remit"));
        command.args(words.split(' '));
        command
    }

    pub fn remit(&self, words: &str) -> Outcome {
        self.remit_with(words, &[])
    }

    pub fn remit_with(&self, words: &str, more: &[&str]) -> Outcome {
        Running::spawn(self.command(words).args(more)).finish()
    }

    pub fn spawn(&self, words: &str) -> Running {
        Running::spawn(&mut self.command(words))
    }

    /// The status of a run, with every node.
    pub fn status(&self, run: &str) -> Status {
        self.remit(&format!("get {run} --local --all-nodes -o json")).exits(0).status()
    }

    /// How often a worker has called `tally name` or `hold name`.
    pub fn executions(&self, name: &str) -> usize {
        fs::read_to_string(self.path("tally")).unwrap_or_default().lines().filter(|line| *line == name).count()
    }

    pub fn await_executions(&self, name: &str, count: usize) {
        until(&format!("{name} has run {count} times"), || self.executions(name) >= count);
    }

    pub fn release(&self, name: &str) {
        self.write(&format!("{name}.go"), "");
    }

    /// Waits for the end of the process that last called `hold name`.
    pub fn await_end_of(&self, name: &str) {
        let pid = self.read(&format!("{name}.pid"));
        until(&format!("{name} has ended"), || {
            // Where nothing reaps orphans, an ended one stays as a zombie.
            let state = fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
            let is_gone = rustix::process::test_kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap());
            is_gone.is_err() || state.contains(") Z ")
        });
    }
}

/// One document. `spec` may be indented as it suits the test.
pub fn resource(kind: &str, name: &str, spec: &str) -> String {
    let spec = spec.trim_start_matches('\n').trim_end().replace('\n', "\n  ");
    format!("---\napiVersion: remit.dev/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec:\n  {spec}\n")
}

pub fn example(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name)).unwrap()
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        sleep(Duration::from_millis(20));
    }
}

/// A command in the background, which is killed if the test ends first.
pub struct Running {
    child: Child,
    streams: TempDir,
}

impl Running {
    pub fn spawn(command: &mut Command) -> Self {
        let streams = TempDir::new().unwrap();
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| fs::File::create(streams.path().join(name)).unwrap());
        Self { child: command.stdout(stdout).stderr(stderr).spawn().unwrap(), streams }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn has_printed(&self, text: &str) -> bool {
        ["stdout", "stderr"].iter().any(|name| String::from_utf8_lossy(&self.stream(name)).contains(text))
    }

    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        until("the command has ended", || self.child.try_wait().unwrap().is_some());
        Outcome(Output {
            status: self.child.wait().unwrap(),
            stdout: self.stream("stdout"),
            stderr: self.stream("stderr"),
        })
    }

    pub fn stream(&self, name: &str) -> Vec<u8> {
        fs::read(self.streams.path().join(name)).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub struct Outcome(pub Output);

impl Outcome {
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.0.stdout).into_owned()
    }

    /// Both streams.
    pub fn text(&self) -> String {
        self.stdout() + &String::from_utf8_lossy(&self.0.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.0.status.code(), Some(code), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "{text:?} is not in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.text().contains(text), "{text:?} is in:\n{}", self.text());
        self
    }

    /// What `-o json` printed.
    #[track_caller]
    pub fn status(&self) -> Status {
        Status(serde_json::from_slice::<WorkflowRun>(&self.0.stdout).unwrap().status.unwrap())
    }

    /// The arguments of the first suggested command that begins with `remit {start}`.
    #[track_caller]
    pub fn suggestion(&self, start: &str) -> String {
        let text = self.text();
        let at = text.find(&format!("remit {start}")).unwrap_or_else(|| panic!("no `remit {start}` in:\n{text}"));
        text[at..].lines().next().unwrap().trim_start_matches("remit ").replace('\'', "")
    }
}

#[derive(Debug)]
pub struct Status(pub WorkflowRunStatus);

impl Status {
    #[track_caller]
    pub fn node(&self, path: &str) -> &NodeStatus {
        let node = self.0.nodes.iter().find(|node| node.name.as_str() == path);
        node.unwrap_or_else(|| panic!("no node {path} in {self:#?}"))
    }

    #[track_caller]
    pub fn phases<const N: usize>(&self, paths: [&str; N]) -> [Phase; N] {
        paths.map(|path| self.node(path).phase)
    }

    pub fn outputs(&self) -> Value {
        self.0.outputs.clone().unwrap_or_default().0
    }
}
