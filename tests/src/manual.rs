//! The repository's Markdown, for tests that hold it against the product.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

/// One Markdown file, with its blocks of code set apart.
pub struct Page {
    /// Its canonical path.
    pub path: PathBuf,
    /// Its text without the blocks.
    pub prose: String,
    /// Each block's language and text.
    blocks: Vec<(String, String)>,
}

impl Page {
    /// Every page in the repository.
    pub fn all() -> io::Result<Vec<Self>> {
        let mut pages = Vec::new();
        for entry in WalkDir::new(root()).into_iter().filter_entry(is_source) {
            let path = entry?.into_path();
            if path.extension().is_some_and(|it| it == "md") {
                pages.push(Self::read(path)?);
            }
        }
        Ok(pages)
    }

    /// The page at `path` from the repository's top.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = root().join(path).canonicalize()?;
        let text = fs::read_to_string(&path)?;
        let (mut prose, mut blocks, mut open) = (String::new(), Vec::new(), None);
        for line in text.split_inclusive('\n') {
            match (line.trim().strip_prefix("```"), &mut open) {
                (Some(language), None) => open = Some((language.to_owned(), String::new())),
                (Some(_), Some(_)) => blocks.extend(open.take()),
                (None, Some((_, block))) => block.push_str(line),
                (None, None) => prose.push_str(line),
            }
        }
        Ok(Self { path, prose, blocks })
    }

    /// The text of each block in that language.
    pub fn blocks(&self, language: &str) -> Vec<&str> {
        self.blocks.iter().filter(|(it, _)| it == language).map(|(_, text)| text.as_str()).collect()
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn is_source(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || name == "target" || name == "node_modules")
}
