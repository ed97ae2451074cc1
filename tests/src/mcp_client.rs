//! A client of an MCP server on standard input and output, which speaks the wire format itself.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::{
    io::{BufRead as _, BufReader, Write as _},
    process::{Child, ChildStdout, Command, ExitStatus, Stdio},
};

use serde_json::{Value, json};

/// The server is killed when this is dropped.
pub struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    asked: u64,
}

impl Client {
    /// Starts the server, and greets it.
    pub fn start(mut command: Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut client = Self { answers: BufReader::new(server.stdout.take().unwrap()), server, asked: 0 };
        let info = json!({"name": "test", "version": "1"});
        client.ask("initialize", &json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}));
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    /// The whole answer. Any other line on the server's output fails the test.
    pub fn ask(&mut self, method: &str, params: &Value) -> Value {
        self.asked += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.asked, "method": method, "params": params}));
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let answer: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(answer["id"], self.asked, "{line}");
        answer
    }

    /// A tool's text, as an error if it or the protocol says so.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Result<String, String> {
        let answer = self.ask("tools/call", &json!({"name": tool, "arguments": arguments}));
        match answer["result"]["content"][0]["text"].as_str() {
            Some(text) if answer["result"]["isError"] == true => Err(text.to_owned()),
            Some(text) => Ok(text.to_owned()),
            None => Err(answer["error"].to_string()),
        }
    }

    /// Closes the server's input, and waits for its end.
    pub fn leave(mut self) -> ExitStatus {
        self.server.wait().unwrap()
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
