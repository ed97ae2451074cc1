//! Reading artifacts: a range of one, and the files in a directory's archive, without holding any whole.

use std::{
    io::{self, Read},
    ops::Range,
};

use bytes::{Buf as _, Bytes};
use futures::{StreamExt as _, TryStreamExt as _, stream};
use macro_rules_attribute::apply;
use remit_api::{Artifact, Digest, NodePath, NodeStatus, OutputKind, WorkflowRun, protocol::BUNDLE};
use tokio::runtime::Handle;

use crate::{
    Reason, Result, Site,
    media::{HEAD_BYTES, Media, sniff},
    site::ByteStream,
};

/// How far into a directory's archive files are looked for.
pub const MAX_FILES: usize = 1000;
const MAX_ARCHIVE_BYTES: u64 = 1 << 30;
/// `tar` holds a long name in memory, so no more than this is read for one header.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// An output, or one file in a directory, and how to show it.
#[apply(view)]
pub struct Exhibit {
    /// The instance that made it.
    pub node: NodePath,
    /// The output's name.
    pub output: String,
    /// The artifact that holds it.
    pub digest: Digest,
    /// Its path, if that is a directory.
    pub file: Option<String>,
    /// In bytes.
    pub size: u64,
    /// How to show it.
    pub media: Media,
    /// The paired machine on which its bytes have stayed.
    pub kept_on: Option<String>,
}

/// Some bytes of an artifact that are one file.
pub struct Piece {
    pub file: Option<String>,
    pub bytes: Range<u64>,
    pub media: Media,
    pub content_type: &'static str,
}

/// An artifact that is known to be the run's.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub site: &'a dyn Site,
    pub run: &'a WorkflowRun,
    pub artifact: &'a Artifact,
}

impl Content<'_> {
    /// A range that reaches the artifact's end breaks off before its last chunk unless the digest is right.
    pub async fn open(self, range: Range<u64>) -> Result<ByteStream> {
        let Artifact { digest, size, .. } = *self.artifact;
        let state = (self.site.artifact(self.run, &digest).await?, Some(Digest::hasher()), 0);
        let Range { start, end } = range;
        let chunks = stream::try_unfold(state, move |(mut chunks, mut hasher, at): (ByteStream, _, u64)| async move {
            if at >= end {
                return Ok(None);
            }
            let damaged = || io::Error::other(format!("the stored bytes do not have the digest {digest}"));
            let chunk = chunks.try_next().await?.ok_or_else(damaged)?;
            let next = at + chunk.len() as u64;
            if let Some(hasher) = &mut hasher {
                hasher.update(&chunk);
            }
            if hasher.take_if(|_| next >= size).is_some_and(|hasher| hasher.finish() != digest) {
                return Err(damaged());
            }
            let within = |offset: u64| usize::try_from(offset.clamp(at, next) - at).unwrap_or_default();
            Ok(Some((chunk.slice(within(start)..within(end)), (chunks, hasher, next))))
        });
        Ok(chunks.fuse().boxed())
    }

    pub async fn read(self, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = self.open(range).await?.map_ok(Vec::from).try_concat().await;
        bytes.map_err(|error| Reason::Unavailable.because(error))
    }

    /// The artifact as one file.
    pub async fn whole(self) -> Result<Piece> {
        let Artifact { name, kind, size, .. } = self.artifact;
        let (media, content_type) = match kind {
            OutputKind::Directory => (Media::Binary, "application/x-tar"),
            OutputKind::Markdown => sniff(".md", b""),
            _ if name == BUNDLE => sniff(name, b"\0"),
            _ => sniff(name, &self.read(0..(HEAD_BYTES as u64).min(*size)).await?),
        };
        let media = if *kind == OutputKind::Json && media != Media::Sarif { Media::Json } else { media };
        Ok(Piece { file: None, bytes: 0..*size, media, content_type })
    }

    /// A directory's files, up to and with the one that is `wanted`; of any other artifact, the whole.
    pub async fn pieces(self, wanted: Option<String>) -> Result<Vec<Piece>> {
        if self.artifact.kind != OutputKind::Directory {
            return Ok(vec![self.whole().await?]);
        }
        let chunks = self.open(0..self.artifact.size).await?;
        let reader = Blocking { runtime: Handle::current(), chunks, rest: Bytes::new() };
        let listed = tokio::task::spawn_blocking(move || list(reader, wanted.as_deref())).await;
        let listed = listed.map_err(io::Error::from).flatten();
        listed.map_err(|error| Reason::Invalid.because(format_args!("its archive cannot be read: {error}")))
    }

    /// What there is to show of this output of `node`.
    pub async fn shown(self, node: &NodeStatus) -> Result<Vec<Piece>> {
        if self.kept_on(node).is_none() {
            return self.pieces(None).await;
        }
        Ok(vec![Piece { file: None, bytes: 0..self.artifact.size, media: Media::Binary, content_type: "" }])
    }

    pub fn exhibit(self, node: &NodeStatus, piece: &Piece) -> Exhibit {
        Exhibit {
            node: node.name.clone(),
            output: self.artifact.name.clone(),
            digest: self.artifact.digest,
            file: piece.file.clone(),
            size: piece.bytes.end - piece.bytes.start,
            media: piece.media,
            kept_on: self.kept_on(node),
        }
    }

    pub fn kept_on(self, node: &NodeStatus) -> Option<String> {
        node.runner.clone().filter(|_| node.kept.contains(&self.artifact.name))
    }
}

fn list(reader: impl Read, wanted: Option<&str>) -> io::Result<Vec<Piece>> {
    let room = std::cell::Cell::new(MAX_HEADER_BYTES);
    let (mut archive, mut pieces) = (tar::Archive::new(Rationed(reader, &room)), Vec::new());
    for entry in archive.entries()? {
        let mut entry = entry?;
        let (start, size) = (entry.raw_file_position(), entry.size());
        room.set(size.saturating_add(MAX_HEADER_BYTES));
        if entry.header().entry_type().is_file() {
            let file = String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
            let mut head = Vec::new();
            entry.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
            let ((media, content_type), is_wanted) = (sniff(&file, &head), wanted == Some(&file));
            let file = Some(remit_api::clip(&file, 4096));
            pieces.push(Piece { file, bytes: start..start.saturating_add(size), media, content_type });
            if is_wanted || pieces.len() >= MAX_FILES {
                break;
            }
        }
        if start.saturating_add(size) > MAX_ARCHIVE_BYTES {
            break;
        }
    }
    Ok(pieces)
}

/// Gives only so many bytes more, a number that its owner may raise.
struct Rationed<'r, R>(R, &'r std::cell::Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.set(self.1.get().checked_sub(count as u64).ok_or_else(|| io::Error::other("a header is too long"))?);
        Ok(count)
    }
}

/// A stream, for a thread that may block.
struct Blocking {
    runtime: Handle,
    chunks: ByteStream,
    rest: Bytes,
}

impl Read for Blocking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.rest.is_empty() {
            let Some(chunk) = self.runtime.block_on(self.chunks.try_next())? else { return Ok(0) };
            self.rest = chunk;
        }
        (&mut self.rest).reader().read(buffer)
    }
}
