//! What the supervisor is shown of a repository: tracked files that tell its conventions, and no others.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{BufRead as _, BufReader, Read as _},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context as _, Result, ensure};
use regex::Regex;
use remit_client::drafting::Sample;

use crate::ui;

const MAX_TRACKED: usize = 200_000;
const MAX_PATHS: usize = 400;
const MAX_PATH_BYTES: usize = 200;
const MAX_FILES: usize = 24;
/// The fourth `package.json` says little that is new.
const MAX_NAMESAKES: usize = 3;
const MAX_FILE_BYTES: usize = 6 << 10;

const CONVENTIONS: &str = r"(?ix)
    ^\.github/workflows/[^/]+\.ya?ml$ | (^|/)(
        (readme|contributing|agents|claude|architecture|security|style|styleguide|pull_request_template)(\.(md|rst|txt|adoc))?
      | makefile | justfile | cargo\.toml | package\.json | pyproject\.toml | go\.mod | pom\.xml | gemfile
      | build\.gradle(\.kts)? | tsconfig\.json | \.?(rustfmt|clippy|ruff)\.toml | eslint\.config\.[cm]?js | biome\.json
      | \.editorconfig | \.prettierrc(\.json)? | \.(golangci|gitlab-ci|rubocop|pre-commit-config)\.ya?ml
    )$";
const SECRET_PATH: &str = r"(?i)secret|credential|password|(^|/)(\.env|\.ssh/|\.aws/|\.npmrc|\.netrc|id_[a-z0-9]+$)|\.(pem|key|p12|pfx|jks|tfvars)$";
/// A value for a name that sounds secret, a login in an address, a known form of token, or a long run of base64.
const SECRET_LINE: &str = r#"(?ix)
    (password|passwd|secret|token|api.?key|access.?key|private.?key|authorization)[a-z_"'-]*\s*[:=>]+\s*["']?[^\s"'$]
  | ://[^/\s]+@ | \bbearer\s+[a-z0-9] | \b(sk-|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|npm_|akia|aiza)[a-z0-9_-]{12}
  | [a-z0-9+=_]{32} | ^\s*[a-z0-9+/=]{40,}\s*$"#;

pub fn sample(root: &Path) -> Result<Sample> {
    let root = root.canonicalize().with_context(|| format!("--repo: cannot read {}", root.display()))?;
    let (conventions, secret_path) = (Regex::new(CONVENTIONS)?, Regex::new(SECRET_PATH)?);
    let secret_line = Regex::new(SECRET_LINE)?;
    let ignored: BTreeSet<_> = tracked(&root, &["--ignored", "--exclude-standard"])?.into_iter().collect();
    let mut paths = tracked(&root, &[])?;
    paths.retain(|path| path.len() <= MAX_PATH_BYTES && !ignored.contains(path) && !secret_path.is_match(path));
    ensure!(!paths.is_empty(), "--repo: git tracks no file in {}", root.display());
    // What is near the top says most about the whole.
    paths.sort_by_key(|path| path.trim_start_matches(".github/").matches('/').count());

    let mut namesakes = BTreeMap::new();
    let telling = paths.iter().filter(|path| conventions.is_match(path)).filter(|path| {
        let seen = namesakes.entry(path.rsplit('/').next().map(str::to_owned)).or_insert(0);
        *seen += 1;
        *seen <= MAX_NAMESAKES
    });
    let files = telling.filter_map(|path| Some((path.clone(), head(&root.join(path), &secret_line)?)));
    let files = files.take(MAX_FILES).collect();
    paths.truncate(MAX_PATHS);
    let sample = Sample { paths, files };
    let names: Vec<_> = sample.files.keys().map(|path| ui::one_line(path)).collect();
    let (paths, files) = (ui::count(sample.paths.len(), "path"), ui::count(names.len(), "file"));
    ui::note(format_args!("The supervisor is shown {paths}, and the start of {files}: {}", names.join(", ")));
    Ok(sample)
}

fn tracked(root: &Path, flags: &[&str]) -> Result<Vec<String>> {
    let mut git = Command::new("git");
    // A repository's own configuration could name a program to run.
    git.current_dir(root).args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached"]).args(flags);
    let mut git = git.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().context("--repo: cannot run git")?;
    let listing = BufReader::new(git.stdout.take().context("git has no output")?);
    let paths = listing.split(0).take(MAX_TRACKED + 1).collect::<Result<Vec<_>, _>>()?;
    let status = git.wait()?;
    ensure!(paths.len() <= MAX_TRACKED, "--repo: it has more than {MAX_TRACKED} files; name a folder in it");
    ensure!(status.success(), "--repo: {} is not in a git repository", root.display());
    Ok(paths.into_iter().filter_map(|path| String::from_utf8(path).ok()).collect())
}

/// The first whole lines of a text file. None if it is reached through a link, or holds a private key.
fn head(path: &Path, secret: &Regex) -> Option<String> {
    let path = path.canonicalize().ok().filter(|real| real == path && real.is_file())?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_FILE_BYTES as u64).read_to_end(&mut bytes).ok()?;
    if bytes.len() == MAX_FILE_BYTES {
        // Half of a secret would not be recognised.
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n')?);
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0') && !text.contains("PRIVATE KEY"))?;
    let lines = text.trim_start_matches('\u{feff}').lines();
    Some(lines.map(|line| if secret.is_match(line) { "[left out]" } else { line }).collect::<Vec<_>>().join("\n"))
}
