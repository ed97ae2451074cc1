//! Reaching a cluster from behind a company's proxy.

use std::{
    io::{BufRead as _, BufReader, Write as _},
    net::{SocketAddr, TcpListener},
    sync::mpsc::{Receiver, channel},
};

use serde_json::json;

use crate::sandbox::{Running, Sandbox};

/// A server that refuses everything, and the lines of the requests that it has had.
fn doorman() -> (SocketAddr, Receiver<String>) {
    let (listener, (sender, lines)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            for line in BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
                sender.send(line).ok();
            }
            stream.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").ok();
        }
    });
    (address, lines)
}

#[test]
fn the_cluster_is_reached_through_the_shells_proxy_unless_it_is_exempt() {
    for is_exempt in [false, true] {
        let (sandbox, (cluster, to_cluster), (proxy, to_proxy)) = (Sandbox::new(), doorman(), doorman());
        let config = json!({
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": {"server": format!("http://{cluster}")}}],
            "users": [{"name": "it", "user": {}}],
        });
        sandbox.write("kubeconfig", config.to_string());
        let mut command = sandbox.command("get --kubeconfig kubeconfig");
        command.env("HTTPS_PROXY", format!("http://{proxy}"));
        command.env("NO_PROXY", if is_exempt { "127.0.0.0/8" } else { ".internal" });
        Running::spawn(&mut command).finish().exits(2);

        let (asked, spared, start) = if is_exempt {
            (to_cluster, to_proxy, "GET /apis/".to_owned())
        } else {
            (to_proxy, to_cluster, format!("CONNECT {cluster} "))
        };
        assert!(asked.try_iter().any(|line| line.starts_with(&start)), "nothing began with {start}");
        assert_eq!(spared.try_iter().count(), 0);
    }
}
