//! Holds an attempt against what a machine's owner allows. The gateway asks before it offers, and the machine again.

use remit_api::{
    EnvVar, Grants, Machine, Rules, SecretKeyRef,
    protocol::{Assignment, CommandWork, ModelWork, Work},
};
use url::Url;

use super::{require, worker_of};
use crate::{Hosts, Repository};

const ANY: &str = "*";

/// What an attempt would use of a machine.
#[derive(Default)]
struct Uses<'a> {
    commands: Vec<&'a [String]>,
    env: Vec<&'a EnvVar>,
    folders: Vec<&'a str>,
    urls: Vec<&'a str>,
    /// The secrets that only the runner would hold.
    keys: Vec<&'a SecretKeyRef>,
    /// The secrets that a program, or a server of the workflow's choice, would get.
    secrets: Vec<&'a SecretKeyRef>,
}

impl<'a> Uses<'a> {
    fn of(assignment: &'a Assignment, grants: &Grants) -> Self {
        let mut uses = Self::default();
        match &assignment.work {
            Work::Command(work) if serves(grants, work) => uses.run(&[], &work.env),
            Work::Command(work) => uses.run(&work.command, &work.env),
            Work::Model(work) => uses.ask(work),
            Work::Agent(work) => {
                uses.run(&work.command, &work.env);
                uses.ask(&work.model);
            }
            Work::Http(work) => {
                uses.urls.push(&work.url);
                uses.secrets.extend(work.credentials.iter().map(|it| &it.secret_key_ref));
            }
            Work::Publish(work) => uses.urls.extend(work.forge.as_ref().and_then(|forge| forge.endpoint.as_deref())),
        }
        for server in assignment.policy.mcp_servers.iter().map(|grant| &grant.server) {
            uses.run(&server.command, &server.env);
            uses.urls.extend(server.url.as_deref());
            uses.secrets.extend(server.credentials.iter().map(|it| &it.secret_key_ref));
        }
        if let Some(checkout) = &assignment.checkout {
            let is_path = Repository::parse(&checkout.repository) == Ok(Repository::Path);
            if is_path { &mut uses.folders } else { &mut uses.urls }.push(&checkout.repository);
            uses.keys.extend(checkout.username.iter().chain(&checkout.password));
        }
        uses.folders.extend(assignment.placement.runner.iter().flat_map(|it| &it.folders).map(String::as_str));
        uses
    }

    fn run(&mut self, command: &'a [String], env: &'a [EnvVar]) {
        self.commands.extend((!command.is_empty()).then_some(command));
        self.env.extend(env);
        self.secrets.extend(env.iter().filter_map(|it| Some(&it.value_from.as_ref()?.secret_key_ref)));
    }

    fn ask(&mut self, work: &'a ModelWork) {
        self.urls.extend(work.endpoint.as_deref());
        self.keys.extend(&work.api_key);
    }
}

/// Whether the machine's owner allows the attempt. The cause reads on from "the policy".
pub fn check_grants(machine: &Machine, assignment: &Assignment) -> Result<(), String> {
    let (grants, uses) = (&machine.grants, Uses::of(assignment, &machine.grants));
    let lists = |names: &[String], name: &str| names.iter().any(|it| it == name || it == ANY);
    let lacks = |field: &str, what: &dyn std::fmt::Display| format!("has no {what} in `{field}`");

    require(lists(&grants.workflows, &assignment.workflow), || lacks("workflows", &assignment.workflow))?;
    assignment.role.iter().try_for_each(|role| require(lists(&grants.roles, role), || lacks("roles", role)))?;
    match worker_of(&assignment.work) {
        Some(kind) => require(grants.workers.contains(&kind), || lacks("workers", &kind))?,
        None => require(grants.effects, || "does not have `effects`, which an effect needs".into())?,
    }
    let logs_in = matches!(&assignment.work, Work::Agent(work) if work.login);
    require(!logs_in || grants.login, || "does not have `login`".into())?;
    require(grants.unconfined || !runs_loose(machine, assignment), || "does not have `unconfined`".into())?;

    if let Work::Command(work @ CommandWork { program: Some(program), .. }) = &assignment.work {
        let may_run = serves(grants, work) || !work.command.is_empty();
        require(may_run, || format!("does not serve the program {program}"))?;
    }
    for command in uses.commands {
        require(grants.commands.iter().any(|it| covers(it, command)), || lacks("commands", &format!("{command:?}")))?;
    }
    uses.env.iter().try_for_each(|it| require(lists(&grants.env, &it.name), || lacks("env", &it.name)))?;
    for folder in uses.folders {
        require(grants.folders.iter().any(|it| it == folder), || lacks("folders", &folder))?;
    }
    check_secrets(grants, &uses.keys, &uses.secrets)?;
    check_hosts(grants, &uses.urls, assignment.policy.egress.as_ref())
}

/// Whether the machine has a command of its own for this work.
pub fn serves(grants: &Grants, work: &CommandWork) -> bool {
    work.program.as_ref().is_some_and(|program| grants.programs.contains(program))
}

/// Whether it would start a program that nothing confines.
fn runs_loose(machine: &Machine, assignment: &Assignment) -> bool {
    match assignment.work {
        Work::Agent(_) => machine.isolation.is_none() || !assignment.policy.confined,
        Work::Command(_) => machine.isolation.is_none(),
        _ => machine.isolation.is_none() && !Uses::of(assignment, &machine.grants).commands.is_empty(),
    }
}

fn covers(granted: &[String], command: &[String]) -> bool {
    match granted.split_last() {
        Some((last, start)) if last == ANY => command.starts_with(start),
        _ => granted == command,
    }
}

/// An optional secret that is not granted is simply not given.
fn check_secrets(grants: &Grants, keys: &[&SecretKeyRef], secrets: &[&SecretKeyRef]) -> Result<(), String> {
    let name = |secret: &SecretKeyRef| format!("{}/{}", secret.name, secret.key);
    for secret in secrets {
        let is_absent = secret.optional && !grants.keys.contains(&name(secret));
        require(grants.secrets.contains(&name(secret)) || is_absent, || {
            format!("has no {} in `secrets`", name(secret))
        })?;
    }
    let is_granted = |key: &SecretKeyRef| grants.keys.contains(&name(key)) || grants.secrets.contains(&name(key));
    let lacking = keys.iter().find(|key| !key.optional && !is_granted(key));
    lacking.map_or(Ok(()), |key| Err(format!("has no {} in `keys`", name(key))))
}

fn check_hosts(grants: &Grants, urls: &[&str], egress: Option<&Rules>) -> Result<(), String> {
    let hosts = Hosts::new(&Rules { allow: Some(grants.hosts.clone()), deny: Vec::new() })
        .map_err(|cause| format!("has a faulty entry in `hosts`: {cause}"))?;
    // Whatever a workflow names may get a key, or turn out to be on the owner's own network. So the owner must have
    // named it too. A wildcard covers only another, which reaches public addresses alone.
    for text in urls {
        let url = Url::parse(text).map_err(|_| "cannot be held against a URL that is malformed")?;
        require(hosts.names(&url), || format!("has no {} in `hosts`", url.authority()))?;
    }
    for rule in egress.iter().flat_map(|rules| rules.allow.iter().flatten()).filter(|rule| *rule != ANY) {
        let allows = |url: Url| if rule.contains('*') { hosts.allows(&url) } else { hosts.names(&url) };
        // A rule with no port is for every port, and one with a wildcard for every name below it.
        let sample = |scheme| Url::parse(&format!("{scheme}://{}", rule.replace('*', "any-name-at-all")));
        let is_covered = ["http", "https"].into_iter().all(|scheme| sample(scheme).is_ok_and(allows));
        require(is_covered, || format!("has no {rule} in `hosts`"))?;
    }
    Ok(())
}

/// Tightens an attempt that [`check_grants`] has passed: its programs are confined, and reach only the owner's hosts.
pub fn narrow(machine: &Machine, assignment: &mut Assignment) {
    // A model's own requests are the runner's, which needs no help from the kernel to limit them.
    if runs_loose(machine, assignment) && !matches!(assignment.work, Work::Model(_)) {
        return;
    }
    let Rules { allow, deny } = assignment.policy.egress.take().unwrap_or_default();
    let named = allow.unwrap_or_else(|| vec![ANY.to_owned()]).into_iter();
    let allow = named.flat_map(|rule| if rule == ANY { machine.grants.hosts.clone() } else { vec![rule] });
    assignment.policy.egress = Some(Rules { allow: Some(allow.collect()), deny });
    assignment.policy.confined |= machine.isolation.is_some();
}
