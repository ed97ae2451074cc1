//! The process's edges: its ports, and the signals that stop it.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    time::Duration,
};

use anyhow::{Context as _, Result};
use axum::Router;
use axum_server::{
    Handle,
    accept::NoDelayAcceptor,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use hyper_util::rt::TokioTimer;
use socket2::SockRef;
use tokio::{
    signal::unix::{SignalKind, signal},
    task::{JoinError, JoinSet},
};

use crate::config::{ADMIN_PORT, ADMISSION_PORT, GATEWAY_PORT};

/// How long a connection may go without a request. Clients give theirs up sooner, but one that sleeps cannot.
pub const IDLE: Duration = Duration::from_mins(2);

pub struct Ports {
    servers: JoinSet<io::Result<()>>,
    handle: Handle<SocketAddr>,
}

impl Ports {
    pub fn open(gateway: Router, admission: Router, probes: Router, tls: &RustlsConfig) -> Result<Self> {
        let (mut servers, handle) = (JoinSet::new(), Handle::new());
        servers.spawn(https(listen(GATEWAY_PORT)?, gateway, tls.clone(), handle.clone()));
        servers.spawn(https(listen(ADMISSION_PORT)?, admission, tls.clone(), handle.clone()));
        let plain = axum_server::from_tcp(listen(ADMIN_PORT)?)?.handle(handle.clone());
        servers.spawn(plain.serve(probes.into_make_service()));
        Ok(Self { servers, handle })
    }

    /// Returns only if one of them stops by itself.
    pub async fn ended(&mut self) -> Option<Result<io::Result<()>, JoinError>> {
        self.servers.join_next().await
    }

    /// Answers that are under way get `grace`.
    pub async fn close(self, grace: Duration) {
        self.handle.graceful_shutdown(Some(grace));
        self.servers.join_all().await;
    }
}

pub fn signals() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// On both address families, where the kernel has both.
pub fn listen(port: u16) -> Result<TcpListener> {
    let addresses: [SocketAddr; 2] = [(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()];
    let listener = TcpListener::bind(&addresses[..]).with_context(|| format!("cannot listen on port {port}"))?;
    listener.set_nonblocking(true)?;
    // Its connections inherit this.
    SockRef::from(&listener).set_keepalive(true)?;
    Ok(listener)
}

async fn https(listener: TcpListener, routes: Router, tls: RustlsConfig, handle: Handle<SocketAddr>) -> io::Result<()> {
    let acceptor = RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor::new());
    let mut server = axum_server::from_tcp(listener)?.acceptor(acceptor).handle(handle);
    server.http_builder().http1().timer(TokioTimer::new()).header_read_timeout(IDLE);
    server.http_builder().http2().timer(TokioTimer::new()).keep_alive_interval(IDLE);
    server.serve(routes.into_make_service()).await
}
