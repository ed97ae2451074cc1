//! Writing files so that nothing is overwritten by mistake, and no reader sees a part.

use std::{
    fs::{self, File},
    io::{self, Write as _},
    path::Path,
};

use anyhow::{Context as _, Result};
use tempfile::NamedTempFile;

/// Makes the file and its folders. Fails if the file is there.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| File::create_new(path)?.write_all(bytes))
        .with_context(|| format!("cannot create {}", path.display()))
}

/// Gives a file other content in one step. It keeps its mode, and a link to it stays a link.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let path = path.canonicalize()?;
        let file = stage(&path, bytes)?;
        file.as_file().set_permissions(path.metadata()?.permissions())?;
        anyhow::Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A file beside `path`, with mode 0600 and `bytes` safely on disk, ready to be renamed.
pub fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file)
}
