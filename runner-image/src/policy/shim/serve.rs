//! The shim's own side: one program after another, for as long as the runner sends them.

use std::{
    env, fs, io,
    os::{fd::AsFd as _, unix::process::ExitStatusExt as _},
    process::ExitCode,
};

use rustix::process::{Signal, getpid, getpriority_process, kill_process_group};

use super::{
    Command, SUBCOMMAND,
    line::{Line, Report},
    restrict,
    tree::{self, Keeper},
};

/// If this program was started as a shim, does that work. Call it first in `main`, before any runtime starts.
pub fn confine_if_asked() -> Option<ExitCode> {
    (env::args_os().nth(1)? == SUBCOMMAND).then(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let served = runtime.and_then(|runtime| runtime.block_on(serve()));
        if let Err(error) = served {
            eprintln!("{SUBCOMMAND}: {error}");
        }
        // Where there are no subreapers, the group is all that holds a program's tree. This ends the shim too.
        kill_process_group(getpid(), Signal::KILL).ok();
        ExitCode::FAILURE
    })
}

async fn serve() -> io::Result<()> {
    tree::take_charge()?;
    let at_first = heritage();
    let mut line = Line::new(io::stdin().as_fd().try_clone_to_owned()?.into())?;
    while let Some(streams) = line.receive_streams().await
        && let Some(command) = line.receive::<Command>().await
    {
        // A new one has heard none of the signals that were meant for an earlier program.
        let keeper = Keeper::new()?;
        let report = match restrict::within(&command.limits, || command.spawn(streams)) {
            Ok(program) => {
                // If the runner has gone, the line is closed, and the keeper ends the program.
                line.send(&Report::Started).await.ok();
                let status = keeper.keep(&program, line.closed()).await;
                Report::Ended { status: status.into_raw(), is_clear: tree::kill_all() && heritage() == at_first }
            }
            Err(failure) => Report::Refused(failure),
        };
        line.send(&report).await.ok();
    }
    Ok(())
}

/// What the next program would inherit, and this one may have changed, as with `renice` on its group.
fn heritage() -> impl PartialEq {
    (getpriority_process(None).ok(), fs::read("/proc/self/limits").ok())
}
