//! All that one attempt has yet to tell the gateway, on disk.
//!
//! ```text
//! attempts/ID/
//!   key             there before the claim is sent
//!   claim.json      empty until the claim is answered; then, before the work starts, a receipt that it was cut short
//!   receipt.json    what came of it. If a loss of power has torn this, `claim.json` counts.
//!   log/SEQUENCE    batches that are not yet stored
//!   HEX             outputs and the bundle that are not yet stored
//! ```

use std::{
    env,
    fs::{self, File},
    io::{self, Write as _},
    os::unix::fs::{DirBuilderExt as _, PermissionsExt as _},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Context as _, Result};
use remit_api::{
    Digest,
    protocol::{LogBatch, Question, Reply},
    receipt::{Receipt, Statement},
    signing::{Signed, SigningKey},
};
use tokio::sync::Notify;
use uuid::Uuid;
use walkdir::WalkDir;

use super::state::{self, State};
use crate::{Gateway, GatewayError, RemoteGateway};

#[derive(Clone)]
pub struct Outbox {
    folder: PathBuf,
    key: Arc<Mutex<Option<Arc<SigningKey>>>>,
}

impl PartialEq for Outbox {
    fn eq(&self, other: &Self) -> bool {
        self.folder == other.folder
    }
}

impl Outbox {
    pub fn new(state: &State) -> Self {
        Self::at(state.attempts().join(Uuid::new_v4().simple().to_string()))
    }

    fn at(folder: PathBuf) -> Self {
        Self { folder, key: Arc::default() }
    }

    pub fn all(state: &State) -> Result<Vec<Self>> {
        Ok(state::entries(&state.attempts())?.into_iter().filter(|path| path.is_dir()).map(Self::at).collect())
    }

    pub fn has_key(&self) -> bool {
        self.folder.join("key").exists()
    }

    pub fn is_claimed(&self) -> bool {
        self.has_key() && self.claim_file().metadata().is_ok_and(|it| it.len() > 0)
    }

    /// It is made the first time that it is asked for.
    pub fn key(&self) -> Result<Arc<SigningKey>> {
        let mut known = self.key.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(key) = &*known {
            return Ok(key.clone());
        }
        // The key's write syncs the folder, so that a claim later has only its own file to sync.
        fs::create_dir_all(self.folder.join("log"))
            .and_then(|()| File::options().append(true).create(true).open(self.claim_file()))
            .with_context(|| format!("cannot make {}", self.folder.display()))?;
        let key = SigningKey::from_pkcs8(&state::key_in(&self.folder.join("key"))?)?;
        Ok(known.insert(Arc::new(key)).clone())
    }

    pub fn receipt(&self) -> Result<(Signed, Receipt)> {
        let signed = match state::read(&self.receipt_file())?.map(|json| serde_json::from_slice::<Signed>(&json)) {
            Some(Ok(signed)) => signed,
            Some(Err(_)) | None => serde_json::from_slice(&fs::read(self.claim_file())?)?,
        };
        let receipt = signed.unverified::<Statement>()?.into_receipt().context("it is not a receipt")?;
        Ok((signed, receipt))
    }

    /// Uses up the key. `receipt` counts until there is another.
    pub fn put_claim(&self, receipt: Receipt) -> Result<()> {
        let (json, path) = (self.sign(receipt)?, self.claim_file());
        File::create(&path)
            .and_then(|mut file| file.write_all(&json).and_then(|()| file.sync_all()))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn put_receipt(&self, receipt: Receipt) -> Result<()> {
        state::write(&self.receipt_file(), self.sign(receipt)?.as_slice())
    }

    pub fn sync_receipt(&self) {
        match [&self.receipt_file(), &self.folder].into_iter().try_for_each(|path| File::open(path)?.sync_all()) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => tracing::warn!("cannot sync a result: {error}"),
            _ => {}
        }
    }

    /// Not in the Runner's folder, since tools look for their settings in every folder above them.
    pub fn make_work_folder(&self) -> Result<PathBuf> {
        let folder = self.work_folder();
        let made = fs::DirBuilder::new().mode(0o700).create(&folder).and_then(|()| folder.canonicalize());
        made.context("cannot make a folder to work in")
    }

    pub fn remove_work_folder(&self) {
        let folder = self.work_folder();
        if fs::remove_dir_all(&folder).is_err() && folder.exists() {
            // Some tools, such as Go, leave folders that cannot be written to.
            let inner = WalkDir::new(&folder).follow_root_links(false).into_iter().flatten();
            for entry in inner.filter(|entry| entry.file_type().is_dir()) {
                fs::set_permissions(entry.path(), fs::Permissions::from_mode(0o700)).ok();
            }
            fs::remove_dir_all(&folder).unwrap_or_else(|it| tracing::warn!("cannot remove {}: {it}", folder.display()));
        }
    }

    /// The key goes first, so that no crash leaves it looking unused.
    pub fn discard(&self) {
        self.remove_work_folder();
        let removed = state::remove(&self.folder.join("key")).and_then(|()| Ok(fs::remove_dir_all(&self.folder)?));
        removed.unwrap_or_else(|error| tracing::warn!("cannot remove {}: {error:#}", self.folder.display()));
    }

    /// A batch that is refused is dropped: a log that cannot be stored does not fail the work.
    pub async fn send_log(&self, gateway: &RemoteGateway) -> Result<(), GatewayError> {
        for file in state::entries(&self.folder.join("log")).map_err(failed)? {
            // A file that is still being written has a name that starts with a dot.
            let is_whole = file.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."));
            let json = fs::read(&file).ok().filter(|_| is_whole);
            let Some(batch) = json.and_then(|json| serde_json::from_slice(&json).ok()) else { continue };
            match gateway.log(&batch).await {
                Err(GatewayError::Failed(cause)) => tracing::warn!(cause, "a part of the log is lost"),
                other => other?,
            }
            state::remove(&file).map_err(failed)?;
        }
        Ok(())
    }

    /// Sends the log's end, what the receipt names, and then the receipt.
    pub async fn send(&self, gateway: &RemoteGateway) -> Result<(), GatewayError> {
        self.send_log(gateway).await?;
        let (signed, receipt) = self.receipt().map_err(failed)?;
        let outputs = receipt.artifacts.iter().map(|artifact| &artifact.digest);
        let diff = receipt.change.iter().flat_map(|change| &change.diff).map(|diff| &diff.digest);
        for digest in outputs.chain(receipt.change.as_ref().map(|change| &change.head.bundle)).chain(diff) {
            let file = self.folder.join(digest.hex());
            if file.exists() {
                gateway.upload(digest, &file).await?;
                state::remove(&file).map_err(failed)?;
            }
        }
        gateway.complete(&signed).await
    }

    fn sign(&self, receipt: Receipt) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&Signed::new(&Statement::from(receipt), &*self.key()?))?)
    }

    fn claim_file(&self) -> PathBuf {
        self.folder.join("claim.json")
    }

    fn receipt_file(&self) -> PathBuf {
        self.folder.join("receipt.json")
    }

    fn work_folder(&self) -> PathBuf {
        env::temp_dir().join(format!("remit-{}", self.folder.file_name().unwrap_or_default().display()))
    }
}

/// The gateway as the work sees it: whatever it sends goes to the outbox, and so needs no link.
pub struct Spool {
    pub outbox: Outbox,
    pub remote: RemoteGateway,
    pub logged: Notify,
}

impl Spool {
    async fn store(&self, write: impl FnOnce(&Outbox) -> Result<()> + Send + 'static) -> Result<(), GatewayError> {
        let outbox = self.outbox.clone();
        tokio::task::spawn_blocking(move || write(&outbox)).await.map_err(failed)?.map_err(|error| {
            // The path differs from one attempt to the next.
            GatewayError::Failed(format!("the Runner's disk failed: {}", error.root_cause()))
        })
    }
}

impl Gateway for Spool {
    /// The daemon holds the lease itself, for longer than the work lasts.
    async fn heartbeat(&self) -> Result<(), GatewayError> {
        Ok(())
    }

    fn note_start(&self) {
        self.remote.note_start();
    }

    async fn log(&self, batch: &LogBatch) -> Result<(), GatewayError> {
        let (name, json) = (format!("log/{:06}", batch.sequence), serde_json::to_vec(batch).map_err(failed)?);
        self.store(move |outbox| state::write(&outbox.folder.join(name), json.as_slice())).await?;
        self.logged.notify_one();
        Ok(())
    }

    async fn ask(&self, question: &Question) -> Result<Reply, GatewayError> {
        self.remote.ask(question).await
    }

    async fn download(&self, digest: &Digest, to: &Path) -> Result<(), GatewayError> {
        self.remote.download(digest, to).await
    }

    async fn upload(&self, digest: &Digest, from: &Path) -> Result<(), GatewayError> {
        let (name, from) = (digest.hex(), from.to_owned());
        self.store(move |outbox| state::write(&outbox.folder.join(name), File::open(from)?)).await
    }

    /// It outlasts the daemon from here on, and the machine's power once [`Outbox::sync_receipt`] has run.
    async fn complete(&self, receipt: &Signed) -> Result<(), GatewayError> {
        let json = serde_json::to_vec(receipt).map_err(failed)?;
        self.store(move |outbox| Ok(fs::write(outbox.receipt_file(), json)?)).await
    }
}

fn failed(error: impl Into<anyhow::Error>) -> GatewayError {
    GatewayError::Failed(format!("{:#}", error.into()))
}
