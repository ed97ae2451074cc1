//! Where the operator sends for a namespace. It must not become a way into the network that it stands in.

use std::{
    net::{IpAddr, SocketAddr},
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{Context as _, Result, ensure};
use ipnet::IpNet;
use remit_engine::is_public;
use reqwest::{
    Certificate, Client, Proxy,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect::Policy,
};
use url::{Host, Url};

const TIMEOUT: Duration = Duration::from_secs(15);

pub struct Reach {
    https: Way,
    http: Way,
    authorities: Vec<Certificate>,
}

struct Way {
    guard: Guard,
    proxy: Option<Proxy>,
    /// Made when it is first needed, since it holds every certificate authority.
    client: OnceLock<Result<Client, String>>,
}

/// As the client's resolver, it judges the very addresses that are then dialled.
#[derive(Clone)]
struct Guard {
    allowed: Arc<[IpNet]>,
    admits_public: bool,
}

impl Reach {
    pub fn new(allowed_networks: &[String], proxy: &str) -> Result<Self> {
        let parse = |text: &String| {
            let cause = || format!("notifications.allowedNetworks: {text:?} is not like 10.20.0.0/16");
            text.parse::<IpNet>().with_context(cause)
        };
        let allowed: Arc<[IpNet]> = allowed_networks.iter().map(parse).collect::<Result<_>>()?;
        let proxy = (!proxy.is_empty()).then(|| Proxy::https(proxy)).transpose();
        let proxy = proxy.map_err(reqwest::Error::without_url).context("notifications.proxy is not a URL")?;
        let way = |admits_public, proxy| Way {
            guard: Guard { allowed: allowed.clone(), admits_public },
            proxy,
            client: OnceLock::new(),
        };
        // A credential does not cross the internet in the clear.
        Ok(Self { https: way(true, proxy), http: way(false, None), authorities: Vec::new() })
    }

    /// With these certificate authorities as well as the system's.
    pub fn trusting(self, pem: &str) -> Result<Self> {
        let authorities = Certificate::from_pem_bundle(pem.as_bytes()).unwrap_or_default();
        ensure!(pem.is_empty() || !authorities.is_empty(), "notifications.authorities is not certificates in PEM");
        Ok(Self { authorities, ..self })
    }

    pub fn client_for(&self, url: &Url) -> Result<Client, String> {
        let way = match url.scheme() {
            "https" => &self.https,
            "http" => &self.http,
            _ => return Err("its url is not https or http".to_owned()),
        };
        // No resolver sees these.
        let literal: Option<IpAddr> = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            _ => None,
        };
        if literal.is_some_and(|address| !way.guard.admits(address)) {
            return Err(way.guard.refusal().to_owned());
        }
        way.client.get_or_init(|| way.build(&self.authorities).map_err(|error| error.to_string())).clone()
    }
}

impl Way {
    fn build(&self, authorities: &[Certificate]) -> reqwest::Result<Client> {
        let agent = concat!("remit/", env!("CARGO_PKG_VERSION"));
        let builder = Client::builder().user_agent(agent).redirect(Policy::none()).timeout(TIMEOUT);
        let builder = builder.tls_certs_merge(authorities.iter().cloned());
        match &self.proxy {
            Some(proxy) => builder.proxy(proxy.clone()).build(),
            None => builder.no_proxy().dns_resolver(self.guard.clone()).build(),
        }
    }
}

impl Guard {
    fn admits(&self, address: IpAddr) -> bool {
        let address = address.to_canonical();
        (self.admits_public && is_public(address)) || self.allowed.iter().any(|network| network.contains(&address))
    }

    fn refusal(&self) -> &'static str {
        if self.admits_public {
            "its address is not public, and is not in the chart's notifications.allowedNetworks"
        } else {
            "its url is not https, and its address is not in the chart's notifications.allowedNetworks"
        }
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let admitted: Vec<SocketAddr> = found.filter(|address| guard.admits(address.ip())).collect();
            if admitted.is_empty() {
                return Err(guard.refusal().into());
            }
            Ok(Box::new(admitted.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn https_reaches_public_and_allowed_addresses_and_http_only_allowed_ones() {
        let reach = Reach::new(&["10.20.0.0/16".into(), "fd00:1::/32".into()], "").unwrap();
        for (address, expected) in [
            ("11.0.0.1", [true, false]),
            ("10.20.3.4", [true, true]),
            ("::ffff:10.20.3.4", [true, true]),
            ("fd00:1::9", [true, true]),
            ("10.21.0.1", [false, false]),
            ("127.0.0.1", [false, false]),
            ("169.254.1.1", [false, false]),
            ("fe80::1", [false, false]),
        ] {
            let admitted = [&reach.https, &reach.http].map(|way| way.guard.admits(address.parse().unwrap()));
            assert_eq!(admitted, expected, "{address}");
        }
        assert!(reach.client_for(&"file:///store".parse().unwrap()).is_err());
        assert!(Reach::new(&["10.20.0.0".into()], "").is_err());
    }
}
