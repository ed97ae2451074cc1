//! Child processes that cannot hang a test or outlive it.

use std::{
    io::{Seek as _, Write as _},
    process::{Command, Stdio},
};

use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt as _, AsyncReadExt as _, BufReader},
    process::{Child, ChildStdout},
    time::{Instant, timeout_at},
};

use super::{PATIENCE, RUNTIME, assert_has};

pub struct Process {
    command: String,
    child: Child,
    stdout: BufReader<ChildStdout>,
    deadline: Instant,
}

#[must_use]
#[derive(Debug)]
pub struct Outcome {
    command: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    pub fn start(command: Command, input: &str) -> Self {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");

        let _runtime = RUNTIME.enter();
        let mut command = tokio::process::Command::from(command);
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start `{line}`: {error}"));
        let stdout = BufReader::new(child.stdout.take().unwrap());
        Self { command: line, child, stdout, deadline: Instant::now() + PATIENCE }
    }

    /// `None` once it has ended, or has had its time.
    pub fn next_line(&mut self) -> Option<String> {
        let mut line = String::new();
        let read = RUNTIME.block_on(async { timeout_at(self.deadline, self.stdout.read_line(&mut line)).await });
        (read.ok()?.unwrap() > 0).then_some(line)
    }

    #[track_caller]
    pub fn finish(self) -> Outcome {
        let Self { command, child, stdout: mut pipe, deadline } = self;
        let mut stdout = String::new();
        let ended = async { tokio::try_join!(child.wait_with_output(), pipe.read_to_string(&mut stdout)).unwrap().0 };
        let Ok(output) = RUNTIME.block_on(async { timeout_at(deadline, ended).await }) else {
            panic!("`{command}` did not end within {PATIENCE:?}");
        };
        Outcome { command, code: output.status.code(), stdout, stderr: String::from_utf8(output.stderr).unwrap() }
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let Self { command, stdout, stderr, .. } = &self;
        assert_eq!(self.code, Some(code), "`{command}` printed:\n{stdout}{stderr}");
        self
    }

    /// Its standard output, if it succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0).stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// It failed, and said each of these.
    #[track_caller]
    pub fn refused(self, parts: &[&str]) {
        assert_ne!(self.code, Some(0), "`{}` was not refused:\n{}", self.command, self.stdout);
        assert_has(&self.stderr, parts);
    }
}
