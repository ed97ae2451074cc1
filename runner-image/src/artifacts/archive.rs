//! A directory as a tar archive of folders and regular files, and nothing else.

use std::{
    fs::{self, File},
    io::{self, BufReader, BufWriter, Read as _, Write as _},
    os::unix::fs::PermissionsExt as _,
    path::Path,
};

use rustix::fs::{Mode, OFlags};
use tar::{Archive, Builder, EntryType, Header};
use walkdir::WalkDir;

const BLOCK: u64 = 512;

/// Why something that a worker left cannot be stored. It reads on from the name of the output.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("is not a {0}; links are not followed")]
    Not(&'static str),
    #[error("holds {0:?}, which is neither a regular file nor a folder")]
    Holds(String),
    #[error("is larger than its limit of {0} bytes")]
    Larger(u64),
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    /// The machine's fault, not the worker's.
    #[error("cannot be copied: {0}")]
    Copy(#[from] io::Error),
}

/// Opens a regular file. A link is not followed, and a FIFO cannot block it.
pub fn open_regular(path: &Path) -> Result<(File, fs::Metadata), Unfit> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let regular = |metadata: fs::Metadata| metadata.is_file().then_some(metadata).ok_or(Unfit::Not("regular file"));
    regular(fs::symlink_metadata(path).map_err(Unfit::Unreadable)?)?;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).map_err(|it| Unfit::Unreadable(it.into()))?);
    let metadata = regular(file.metadata()?)?;
    Ok((file, metadata))
}

/// The same names, contents and executable bits always give the same bytes.
pub fn pack(folder: &Path, to: &Path, limit: u64) -> Result<(), Unfit> {
    if !fs::symlink_metadata(folder)?.is_dir() {
        return Err(Unfit::Not("folder"));
    }
    let mut archive = Builder::new(BufWriter::new(File::create(to)?));
    let mut room = limit;
    let mut claim = |bytes: u64| room.checked_sub(bytes).map(|left| room = left).ok_or(Unfit::Larger(limit));
    for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let entry = entry.map_err(|error| Unfit::Unreadable(error.into()))?;
        let name = entry.path().strip_prefix(folder).map_err(io::Error::other)?;
        claim(BLOCK)?;
        if entry.file_type().is_dir() {
            archive.append_data(&mut header(EntryType::Directory, true, 0), name, io::empty())?;
        } else if entry.file_type().is_file() {
            let (file, metadata) = open_regular(entry.path())?;
            claim(metadata.len())?;
            let executable = metadata.permissions().mode() & 0o100 != 0;
            let mut header = header(EntryType::Regular, executable, metadata.len());
            archive.append_data(&mut header, name, file.take(metadata.len()))?;
        } else {
            return Err(Unfit::Holds(name.to_string_lossy().into_owned()));
        }
    }
    archive.into_inner()?.flush()?;
    if fs::metadata(to)?.len() > limit { Err(Unfit::Larger(limit)) } else { Ok(()) }
}

fn header(kind: EntryType, executable: bool, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(if executable { 0o755 } else { 0o644 });
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}

/// Trusts nothing in the archive: another machine may have made it.
pub fn unpack(from: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    let mut archive = Archive::new(BufReader::new(File::open(from)?));
    archive.set_preserve_mtime(false);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let plain = matches!(entry.header().entry_type(), EntryType::Regular | EntryType::Directory);
        if !(plain && entry.unpack_in(folder)?) {
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            return Err(io::Error::other(format!("{name:?} is not a file or folder inside the directory")));
        }
    }
    Ok(())
}
