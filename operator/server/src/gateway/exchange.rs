//! A recorded exchange of the first release's Runner and gateway. Each message must still be read, be written the
//! same, and have a signature that verifies.

use remit_api::{
    Digest,
    protocol::{
        Assignment, Heartbeat, LogBatch, Problem, Proof, Question, Reply, Work,
        machine::{Binding, Hello, Introduction, NewKey, Offer, PairingRequest, RunnerClaim, RunnerProof, VERSIONS},
    },
    receipt::{Receipt, Statement},
    signing::{PublicKey, Signable, Signed, SigningKey},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::fixture;

#[derive(Deserialize)]
struct Turn {
    request: String,
    token: Option<String>,
    #[serde(default)]
    body: Value,
    status: u16,
    #[serde(default)]
    answer: Value,
}

/// What has been learnt so far.
#[derive(Default)]
struct Reader {
    machine: Option<PublicKey>,
    binding: Option<Binding>,
    attempts: Vec<(PublicKey, Assignment)>,
}

/// A field that is new and always written would fail here, as it would on a Runner of the first release.
fn read<T: Serialize + DeserializeOwned>(recorded: &Value) -> T {
    let message = T::deserialize(recorded).unwrap();
    assert_eq!(json!(message), *recorded);
    message
}

fn verified<T: Signable>(signed: &Signed, key: &PublicKey) -> T {
    let message = signed.verify(key).unwrap();
    let again = Signed::new(&message, &SigningKey::generate().unwrap());
    assert_eq!(json!(again)["payload"], json!(signed)["payload"]);
    message
}

fn self_signed<T: Signable>(body: &Value) -> (T, PublicKey) {
    let signed: Signed = read(body);
    let key = signed.signers().next().unwrap();
    (verified(&signed, &key), key)
}

impl Turn {
    fn token(&self) -> Signed {
        Signed::from_token(self.token.as_ref().unwrap()).unwrap()
    }
}

impl Reader {
    fn follow(&mut self, turn: &Turn) -> String {
        let Turn { request, body, status, answer, .. } = turn;
        match request.as_str() {
            _ if *status != 200 => {
                assert_ne!(read::<Problem>(answer).message, "");
                status.to_string()
            }
            hello if hello.starts_with("GET /hello") => {
                let Introduction { key, hello: signed } = read(answer);
                let Hello { nonce, versions, .. } = verified(&signed, &key);
                assert!(hello.ends_with(&nonce) && versions.iter().any(|version| VERSIONS.contains(version)));
                "hello".to_owned()
            }
            "POST /v1/runner/pair" => {
                let (PairingRequest { name, key, .. }, signer) = self_signed(body);
                assert_eq!(key, signer);
                (self.machine, self.binding) = (Some(key), Some(read(answer)));
                format!("paired as {name}")
            }
            machine if machine.starts_with("POST /v1/runner/") => self.of_machine(turn),
            _ => self.of_attempt(turn),
        }
    }

    fn of_machine(&mut self, turn: &Turn) -> String {
        let RunnerProof { binding, .. } = verified(&turn.token(), &self.machine.unwrap());
        assert_eq!(self.binding.as_ref(), Some(&binding));
        if turn.request.ends_with("/key") {
            let (new, signer) = self_signed::<NewKey>(&turn.body);
            assert_eq!(new, NewKey { binding, key: signer });
            return "a new key".to_owned();
        }
        let RunnerClaim { key, .. } = read(&turn.body);
        let Some(assignment) = read::<Offer>(&turn.answer).assignment else { return "no work".to_owned() };
        let work = match &assignment.work {
            Work::Command(work) => work.command[0].clone(),
            Work::Model(work) => work.model.clone(),
            other => panic!("{other:?}"),
        };
        let told = format!("{} is to run {work}", assignment.attempt.node);
        self.attempts.push((key.unwrap(), assignment));
        told
    }

    fn of_attempt(&self, turn: &Turn) -> String {
        let Turn { request, body, answer, .. } = turn;
        let attempt = turn.token().unverified::<Proof>().unwrap().attempt;
        let (key, assignment) = self.attempts.iter().find(|(_, it)| it.attempt == attempt).unwrap();
        verified::<Proof>(&turn.token(), key);
        let deed = match request.rsplit('/').next().unwrap() {
            "heartbeat" => format!("has started: {}", read::<Heartbeat>(body).started),
            "events" => format!("logs {}", read::<LogBatch>(body).entries[0].kind),
            "questions" => {
                let answer = read::<Reply>(answer).answer.map(|answer| answer.text);
                format!("asks {} {}", read::<Question>(body).text, answer.as_deref().unwrap_or("No answer yet."))
            }
            "complete" => {
                let Receipt { contract_digest, input_digest, verdict, artifacts, calls, .. } =
                    verified::<Statement>(&read(body), key).into_receipt().unwrap();
                assert_eq!(contract_digest, Digest::of_json(&assignment.contract));
                assert_eq!(input_digest, Digest::of_json(&assignment.input));
                format!("ends with {verdict:?}, {} outputs and {} calls", artifacts.len(), calls.len())
            }
            digest => {
                let bytes = body.as_str().or(answer.as_str()).unwrap();
                assert_eq!(Digest::of(bytes.as_bytes()).to_string(), digest);
                format!("{} {}", if request.starts_with("PUT") { "writes" } else { "reads" }, bytes.trim())
            }
        };
        format!("{} {deed}", attempt.node)
    }
}

#[test]
fn the_first_releases_messages_read_the_same_and_verify() {
    let mut reader = Reader::default();
    let story: Vec<_> = fixture::read::<Vec<Turn>>("exchange.json").iter().map(|turn| reader.follow(turn)).collect();
    let expected = [
        "hello",
        "paired as laptop",
        "no work",
        "write is to run sh",
        "write logs stdout",
        "write has started: true",
        "write writes All is well.",
        "write ends with None, 1 outputs and 0 calls",
        "judge is to run scripted",
        "judge reads All is well.",
        "judge asks Ship on Friday? No answer yet.",
        "judge asks Ship on Friday? Yes.",
        r#"judge ends with Some("SHIP"), 0 outputs and 2 calls"#,
        "a new key",
        "410",
        "403",
        "401",
        "404",
    ];
    assert_eq!(story, expected);
}
