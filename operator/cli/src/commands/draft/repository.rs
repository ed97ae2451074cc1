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
const SECRET_NAME: &str = r#"(?ix)
    (pass(word|wd|phrase)|secret|token|credential|(api|access|private).?key|authorization|_(pass|pwd|key|auth)\b)
    [a-z0-9_"'-]*\s*"#;
/// What follows such a name where it is given a value.
const ASSIGNMENT: &str = r#"[?+]?[:=>]+\s*["']?[^\s"'$]"#;
/// What follows it where the value is on the next line.
const CONTINUATION: &str = r"([:=>]\s*[|>\\]?-?\s*)?$";
/// A login in an address or a command, a webhook, a known form of token, or a long run of base64.
const SECRET_VALUE: &str = r#"(?ix)
    ://[^/\s]+@ | --(password|token|api-key)\s+["']?[^\s"'$] | \s(-u|--user)\s+\S+:[^\s$]
  | hooks\.slack\.com/ | /api/webhooks/
  | \bbearer\s+[a-z0-9] | \b(sk[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|npm_|akia|aiza)[a-z0-9_-]{12}
  | [a-z0-9+=_]{32} | ^\s*[a-z0-9+/=]{40,}\s*$"#;

pub fn sample(root: &Path) -> Result<Sample> {
    let root = root.canonicalize().with_context(|| format!("--repository: cannot read {}", root.display()))?;
    let (conventions, secret_path) = (Regex::new(CONVENTIONS)?, Regex::new(SECRET_PATH)?);
    let censor = Censor::new()?;
    let ignored: BTreeSet<_> = tracked(&root, &["--ignored", "--exclude-standard"])?.into_iter().collect();
    let mut paths = tracked(&root, &[])?;
    paths.retain(|path| path.len() <= MAX_PATH_BYTES && !ignored.contains(path) && !secret_path.is_match(path));
    ensure!(!paths.is_empty(), "--repository: git tracks no file in {}", root.display());
    // What is near the top says most about the whole.
    paths.sort_by_key(|path| path.trim_start_matches(".github/").matches('/').count());

    let mut namesakes = BTreeMap::new();
    let telling = paths.iter().filter(|path| conventions.is_match(path)).filter(|path| {
        let seen = namesakes.entry(path.rsplit('/').next().map(str::to_owned)).or_insert(0);
        *seen += 1;
        *seen <= MAX_NAMESAKES
    });
    let files = telling.filter_map(|path| Some((path.clone(), head(&root.join(path), &censor)?)));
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
    let mut git = git.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().context("--repository: cannot run git")?;
    let listing = BufReader::new(git.stdout.take().context("git has no output")?);
    let paths = listing.split(0).take(MAX_TRACKED + 1).collect::<Result<Vec<_>, _>>()?;
    let status = git.wait()?;
    ensure!(paths.len() <= MAX_TRACKED, "--repository: it has more than {MAX_TRACKED} files; name a folder in it");
    ensure!(status.success(), "--repository: {} is not in a git repository", root.display());
    Ok(paths.into_iter().filter_map(|path| String::from_utf8(path).ok()).collect())
}

/// The first whole lines of a text file. None if it is reached through a link, or holds a private key.
fn head(path: &Path, censor: &Censor) -> Option<String> {
    let path = path.canonicalize().ok().filter(|real| real == path && real.is_file())?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_FILE_BYTES as u64).read_to_end(&mut bytes).ok()?;
    if bytes.len() == MAX_FILE_BYTES {
        // Half of a secret would not be recognised.
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n')?);
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0') && !text.contains("PRIVATE KEY"))?;
    Some(censor.apply(text.trim_start_matches('\u{feff}')))
}

/// Leaves out the lines that look as if they hold a secret.
struct Censor {
    holds: Regex,
    announces: Regex,
}

impl Censor {
    fn new() -> Result<Self> {
        let holds = Regex::new(&format!("{SECRET_NAME}{ASSIGNMENT}|{SECRET_VALUE}"))?;
        Ok(Self { holds, announces: Regex::new(&format!("{SECRET_NAME}{CONTINUATION}"))? })
    }

    fn apply(&self, text: &str) -> String {
        let lines = text.lines().zip([""].into_iter().chain(text.lines())).map(|(line, before)| {
            if self.holds.is_match(line) || self.announces.is_match(before) { "[left out]" } else { line }
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_out_secrets_as_build_files_write_them_and_keeps_conventions() {
        let censor = Censor::new().unwrap();
        for text in [
            "API_TOKEN=HIDDEN",
            "DEPLOY_TOKEN ?= HIDDEN",
            "DB_PASS: HIDDEN",
            "SIGNING_KEY = 'HIDDEN'",
            "secret2: HIDDEN",
            "password: |\n  HIDDEN",
            "- name: API_TOKEN\n  value: HIDDEN",
            "docker login --password HIDDEN",
            "curl -u me:HIDDEN example.com",
            "https://hooks.slack.com/services/T1/B2/HIDDEN",
        ] {
            assert!(!censor.apply(text).contains("HIDDEN"), "{text}");
        }
        let conventions =
            "Never log a token.\nAll tests must pass\ntoken: ${{ secrets.CI }}\nkey: cargo\ngit push -u origin";
        assert_eq!(censor.apply(conventions), conventions);
    }
}
