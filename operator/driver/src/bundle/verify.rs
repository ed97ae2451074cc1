//! Reads a bundle once, from start to end, and accounts for every byte.
//!
//! Nothing is unpacked. Until the record's signature has verified, only the record is held, up to a limit. After that,
//! a part is held only if it has the size that the record gives, and parsed only if it has the digest.

use std::{collections::BTreeMap, io};

use remit_api::{
    Digest, WorkflowRun, clip,
    signing::{PublicKey, Signed},
};
use remit_store::{Item, Shelf};
use tar::Header;
use tokio::io::{AsyncBufRead, AsyncBufReadExt as _};

use super::{BLOCK, END, RECORD, ROOT, claims::Claims, header, padding};
use crate::records::{Blob, Contents, Part, Record};

/// Enough for about 600,000 parts.
const MAX_RECORD_BYTES: u64 = 64 << 20;
const MAX_FINDINGS: usize = 100;

/// Whose word counts.
#[derive(Clone, Copy)]
pub enum Trust<'k> {
    /// That of these keys, which must come from outside the bundle.
    Keys(&'k [PublicKey]),
    /// The bundle's own. That finds damage, and no forgery.
    Itself,
}

/// How a check came out.
#[derive(Debug, Default)]
pub struct Verification {
    /// The run and the list of its files, if the record holds.
    pub record: Option<(WorkflowRun, Contents)>,
    /// What is wrong, as `FILE: CAUSE`; at most 100.
    pub findings: Vec<String>,
}

/// Checks a bundle. Only a failure to read it is an error.
pub async fn verify(bundle: impl AsyncBufRead + Unpin, trust: Trust<'_>) -> io::Result<Verification> {
    let mut reader = Reader { bundle, offset: 0, findings: Vec::new() };
    let mut record = None;
    let checked = async {
        let (run, contents) = record.insert(reader.record(trust).await?);
        reader.parts(run, contents, trust).await
    };
    match checked.await {
        Err(Stop::Io(error)) => return Err(error),
        Err(Stop::At(finding)) => reader.findings.push(finding),
        Ok(()) => {}
    }
    reader.findings.truncate(MAX_FINDINGS);
    Ok(Verification { record, findings: reader.findings })
}

enum Stop {
    Io(io::Error),
    /// A finding, past which nothing can be told.
    At(String),
}

struct Reader<R> {
    bundle: R,
    offset: u64,
    findings: Vec<String>,
}

/// A header, as it was found.
struct Entry {
    name: String,
    size: u64,
}

impl<R: AsyncBufRead + Unpin> Reader<R> {
    async fn record(&mut self, trust: Trust<'_>) -> Result<(WorkflowRun, Contents), Stop> {
        let stop = |cause: String| Stop::At(format!("{RECORD}: {cause}"));
        let block = self.block(RECORD).await?;
        if block.starts_with(b"remit-v") && !block.starts_with(ROOT.as_bytes()) && is_sound(&block) {
            let root = String::from_utf8_lossy(block.split(|&byte| byte == b'/').next().unwrap_or_default());
            return Err(stop(format!("its format, {}, needs a newer Remit", clip(&root, 20))));
        }
        let size = Header::from_byte_slice(&block).entry_size().unwrap_or_default();
        if let Some(at) = self.difference_in_header(&block, RECORD, size)? {
            return Err(stop(format!("its header differs at byte {at}: this is no bundle, or a damaged one")));
        }
        if size > MAX_RECORD_BYTES {
            return Err(stop(format!("it has {size} bytes, past the limit of 64 MiB")));
        }
        let (start, mut bytes) = (self.offset, Vec::new());
        self.read(RECORD, size, |piece| bytes.extend_from_slice(piece)).await?;
        let record = open_record(&bytes, start, trust).map_err(stop)?;
        self.zeros(RECORD, padding(size).len()).await?;
        Ok((record.run, record.contents.ok_or_else(|| stop("it lists no files".to_owned()))?))
    }

    async fn parts(&mut self, run: &WorkflowRun, contents: &Contents, trust: Trust<'_>) -> Result<(), Stop> {
        self.findings.extend(contents.gaps.iter().cloned());
        let mut claims = Claims::new(run, contents, if let Trust::Keys(keys) = trust { keys } else { &[] });
        let parts: Vec<Part> = contents.parts("").collect();
        let places: BTreeMap<&str, usize> = parts.iter().map(|part| part.name.as_str()).zip(0..).collect();
        let mut next = 0;
        while let Some(Entry { name, size }) = self.entry(parts.get(next)).await? {
            if let Some(&place) = places.get(name.as_str()).filter(|place| **place >= next) {
                self.miss(&parts[next..place]);
                let index = place.saturating_sub(contents.plan.iter().len());
                self.part(&parts[place], size, |kind, bytes| claims.check(kind, index, bytes)).await?;
                next = place + 1;
            } else {
                let start = self.offset - BLOCK as u64;
                self.find(&name, format!("the record does not list it at byte {start}"));
                self.read(&name, size, |_| {}).await?;
            }
            self.zeros(&name, padding(size).len()).await?;
            if self.findings.len() >= MAX_FINDINGS {
                return Ok(());
            }
        }
        self.miss(&parts[next..]);
        self.zeros("the end", END.len() - BLOCK).await?;
        if !self.bundle.fill_buf().await.map_err(Stop::Io)?.is_empty() {
            self.find("the end", format!("there is more after it, from byte {}", self.offset));
        }
        Ok(())
    }

    /// The next header; `None` at the end. One that is damaged is taken for that of the `expected` part.
    async fn entry(&mut self, expected: Option<&Part>) -> Result<Option<Entry>, Stop> {
        let (start, name) = (self.offset, expected.map_or("the end", |part| &part.name));
        let block = self.block(name).await?;
        let found = Header::from_byte_slice(&block);
        if is_sound(&block)
            && let Ok(size) = found.entry_size()
        {
            let path = String::from_utf8_lossy(&found.path_bytes()).into_owned();
            let name = clip(path.strip_prefix(ROOT).unwrap_or(&path), 120);
            if let Some(at) = self.difference_in_header(&block, &name, size).unwrap_or(Some(start)) {
                self.find(&name, format!("its header differs at byte {at}"));
            }
            return Ok(Some(Entry { name, size }));
        }
        match (expected, block.iter().position(|byte| *byte != 0)) {
            (_, None) => Ok(None),
            (None, Some(at)) => {
                self.find(name, format!("byte {} has changed", start + at as u64));
                Ok(None)
            }
            (Some(Part { blob: Blob(_, size), .. }), Some(_)) => {
                let at = self.difference_in_header(&block, name, *size)?.unwrap_or(start);
                self.find(name, format!("its header differs at byte {at}"));
                Ok(Some(Entry { name: name.to_owned(), size: *size }))
            }
        }
    }

    async fn part(
        &mut self,
        Part { name, item, blob: Blob(digest, recorded) }: &Part,
        size: u64,
        check: impl FnOnce(Shelf, &[u8]) -> Result<(), String>,
    ) -> Result<(), Stop> {
        let parsed_as = match item {
            Item::Shelved(kind, _) if *kind != Shelf::Artifacts && size == *recorded => Some(*kind),
            _ => None,
        };
        let (start, mut hasher, mut bytes) = (self.offset, Digest::hasher(), Vec::new());
        let take = |piece: &[u8]| {
            hasher.update(piece);
            bytes.extend_from_slice(if parsed_as.is_some() { piece } else { &[] });
        };
        self.read(name, size, take).await?;
        if size != *recorded {
            self.find(name, format!("it has {size} bytes, from byte {start}, where {recorded} were recorded"));
        } else if hasher.finish() != *digest {
            self.find(name, format!("it has changed, within bytes {start} to {}", self.offset.saturating_sub(1)));
        } else if let Some(Err(cause)) = parsed_as.map(|kind| check(kind, &bytes)) {
            self.find(name, cause);
        }
        Ok(())
    }

    /// Where the block that has just been read first differs from this header.
    fn difference_in_header(&self, block: &[u8], name: &str, size: u64) -> Result<Option<u64>, Stop> {
        let expected = header(name, size).map_err(|error| Stop::At(format!("{name}: {error}")))?;
        Ok(difference(block, expected.as_bytes()).map(|at| self.offset - BLOCK as u64 + at))
    }

    async fn zeros(&mut self, name: &str, count: usize) -> Result<(), Stop> {
        let (start, mut bytes) = (self.offset, Vec::new());
        self.read(name, count as u64, |piece| bytes.extend_from_slice(piece)).await?;
        if let Some(at) = difference(&bytes, &END[..count]) {
            self.find(name, format!("byte {} has changed, in the padding", start + at));
        }
        Ok(())
    }

    async fn block(&mut self, name: &str) -> Result<Vec<u8>, Stop> {
        let mut block = Vec::with_capacity(BLOCK);
        self.read(name, BLOCK as u64, |piece| block.extend_from_slice(piece)).await.map(|()| block)
    }

    async fn read(&mut self, name: &str, mut left: u64, mut take: impl FnMut(&[u8])) -> Result<(), Stop> {
        while left > 0 {
            let buffered = self.bundle.fill_buf().await.map_err(Stop::Io)?;
            let count = buffered.len().min(usize::try_from(left).unwrap_or(usize::MAX));
            if count == 0 {
                return Err(Stop::At(format!("{name}: the bundle is cut short, at byte {}", self.offset)));
            }
            take(&buffered[..count]);
            self.bundle.consume(count);
            (left, self.offset) = (left - count as u64, self.offset + count as u64);
        }
        Ok(())
    }

    fn miss(&mut self, parts: &[Part]) {
        for part in parts.iter().take(MAX_FINDINGS) {
            self.find(&part.name, "it is missing");
        }
    }

    fn find(&mut self, name: &str, cause: impl std::fmt::Display) {
        self.findings.push(format!("{name}: {cause}"));
    }
}

fn open_record(bytes: &[u8], start: u64, trust: Trust) -> Result<Record, String> {
    let within = format!("within bytes {start} to {}", (start + bytes.len() as u64).saturating_sub(1));
    let signed: Signed = serde_json::from_slice(bytes).map_err(|error| format!("it has changed, {within}: {error}"))?;
    let [author] = signed.signers().take(2).collect::<Vec<_>>()[..] else {
        return Err("it does not have one signature".to_owned());
    };
    // JSON has other ways to say the same, and the signature does not cover the envelope.
    if let Some(at) = difference(bytes, &serde_json::to_vec(&signed).unwrap_or_default()) {
        return Err(format!("byte {} has changed", start + at));
    }
    if matches!(trust, Trust::Keys(keys) if !keys.contains(&author)) {
        return Err(format!("it names {author} as its signer, which is not among the given keys"));
    }
    signed.verify(&author).map_err(|error| format!("it has changed, {within}: {error}"))
}

/// Whether a header has the checksum that it states.
fn is_sound(block: &[u8]) -> bool {
    let found = Header::from_byte_slice(block);
    let mut summed = found.clone();
    summed.set_cksum();
    summed.as_bytes() == found.as_bytes()
}

fn difference(found: &[u8], expected: &[u8]) -> Option<u64> {
    let same = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
    (found != expected).then_some(same as u64)
}
