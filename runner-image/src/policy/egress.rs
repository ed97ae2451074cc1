//! Whether a URL may be reached, and by which way.

use std::{
    collections::BTreeSet,
    net::SocketAddr,
    sync::{Arc, Mutex, PoisonError},
};

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use remit_api::{Capability, Failure, FailureClass, Rules, protocol::LogKind};
use remit_engine::{Hosts, is_public};
use url::Url;

use super::{
    shim::{ANY_FREE_PORT, FREE_PORTS},
    variable,
};
use crate::{
    job::{Job, blocking},
    web::{self, host_and_port},
};

/// How many refused hosts the log names.
const MAX_LOGGED: usize = 100;

pub struct Egress {
    job: Arc<Job>,
    hosts: Hosts,
    /// Of the runner's servers, which are no part of the network.
    own_ports: Vec<u16>,
    /// Of the rules like `localhost:8080`.
    local_ports: Vec<u16>,
    upstream: Matcher,
    refused: Mutex<BTreeSet<String>>,
}

pub enum Route {
    /// To these addresses and no others: a second look-up could give another answer.
    Direct(Vec<SocketAddr>),
    /// Through the proxy that the runner itself was given.
    Upstream(Box<Intercept>),
}

impl Egress {
    pub fn new(job: &Arc<Job>, rules: &Rules, own_ports: Vec<u16>) -> Result<Self, Failure> {
        let malformed = |cause| Failure::new(FailureClass::Permission, format!("permissions.egress: {cause}"));
        let hosts = Hosts::new(rules).map_err(malformed)?;
        let allowed = rules.allow.iter().flatten().filter_map(|rule| local(rule)).filter(|(url, _)| hosts.names(url));
        let local_ports: Vec<_> = allowed.map(|(_, port)| port).collect();
        let denies_a_free_port = |rule: &&String| local(rule).is_some_and(|(_, port)| FREE_PORTS.contains(&port));
        if let Some(rule) = rules.deny.iter().find(denies_a_free_port).filter(|_| local_ports.contains(&ANY_FREE_PORT))
        {
            return Err(malformed(format!("{rule} cannot be denied while port 0 allows every free port")));
        }
        Ok(Self { job: job.clone(), hosts, own_ports, local_ports, upstream: upstream(job), refused: Mutex::default() })
    }

    /// The ports that a program may connect to without the proxy.
    pub fn direct_ports(&self) -> Vec<u16> {
        [&self.own_ports[..], &self.local_ports].concat()
    }

    /// A refusal is a Permission failure.
    pub async fn route(&self, url: &Url) -> Result<Route, Failure> {
        let is_own = self.is_own(url);
        // Before the look-up, since a name can carry data out.
        if !is_own && !self.hosts.allows(url) {
            return Err(self.refuse(url, "permissions.egress does not allow it"));
        }
        let name = url.clone();
        // Behind a proxy, outside names may well not resolve.
        let addresses = blocking(move || Ok(name.socket_addrs(|| None).unwrap_or_default())).await?;
        if !is_own && let Some(cause) = objection(&self.hosts, url, &addresses) {
            return Err(self.refuse(url, cause));
        }
        let target = web::origin(url).parse().ok().filter(|_| !web::is_loopback(url));
        match target.and_then(|target| self.upstream.intercept(&target)) {
            Some(proxy) => Ok(Route::Upstream(Box::new(proxy))),
            None if addresses.is_empty() => Err(unreachable(url, "its name does not resolve")),
            None => Ok(Route::Direct(addresses)),
        }
    }

    pub fn reached(&self, url: &Url) {
        if !self.is_own(url) {
            self.job.witness.observe(Capability::Network, url.host_str().unwrap_or_default());
        }
    }

    fn is_own(&self, url: &Url) -> bool {
        url.host_str() == Some("127.0.0.1") && url.port().is_some_and(|port| self.own_ports.contains(&port))
    }

    fn refuse(&self, url: &Url, cause: &str) -> Failure {
        let message = format!("{} is refused: {cause}", host_and_port(url));
        let mut refused = self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        if refused.len() < MAX_LOGGED && refused.insert(host_and_port(url)) {
            self.job.log.write(LogKind::Runner, &message);
        }
        Failure::new(FailureClass::Permission, message)
    }
}

/// The URL and the port of a rule like `localhost:8080`.
fn local(rule: &str) -> Option<(Url, u16)> {
    let url = Url::parse(&format!("http://{rule}")).ok().filter(web::is_loopback)?;
    Some((url, rule.rsplit_once(':')?.1.parse().ok()?))
}

/// What speaks against the addresses of a host that is allowed by its name.
fn objection(hosts: &Hosts, url: &Url, addresses: &[SocketAddr]) -> Option<&'static str> {
    let addresses = || addresses.iter().map(|address| address.ip().to_canonical());
    let mut by_address = url.clone();
    if addresses().any(|address| by_address.set_ip_host(address).is_ok() && hosts.denies(&by_address)) {
        Some("permissions.egress denies its address")
    } else if !hosts.names(url) && !addresses().all(is_public) {
        Some("its address is not public, so permissions.egress must name it without a wildcard")
    } else {
        None
    }
}

fn upstream(job: &Job) -> Matcher {
    let setting = |name: &str| {
        let value = variable(job, name).or_else(|| variable(job, &name.to_lowercase()));
        value.unwrap_or_default().to_string_lossy().into_owned()
    };
    let schemes =
        Matcher::builder().all(setting("ALL_PROXY")).http(setting("HTTP_PROXY")).https(setting("HTTPS_PROXY"));
    schemes.no(setting("NO_PROXY")).build()
}

pub fn unreachable(url: &Url, cause: &str) -> Failure {
    Failure::new(FailureClass::Environment, format!("cannot reach {}: {cause}", host_and_port(url)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_judged_by_all_of_its_addresses() {
        let allow = Some(vec!["*.example.com".into(), "inner.example.com".into()]);
        let hosts = Hosts::new(&Rules { allow, deny: vec!["11.0.0.2".into()] }).unwrap();
        for (host, addresses, passes) in [
            ("a", &["11.0.0.1:443"][..], true),
            ("a", &["11.0.0.1:443", "10.0.0.1:443"], false),
            ("a", &["[::ffff:11.0.0.2]:443"], false),
            ("inner", &["10.0.0.1:443"], true),
            ("inner", &["11.0.0.2:443"], false),
        ] {
            let url = format!("https://{host}.example.com").parse().unwrap();
            let addresses: Vec<_> = addresses.iter().map(|address| address.parse().unwrap()).collect();
            assert_eq!(objection(&hosts, &url, &addresses).is_none(), passes, "{host} at {addresses:?}");
        }
    }
}
