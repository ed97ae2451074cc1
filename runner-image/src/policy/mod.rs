//! Holds a worker's programs to their permissions.

mod egress;
mod fetch;
mod files;
mod proxy;
pub mod shim;

use std::{
    ffi::{OsStr, OsString},
    fs,
    path::PathBuf,
    sync::Arc,
};

use remit_api::{Failure, FailureClass, Rules, Tool, protocol::Work};

use self::{
    egress::Egress,
    files::Machine,
    proxy::Proxy,
    shim::{ANY_FREE_PORT, Limits},
};
pub use self::{
    fetch::Fetcher,
    shim::{Command, confine_if_asked},
};
use crate::{
    ClusterAccess,
    job::{Job, OrEnvironment as _, blocking},
    web,
};

/// What any program may write to.
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// What a program needs beyond its policy.
#[derive(Default)]
pub struct Reach {
    /// Ports of the runner's own servers on 127.0.0.1.
    pub ports: Vec<u16>,
    /// Egress rules that are allowed as well, unless the policy denies them.
    pub hosts: Vec<String>,
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
}

/// The job's policy, made ready for its programs. Their egress ends when it is dropped.
pub struct Sandbox {
    job: Arc<Job>,
    limits: Limits,
    env: Vec<(OsString, OsString)>,
    proxy: Option<Proxy>,
}

impl Sandbox {
    pub async fn open(job: &Arc<Job>, reach: Reach) -> Result<Self, Failure> {
        let Reach { ports, mut hosts, mut readable, writable } = reach;
        let mut sandbox = Self { job: job.clone(), limits: Limits::default(), env: Vec::new(), proxy: None };
        let policy = &job.assignment.policy;
        if let Some(cluster) = cluster(job)? {
            hosts.push(web::host_and_port(&cluster.server));
            sandbox.set("KUBECONFIG", &cluster.kubeconfig);
            readable.extend_from_slice(&cluster.readable);
        }
        if policy.confined {
            sandbox.confine(readable, writable).await?;
        }
        if let Some(mut rules) = policy.egress.clone() {
            rules.allow.get_or_insert_default().extend(hosts);
            sandbox.limit_egress(&rules, ports).await?;
        }
        Ok(sandbox)
    }

    /// A command in the workspace, to be started as a `Process`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let (program, mut limits) = (program.as_ref(), self.limits.clone());
        if limits.on_files() {
            limits.read.extend(Machine::of(&self.job).readable_for(program.as_ref()));
        }
        let mut command = in_workspace(&self.job, program, limits);
        command.envs(self.env.iter().cloned());
        command
    }

    async fn confine(&mut self, readable: Vec<PathBuf>, writable: Vec<PathBuf>) -> Result<(), Failure> {
        let job = self.job.clone();
        let (home, machine) = (job.folder.join("home"), Machine::of(&job));
        self.set("HOME", &home);
        self.set("TMPDIR", job.scratch_folder());
        if let Some(rustup) = machine.rustup() {
            self.set("RUSTUP_HOME", rustup);
        }

        let Limits { read, write, .. } = &mut self.limits;
        let folder = home.clone();
        let survey = move || fs::create_dir_all(folder).map(|()| machine.readable());
        read.extend(blocking(|| survey().or_environment("make the worker's home folder")).await?);
        read.extend(readable.into_iter().chain([job.input_folder()]));
        read.extend(job.premises.folders.values().cloned());
        write.extend(writable.into_iter().chain([job.output_folder(), job.scratch_folder(), home]));
        write.extend(DEVICES.map(PathBuf::from));
        let has = |tool| job.assignment.policy.tools.contains(&tool);
        let only_reads = matches!(job.assignment.work, Work::Agent(_)) && !has(Tool::Edit) && !has(Tool::Shell);
        if only_reads { read } else { write }.push(job.workspace());
        Ok(())
    }

    async fn limit_egress(&mut self, rules: &Rules, own_ports: Vec<u16>) -> Result<(), Failure> {
        let has_own_ports = !own_ports.is_empty();
        let egress = Egress::new(&self.job, rules, own_ports)?;
        self.limits.port = egress.direct_ports();
        let direct = match (self.limits.port.contains(&ANY_FREE_PORT), has_own_ports) {
            (true, _) => "localhost,127.0.0.1,::1",
            (false, true) => "127.0.0.1",
            // All goes through the proxy, which can say why it refuses.
            (false, false) => "",
        };
        let proxy = Proxy::start(egress).await.or_environment("start the egress proxy")?;
        self.limits.port.push(proxy.port);

        let url = format!("http://127.0.0.1:{}", proxy.port);
        for (name, value) in [("HTTP_PROXY", &*url), ("HTTPS_PROXY", &url), ("ALL_PROXY", &url), ("NO_PROXY", direct)] {
            self.set(name, value);
            self.set(&name.to_lowercase(), value);
        }
        self.proxy = Some(proxy);
        Ok(())
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }
}

/// As [`Sandbox::command`], for a program that is not the worker's: nothing limits it, but its whole tree ends with it.
pub fn supervised(job: &Job, program: impl AsRef<OsStr>) -> Command {
    in_workspace(job, program.as_ref(), Limits::default())
}

fn in_workspace(job: &Job, program: &OsStr, limits: Limits) -> Command {
    let mut command = Command::new(program, &job.workspace(), limits);
    command.envs(job.env.iter().cloned()).env("PWD", job.workspace());
    command
}

fn cluster(job: &Job) -> Result<Option<&ClusterAccess>, Failure> {
    if job.assignment.policy.cluster.is_empty() {
        return Ok(None);
    }
    let message = "permissions.cluster needs a token for the attempt, which only a pod can have, \
        and only if the installation enables cluster permissions";
    job.cluster.as_ref().map(Some).ok_or_else(|| Failure::new(FailureClass::Permission, message))
}

/// A variable of the machine's or the image's, unless it is empty.
fn variable<'a>(job: &'a Job, name: &str) -> Option<&'a OsStr> {
    job.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_os_str()).filter(|value| !value.is_empty())
}
