//! A git repository for one test.

use std::{fs, path::Path, process::Command};

use tempfile::TempDir;

pub struct Repository(TempDir);

impl Repository {
    pub fn new() -> Self {
        let repository = Self(tempfile::Builder::new().prefix("my répo").tempdir().unwrap());
        repository.git(&["init", "--initial-branch=main"]);
        repository
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let output = git(self.0.path()).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Commits everything, with `text` as the message and in `file`.
    pub fn commit(&self, text: &str) -> String {
        self.write("file", text);
        self.git(&["add", "--all"]);
        self.git(&["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", text]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }
}

pub fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env_clear().env("PATH", env!("PATH")).env("GIT_CONFIG_NOSYSTEM", "1");
    git
}
