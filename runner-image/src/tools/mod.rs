//! The tools that the runner itself gives a model or an agent.
//!
//! Every call passes through a [`Kit`], which holds only what the policy permits. So whichever worker asks, a denied
//! tool does not exist, arguments are checked first, and secrets are masked in what comes back.

mod builtin;
mod fetch;
mod files;
mod html;
mod mcp;
mod output;
mod pages;
mod serve;
mod spec;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::future::{join_all, try_join_all};
use remit_api::{Capability, Failure, FailureClass, Tool};
use serde_json::{Value, json};

use self::{builtin::Builtin, files::Files, mcp::Server};
pub use self::{output::Output, pages::Pages, serve::Served, spec::Spec};
use crate::job::Job;

const MAX_TOOLS: usize = 500;

pub struct Toolbox {
    job: Arc<Job>,
    files: Files,
    servers: Vec<Server>,
    /// The permitted tools, by the names that a model is shown.
    entries: BTreeMap<String, Entry>,
}

struct Entry {
    spec: Spec,
    action: Action,
}

enum Action {
    Builtin(Builtin),
    Mcp { server: usize, tool: String },
}

/// The part of a toolbox that one worker is given.
#[derive(Clone)]
pub struct Kit {
    toolbox: Arc<Toolbox>,
    builtins: BTreeSet<Tool>,
}

impl Toolbox {
    /// Starts the role's MCP servers, and lists their tools.
    pub async fn open(job: &Arc<Job>) -> Result<Arc<Self>, Failure> {
        let policy = &job.assignment.policy;
        let servers = try_join_all(policy.mcp_servers.iter().map(|grant| Server::open(job, grant))).await?;
        let mut entries = BTreeMap::new();
        for builtin in Builtin::ALL.into_iter().filter(|builtin| policy.tools.contains(&builtin.permission())) {
            admit(&mut entries, builtin.spec()?, Action::Builtin(builtin))?;
        }
        for (index, server) in servers.iter().enumerate() {
            for tool in server.permitted() {
                let action = Action::Mcp { server: index, tool: tool.name.to_string() };
                admit(&mut entries, Spec::of_mcp(server.name(), tool, &job.secrets.redactor())?, action)?;
            }
        }
        Ok(Arc::new(Self { job: job.clone(), files: Files::new(job), servers, entries }))
    }

    /// Whether a server really lists a tool that is said to provide the capability, permitted or not.
    pub fn provides(&self, capability: Capability) -> bool {
        self.servers.iter().any(|server| server.provides(capability))
    }

    /// The permitted MCP tools, and the permitted ones of `builtins`.
    pub fn kit(self: &Arc<Self>, builtins: BTreeSet<Tool>) -> Kit {
        Kit { toolbox: self.clone(), builtins }
    }

    /// Serves the permitted MCP tools, `ask`, and the permitted ones of `extra`. `None` if that is no tool at all.
    pub async fn serve(self: &Arc<Self>, mut extra: BTreeSet<Tool>) -> Result<Option<Served>, Failure> {
        extra.insert(Tool::Ask);
        let kit = self.kit(extra);
        if kit.specs().next().is_none() { Ok(None) } else { Served::start(kit).await.map(Some) }
    }

    /// Ends the servers' sessions and processes.
    pub async fn close(&self) {
        join_all(self.servers.iter().map(Server::close)).await;
    }
}

impl Kit {
    pub fn specs(&self) -> impl Iterator<Item = &Spec> {
        self.toolbox.entries.values().filter(|entry| self.holds(entry)).map(|entry| &entry.spec)
    }

    /// An error is for the model, which may well mend it. It does not fail the attempt.
    pub async fn call(&self, name: &str, arguments: Value) -> Result<Output, String> {
        let redactor = self.toolbox.job.secrets.redactor();
        // It is cut only once it is redacted, so that no half of a secret is left.
        let fit = |text: &str| output::cut(redactor.redact(text.as_bytes()));
        match self.dispatch(name, arguments).await {
            Ok(output) => Ok(Output { text: fit(&output.text), ..output }),
            Err(error) => Err(fit(&error)),
        }
    }

    async fn dispatch(&self, name: &str, arguments: Value) -> Result<Output, String> {
        let Toolbox { job, files, servers, entries } = &*self.toolbox;
        let entry = entries.get(name).filter(|entry| self.holds(entry));
        let Entry { spec, action } = entry.ok_or_else(|| format!("there is no tool {name:?} that you may call"))?;
        let arguments = spec.check(if arguments.is_null() { json!({}) } else { arguments })?;
        match action {
            Action::Builtin(builtin) => builtin.call(job, files, arguments).await.map(Output::from),
            Action::Mcp { server, tool } => servers[*server].call(job, tool, arguments).await,
        }
    }

    fn holds(&self, entry: &Entry) -> bool {
        match entry.action {
            Action::Builtin(builtin) => self.builtins.contains(&builtin.permission()),
            Action::Mcp { .. } => true,
        }
    }
}

fn admit(entries: &mut BTreeMap<String, Entry>, spec: Spec, action: Action) -> Result<(), Failure> {
    let refusal = if entries.contains_key(&spec.name) {
        format!("two tools are called {}", spec.name)
    } else if entries.len() == MAX_TOOLS {
        format!("more than {MAX_TOOLS} tools are permitted; name fewer in permissions.tools")
    } else {
        entries.insert(spec.name.clone(), Entry { spec, action });
        return Ok(());
    };
    Err(Failure::new(FailureClass::Logic, refusal))
}
