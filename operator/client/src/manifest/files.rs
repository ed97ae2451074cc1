//! Finding manifests, and reading their text.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use aho_corasick::AhoCorasick;
use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::{DirEntry, WalkDir};

use super::{Document, Problem, document::GROUP};

const MAX_FILE_MIB: usize = 16;

pub struct Found {
    pub path: PathBuf,
    /// Whether the user named it. A file that only lies in a folder may be other YAML or JSON, or a template.
    pub named: bool,
}

pub enum Contents {
    Documents(Vec<Document>),
    /// It cannot be read, and is or may be meant for Remit.
    Broken(Problem),
    /// It cannot be read, and is another tool's.
    Foreign(Problem),
}

impl Found {
    pub fn contents(&self) -> Contents {
        match Source::read(&self.path).and_then(|source| Document::parse_all(&Arc::new(source))) {
            Ok(all) => Contents::Documents(all.into_iter().filter(|it| self.named || it.concerns_remit()).collect()),
            Err(problem) if self.named || self.is_meant_for_remit().unwrap_or(true) => Contents::Broken(problem),
            Err(problem) => Contents::Foreign(problem),
        }
    }

    /// As much of a file that cannot be read properly as can be made out.
    pub fn lossy_text(&self) -> String {
        let bytes = File::open(&self.path).and_then(read_bytes).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn is_meant_for_remit(&self) -> io::Result<bool> {
        // A chart's templates may name the group in RBAC rules and labels, and define nothing of Remit's.
        Ok(self.mentions(GROUP)? && (self.mentions(&format!("{GROUP}/v1"))? || !self.mentions("{{")?))
    }

    /// Searches the whole file, whatever its size.
    fn mentions(&self, word: &str) -> io::Result<bool> {
        let search = AhoCorasick::new([word]).map_err(io::Error::other)?;
        let found = search.stream_find_iter(decoded(File::open(&self.path)?)).next();
        Ok(found.transpose()?.is_some())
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
    // A file that is both named and in a folder counts as named.
    found.sort_by_key(|file| !file.named);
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
        Ok(Self::new(path, name, text))
    }

    pub fn new(path: Option<PathBuf>, name: String, text: String) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path, name, text, line_starts }
    }

    /// The bytes between the document markers on either side of the byte `offset`.
    pub fn document_around(&self, offset: usize) -> Range<usize> {
        let is_marker = |start: &&usize| self.text[**start..].starts_with("---");
        let (before, after) = self.line_starts.split_at(self.line(offset));
        let marker = before.iter().rfind(is_marker).map(|&start| self.line(start));
        let start = marker.map_or(0, |line| self.offset(line + 1, 1));
        start..after.iter().find(is_marker).copied().unwrap_or(self.text.len())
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

/// For text that cannot be parsed, where nothing better can be known.
pub fn may_hold_secret(text: &str) -> bool {
    text.lines().any(|line| line.contains("kind") && line.contains("Secret"))
}

fn decoded(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// Stops one byte past the limit.
fn read_bytes(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decoded(reader).take((MAX_FILE_MIB << 20) as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_text(reader: impl Read) -> io::Result<String> {
    let bytes = read_bytes(reader)?;
    if bytes.len() > MAX_FILE_MIB << 20 {
        return Err(io::Error::other(format!("it is larger than {MAX_FILE_MIB} MiB")));
    }
    let text = String::from_utf8(bytes).map_err(|error| io::Error::other(format!("{error}; save it as UTF-8")))?;
    // Files that `cat` has joined each bring their own byte order mark.
    Ok(text.replace("\n\u{feff}", "\n"))
}
