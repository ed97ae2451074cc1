//! What the runner sets up around an agent.

use std::{env::split_paths, ffi::OsStr, future::pending, os::unix::fs::PermissionsExt as _, path::PathBuf, sync::Arc};

use remit_api::{
    Failure, FailureClass, Tool,
    protocol::{AgentWork, LogKind},
};
use tokio::fs;

use super::{
    Agent,
    login::{self, Login},
};
use crate::{
    job::{Job, OrEnvironment as _},
    metering::Proxy,
    policy::{Command, Reach, Sandbox},
    tools::{Served, Toolbox},
    workers::answer::Form,
};

pub struct Stage<'a> {
    pub job: &'a Arc<Job>,
    pub work: &'a AgentWork,
    /// Whether the agent is to load the repository's own configuration.
    pub trusted: bool,
    /// Whether such configuration is in the checkout, and yet must not be loaded.
    pub withheld: bool,
    pub form: Form,
    pub access: Access,
    /// The runner's own server of tools, if the role has any.
    pub served: Option<Served>,
    /// Empty at first, and the agent's to write in.
    pub home: PathBuf,
    /// For files that the agent may read and must not change.
    settings: PathBuf,
    program: PathBuf,
    sandbox: Sandbox,
}

/// How the agent reaches its model.
pub enum Access {
    Metered(Proxy),
    Login(Login),
}

impl<'a> Stage<'a> {
    pub(super) async fn set(
        agent: &Agent,
        job: &'a Arc<Job>,
        work: &'a AgentWork,
        toolbox: &Arc<Toolbox>,
        trusted: bool,
    ) -> Result<Self, Failure> {
        let tools = &job.assignment.policy.tools;
        let program = locate(job, work, agent.program)?;
        let stand_ins = (agent.stand_ins)(tools)?;
        let has_shell = tools.contains(&Tool::Shell);
        let form = Form::of(&job.assignment.contract, has_shell || tools.contains(&Tool::Edit))?;
        // Hooks and servers are commands, and an agent that can edit their scripts would have a shell through them.
        let (trusted, withheld) = (trusted && has_shell, trusted && !has_shell);
        if withheld {
            let why = "the repository's agent configuration is trusted, but loads only for a role with the tool shell";
            job.log.write(LogKind::Runner, why);
        }

        let (home, settings) = (job.folder.join("home"), job.folder.join("settings"));
        for folder in [&home, &settings] {
            fs::create_dir_all(folder).await.or_environment("make the agent's home")?;
        }
        let mut reach = Reach { readable: vec![settings.clone()], writable: vec![home.clone()], ..Reach::default() };
        let access = if work.login {
            let login = (agent.login)(login::home(&job.env))?;
            reach.hosts.push(login.host(&work.model)?);
            Access::Login(login)
        } else {
            let proxy = Proxy::start(job, &work.model).await?;
            reach.ports.push(proxy.port());
            Access::Metered(proxy)
        };
        let served = toolbox.serve(stand_ins).await?;
        reach.ports.extend(served.iter().map(|served| served.port));
        let sandbox = Sandbox::open(job, reach).await?;
        Ok(Self { job, work, trusted, withheld, form, access, served, home, settings, program, sandbox })
    }

    pub fn permits(&self, tool: Tool) -> bool {
        self.job.assignment.policy.tools.contains(&tool)
    }

    pub fn role(&self) -> &str {
        self.job.assignment.prompt.as_deref().unwrap_or_default()
    }

    /// The agent's program in its sandbox, with the worker's own arguments and variables. Start it as a `Process`.
    pub fn command(&self) -> Command {
        let mut command = self.sandbox.command(&self.program);
        command.args(self.work.command.iter().skip(1)).envs(self.job.secrets.variables(&self.work.env));
        command.env("HOME", &self.home).env("REMIT_OUTPUT", self.job.output_folder());
        command
    }

    /// Writes a file that the agent can read and not change, and gives its path.
    pub async fn write_setting(&self, name: &str, text: impl AsRef<[u8]>) -> Result<PathBuf, Failure> {
        write(self.settings.join(name), text.as_ref()).await
    }

    /// Writes a file in the agent's home. Only for before the agent has run, since it follows links.
    pub async fn write_home(&self, path: &str, text: impl AsRef<[u8]>) -> Result<PathBuf, Failure> {
        write(self.home.join(path), text.as_ref()).await
    }

    /// See [`Proxy::shortfall`].
    pub fn shortfall(&self) -> Option<Failure> {
        match &self.access {
            Access::Metered(proxy) => proxy.shortfall(),
            Access::Login(_) => None,
        }
    }

    /// Waits until the proxy will let no more requests through.
    pub async fn ended(&self) {
        match &self.access {
            Access::Metered(proxy) => drop(proxy.ended().await),
            Access::Login(_) => pending().await,
        }
    }
}

async fn write(path: PathBuf, bytes: &[u8]) -> Result<PathBuf, Failure> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).await.or_environment("configure the agent")?;
    }
    fs::write(&path, bytes).await.or_environment("configure the agent")?;
    Ok(path)
}

/// The file of the worker's program, or else of the adapter's own.
pub fn locate(job: &Job, work: &AgentWork, own: Option<&str>) -> Result<PathBuf, Failure> {
    let unnamed = || Failure::new(FailureClass::Logic, format!("a worker of type {} needs a `command`", work.kind));
    let name = work.command.first().map(String::as_str).or(own).ok_or_else(unnamed)?;
    let given = work.env.iter().rfind(|variable| variable.name == "PATH").and_then(|path| path.value.as_deref());
    let inherited = job.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, value)| value.as_os_str());
    let folders = match given.map(OsStr::new).or(inherited) {
        _ if name.contains('/') => vec![job.workspace()],
        path => path.into_iter().flat_map(split_paths).filter(|folder| folder.is_absolute()).collect(),
    };
    let runs = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    folders.into_iter().map(|folder| folder.join(name)).find(runs).ok_or_else(|| {
        let advice = "install it, or set the worker's `image` or `command`";
        Failure::new(FailureClass::Logic, format!("the agent's program {name:?} is not here: {advice}"))
    })
}
