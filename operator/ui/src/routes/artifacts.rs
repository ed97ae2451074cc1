//! What workers have made. None of it is trusted, so none of it may run in the page's origin.

use std::ops::Range;

use axum::{
    Json,
    body::Body,
    http::{
        HeaderMap, StatusCode,
        header::{
            ACCEPT_RANGES, CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
            RANGE,
        },
    },
    response::{IntoResponse as _, Response},
};
use macro_rules_attribute::apply;
use remit_api::{Artifact, Digest, NodeStatus, OutputKind, WorkflowRun};

use crate::{
    Reason, Result, Site,
    content::{Content, Exhibit, Piece},
    extract::{Query, Run, Stored},
    media::Media,
};

/// `sandbox` gives a document no origin and no scripts, even in a tab of its own. Nor can it load anything.
const POLICY: &str = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'";

#[apply(request)]
pub struct Choice {
    /// One file of a directory.
    file: Option<String>,
    /// Have the browser save it.
    #[serde(default)]
    download: bool,
}

/// A project's store is shared by its runs, and rights are given run by run.
async fn find(site: &dyn Site, run: &WorkflowRun, digest: Digest) -> Result<(NodeStatus, Artifact)> {
    let outputs = run.status.as_ref().and_then(|status| status.outputs_artifact.clone());
    let own = NodeStatus { artifacts: outputs.into_iter().collect(), ..NodeStatus::default() };
    let holder = |node: &NodeStatus| {
        let artifact = node.artifacts.iter().find(|it| it.digest == digest)?;
        Some((node.clone(), artifact.clone()))
    };
    let found = match remit_client::waits::shown_nodes(run).iter().chain([&own]).find_map(holder) {
        None => site.instances(run).await?.nodes.iter().find_map(holder),
        found => found,
    };
    found.ok_or_else(|| Reason::NotFound.because(format_args!("the run has no {digest}")))
}

pub async fn files(Run { site, run }: Run, Stored(digest): Stored) -> Result<Json<Vec<Exhibit>>> {
    let (node, artifact) = find(&*site, &run, digest).await?;
    let content = Content { site: &*site, run: &run, artifact: &artifact };
    Ok(Json(content.shown(&node).await?.iter().map(|piece| content.exhibit(&node, piece)).collect()))
}

pub async fn bytes(
    Run { site, run }: Run,
    Stored(digest): Stored,
    Query(Choice { file, download }): Query<Choice>,
    headers: HeaderMap,
) -> Result<Response> {
    let (node, artifact) = find(&*site, &run, digest).await?;
    let content = Content { site: &*site, run: &run, artifact: &artifact };
    if let Some(machine) = content.kept_on(&node) {
        return Err(Reason::NotFound.because(format_args!("{} has stayed on {machine}", artifact.name)));
    }
    let piece = match &file {
        Some(_) => content.pieces(file.clone()).await?.pop().filter(|piece| piece.file == file),
        None => Some(content.whole().await?),
    };
    let Piece { bytes, media, content_type, .. } =
        piece.ok_or_else(|| Reason::NotFound.because("it has no such file"))?;

    let size = bytes.end - bytes.start;
    let part = headers.get(RANGE).and_then(|header| range(header.to_str().ok()?, size));
    if part.as_ref().is_some_and(Range::is_empty) {
        return Ok((StatusCode::RANGE_NOT_SATISFIABLE, [(CONTENT_RANGE, format!("bytes */{size}"))]).into_response());
    }
    let Range { start, end } = part.clone().unwrap_or(0..size);
    let ending = if file.is_none() && artifact.kind == OutputKind::Directory { ".tar" } else { "" };
    let name = file.as_deref().and_then(|path| path.rsplit('/').next()).unwrap_or(&artifact.name);
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
    let manner = if download || media == Media::Binary { "attachment" } else { "inline" };
    let headers = [
        (CONTENT_TYPE, content_type.to_owned()),
        (CONTENT_LENGTH, (end - start).to_string()),
        (CONTENT_DISPOSITION, format!("{manner}; filename=\"{name:.200}{ending}\"")),
        (CONTENT_SECURITY_POLICY, POLICY.to_owned()),
        (ACCEPT_RANGES, "bytes".to_owned()),
    ];
    let status = if part.is_some() { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
    let extent = part.map(|_| [(CONTENT_RANGE, format!("bytes {start}-{}/{size}", end - 1))]);
    let body = Body::from_stream(content.open(bytes.start + start..bytes.start + end).await?);
    Ok((status, headers, extent, body).into_response())
}

/// One range of bytes, which is empty if the file has none of them. Any other form may be ignored, and is.
fn range(header: &str, size: u64) -> Option<Range<u64>> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => Some(size.saturating_sub(count.parse().ok()?)..size),
        (first, "") => Some(first.parse().ok()?..size),
        (first, last) => Some(first.parse().ok()?..last.parse::<u64>().ok()?.saturating_add(1).min(size)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_one_range() {
        let cases = [("2-4", Some(2..5)), ("2-", Some(2..10)), ("-3", Some(7..10)), ("-30", Some(0..10))];
        let odd = [("8-99", Some(8..10)), ("10-", Some(10..10)), ("0-1,4-5", None), ("-", None)];
        for (text, expected) in cases.into_iter().chain(odd) {
            assert_eq!(super::range(&format!("bytes={text}"), 10), expected, "{text}");
        }
    }
}
