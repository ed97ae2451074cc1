//! The SDKs, as `tests/harness/sdks` has installed them from their packages, with the programs of `tests/programs`.

use std::path::{Path, PathBuf};

/// One of the SDKs.
#[derive(Clone, Copy, Debug)]
pub enum Language {
    /// `sdk/typescript`.
    TypeScript,
    /// `sdk/python`.
    Python,
}

impl Language {
    /// Both.
    pub const ALL: [Self; 2] = [Self::TypeScript, Self::Python];

    /// The runtime and the script that hold the tests' programs.
    pub fn command(self) -> [PathBuf; 2] {
        let parts = match self {
            Self::TypeScript => ["bin/node", "dist/programs.mjs"],
            Self::Python => ["bin/python", "programs.py"],
        };
        parts.map(|part| self.folder().join(part))
    }

    /// The folder with the runtime, and with the command `refund` of the example.
    pub fn bin(self) -> PathBuf {
        self.folder().join("bin")
    }

    fn folder(self) -> PathBuf {
        let name = format!("{self:?}").to_lowercase();
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target").join("sdks").join(name);
        assert!(
            folder.join("made-from").is_file(),
            "{} is missing: run `tests/harness/sdks install`",
            folder.display()
        );
        folder
    }
}
