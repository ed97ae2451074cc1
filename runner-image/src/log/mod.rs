//! An attempt's log: redacted as it is written, and sent in numbered batches.

mod lines;

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use remit_api::protocol::{LogBatch, LogEntry, LogKind, MAX_LOG_BATCH_BYTES, MAX_LOG_BATCHES};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub use self::lines::Lines;
use crate::{Gateway, GatewayError, secrets::Redactor};

/// The most of a log that is kept, as JSON. It also bounds what waits in memory for a slow gateway.
const MAX_BYTES: usize = 32 << 20;
/// No entry's JSON takes more than this beside its text.
const ENTRY_OVERHEAD: usize = 80;
/// Left for what is queued when a log is cut for its number of batches.
const SPARE_BATCHES: u32 = 100;

pub struct Log {
    redactor: Redactor,
    queue: Mutex<Queue>,
    closed: CancellationToken,
}

#[derive(Default)]
struct Queue {
    entries: VecDeque<(LogEntry, usize)>,
    bytes_ever: usize,
    full: bool,
}

impl Log {
    pub fn new(redactor: Redactor) -> Self {
        Self { redactor, queue: Mutex::default(), closed: CancellationToken::new() }
    }

    /// A writer for text that arrives in pieces.
    pub fn lines(&self, kind: LogKind) -> Lines<'_> {
        Lines::new(self, kind)
    }

    pub fn write(&self, kind: LogKind, text: &str) {
        let mut lines = self.lines(kind);
        lines.push(text.as_bytes());
        lines.finish();
    }

    /// Nothing more will be written.
    pub fn close(&self) {
        self.closed.cancel();
    }

    /// Sends the log until it is closed and empty. A log that cannot be stored does not fail the work.
    pub async fn ship(&self, gateway: &impl Gateway) {
        let mut sequence = 0;
        loop {
            // The pause grows, so that the batches last for days.
            let pause = Duration::from_millis(200 + u64::from(sequence) / 10);
            let closed = tokio::time::timeout(pause, self.closed.cancelled()).await.is_ok();
            while let Some(batch) = self.next_batch(sequence) {
                match gateway.log(&batch).await {
                    Ok(()) => sequence += 1,
                    Err(GatewayError::Gone) => return,
                    Err(error) => return tracing::warn!(%error, "the rest of the log is lost"),
                }
            }
            if closed {
                return;
            }
        }
    }

    fn append(&self, kind: LogKind, text: &str) {
        let mut queue = self.queue();
        if queue.bytes_ever >= MAX_BYTES {
            queue.cut(&format!("{} MiB", MAX_BYTES >> 20));
        }
        queue.push(kind, text);
    }

    fn next_batch(&self, sequence: u32) -> Option<LogBatch> {
        let mut queue = self.queue();
        if sequence >= MAX_LOG_BATCHES - SPARE_BATCHES {
            queue.cut(&format!("{MAX_LOG_BATCHES} batches"));
        }
        let mut room = MAX_LOG_BATCH_BYTES - ENTRY_OVERHEAD;
        let mut entries = Vec::new();
        while let Some((entry, size)) = queue.entries.pop_front_if(|(_, size)| *size <= room) {
            room -= size;
            entries.push(entry);
        }
        (!entries.is_empty()).then_some(LogBatch { sequence, entries })
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queue {
    fn push(&mut self, kind: LogKind, text: &str) {
        if !self.full {
            let size = Value::from(text).to_string().len() + ENTRY_OVERHEAD;
            self.bytes_ever += size;
            self.entries.push_back((LogEntry { time: Timestamp::now(), kind, text: text.to_owned() }, size));
        }
    }

    fn cut(&mut self, limit: &str) {
        if !self.full {
            self.push(LogKind::Runner, &format!("the log reached its limit of {limit}; the rest is left out"));
            self.full = true;
        }
    }
}
