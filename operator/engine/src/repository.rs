//! What may stand as a workspace's repository. The compiler, the CLI and the runner all read it this one way.

use url::Url;

/// Where a checkout comes from. Either form is safe to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repository {
    /// The text is a path, which only a run with no cluster can reach.
    Path,
    /// An https, http or git URL.
    Remote(Url),
}

const SSH: &str = "is an SSH address, and SSH is not supported; use an https URL with credentialsRef";
const LOGIN: &str = "has a user name or password in it; use credentialsRef, and write any other @ as %40";
const UNKNOWN: &str = "is not an https, http or git URL or, with no cluster, a path such as ./app";

impl Repository {
    /// The cause of a refusal never quotes `text`, which may hold a token.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let start = text.split('/').next().unwrap_or_default();
        let scheme = text.split_once("://").map(|(scheme, _)| scheme);
        match scheme {
            // To git, a colon before any slash makes `host:repo`, and two name a helper program.
            None if start.contains("::") || text.is_empty() => Err(UNKNOWN),
            None if start.contains(':') => Err(SSH),
            None if start.contains('@') => Err(UNKNOWN),
            None => Ok(Self::Path),
            Some("ssh" | "git+ssh" | "ssh+git") => Err(SSH),
            // Not only where `Url` finds a user: a token with a slash in it would pass for a host and a path.
            Some(_) if text.contains('@') => Err(LOGIN),
            // `Url` forgives much that git reads otherwise.
            Some("https" | "http" | "git") if !text.contains(|c: char| c.is_control() || "\\?#".contains(c)) => {
                Url::parse(text).map(Self::Remote).map_err(|_| UNKNOWN)
            }
            Some(_) => Err(UNKNOWN),
        }
    }
}
