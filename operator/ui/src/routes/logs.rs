//! An attempt's log. Batches are numbered, so a reader goes on exactly where it left off.

use std::{io, time::Duration};

use axum::{
    body::Body,
    http::{
        HeaderMap,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    },
    response::{IntoResponse as _, Response},
};
use futures::stream;
use macro_rules_attribute::apply;
use remit_api::{
    NodePath, Phase, WorkflowRun,
    protocol::{LogBatch, LogKind},
};
use remit_client::waits;

use super::run::{exact_name, instance};
use crate::{
    Reason, Result, Site,
    events::Events,
    extract::{Node, Number, Query, Run},
};

/// A log grows with no change of status, so it cannot be watched.
const POLL: Duration = Duration::from_millis(500);

#[apply(request)]
pub struct Position {
    /// The first batch to send, unless Last-Event-ID names a later one. Default 0.
    from: Option<u32>,
}

pub async fn events(
    Run { site, mut run }: Run,
    Node(path): Node,
    Number(attempt): Number,
    Query(Position { from }): Query<Position>,
    headers: HeaderMap,
) -> Result<Events<LogBatch>> {
    let seen = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse::<u32>().ok());
    let mut next = seen.map(|seen| seen.saturating_add(1)).max(from).unwrap_or_default();
    let mut is_over = has_ended(&*site, &run, &path, attempt).await?;
    Ok(Events::new(|mut outlet| async move {
        loop {
            let batches = site.log(&run, &path, attempt, next).await?;
            if batches.is_empty() {
                if is_over {
                    return Ok(());
                }
                tokio::time::sleep(POLL).await;
                let latest = site.run(&exact_name(&run)).await?;
                if latest != run {
                    is_over = has_ended(&*site, &latest, &path, attempt).await?;
                    run = latest;
                }
            }
            for batch in batches {
                next = next.max(batch.sequence).saturating_add(1);
                outlet.send("batch", Some(batch.sequence.to_string()), batch).await?;
            }
        }
    }))
}

async fn has_ended(site: &dyn Site, run: &WorkflowRun, path: &NodePath, attempt: u32) -> Result<bool> {
    let node = instance(site, run, path).await?;
    let has_stopped = node.phase.is_finished() || node.phase == Phase::DeadLettered || waits::phase(run).is_finished();
    if attempt == 0 || (attempt > node.attempts && has_stopped) {
        return Err(Reason::NotFound.because(format_args!("{path} has had no attempt {attempt}")));
    }
    Ok(has_stopped || node.attempts > attempt)
}

pub async fn text(Run { site, run }: Run, Node(path): Node, Number(attempt): Number) -> Result<Response> {
    has_ended(&*site, &run, &path, attempt).await?;
    let name = format!("attachment; filename=\"{}-{attempt}.log\"", path.as_str().replace(':', "-"));
    // A refusal must come before the body has begun.
    let first = site.log(&run, &path, attempt, 0).await?;
    let pages = stream::try_unfold((site, run, path, first), move |(site, run, path, batches)| async move {
        let Some(next) = batches.last().map(|last| last.sequence.saturating_add(1)) else { return Ok(None) };
        let later = site.log(&run, &path, attempt, next).await.map_err(|error| io::Error::other(error.message))?;
        io::Result::Ok(Some((lines(&batches), (site, run, path, later))))
    });
    let headers = [(CONTENT_TYPE, "text/plain; charset=utf-8".to_owned()), (CONTENT_DISPOSITION, name)];
    Ok((headers, Body::from_stream(pages)).into_response())
}

fn lines(batches: &[LogBatch]) -> String {
    let entries = batches.iter().flat_map(|batch| &batch.entries);
    entries
        .map(|entry| match entry.kind {
            LogKind::Stdout | LogKind::Stderr | LogKind::Text => format!("{}\n", entry.text),
            kind => format!("({kind}) {}\n", entry.text),
        })
        .collect()
}
