//! The runner's side of a shim.

use std::{
    io,
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::ExitStatusExt as _},
    },
    path::Path,
    process::{ExitStatus, Stdio},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use remit_api::Failure;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{process::Child, time::timeout};

use super::{
    Command, SUBCOMMAND,
    line::{Line, Report},
};
use crate::job::{Job, OrEnvironment as _};

/// How long a shim has to kill all that it keeps.
const GRACE: Duration = Duration::from_secs(5);

/// When it is dropped, the shim kills its program's whole tree, and ends.
pub struct Shim {
    child: Child,
    /// Also the id of its process group, which its program shares.
    id: Pid,
    line: Line,
    ending: Option<Ending>,
    is_signalled: bool,
}

#[derive(Clone, Copy)]
struct Ending {
    status: ExitStatus,
    is_clear: bool,
}

/// Shims that wait for another program, since to start one takes longer than many a program does. The default keeps none.
#[derive(Clone, Default)]
pub struct Spares {
    room: usize,
    idle: Arc<Mutex<Vec<Shim>>>,
}

impl Shim {
    /// Has a shim start `command`, with these as its standard input, output and error.
    pub async fn start(job: &Job, command: &Command, streams: [OwnedFd; 3]) -> Result<Self, Failure> {
        const ACTION: &str = "start the program";
        let mut shim = job.premises.spares.take().map_or_else(|| Self::new(&job.program), Ok).or_environment(ACTION)?;
        shim.line.send_streams(&streams).await.or_environment(ACTION)?;
        shim.line.send(command).await.or_environment(ACTION)?;
        // A shim that says nothing has been killed, perhaps by the program, which `wait` reports.
        match shim.line.receive().await {
            Some(Report::Refused(failure)) => Err(failure),
            _ => Ok(shim),
        }
    }

    fn new(program: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = tokio::process::Command::new(program);
        command.arg(SUBCOMMAND).env_clear().process_group(0).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        let child = command.spawn()?;
        let id = child.id().and_then(|id| Pid::from_raw(id.cast_signed())).ok_or(io::ErrorKind::Other)?;
        Ok(Self { child, id, line: Line::new(ours)?, ending: None, is_signalled: false })
    }

    /// Waits until the program and all that it started have ended. It may be cancelled, and called again.
    pub async fn wait(&mut self) -> ExitStatus {
        if let Some(ending) = self.ending {
            return ending.status;
        }
        let ending = match self.line.receive().await {
            Some(Report::Ended { status, is_clear }) => Ending { status: ExitStatus::from_raw(status), is_clear },
            // The shim has died, as of a signal that the program sent to its whole group.
            _ => Ending { status: self.child.wait().await.unwrap_or_else(|_| killed()), is_clear: false },
        };
        self.ending.insert(ending).status
    }

    /// Signals the program's group. The shim passes it on to whatever has left that.
    pub fn signal(&mut self, signal: Signal) {
        self.is_signalled = true;
        // It fails when nobody is left, which is the aim.
        kill_process_group(self.id, signal).ok();
    }

    /// Kills whatever still runs, and gives the program's status. Only a shim whose program ended unaided is kept.
    pub async fn release(mut self, spares: &Spares) -> ExitStatus {
        if let Some(Ending { status, is_clear: true }) = self.ending
            && !self.is_signalled
            && spares.has_room()
        {
            self.ending = None;
            spares.idle().push(self);
            return status;
        }
        self.line.hang_up().await;
        self.signal(Signal::CONT);
        let status = timeout(GRACE, self.wait()).await.unwrap_or_else(|_| killed());
        self.signal(Signal::KILL);
        self.child.wait().await.ok();
        status
    }
}

impl Drop for Shim {
    fn drop(&mut self) {
        // The whole group is stopped if one of its members tries to read the terminal.
        if self.child.id().is_some() {
            self.signal(Signal::CONT);
        }
    }
}

impl Spares {
    pub fn up_to(room: usize) -> Self {
        Self { room, idle: Arc::default() }
    }

    /// Ends those that wait.
    pub fn clear(&self) {
        self.idle().clear();
    }

    fn take(&self) -> Option<Shim> {
        let mut idle = self.idle();
        idle.retain_mut(|shim| matches!(shim.child.try_wait(), Ok(None)));
        idle.pop()
    }

    fn has_room(&self) -> bool {
        self.idle().len() < self.room
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Shim>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn killed() -> ExitStatus {
    ExitStatus::from_raw(Signal::KILL.as_raw())
}
