//! A Runner that is little more than curl, and does only what a test tells it to.

use std::{fs, iter, process::Command};

use jiff::Timestamp;
use remit_api::{
    Digest, Duration, Machine, RunnerBindingStatus,
    protocol::{
        Assignment, AttemptRef, Executor, Proof,
        machine::{Binding, Hello, Introduction, NewKey, Offer, PairingRequest, RunnerProof},
    },
    receipt::{Receipt, Statement},
    signing::{Signed, SigningKey},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::{Process, Project, assert_has, eventually};

pub const FAR_AHEAD: &str = "2100-01-01T00:00:00Z";
const PROOF_LIFE: Duration = Duration::from_secs(600);

/// The operator that runs now, through a forwarded port.
pub struct Gateway {
    port: String,
    authorities: NamedTempFile,
    pub introduction: Introduction,
    hello: Hello,
    _forward: Process,
}

/// A request that is under way.
#[must_use]
pub struct Pending {
    process: Process,
    args: Vec<String>,
    input: String,
}

#[must_use]
pub struct Answer {
    pub status: u16,
    body: String,
}

pub struct Runner {
    pub binding: Binding,
    pub key: SigningKey,
    pub machine: Machine,
}

pub fn key() -> SigningKey {
    SigningKey::generate().unwrap()
}

/// Applies a RunnerBinding whose code is `code`.
pub fn offer_code(project: &Project, name: &str, code: &str, expires: &str) {
    let spec = json!({"pairing": {"codeDigest": Digest::of(code.as_bytes()), "expires": expires}});
    project.admin.apply(&project.manifest("RunnerBinding", name, &spec.to_string())).ok();
}

/// The binding's first status from now on that gives this reason.
#[track_caller]
pub fn standing(project: &Project, name: &str, reason: &str) -> RunnerBindingStatus {
    let mut status = Value::Null;
    eventually(reason, || {
        status = project.admin.get(&format!("runner/{name}"))["status"].take();
        status["conditions"][0]["reason"] == reason
    });
    serde_json::from_value(status).unwrap()
}

fn curl(args: &[impl AsRef<str>], input: &str) -> Pending {
    let args: Vec<_> = args.iter().map(|it| it.as_ref().to_owned()).collect();
    let mut command = Command::new("curl");
    command.args(["--disable", "--silent", "--show-error", "--noproxy", "*", "--write-out", "\n%{http_code}"]);
    command.args(&args);
    Pending { process: Process::start(command, input), args, input: input.to_owned() }
}

impl Gateway {
    pub fn open(project: &Project) -> Self {
        Self::at(project, "service/remit")
    }

    pub fn at(project: &Project, target: &str) -> Self {
        let args = ["port-forward", "--namespace", "remit-system", "--address", "127.0.0.1", target, ":gateway"];
        let mut forward = project.admin.start_kubectl(&args, "");
        let line = forward.next_line().unwrap();
        let port = line.split([':', ' ']).find(|word| word.parse::<u16>().is_ok()).unwrap().to_owned();

        let url = format!("https://127.0.0.1:{port}/hello?nonce={}", project.namespace);
        let introduction: Introduction = curl(&["--insecure", &url], "").answer().json();
        let hello: Hello = introduction.hello.verify(&introduction.key).unwrap();
        assert_eq!((&hello.nonce, &hello.versions[..]), (&project.namespace, &[1][..]));
        let authorities = NamedTempFile::new().unwrap();
        fs::write(&authorities, &hello.authorities).unwrap();
        Self { port, authorities, introduction, hello, _forward: forward }
    }

    pub fn post(&self, path: &str, token: &str, body: &Value) -> Pending {
        self.send(path, token, &["--json", "@-"], &body.to_string())
    }

    pub fn send(&self, path: &str, token: &str, options: &[&str], input: &str) -> Pending {
        let (url, route) = (format!("https://{}{path}", self.hello.server_name), format!("::127.0.0.1:{}", self.port));
        let (roots, bearer) = (self.authorities.path().to_str().unwrap(), format!("Authorization: Bearer {token}"));
        curl(&[&["--cacert", roots, "--connect-to", &route, "-H", &bearer, &url], options].concat(), input)
    }

    pub fn pair(&self, namespace: &str, name: &str, code: &str, key: &SigningKey) -> Pending {
        let request =
            PairingRequest { namespace: namespace.into(), name: name.into(), code: code.into(), key: key.public_key() };
        self.post("/v1/runner/pair", "", &json!(Signed::new(&request, key)))
    }

    pub fn heartbeat(&self, attempt: &AttemptRef, key: &SigningKey, waiting: bool) -> Answer {
        self.post("/v1/heartbeat", &proof(attempt, key), &json!({"waiting": waiting})).answer()
    }

    /// Sends `count` on one connection, and gives all their bodies and statuses.
    pub fn heartbeats(&self, attempt: &AttemptRef, key: &SigningKey, count: usize) -> String {
        self.post(&format!("/v1/heartbeat?[1-{count}]"), &proof(attempt, key), &json!({})).process.finish().ok()
    }
}

pub fn proof(attempt: &AttemptRef, key: &SigningKey) -> String {
    Signed::new(&Proof { attempt: attempt.clone(), expires: PROOF_LIFE.after(Timestamp::now()) }, key).to_token()
}

impl Runner {
    /// A machine with room for one attempt, whose owner allows the program `work`, and models.
    pub fn pair(project: &Project, gateway: &Gateway, name: &str) -> Self {
        offer_code(project, name, "first", FAR_AHEAD);
        let key = key();
        let grants =
            json!({"workflows": ["*"], "roles": ["*"], "workers": ["command", "model"], "commands": [["work"]]});
        let machine =
            json!({"version": "0", "platform": "curl", "capacity": 1, "isolation": "Landlock", "grants": grants});
        let binding = gateway.pair(&project.namespace, name, "first", &key).answer().json();
        Self { binding, key, machine: serde_json::from_value(machine).unwrap() }
    }

    pub fn token(&self) -> String {
        let proof = RunnerProof { binding: self.binding.clone(), expires: PROOF_LIFE.after(Timestamp::now()) };
        Signed::new(&proof, &self.key).to_token()
    }

    pub fn ask(&self, gateway: &Gateway, key: Option<&SigningKey>) -> Pending {
        let claim = json!({"key": key.map(SigningKey::public_key), "machine": self.machine});
        gateway.post("/v1/runner/claim", &self.token(), &claim)
    }

    #[track_caller]
    pub fn claim(&self, gateway: &Gateway, key: &SigningKey) -> Assignment {
        let mut assignment = None;
        eventually("an attempt", || {
            assignment = self.ask(gateway, Some(key)).offer();
            assignment.is_some()
        });
        assignment.unwrap()
    }

    pub fn rotate(&self, gateway: &Gateway, to: &SigningKey) -> Answer {
        let request = NewKey { binding: self.binding.clone(), key: to.public_key() };
        gateway.post("/v1/runner/key", &self.token(), &json!(Signed::new(&request, to))).answer()
    }

    /// Reports a success with no outputs.
    pub fn complete(&self, gateway: &Gateway, assignment: &Assignment, key: &SigningKey) -> Answer {
        let receipt = json!({
            "attempt": assignment.attempt,
            "executor": Executor { name: format!("runner/{}", self.binding.name), key: key.public_key() },
            "contractDigest": Digest::of_json(&assignment.contract),
            "inputDigest": Digest::of_json(&assignment.input),
            "spend": {"tokens": 0, "costUsd": "0"},
        });
        let signed = Signed::new(&Statement::from(serde_json::from_value::<Receipt>(receipt).unwrap()), key);
        gateway.post("/v1/complete", &proof(&assignment.attempt, key), &json!(signed)).answer()
    }
}

impl Pending {
    /// `None` if the connection broke.
    pub fn status(self) -> Option<u16> {
        let outcome = self.process.finish();
        outcome.stdout.rsplit_once('\n').filter(|_| outcome.code == Some(0))?.1.parse().ok()
    }

    #[track_caller]
    pub fn answer(self) -> Answer {
        // A refusal may come before the body is sent, and end its stream. Older curls then drop the answer.
        const STREAM_ERROR: Option<i32> = Some(92);
        let again = iter::repeat_with(|| curl(&self.args, &self.input).process).take(3);
        let mut tries = iter::once(self.process).chain(again).map(Process::finish);
        let printed = tries.find(|it| it.code != STREAM_ERROR).expect("each try ended in a stream error").ok();
        let (body, status) = printed.rsplit_once('\n').unwrap();
        Answer { status: status.parse().unwrap(), body: body.to_owned() }
    }

    #[track_caller]
    pub fn offer(self) -> Option<Assignment> {
        self.answer().json::<Offer>().assignment
    }
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    #[track_caller]
    pub fn json<T: DeserializeOwned>(self) -> T {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// The cause that it gave.
    #[track_caller]
    pub fn refused(self, status: u16, cause: &str) -> String {
        assert_eq!(self.status, status, "{}", self.body);
        assert_has(&self.body, &[cause]);
        self.body
    }
}
