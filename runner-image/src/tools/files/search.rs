//! The tools that look through a folder.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io,
    os::unix::ffi::OsStrExt as _,
    path::Path,
};

use globset::{GlobBuilder, GlobSet};
use regex::Regex;
use remit_api::{Capability, clip};
use rustix::fs::{AtFlags, Dir, FileType, OFlags, statat};
use serde::Deserialize;

use super::{
    place::{GIT, Place, open_in},
    shown,
};
use crate::job::Job;

const MAX_FINDS: usize = 1000;
const MAX_LINE_BYTES: usize = 500;
const MAX_DEPTH: usize = 64;

#[derive(Deserialize)]
pub struct List {
    glob: Option<String>,
}

#[derive(Deserialize)]
pub struct Grep {
    pattern: String,
    glob: Option<String>,
}

pub fn list(job: &Job, place: &Place, List { glob }: List) -> io::Result<String> {
    let folder = place.open(OFlags::DIRECTORY)?;
    let Some(glob) = glob else {
        let line = |(name, kind): (OsString, _)| {
            place.address(name.as_ref()) + if kind == FileType::Directory { "/" } else { "" }
        };
        return Ok(report(entries(&folder)?.into_iter().map(line).collect()));
    };
    let mut walk = Walk::new(job, &glob, |_, _, path| vec![place.address(path)])?;
    walk.through(&folder, Path::new(""))?;
    Ok(report(walk.finds))
}

pub fn grep(job: &Job, place: &Place, Grep { pattern, glob }: Grep) -> io::Result<String> {
    let pattern = Regex::new(&pattern).map_err(io::Error::other)?;
    let matches = |text: &str, path: &Path| -> Vec<String> {
        let lines = text.lines().zip(1_usize..).filter(|(line, _)| pattern.is_match(line)).take(MAX_FINDS + 1);
        lines.map(|(line, number)| format!("{}:{number}:{}", place.address(path), clip(line, MAX_LINE_BYTES))).collect()
    };
    let start = place.open(OFlags::RDONLY)?;
    let finds = if start.metadata()?.is_dir() {
        let mut walk = Walk::new(job, glob.as_deref().unwrap_or("**"), |folder, name, path| {
            let text = open_in(folder, name, OFlags::RDONLY).and_then(|file| shown(job, &file));
            text.map(|text| matches(&text, path)).unwrap_or_default()
        })?;
        walk.through(&start, Path::new(""))?;
        walk.finds
    } else {
        matches(&shown(job, &start)?, Path::new(""))
    };
    if !finds.is_empty() {
        job.witness.observe(Capability::ReadSources, &place.subject());
    }
    Ok(report(finds))
}

/// Visits the files below a folder in the order of their names, until it has found too much.
struct Walk<'a, F> {
    job: &'a Job,
    glob: GlobSet,
    visit: F,
    finds: Vec<String>,
}

impl<'a, F: Fn(&File, &OsStr, &Path) -> Vec<String>> Walk<'a, F> {
    fn new(job: &'a Job, glob: &str, visit: F) -> io::Result<Self> {
        if glob.len() > MAX_LINE_BYTES {
            return Err(io::Error::other(format!("a glob may have at most {MAX_LINE_BYTES} bytes")));
        }
        let glob = GlobBuilder::new(glob).literal_separator(true).build().map_err(io::Error::other)?;
        // A matcher of one glob panics if its braces nest too deep.
        let glob = GlobSet::new([glob]).map_err(io::Error::other)?;
        Ok(Self { job, glob, visit, finds: Vec::new() })
    }

    fn through(&mut self, folder: &File, path: &Path) -> io::Result<()> {
        for (name, kind) in entries(folder)? {
            if self.finds.len() > MAX_FINDS || self.job.halt.is_cancelled() {
                break;
            }
            let path = path.join(&name);
            if kind != FileType::Directory {
                if self.glob.is_match(&path) {
                    self.finds.extend((self.visit)(folder, &name, &path));
                }
            } else if path.iter().count() < MAX_DEPTH
                && let Ok(below) = open_in(folder, &name, OFlags::DIRECTORY)
            {
                self.through(&below, &path)?;
            }
        }
        Ok(())
    }
}

fn entries(folder: &File) -> io::Result<Vec<(OsString, FileType)>> {
    let mut entries = Vec::new();
    for entry in Dir::read_from(folder)? {
        let name = OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned();
        if [".", "..", GIT].iter().all(|hidden| name != *hidden)
            && let Ok(status) = statat(folder, &name, AtFlags::SYMLINK_NOFOLLOW)
        {
            entries.push((name, FileType::from_raw_mode(status.st_mode)));
        }
    }
    entries.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(entries)
}

fn report(mut finds: Vec<String>) -> String {
    if finds.len() > MAX_FINDS {
        finds.truncate(MAX_FINDS);
        finds.push(format!("[there are more than these {MAX_FINDS}; narrow the search]"));
    }
    if finds.is_empty() { "[nothing found]".to_owned() } else { finds.join("\n") }
}
