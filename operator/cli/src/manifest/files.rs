//! Finding manifests, and reading their text.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::{DirEntry, WalkDir};

use super::{Document, Problem};

const MAX_FILE_MIB: usize = 16;

pub struct Found {
    path: PathBuf,
    /// Whether the user named it. A file that only lies in a folder may be other YAML or JSON, or a template.
    named: bool,
}

impl Found {
    pub fn documents(&self) -> Result<Vec<Document>, Problem> {
        let source = Arc::new(Source::read(&self.path)?);
        match Document::parse_all(&source) {
            Ok(documents) => Ok(documents.into_iter().filter(|it| self.named || it.is_resource()).collect()),
            Err(_) if !self.named && !source.text.contains("remit.dev") && !source.may_hold_secret() => Ok(Vec::new()),
            Err(problem) => Err(problem),
        }
    }
}

/// The files at and under `paths`, each once.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Found>, Problem> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(Found { path: path.clone(), named: true });
            continue;
        }
        let entries = WalkDir::new(path).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
            let path = entry.map_err(|error| Problem::new(error.to_string()))?.into_path();
            let extension = path.extension().unwrap_or_default();
            if ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known)) && path.is_file() {
                found.push(Found { path, named: false });
            }
        }
    }
    let mut seen = BTreeSet::new();
    found.retain(|file| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())));
    Ok(found)
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// The text of one file.
#[derive(Debug)]
pub struct Source {
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    pub name: String,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let path = (path != "-").then(|| path.to_owned());
        let name = path.as_ref().map_or("standard input".to_owned(), |path| path.display().to_string());
        let text = match &path {
            Some(path) => File::open(path).and_then(read_text),
            None => read_text(io::stdin()),
        };
        let text = text.map_err(|error| Problem::new(format!("cannot read {name}: {error}")))?;
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Self { path, name, text, line_starts })
    }

    /// For text that cannot be parsed, where nothing better can be known.
    pub fn may_hold_secret(&self) -> bool {
        self.text.lines().any(|line| line.contains("kind") && line.contains("Secret"))
    }

    /// The byte at a line and a column of characters, both from 1.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let start = self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        start + self.text[start..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum::<usize>()
    }

    /// The number of the line that holds the byte `offset`, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }
}

fn read_text(reader: impl Read) -> io::Result<String> {
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::new();
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
    decoded.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it is larger than {MAX_FILE_MIB} MiB")));
    }
    String::from_utf8(bytes).map_err(|error| io::Error::other(format!("{error}; save it as UTF-8")))
}
