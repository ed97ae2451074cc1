//! Stored JSON that says its version.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Why stored bytes cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// A later release has written them, so they must be left as they are.
    #[error("its version, {0}, needs a newer Remit")]
    Newer(u64),
    /// They are not in their format.
    #[error(transparent)]
    Damaged(#[from] serde_json::Error),
}

/// The fields of `body`, with `version` beside them.
pub fn write(version: u32, body: impl Serialize) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        body: T,
    }
    serde_json::to_vec(&Versioned { version, body })
}

/// Reads any version up to `latest`. That is looked at first, so that a newer format is not taken for damage.
pub fn read<T: DeserializeOwned>(latest: u32, bytes: &[u8]) -> Result<T, Unreadable> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    match serde_json::from_slice(bytes)? {
        Versioned { version } if version > latest.into() => Err(Unreadable::Newer(version)),
        Versioned { .. } => Ok(serde_json::from_slice(bytes)?),
    }
}
