//! A child program in a process group of its own, of which nothing outlives the call.

use std::{
    io,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use remit_api::{Failure, protocol::LogKind};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncRead, AsyncReadExt as _},
    process::{Child, Command},
    time::timeout,
};

use crate::{
    job::{Job, OrEnvironment as _, stopped},
    log::Lines,
};

/// The time between TERM and KILL for a program that is still at work.
const GRACE: Duration = Duration::from_secs(5);
/// How long what a program left behind may hold its pipes open.
const LINGER: Duration = Duration::from_secs(1);
const MAX_TAIL: usize = 700;

pub struct Process {
    child: Child,
    group: Group,
}

pub struct Exit {
    pub status: ExitStatus,
    /// The end of its standard error, fit for a failure's message.
    pub stderr: String,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let child =
            command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let group = Group(child.id().and_then(|id| Pid::from_raw(id.cast_signed())));
        Ok(Self { child, group })
    }

    /// Logs its standard output and error as `kinds`, until it exits or the job is halted.
    pub async fn wait(mut self, job: &Job, kinds: [LogKind; 2]) -> Result<Exit, Failure> {
        let [mut stdout, mut stderr] = kinds.map(|kind| job.log.lines(kind));
        let pipes = (self.child.stdout.take(), self.child.stderr.take());
        let read = async { tokio::join!(copy(pipes.0, &mut stdout), copy(pipes.1, &mut stderr)) };
        let status = {
            let (mut read, mut end) = (Box::pin(read), Box::pin(self.end(job)));
            tokio::select! {
                _ = &mut read => end.await,
                status = &mut end => {
                    timeout(LINGER, read).await.ok();
                    status
                }
            }
        };
        drop(self.group);
        stdout.finish();
        let stderr = job.scrub(&stderr.finish());
        let tail = &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(MAX_TAIL))..];
        Ok(Exit { status: status?, stderr: tail.to_owned() })
    }

    async fn end(&mut self, job: &Job) -> Result<ExitStatus, Failure> {
        let exited = job.halt.run_until_cancelled(self.child.wait()).await;
        self.group.signal(Signal::TERM);
        if let Some(status) = exited {
            return status.or_environment("wait for the program");
        }
        if timeout(GRACE, self.child.wait()).await.is_err() {
            self.group.signal(Signal::KILL);
        }
        Err(stopped())
    }
}

async fn copy(pipe: Option<impl AsyncRead + Unpin>, lines: &mut Lines<'_>) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; 16 << 10];
    while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
        lines.push(&buffer[..count]);
        // A program that floods its pipe must not keep heartbeats and the timeout waiting.
        tokio::task::yield_now().await;
    }
}

/// Killed when dropped, so also when the attempt's future is.
struct Group(Option<Pid>);

impl Group {
    fn signal(&self, signal: Signal) {
        if let Some(group) = self.0 {
            // It fails when nobody is left, which is the aim.
            kill_process_group(group, signal).ok();
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}
