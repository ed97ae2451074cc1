//! The runner's gateway, as calls on the driver in this process.

use std::{io, path::Path, sync::OnceLock, time::Duration};

use futures::StreamExt;
use remit_api::{
    Digest,
    protocol::{AttemptRef, LogBatch, Question, Reply},
    signing::Signed,
};
use remit_driver::{Driver, Refusal};
use remit_runner::{Gateway, GatewayError};
use tokio::{fs::File, io::AsyncWriteExt};
use tokio_util::io::{ReaderStream, StreamReader};

use super::host::LocalHost;

const RETRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const CHUNK_BYTES: usize = 256 << 10;

pub struct LocalGateway {
    pub driver: Driver<LocalHost>,
    pub attempt: AttemptRef,
    /// What the attempt has handed in.
    pub receipt: OnceLock<Signed>,
}

impl LocalGateway {
    async fn session(&self) -> Result<remit_driver::Session<LocalHost>, Refusal> {
        self.driver.session(&self.attempt).await
    }
}

impl Gateway for LocalGateway {
    async fn heartbeat(&self) -> Result<(), GatewayError> {
        persist(|| self.session()).await.map(drop)
    }

    async fn log(&self, batch: &LogBatch) -> Result<(), GatewayError> {
        persist(|| async { self.session().await?.log(batch).await }).await
    }

    async fn ask(&self, question: &Question) -> Result<Reply, GatewayError> {
        persist(|| async { self.session().await?.ask(question).await }).await
    }

    async fn download(&self, digest: &Digest, to: &Path) -> Result<(), GatewayError> {
        let bytes = persist(|| async { self.session().await?.download(digest).await }).await?;
        let save = async {
            let mut file = File::create(to).await?;
            tokio::io::copy_buf(&mut StreamReader::new(bytes), &mut file).await?;
            file.flush().await
        };
        save.await.map_err(|error: io::Error| GatewayError::Failed(format!("cannot fetch {digest}: {error}")))
    }

    async fn upload(&self, digest: &Digest, from: &Path) -> Result<(), GatewayError> {
        persist(|| async {
            let file = File::open(from).await.map_err(|error| Refusal::Invalid(error.to_string()))?;
            self.session().await?.upload(digest, ReaderStream::with_capacity(file, CHUNK_BYTES).boxed()).await
        })
        .await
    }

    async fn complete(&self, receipt: &Signed) -> Result<(), GatewayError> {
        self.receipt.get_or_init(|| receipt.clone());
        persist(|| async { self.session().await?.complete(receipt.clone()).await }).await
    }
}

/// Repeats a call for as long as it is worth it.
pub async fn persist<T, F>(call: impl Fn() -> F) -> Result<T, GatewayError>
where
    F: Future<Output = Result<T, Refusal>>,
{
    let mut pauses = (0..RETRIES).map(|retry| FIRST_PAUSE * 2_u32.pow(retry));
    loop {
        let pause = match (call().await, pauses.next()) {
            (Ok(answer), _) => return Ok(answer),
            (Err(Refusal::Unavailable(_)), Some(pause)) => pause,
            (Err(Refusal::Gone(_)), _) => return Err(GatewayError::Gone),
            (Err(refusal), _) => return Err(GatewayError::Failed(refusal.to_string())),
        };
        tokio::time::sleep(pause).await;
    }
}
