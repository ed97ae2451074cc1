//! A child program in a process group of its own, of which nothing outlives the call.

use std::{
    future::pending,
    io,
    os::unix::process::ExitStatusExt as _,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use remit_api::{Failure, FailureClass, protocol::LogKind};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::{
    io::{AsyncRead, AsyncReadExt as _},
    process::{Child, ChildStdin, ChildStdout, Command},
    time::timeout,
};

use crate::{
    job::{Job, OrEnvironment as _, stopped},
    log::Lines,
    policy::shim::{self, Report},
};

/// How long a program that is still at work has to heed a signal.
const GRACE: Duration = Duration::from_secs(5);
/// How long what a program left behind may hold its pipes open.
const LINGER: Duration = Duration::from_secs(1);
const MAX_TAIL: usize = 700;

/// A static program has this only if something names it. Without it, `Command` copies the whole runner with `fork` to
/// start a program in another folder.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
#[used]
static SPAWN_IN_FOLDER: unsafe extern "C" fn(
    *mut libc::posix_spawn_file_actions_t,
    *const libc::c_char,
) -> libc::c_int = libc::posix_spawn_file_actions_addchdir_np;

/// Killed when dropped, so also when the attempt's future is.
pub struct Process {
    child: Child,
    /// Also the id of its group.
    id: Pid,
    /// Whether the child is the shim, which can find what has left the group.
    is_shim: bool,
}

pub struct Exit {
    pub status: ExitStatus,
    /// The end of its standard error, fit for a failure's message.
    pub stderr: String,
}

impl Process {
    /// Starts a program with no input. Follow it with [`Self::wait`].
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::start(command.stdin(Stdio::null()))
    }

    /// Starts a program whose input and output are the caller's. Follow it with [`Self::finish`].
    pub fn interactive(command: &mut Command) -> Result<(Self, ChildStdin, ChildStdout), Failure> {
        let mut process = Self::start(command.stdin(Stdio::piped())).map_err(|error| not_spawned(&error))?;
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (stdin, stdout) = pipes.ok_or_else(|| not_spawned(&io::ErrorKind::BrokenPipe.into()))?;
        Ok((process, stdin, stdout))
    }

    fn start(command: &mut Command) -> io::Result<Self> {
        let is_shim = shim::is_run_by(command);
        if is_shim {
            shim::hold_back_loader_variables(command);
        }
        let child = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let id = child.id().and_then(|id| Pid::from_raw(id.cast_signed())).ok_or(io::ErrorKind::Other)?;
        Ok(Self { child, id, is_shim })
    }

    /// Logs its standard output and error as `kinds`, until it exits or the job is halted.
    ///
    /// A halt is an error, and so is a program that the shim did not start.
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
        mut self,
        job: &Job,
        kinds: [LogKind; 2],
        first: Signal,
        end: impl Future<Output = ()>,
    ) -> Result<Exit, Failure> {
        let [mut stdout, mut stderr] = kinds.map(|kind| job.log.lines(kind));
        let pipes = (self.child.stdout.take(), self.child.stderr.take());
        let read = async { tokio::join!(copy(pipes.0, &mut stdout), copy(pipes.1, &mut stderr)) };
        let status = beside_pipes(self.end(job, first, end), read, LINGER).await;
        self.signal(Signal::KILL);
        stdout.finish();
        let stderr = job.scrub(&stderr.finish());
        let stderr = stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(MAX_TAIL))..].to_owned();
        let status = status?;
        let report = if self.is_shim && !status.success() { Report::take(&job.folder, self.id).await } else { None };
        match report {
            None => Ok(Exit { status, stderr }),
            Some(Report::Died(status)) => Ok(Exit { status: ExitStatus::from_raw(status), stderr }),
            Some(Report::Refused(failure)) => Err(failure),
        }
    }

    async fn end(&mut self, job: &Job, first: Signal, end: impl Future<Output = ()>) -> Result<ExitStatus, Failure> {
        let halted = tokio::select! {
            biased;
            _ = self.child.wait() => false,
            () = job.halt.cancelled() => true,
            () = end => false,
        };
        for signal in Some(first).filter(|first| *first != Signal::TERM).into_iter().chain([Signal::TERM]) {
            self.signal(signal);
            if timeout(GRACE, self.child.wait()).await.is_ok() {
                break;
            }
        }
        if self.dismiss_shim() {
            timeout(GRACE, self.child.wait()).await.ok();
        }
        if self.child.id().is_some() {
            self.signal(Signal::KILL);
        }
        if halted { Err(stopped()) } else { self.child.wait().await.or_environment("wait for the program") }
    }

    /// Has the shim kill its whole tree, if there is one that still runs.
    fn dismiss_shim(&self) -> bool {
        let keeps_a_tree = cfg!(target_os = "linux") && self.is_shim && self.child.id().is_some();
        // The whole group is stopped if one of its members tries to read the terminal.
        keeps_a_tree && [Signal::HUP, Signal::CONT].into_iter().all(|signal| kill_process(self.id, signal).is_ok())
    }

    fn signal(&self, signal: Signal) {
        // It fails when nobody is left, which is the aim.
        kill_process_group(self.id, signal).ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.dismiss_shim() {
            self.signal(Signal::KILL);
        }
    }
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

/// What kept even the shim from starting. Only the arguments and the environment are the workflow's fault.
pub fn not_spawned(error: &io::Error) -> Failure {
    let class = match error.kind() {
        io::ErrorKind::InvalidInput | io::ErrorKind::ArgumentListTooLong => FailureClass::Logic,
        _ => FailureClass::Environment,
    };
    Failure::new(class, format!("cannot start the program: {error}"))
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
