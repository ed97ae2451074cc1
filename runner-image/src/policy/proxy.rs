//! The forward proxy on loopback that is a limited program's way onto the network.

use std::{convert::Infallible, io, net::Ipv4Addr, sync::Arc, time::Duration};

use axum::{
    body::Body,
    response::{IntoResponse as _, Response},
};
use hyper::{
    HeaderMap, Method, Request, StatusCode,
    body::Incoming,
    client::conn::http1 as client,
    header::{CONNECTION, HOST, HeaderValue, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION, TE, UPGRADE},
    server::conn::http1 as server,
    service::service_fn,
    upgrade,
};
use hyper_util::{client::proxy::matcher::Intercept, rt::TokioIo};
use remit_api::{Failure, FailureClass};
use tokio::{
    io::{AsyncRead, AsyncWrite, copy_bidirectional},
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};
use url::{Position, Url};

use super::egress::{Egress, Route, unreachable};
use crate::web::{self, CONNECT_TIMEOUT, host_and_port};

/// Further ones wait their turn.
const MAX_CONNECTIONS: usize = 256;

type Error = Box<dyn std::error::Error + Send + Sync>;

/// Serves until it is dropped, which also cuts its connections.
pub struct Proxy {
    pub port: u16,
    _stop: DropGuard,
}

impl Proxy {
    pub async fn start(egress: Egress) -> io::Result<Self> {
        let (listener, stop) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, CancellationToken::new());
        let port = listener.local_addr()?.port();
        tokio::spawn(stop.clone().run_until_cancelled_owned(accept(listener, Arc::new(egress), stop.clone())));
        Ok(Self { port, _stop: stop.drop_guard() })
    }
}

async fn accept(listener: TcpListener, egress: Arc<Egress>, stop: CancellationToken) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // As when there is no file descriptor to spare just now.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let visit = Visit { egress: egress.clone(), stop: stop.clone(), _place: Arc::new(place) };
        let served = visit.clone();
        let service = service_fn(move |request| served.clone().answer(request));
        visit.spawn(server::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades());
    }
}

/// One connection from the program.
#[derive(Clone)]
struct Visit {
    egress: Arc<Egress>,
    stop: CancellationToken,
    _place: Arc<OwnedSemaphorePermit>,
}

impl Visit {
    async fn answer(self, request: Request<Incoming>) -> Result<Response, Infallible> {
        Ok(self.pass_on(request).await.unwrap_or_else(|Failure { class, message, .. }| {
            let status = match class {
                FailureClass::Permission => StatusCode::FORBIDDEN,
                FailureClass::Logic => StatusCode::BAD_REQUEST,
                _ => StatusCode::BAD_GATEWAY,
            };
            (status, message + "\n").into_response()
        }))
    }

    async fn pass_on(&self, request: Request<Incoming>) -> Result<Response, Failure> {
        let is_tunnel = request.method() == Method::CONNECT;
        let url = web::parse_url(&format!("{}{}", if is_tunnel { "https://" } else { "" }, request.uri()))?;
        if !is_tunnel && url.scheme() != "http" {
            return Err(Failure::new(FailureClass::Logic, "an https URL needs CONNECT"));
        }
        let route = self.egress.route(&url).await?;
        let response = if is_tunnel {
            self.tunnel(request, &url, &route).await
        } else {
            self.forward(request, &url, &route).await
        };
        let response = response.map_err(|error| unreachable(&url, &web::root_cause(&*error)))?;
        // An error may be the upstream proxy's own, and then shows nothing of the host.
        if matches!(route, Route::Direct(_)) || response.status() < StatusCode::BAD_REQUEST {
            self.egress.reached(&url);
        }
        Ok(response)
    }

    async fn tunnel(&self, request: Request<Incoming>, url: &Url, route: &Route) -> Result<Response, Error> {
        let stream = connect(route).await?;
        let Route::Upstream(proxy) = route else { return Ok(self.splice(request, stream)) };
        let target = host_and_port(url);
        let mut onward = Request::connect(&target).header(HOST, &target).body(Body::empty())?;
        log_in(proxy, onward.headers_mut());
        let response = self.send(stream, onward).await?;
        if !response.status().is_success() {
            return Err(format!("the runner's own proxy answered {}", response.status()).into());
        }
        Ok(self.splice(request, TokioIo::new(upgrade::on(response).await?)))
    }

    fn splice(
        &self,
        request: Request<Incoming>,
        mut far: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Response {
        self.spawn(async move {
            let mut near = TokioIo::new(upgrade::on(request).await.ok()?);
            copy_bidirectional(&mut near, &mut far).await.ok()
        });
        StatusCode::OK.into_response()
    }

    async fn forward(&self, request: Request<Incoming>, url: &Url, route: &Route) -> Result<Response, Error> {
        let (mut head, body) = request.into_parts();
        drop_hop_headers(&mut head.headers);
        // The host that was checked is the one that is asked for, whatever the program's header says.
        let host = &url[Position::BeforeHost..Position::AfterPort];
        head.headers.insert(HOST, host.parse()?);
        let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let path = format!("{}{query}", head.uri.path());
        head.uri = match route {
            Route::Direct(_) => path.parse()?,
            Route::Upstream(proxy) => {
                log_in(proxy, &mut head.headers);
                format!("http://{host}{path}").parse()?
            }
        };
        let mut response = self.send(connect(route).await?, Request::from_parts(head, Body::new(body))).await?;
        drop_hop_headers(response.headers_mut());
        Ok(response.map(Body::new))
    }

    async fn send(&self, stream: TcpStream, request: Request<Body>) -> hyper::Result<hyper::Response<Incoming>> {
        let (mut sender, connection) = client::handshake(TokioIo::new(stream)).await?;
        self.spawn(connection.with_upgrades());
        sender.send_request(request).await
    }

    /// The task keeps the connection's place, and ends with the proxy.
    fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        let visit = self.clone();
        tokio::spawn(async move { drop((visit.stop.run_until_cancelled(task).await, &visit)) });
    }
}

async fn connect(route: &Route) -> Result<TcpStream, Error> {
    let addresses = match route {
        Route::Direct(addresses) => addresses.clone(),
        Route::Upstream(proxy) if proxy.uri().scheme_str() == Some("http") => {
            let (host, port) = (proxy.uri().host().unwrap_or_default(), proxy.uri().port_u16().unwrap_or(80));
            tokio::net::lookup_host(format!("{host}:{port}")).await?.collect()
        }
        Route::Upstream(_) => return Err("the runner's own proxy must be an http:// one".into()),
    };
    let mut failure = io::ErrorKind::AddrNotAvailable.into();
    for address in addresses {
        match timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await.unwrap_or_else(|late| Err(late.into())) {
            Ok(stream) => return Ok(stream.set_nodelay(true).map(|()| stream)?),
            Err(error) => failure = error,
        }
    }
    Err(Box::<io::Error>::new(failure))
}

fn log_in(proxy: &Intercept, headers: &mut HeaderMap) {
    headers.extend(proxy.basic_auth().map(|login| (PROXY_AUTHORIZATION, login.clone())));
}

fn drop_hop_headers(headers: &mut HeaderMap) {
    let connection: Vec<HeaderValue> = headers.get_all(CONNECTION).iter().cloned().collect();
    let listed = connection.iter().filter_map(|names| names.to_str().ok()).flat_map(|names| names.split(','));
    for name in listed.map(str::trim).chain(["keep-alive", "proxy-connection"]) {
        headers.remove(name);
    }
    for name in [CONNECTION, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION, TE, UPGRADE] {
        headers.remove(name);
    }
}
