//! A program for a shim to start.

use std::{
    ffi::{OsStr, OsString},
    io,
    os::fd::OwnedFd,
    path::Path,
    process::{self, Child},
};

use remit_api::{Failure, FailureClass};
use serde::{Deserialize, Serialize};

use super::Limits;

/// A static program has this only if something names it. Without it, `Command` copies the whole process with `fork` to
/// start a program in another folder.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
#[used]
static SPAWN_IN_FOLDER: unsafe extern "C" fn(
    *mut libc::posix_spawn_file_actions_t,
    *const libc::c_char,
) -> libc::c_int = libc::posix_spawn_file_actions_addchdir_np;

/// Like [`process::Command`], but it inherits nothing, and can be sent to another process.
#[derive(Serialize, Deserialize)]
pub struct Command {
    program: OsString,
    arguments: Vec<OsString>,
    /// Of two with one name, the later counts.
    variables: Vec<(OsString, OsString)>,
    folder: OsString,
    pub(super) limits: Limits,
}

impl Command {
    pub fn new(program: impl AsRef<OsStr>, folder: &Path, limits: Limits) -> Self {
        let (program, folder) = (program.as_ref().to_owned(), folder.into());
        Self { program, arguments: Vec::new(), variables: Vec::new(), folder, limits }
    }

    pub fn arg(&mut self, argument: impl AsRef<OsStr>) -> &mut Self {
        self.args([argument])
    }

    pub fn args(&mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    pub fn env(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> &mut Self {
        self.envs([(name, value)])
    }

    pub fn envs(&mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> &mut Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name.as_ref().into(), value.as_ref().into())));
        self
    }

    pub fn env_remove(&mut self, name: &str) -> &mut Self {
        self.variables.retain(|(other, _)| other != name);
        self
    }

    pub fn current_dir(&mut self, folder: &Path) -> &mut Self {
        self.folder = folder.into();
        self
    }

    /// Starts it as a child of the calling thread, whose restrictions it inherits.
    pub(super) fn spawn(&self, [stdin, stdout, stderr]: [OwnedFd; 3]) -> Result<Child, Failure> {
        let mut command = process::Command::new(&self.program);
        command.args(&self.arguments).env_clear().envs(self.variables.iter().cloned()).current_dir(&self.folder);
        command.stdin(stdin).stdout(stdout).stderr(stderr).spawn().map_err(|error| self.not_started(&error))
    }

    fn not_started(&self, error: &io::Error) -> Failure {
        use io::ErrorKind::{ArgumentListTooLong, InvalidInput, NotFound, PermissionDenied};
        let class = match error.kind() {
            NotFound | PermissionDenied | InvalidInput | ArgumentListTooLong => FailureClass::Logic,
            _ => FailureClass::Environment,
        };
        Failure::new(class, format!("cannot start {:?}: {error}", self.program.to_string_lossy()))
    }
}
