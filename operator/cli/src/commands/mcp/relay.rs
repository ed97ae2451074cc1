//! Runs one of `remit`'s own commands, and gives a page of what it printed.
//!
//! In a process of its own, a command cannot write into the protocol's stream, and ends when its call is cancelled.

use std::{
    ffi::OsStr,
    fs::File,
    io::{Read, Seek, SeekFrom, Write as _},
    time::Duration,
};

use anyhow::{Context as _, Result, bail, ensure};
use tokio::{process::Command, time::timeout};

use crate::{local, ui};

/// The most bytes of one result.
pub const PAGE: usize = 24 << 10;
const PATIENCE: Duration = Duration::from_mins(2);

/// Where a page begins.
#[derive(Clone, Copy)]
pub enum Start {
    At(u64),
    LastPage,
}

/// All that the command printed or, if it failed, an error with one page of that.
///
/// `flags` are ours. `operands` are the agent's, and come after `--` so that none can be a flag.
pub async fn capture(
    (command, flags): (&str, &[String]),
    operands: impl IntoIterator<Item = impl AsRef<OsStr>>,
    input: &str,
    start: Start,
) -> Result<File> {
    let (mut stdin, mut output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut remit = Command::new(local::own_program()?);
    remit.args(command.split(' ')).args(flags).arg("--").args(operands);
    remit.stdin(stdin).stdout(output.try_clone()?).stderr(output.try_clone()?).kill_on_drop(true);
    let status = timeout(PATIENCE, remit.status()).await.context("it took more than two minutes")??;
    if !status.success() {
        bail!(page(&mut output, start)?);
    }
    Ok(output)
}

/// One page of what [`capture`] gives.
pub async fn remit(
    command: (&str, &[String]),
    operands: impl IntoIterator<Item = impl AsRef<OsStr>>,
    input: &str,
    start: Start,
) -> Result<String> {
    page(&mut capture(command, operands, input, start).await?, start)
}

/// Whole characters, with a last line that leads to the rest.
pub fn page(source: &mut (impl Read + Seek), start: Start) -> Result<String> {
    let size = source.seek(SeekFrom::End(0))?;
    let start = match start {
        Start::At(offset) => offset.min(size),
        Start::LastPage => size.saturating_sub(PAGE as u64),
    };
    source.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    source.take(PAGE as u64).read_to_end(&mut bytes)?;
    ensure!(!bytes.contains(&0), "this is not text; a person can save it with `remit artifacts --to`");
    if start + (bytes.len() as u64) < size {
        let broken = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        bytes.truncate(bytes.len() - broken);
    }
    let end = start + bytes.len() as u64;
    let text = ui::plain(&bytes.utf8_chunks().map(|chunk| chunk.valid()).collect::<String>());
    if start == 0 && end == size {
        return Ok(text);
    }
    Ok(format!("{text}\n[These are bytes {start} to {end} of {size}. Give `offset` for others.]"))
}
