//! An executor that claims, uploads and signs as a real one does, and only makes up the work.

use std::collections::BTreeMap;

use futures::StreamExt as _;
use remit_api::{
    Artifact, Digest, Failure, FailureClass, OutputKind,
    protocol::{Assignment, AttemptRef, Change, Executor, Head, Question, Reply, Spend},
    receipt::{Receipt, Statement},
    signing::{Signed, SigningKey},
};
use remit_driver::Refusal;
use remit_store::ByteStream;

use super::World;

/// What an attempt comes to.
#[derive(Clone, Debug)]
pub struct Answer {
    pub verdict: Option<String>,
    pub outputs: BTreeMap<String, String>,
    pub failure: Option<Failure>,
    pub spend: Spend,
    /// The commit that it found at `ref`.
    pub base: Option<String>,
    /// The commit that it made, which is also all that is in its bundle.
    pub made: Option<String>,
}

impl Answer {
    pub fn done() -> Self {
        Self { verdict: None, outputs: BTreeMap::new(), failure: None, spend: Spend::NOTHING, base: None, made: None }
    }

    pub fn failed(class: FailureClass, message: &str) -> Self {
        Self { failure: Some(Failure { class, message: message.to_owned() }), ..Self::done() }
    }

    pub fn with(mut self, output: &str, bytes: &str) -> Self {
        self.outputs.insert(output.to_owned(), bytes.to_owned());
        self
    }
}

pub struct Runner {
    world: World,
    pub key: SigningKey,
    pub executor: Executor,
}

impl Runner {
    pub fn new(world: &World, name: &str) -> Self {
        let key = SigningKey::generate().unwrap();
        Self { world: world.clone(), executor: Executor { name: name.to_owned(), key: key.public_key() }, key }
    }

    pub async fn claim(&self, attempt: &AttemptRef) -> Result<Assignment, Refusal> {
        self.world.call(|driver| async move { driver.claim(attempt, self.executor.clone()).await }).await
    }

    pub async fn heartbeat(&self, attempt: &AttemptRef) -> Result<(), Refusal> {
        self.world.call(|driver| async move { driver.session(attempt).await.map(drop) }).await
    }

    pub async fn ask(&self, attempt: &AttemptRef, question: &Question) -> Result<Reply, Refusal> {
        self.world.call(|driver| async move { driver.session(attempt).await?.ask(question).await }).await
    }

    pub async fn upload(&self, attempt: &AttemptRef, bytes: &str) -> Result<(), Refusal> {
        let digest = &Digest::of(bytes.as_bytes());
        self.world
            .call(|driver| async move { driver.session(attempt).await?.upload(digest, stream(bytes)).await })
            .await
    }

    pub async fn download(&self, attempt: &AttemptRef, digest: &Digest) -> Result<Vec<u8>, Refusal> {
        let pieces = self.world.call(|driver| async move { driver.session(attempt).await?.download(digest).await });
        Ok(pieces.await?.map(|piece| piece.unwrap().to_vec()).concat().await)
    }

    pub async fn complete(&self, attempt: &AttemptRef, signed: Signed) -> Result<(), Refusal> {
        self.world.call(|driver| async move { driver.session(attempt).await?.complete(signed).await }).await
    }

    /// Uploads the outputs, and sends the receipt.
    pub async fn report(&self, assignment: &Assignment, answer: &Answer) -> Result<(), Refusal> {
        for bytes in answer.outputs.values().chain(&answer.made) {
            self.upload(&assignment.attempt, bytes).await?;
        }
        self.complete(&assignment.attempt, self.sign(self.receipt(assignment, answer))).await
    }

    pub fn receipt(&self, assignment: &Assignment, answer: &Answer) -> Receipt {
        let artifacts = answer.outputs.iter().map(|(name, bytes)| {
            let declared = assignment.contract.outputs.iter().find(|output| output.name == *name);
            let kind = declared.map_or(OutputKind::Text, |output| output.kind);
            Artifact { name: name.clone(), kind, digest: Digest::of(bytes.as_bytes()), size: bytes.len() as u64 }
        });
        let made = answer.made.clone().map(|commit| Head { bundle: Digest::of(commit.as_bytes()), commit });
        Receipt {
            attempt: assignment.attempt.clone(),
            executor: self.executor.clone(),
            contract_digest: Digest::of_json(&assignment.contract),
            input_digest: Digest::of_json(&assignment.input),
            commit: answer.base.clone(),
            heads: assignment.checkout.iter().flat_map(|it| &it.heads).map(|head| head.commit.clone()).collect(),
            change: made.map(|head| Change { head, files: vec![], file_count: 0, diff: None }),
            agent_config: None,
            capabilities: vec![],
            observations: vec![],
            verdict: answer.verdict.clone(),
            artifacts: artifacts.collect(),
            failure: answer.failure.clone(),
            spend: answer.spend,
            calls: vec![],
        }
    }

    pub fn sign(&self, receipt: Receipt) -> Signed {
        Signed::new(&Statement::from(receipt), &self.key)
    }
}

pub fn stream(bytes: &str) -> ByteStream {
    futures::stream::iter([Ok(bytes.to_owned().into())]).boxed()
}
