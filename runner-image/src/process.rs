//! A program under a shim, of which nothing outlives the call.

use std::{fs::File, future::pending, io, os::fd::OwnedFd, process::ExitStatus, time::Duration};

use remit_api::{Failure, protocol::LogKind};
use rustix::process::Signal;
use tokio::{
    io::{AsyncRead, AsyncReadExt as _},
    process::{ChildStderr, ChildStdin, ChildStdout},
    time::timeout,
};

use crate::{
    job::{Job, OrEnvironment as _, stopped},
    log::Lines,
    policy::{Command, shim::Shim},
};

/// How long a program that is still at work has to heed a signal.
const GRACE: Duration = Duration::from_secs(5);
/// How long what a program left behind may hold its pipes open.
const LINGER: Duration = Duration::from_secs(1);
const MAX_TAIL: usize = 700;
const CONNECT: &str = "connect to the program";

/// Killed when dropped, so also when the attempt's future is.
pub struct Process {
    shim: Shim,
    stdout: Option<ChildStdout>,
    stderr: ChildStderr,
}

pub struct Exit {
    pub status: ExitStatus,
    /// The end of its standard error, fit for a failure's message.
    pub stderr: String,
}

impl Process {
    /// Starts a program with no input. Follow it with [`Self::wait`].
    pub async fn spawn(job: &Job, command: &Command) -> Result<Self, Failure> {
        let (process, stdout) = Self::start(job, command, File::open("/dev/null").or_environment(CONNECT)?).await?;
        Ok(Self { stdout: Some(stdout), ..process })
    }

    /// Starts a program whose input and output are the caller's. Follow it with [`Self::finish`].
    pub async fn interactive(job: &Job, command: &Command) -> Result<(Self, ChildStdin, ChildStdout), Failure> {
        let (theirs, ours) = io::pipe().or_environment(CONNECT)?;
        let stdin = ChildStdin::from_std(OwnedFd::from(ours).into()).or_environment(CONNECT)?;
        let (process, stdout) = Self::start(job, command, theirs).await?;
        Ok((process, stdin, stdout))
    }

    async fn start(job: &Job, command: &Command, input: impl Into<OwnedFd>) -> Result<(Self, ChildStdout), Failure> {
        let (stdout, output) = pipe_from_program(ChildStdout::from_std).or_environment(CONNECT)?;
        let (stderr, errors) = pipe_from_program(ChildStderr::from_std).or_environment(CONNECT)?;
        let shim = job.until_halted(Shim::start(job, command, [input.into(), output, errors])).await?;
        Ok((Self { shim, stdout: None, stderr }, stdout))
    }

    /// Logs its standard output and error as `kinds`, until it exits or the job is halted. A halt is an error.
    pub async fn wait(self, job: &Job, kinds: [LogKind; 2]) -> Result<Exit, Failure> {
        self.follow(job, kinds, Signal::TERM, pending()).await
    }

    /// Logs its standard error until it exits. If `end` or a halt comes sooner, it gets `first`, TERM and KILL in turn.
    ///
    /// Its standard output must be read meanwhile.
    pub async fn finish(self, job: &Job, first: Signal, end: impl Future<Output = ()>) -> Result<Exit, Failure> {
        self.follow(job, [LogKind::Stderr; 2], first, end).await
    }

    async fn follow(
        self,
        job: &Job,
        kinds: [LogKind; 2],
        first: Signal,
        end: impl Future<Output = ()>,
    ) -> Result<Exit, Failure> {
        let [mut stdout, mut stderr] = kinds.map(|kind| job.log.lines(kind));
        let read = async { tokio::join!(copy(self.stdout, &mut stdout), copy(Some(self.stderr), &mut stderr)) };
        let status = beside_pipes(see_out(self.shim, job, first, end), read, LINGER).await;
        stdout.finish();
        let stderr = job.scrub(&stderr.finish());
        let stderr = stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(MAX_TAIL))..].to_owned();
        Ok(Exit { status: status?, stderr })
    }
}

async fn see_out(
    mut shim: Shim,
    job: &Job,
    first: Signal,
    end: impl Future<Output = ()>,
) -> Result<ExitStatus, Failure> {
    let halted = tokio::select! {
        biased;
        _ = shim.wait() => return Ok(shim.release(&job.premises.spares).await),
        () = job.halt.cancelled() => true,
        () = end => false,
    };
    for signal in Some(first).filter(|first| *first != Signal::TERM).into_iter().chain([Signal::TERM]) {
        shim.signal(signal);
        if timeout(GRACE, shim.wait()).await.is_ok() {
            break;
        }
    }
    let status = shim.release(&job.premises.spares).await;
    if halted { Err(stopped()) } else { Ok(status) }
}

/// The runner's end of a new pipe, and the program's.
fn pipe_from_program<S: From<OwnedFd>, T>(adopt: fn(S) -> io::Result<T>) -> io::Result<(T, OwnedFd)> {
    let (ours, theirs) = io::pipe()?;
    Ok((adopt(OwnedFd::from(ours).into())?, theirs.into()))
}

/// Waits for a program's `exit`, and serves its `pipes` until they close, but for at most `linger` more.
pub async fn beside_pipes<T>(exit: impl Future<Output = T>, pipes: impl Future, linger: Duration) -> T {
    let (mut exit, mut pipes) = (Box::pin(exit), Box::pin(async { drop(pipes.await) }));
    tokio::select! {
        () = &mut pipes => exit.await,
        ended = &mut exit => {
            timeout(linger, pipes).await.ok();
            ended
        }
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
