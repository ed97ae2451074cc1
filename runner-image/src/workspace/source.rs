//! Checks a repository and a ref, which may come from a run's input, before git sees them.

use std::path::Path;

use remit_api::{Failure, FailureClass, protocol::Checkout};
use remit_engine::Repository;
use url::Url;

pub enum Source {
    Local(String),
    Remote(Url),
}

impl Source {
    pub fn of(Checkout { repository, reference, commit, .. }: &Checkout) -> Result<Self, Failure> {
        let refuse = |message: String| Err(Failure::new(FailureClass::Retrieval, message));
        if !is_ref(reference) {
            return refuse(format!("the ref {reference:?} is not a branch, a tag or a full commit id"));
        }
        if let Some(commit) = commit.as_ref().filter(|commit| !is_commit(commit)) {
            return refuse(format!("{commit:?} is not a full commit id"));
        }
        match Repository::parse(repository) {
            Ok(Repository::Remote(url)) => Ok(Self::Remote(url)),
            Ok(Repository::Path) if Path::new(repository).is_absolute() => {
                enclosing_repository(repository).map(Self::Local).or_else(refuse)
            }
            Ok(Repository::Path) => refuse(format!(
                "the repository {repository:?} is not an https, http or git URL or, with no cluster, a path"
            )),
            Err(cause) => refuse(format!("the repository {cause}")),
        }
    }

    /// What git fetches from.
    pub fn location(&self) -> &str {
        match self {
            Self::Local(path) => path,
            Self::Remote(url) => url.as_str(),
        }
    }

    /// The only transports that git may use.
    pub fn protocols(&self) -> &str {
        match self {
            Self::Local(_) => "file",
            Self::Remote(url) if url.scheme() == "http" => "http:https",
            Self::Remote(url) => url.scheme(),
        }
    }
}

/// As git itself does, takes a folder for the repository that it is in, which may be a bare one.
fn enclosing_repository(path: &str) -> Result<String, String> {
    let folder =
        Path::new(path).canonicalize().map_err(|error| format!("cannot find the repository {path}: {error}"))?;
    let top = folder.ancestors().find(|folder| is_repository(folder));
    let top = top.ok_or_else(|| format!("{} is not in a git repository", folder.display()))?;
    Ok(top.to_string_lossy().into_owned())
}

/// Whether it is the top of one, be that bare or not.
pub fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists() || folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

/// Not an option, a refspec or a pattern. git refuses any other name that no ref can have.
fn is_ref(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(['-', '+'])
        && !name.contains(|c: char| c.is_control() || " :*^~?[\\".contains(c))
}

fn is_commit(id: &str) -> bool {
    matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}
