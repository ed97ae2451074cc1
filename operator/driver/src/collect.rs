//! The logs of several attempts as one file, with a line of JSON for each entry.

use jiff::Timestamp;
use remit_api::{
    Artifact, OutputKind,
    protocol::{AttemptRef, LogEntry, LogKind},
};
use remit_engine::{Collection, Refusal};
use remit_store::{Project, Shelf, StoreError};
use serde_json::json;

use crate::unavailable;

const MAX_MIB: usize = 64;

pub async fn gather(project: &Project, collection: &Collection, now: Timestamp) -> Result<Artifact, Refusal> {
    let mut lines = String::new();
    for attempt in &collection.attempts {
        if !add_log(project, attempt, &collection.kinds, now, &mut lines).await? {
            break;
        }
    }
    let size = lines.len() as u64;
    let digest = project.put(Shelf::Artifacts, lines.into()).await.map_err(unavailable)?;
    Ok(Artifact { name: Collection::OUTPUT.to_owned(), kind: OutputKind::File, digest, size })
}

/// Tells whether the file has room for more.
async fn add_log(
    project: &Project,
    attempt: &AttemptRef,
    kinds: &[LogKind],
    now: Timestamp,
    lines: &mut String,
) -> Result<bool, Refusal> {
    let remark = |text: String| line(attempt, &LogEntry { time: now, kind: LogKind::Runner, text });
    let mut next = 0;
    loop {
        let batches = match project.read_log(attempt, next).await {
            // No later try would read it either.
            Err(error @ StoreError::Unreadable(..)) => {
                *lines += &remark(format!("the rest of this log is left out: {error}"));
                return Ok(true);
            }
            read => read.map_err(unavailable)?,
        };
        let Some(last) = batches.last() else { return Ok(true) };
        next = last.sequence + 1;
        for entry in batches.iter().flat_map(|it| &it.entries).filter(|it| kinds.is_empty() || kinds.contains(&it.kind))
        {
            if lines.len() >= MAX_MIB << 20 {
                *lines += &remark(format!("the rest is cut, at {MAX_MIB} MiB"));
                return Ok(false);
            }
            *lines += &line(attempt, entry);
        }
    }
}

fn line(attempt: &AttemptRef, LogEntry { time, kind, text }: &LogEntry) -> String {
    format!("{}\n", json!({"node": attempt.node, "attempt": attempt.number, "time": time, "kind": kind, "text": text}))
}
