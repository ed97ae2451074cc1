//! `effect`: an outward action, done at least once, at its allowed hosts only.

mod http;
mod pin;
mod publish;
mod text;

use remit_api::{Failure, FailureClass};
use serde_json::{Map, Value};
use url::Url;

use self::{http::Http, pin::Pin, publish::Publish};
use super::{Behaviour, logic};
use crate::{
    compile::{Bench, check_secret},
    diagnostic::Field,
    hosts::HostRule,
    plan::Summary,
    run::{
        Progress, Setback, Site,
        attempt::{self, Assignee},
    },
};

#[derive(Debug)]
pub struct Effect {
    requires: Vec<usize>,
    deed: Deed,
}

#[derive(Debug)]
enum Deed {
    Http(Box<Http>),
    Publish(Box<Publish>),
    Pin(Box<Pin>),
}

#[derive(Debug)]
struct AllowedHosts(Vec<HostRule>);

impl AllowedHosts {
    fn compile(bench: &mut Bench, at: &Field, hosts: &[String]) -> Option<Self> {
        let rules = hosts.iter().enumerate().map(|(index, host)| {
            let (at, rule) = (at.item("allowedHosts", index), HostRule::parse(host));
            bench.require(!rule.as_ref().is_ok_and(HostRule::is_for_any_host), &at, "an effect must name its hosts");
            bench.findings().accept(&at, rule)
        });
        rules.collect::<Option<_>>().map(Self)
    }

    fn permit(&self, url: &Url) -> Result<(), Failure> {
        if self.0.iter().any(|rule| rule.matches(url)) {
            return Ok(());
        }
        Err(Failure::new(FailureClass::Permission, format!("{} is not among the allowedHosts", url.authority())))
    }
}

impl Effect {
    pub fn compile(bench: &mut Bench, at: &Field, spec: &remit_api::Effect) -> Option<Self> {
        let given = [
            ("http", spec.http.is_some()),
            ("push", spec.push.is_some()),
            ("pullRequest", spec.pull_request.is_some()),
            ("comment", spec.comment.is_some()),
            ("checks", spec.checks.is_some()),
            ("merge", spec.merge.is_some()),
            ("pin", spec.pin.is_some()),
        ];
        bench.one_of(at, given)?;
        let is_unconditional = bench.spec()?.always && !spec.requires.is_empty();
        bench.require(!is_unconditional, &at.key("requires"), "an `always` effect runs even when a gate is rejected");
        let gates = spec.requires.iter().enumerate().map(|(index, name)| bench.gate(&at.item("requires", index), name));
        let requires: Vec<usize> = gates.collect::<Option<_>>()?;
        let allowed = AllowedHosts::compile(bench, at, &spec.allowed_hosts)?;
        if let Some(secret) = &spec.credentials_ref {
            check_secret(bench.findings(), &at.key("credentialsRef"), &secret.name, None);
        }
        let deed = match (&spec.http, &spec.pin) {
            (Some(http), _) => {
                let cause = "is not for `http`, which has `credentials`";
                bench.require(spec.credentials_ref.is_none(), &at.key("credentialsRef"), cause);
                Deed::Http(Box::new(Http::compile(bench, at, http, allowed)?))
            }
            (_, Some(pin)) => {
                Deed::Pin(Box::new(Pin::compile(bench, &at.key("pin"), pin, spec.credentials_ref.as_ref(), &allowed)?))
            }
            _ => Deed::Publish(Box::new(Publish::compile(bench, at, spec, &requires, allowed)?)),
        };
        Some(Self { requires, deed })
    }

    /// Whether it publishes a commit of the workspace.
    pub fn publishes(&self) -> bool {
        matches!(&self.deed, Deed::Publish(publish) if publish.takes_commit())
    }

    /// Whether it publishes the commit that this gate shows.
    pub fn publishes_from(&self, gate: usize) -> bool {
        self.requires.contains(&gate) && self.publishes()
    }
}

impl Behaviour for Effect {
    /// All that sets this action apart from another, which its idempotency key then covers.
    fn input(&self, site: &Site, with: Map<String, Value>) -> Result<Value, Failure> {
        match &self.deed {
            Deed::Http(http) => http.input(site, with),
            Deed::Publish(publish) => publish.input(site, &self.requires),
            Deed::Pin(pin) => pin.input(site),
        }
    }

    fn poll(&self, site: &mut Site) -> Result<Progress, Setback> {
        let assignee: &dyn Assignee = match &self.deed {
            Deed::Http(http) => &**http,
            Deed::Publish(publish) => &**publish,
            Deed::Pin(pin) => &**pin,
        };
        attempt::poll(site, assignee)
    }

    fn runs_worker(&self) -> bool {
        true
    }

    fn takes_input(&self) -> bool {
        matches!(&self.deed, Deed::Http(http) if http.sends_with())
    }

    fn output_names(&self) -> Option<Vec<&str>> {
        Some(match &self.deed {
            Deed::Http(_) => vec!["status", "body", "json"],
            Deed::Publish(publish) => publish.output_names().to_vec(),
            Deed::Pin(_) => vec![pin::OUTPUT],
        })
    }

    fn gates(&self) -> &[usize] {
        &self.requires
    }

    fn summary(&self, body: Summary) -> Summary {
        Summary { has_effect: true, ..body }
    }
}
