//! A server that is a program, and speaks over its standard input and output.

use std::{sync::Arc, time::Duration};

use remit_api::{Failure, FailureClass, McpServer};
use rmcp::{
    model::{ProtocolVersion, Tool},
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt as _},
};
use rustix::process::Signal;
use tokio::{sync::Mutex, time::sleep};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{Client, identity, list};
use crate::{
    job::{Job, OrEnvironment as _, entry},
    policy::{Command, Reach, Sandbox, supervised},
    process::{Exit, Process},
};

/// How long it has to exit by itself once its input is closed.
const NOTICE: Duration = Duration::from_secs(1);

/// Killed when dropped, with all that it started.
pub struct Program {
    ending: CancellationToken,
    exit: Mutex<Option<AbortOnDropHandle<Result<Exit, Failure>>>>,
}

/// Tries the handshake first, since some older servers end at any other first message. From the protocol of 2026-07-28
/// on there is none, so a server that refuses it is started again.
pub async fn connect(job: &Arc<Job>, server: &McpServer) -> Result<(Client, Vec<Tool>, Program), Failure> {
    let mut has_refused = false;
    match start(job, server, ClientLifecycleMode::Initialize, &mut has_refused).await {
        Err(failure) if has_refused => {
            let newer = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
            Box::pin(start(job, server, newer, &mut has_refused)).await.or(Err(failure))
        }
        started => started,
    }
}

async fn start(
    job: &Arc<Job>,
    server: &McpServer,
    lifecycle: ClientLifecycleMode,
    has_refused: &mut bool,
) -> Result<(Client, Vec<Tool>, Program), Failure> {
    let (command, sandbox) = command(job, server).await?;
    let (process, stdin, stdout) = Process::interactive(job, &command).await?;
    let program = Program::watch(job.clone(), process, sandbox);
    let handshake = async {
        let client = identity().serve_with_lifecycle((stdout, stdin), lifecycle).await.map_err(|error| {
            *has_refused = matches!(error, ClientInitializeError::JsonRpcError(_));
            error.to_string()
        })?;
        let tools = list(&client).await.map_err(|error| error.to_string())?;
        Ok::<_, String>((client, tools))
    };
    let cause = match handshake.await {
        Ok((client, tools)) => return Ok((client, tools, program)),
        Err(cause) => cause,
    };
    let message = match program.end().await.transpose()? {
        Some(Exit { status, stderr }) if status.code().is_some_and(|code| code != 0) => {
            format!("it ended with {status}{}{stderr}", if stderr.is_empty() { "" } else { ": " })
        }
        _ => format!("it did not list its tools: {cause}"),
    };
    Err(Failure::new(FailureClass::Logic, message))
}

/// It has credentials that the agent must not have, so it runs where no repository or agent can plant code.
async fn command(job: &Arc<Job>, server: &McpServer) -> Result<(Command, Option<Sandbox>), Failure> {
    let Some((program, arguments)) = server.command.split_first() else {
        return Err(Failure::new(FailureClass::Logic, "it has neither a command nor a url"));
    };
    let folder = entry(&job.folder.join("mcp"), &server.name)?;
    tokio::fs::create_dir_all(&folder).await.or_environment("make its folder")?;
    let (mut command, mut sandbox) = (supervised(job, program), None);
    if let Some(hosts) = job.premises.server_hosts.clone() {
        let reach = Reach { hosts, writable: vec![folder.clone()], ..Reach::default() };
        command = sandbox.insert(Sandbox::open(job, reach).await?).command(program);
        command.env("HOME", &folder).env("TMPDIR", &folder);
    }
    command.args(arguments).current_dir(&folder).env("PWD", &folder).envs(job.secrets.variables(&server.env));
    Ok((command, sandbox))
}

impl Program {
    fn watch(job: Arc<Job>, process: Process, sandbox: Option<Sandbox>) -> Self {
        let ending = CancellationToken::new();
        let told = ending.clone();
        let end = async move {
            let _egress = sandbox;
            told.cancelled().await;
            sleep(NOTICE).await;
        };
        let exit = tokio::spawn(async move { process.finish(&job, Signal::TERM, end).await });
        Self { ending, exit: Mutex::new(Some(AbortOnDropHandle::new(exit))) }
    }

    /// How it ended, the first time that this is asked.
    pub async fn end(&self) -> Option<Result<Exit, Failure>> {
        self.ending.cancel();
        let exit = self.exit.lock().await.take()?;
        exit.await.ok()
    }
}
