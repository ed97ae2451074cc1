//! Keeps hold of all that a program starts.
//!
//! The shim is a subreaper, so a process that calls `setsid` or loses its parent is still its descendant. It shares the
//! program's process group, to which the runner sends INT and TERM; it passes those on to whatever has left the group.

use std::{
    collections::HashMap,
    fs, io,
    os::unix::process::ExitStatusExt as _,
    path::Path,
    pin::pin,
    process::{Child, ExitStatus},
    time::Duration,
};

use rustix::process::{Pid, Signal, WaitOptions, getpgrp, getpid, kill_process, wait, waitpid};
use tokio::{
    signal::unix::{self, SignalKind, signal},
    time::timeout,
};

/// The time between TERM and KILL for what a program left behind.
const LINGER: Duration = Duration::from_secs(1);

/// Makes this process the parent of all orphans below it.
pub fn take_charge() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        // The shim is not confined, so a program must not get at its memory.
        rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
        rustix::process::set_child_subreaper(Some(getpid()))?;
    }
    Ok(())
}

/// Watches over one program. Make it before that starts.
pub struct Keeper {
    child: unix::Signal,
    hangup: unix::Signal,
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl Keeper {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            child: signal(SignalKind::child())?,
            hangup: signal(SignalKind::hangup())?,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    /// Gives the program's status, which is that of a kill if it is `dismissed` first. Follow it with [`kill_all`].
    pub async fn keep(mut self, program: &Child, dismissed: impl Future<Output = ()>) -> ExitStatus {
        let Some(status) = self.watch(Pid::from_child(program), dismissed).await else {
            return ExitStatus::from_raw(Signal::KILL.as_raw());
        };
        if reap(|_, _| ()) {
            self.wind_down().await;
        }
        status
    }

    async fn watch(&mut self, program: Pid, dismissed: impl Future<Output = ()>) -> Option<ExitStatus> {
        let has_strayed = |member: &Member| member.group != getpgrp().as_raw_pid();
        let (mut ended, mut dismissed) = (None, pin!(dismissed));
        while ended.is_none() {
            tokio::select! {
                () = &mut dismissed => break,
                _ = self.hangup.recv() => break,
                _ = self.interrupt.recv() => send(Signal::INT, has_strayed),
                _ = self.terminate.recv() => send(Signal::TERM, has_strayed),
                _ = self.child.recv() => {
                    reap(|id, status| ended = ended.or((id == program).then_some(status)));
                }
            }
        }
        ended
    }

    async fn wind_down(&mut self) {
        send(Signal::TERM, |_| true);
        timeout(LINGER, async { while self.child.recv().await.is_some() && reap(|_, _| ()) {} }).await.ok();
    }
}

/// Collects the children that have ended, and says whether any is left.
fn reap(mut ended: impl FnMut(Pid, ExitStatus)) -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some((id, status))) => ended(id, ExitStatus::from_raw(status.as_raw())),
            left => return left.is_ok(),
        }
    }
}

fn send(signal: Signal, chosen: impl Fn(&Member) -> bool) {
    let mut families = families();
    let mut members = families.remove(&getpid()).unwrap_or_default();
    while let Some(member) = members.pop() {
        members.extend(families.remove(&member.id).unwrap_or_default());
        if chosen(&member) {
            kill_process(member.id, signal).ok();
        }
    }
}

/// Says whether all are known to be gone.
///
/// One generation at a time: a child's id cannot pass to a stranger before it is reaped, and its orphans come next.
pub fn kill_all() -> bool {
    while reap(|_, _| ()) {
        let mut children = families().remove(&getpid()).unwrap_or_default();
        children.retain(|child| kill_process(child.id, Signal::KILL).is_ok());
        if children.is_empty() {
            // Whatever is left has become another user's.
            return false;
        }
        for child in children {
            waitpid(Some(child.id), WaitOptions::empty()).ok();
        }
    }
    cfg!(target_os = "linux")
}

struct Member {
    id: Pid,
    group: i32,
}

/// The machine's processes, by their parents.
fn families() -> HashMap<Pid, Vec<Member>> {
    let mut families = HashMap::<_, Vec<_>>::new();
    // The ids in another namespace's /proc would name strangers here.
    if fs::read_link("/proc/self").is_ok_and(|own| own == Path::new(&getpid().as_raw_pid().to_string())) {
        for (parent, member) in fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| member(&entry.ok()?)) {
            families.entry(parent).or_default().push(member);
        }
    }
    families
}

fn member(entry: &fs::DirEntry) -> Option<(Pid, Member)> {
    let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
    // It reads `ID (NAME) STATE PARENT GROUP …`, and a name can be any bytes.
    let stat = fs::read(entry.path().join("stat")).ok()?;
    let mut fields = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?.split_whitespace().skip(1);
    let mut number = || fields.next()?.parse().ok();
    Some((Pid::from_raw(number()?)?, Member { id, group: number()? }))
}
