//! An agent's standard output, which has one JSON message on each line.

use std::{os::unix::process::ExitStatusExt as _, time::Duration};

use remit_api::{Failure, FailureClass, protocol::LogKind};
use rustix::process::Signal;
use serde::de::DeserializeOwned;
use tokio::{
    io::{AsyncBufReadExt as _, AsyncReadExt as _, AsyncWriteExt as _, BufReader},
    process::ChildStdout,
};

use super::stage::Stage;
use crate::{
    job::Job,
    policy::Command,
    process::{Exit, Process, beside_pipes},
};

/// A message may hold a whole file, or an image.
const MAX_MESSAGE_BYTES: u64 = 32 << 20;
/// How long a process that has got away may hold the pipes open. The last message may still be in there.
const LINGER: Duration = Duration::from_secs(5);

pub struct Messages(BufReader<ChildStdout>);

impl Messages {
    pub fn new(stdout: ChildStdout) -> Self {
        Self(BufReader::new(stdout))
    }

    /// The next message, or `None` at the end. A line that is not a `T` goes to the log. Not safe to cancel.
    pub async fn next<T: DeserializeOwned>(&mut self, job: &Job) -> Option<T> {
        loop {
            // An agent that floods its pipe must not keep heartbeats and the timeout waiting.
            tokio::task::yield_now().await;
            let mut line = self.piece().await?;
            if !line.ends_with(b"\n") && line.len() as u64 == MAX_MESSAGE_BYTES {
                job.log.write(LogKind::Runner, "a message of the agent is left out, since it is larger than 32 MiB");
                while !line.ends_with(b"\n") {
                    line = self.piece().await?;
                }
            } else if let Ok(message) = serde_json::from_slice(&line) {
                return Some(message);
            } else {
                job.log.write(LogKind::Stdout, &String::from_utf8_lossy(&line));
            }
        }
    }

    async fn piece(&mut self) -> Option<Vec<u8>> {
        let mut piece = Vec::new();
        let count = (&mut self.0).take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut piece).await.ok()?;
        (count > 0).then_some(piece)
    }
}

/// Runs an agent that reads its prompt to the end, and then only talks.
pub async fn follow<T: DeserializeOwned>(
    stage: &Stage<'_>,
    command: &Command,
    prompt: &str,
    mut hear: impl FnMut(T),
) -> Result<Exit, Failure> {
    let (process, mut stdin, stdout) = Process::interactive(stage.job, command).await?;
    // If the agent does not read its prompt, its exit says why.
    let write = async move { stdin.write_all(prompt.as_bytes()).await.ok() };
    let read = async {
        let mut messages = Messages::new(stdout);
        while let Some(message) = messages.next(stage.job).await {
            hear(message);
        }
    };
    // Only after SIGINT does an agent still tell what it used.
    let exit = process.finish(stage.job, Signal::INT, stage.ended());
    beside_pipes(exit, async { tokio::join!(write, read) }, LINGER).await
}

/// The failure of an agent that ended without saying that its work was done, whatever its exit code.
pub fn unfinished(program: &str, Exit { status, stderr }: &Exit) -> Failure {
    let (class, ending) = match (status.code(), status.signal().unwrap_or_default()) {
        (Some(code), _) => (FailureClass::Logic, format!("exited with code {code}")),
        (None, signal) => (FailureClass::Environment, format!("died of signal {signal}")),
    };
    let colon = if stderr.is_empty() { "" } else { ": " };
    Failure::new(class, format!("{program} {ending} before it finished its work{colon}{stderr}"))
}
