//! What a confined program may read of the machine: its programs and their libraries, and nothing personal.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use super::variable;
use crate::job::Job;

const SYSTEM: [&str; 14] = [
    "/bin",
    "/etc",
    // Often a link into /run.
    "/etc/resolv.conf",
    "/gnu/store",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/opt",
    "/proc",
    "/sbin",
    "/snap",
    "/sys",
    "/usr",
];
/// What a toolchain keeps beside its `bin` or `shims`. Its whole folder may hold credentials, as `~/.cargo` does.
const BESIDE_PROGRAMS: [&str; 11] = [
    "bin",
    "conf/security",
    "include",
    "lib",
    "lib64",
    "libexec",
    "pyenv.d",
    "pyvenv.cfg",
    "ssl/cacert.pem",
    "version",
    "versions",
];
const CERTIFICATES: [&str; 3] = ["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"];

/// The machine, as the runner's user has it.
pub struct Machine {
    attempt: PathBuf,
    path: Vec<PathBuf>,
    certificates: Vec<PathBuf>,
    code: Vec<PathBuf>,
    rustup: Option<PathBuf>,
    /// Folders that are never granted whole, even if they lie in one that is.
    private: Vec<PathBuf>,
}

impl Machine {
    pub fn of(job: &Job) -> Self {
        let paths = |name| variable(job, name).into_iter().flat_map(env::split_paths).filter(|path| path.is_absolute());
        let home = paths("HOME").next();
        let rustup = paths("RUSTUP_HOME").next().or_else(|| Some(home.as_ref()?.join(".rustup")));
        let state = ["REMIT_HOME", "XDG_STATE_HOME"].map(|name| env::var_os(name).map(PathBuf::from));
        let attempts = job.folder.parent().map(Path::to_owned);
        let private = [home, env::home_dir(), attempts].into_iter().chain(state).flatten();
        let private = private.chain(job.premises.private.iter().cloned());
        Self {
            attempt: job.folder.clone(),
            path: paths("PATH").collect(),
            certificates: CERTIFICATES.into_iter().flat_map(paths).collect(),
            code: job.premises.code.clone(),
            rustup,
            private: private.filter_map(|folder| folder.canonicalize().ok()).collect(),
        }
    }

    /// Where `cargo` has its toolchains, which it would look for in the fresh home folder.
    pub fn rustup(&self) -> Option<&Path> {
        self.rustup.as_deref().filter(|folder| folder.is_dir())
    }

    pub fn readable(&self) -> BTreeSet<PathBuf> {
        let mut wanted = Vec::from(SYSTEM.map(PathBuf::from));
        wanted.extend(self.certificates.iter().chain(&self.rustup).chain(&self.path).chain(&self.code).cloned());
        for folder in self.path.iter().filter(|folder| !SYSTEM.iter().any(|system| folder.starts_with(system))) {
            wanted.extend(toolchain(folder));
            let links = entries(folder).filter(|entry| entry.is_symlink());
            wanted.extend(links.flat_map(|link| installation(&link)));
        }
        self.public_parts(wanted)
    }

    /// A program in the workspace gets nothing, since a link there could lead anywhere.
    pub fn readable_for(&self, program: &Path) -> BTreeSet<PathBuf> {
        let is_installed = program.is_absolute() && !program.starts_with(&self.attempt);
        self.public_parts(if is_installed { installation(program) } else { Vec::new() })
    }

    /// Landlock cannot deny, so a folder that holds a private one is granted by its other entries.
    fn public_parts(&self, wanted: Vec<PathBuf>) -> BTreeSet<PathBuf> {
        // Most are repeated or missing, and resolving one takes a system call for each of its parts.
        let present = BTreeSet::from_iter(wanted).into_iter().filter(|path| path.exists());
        let mut wanted: Vec<_> = present.filter_map(|path| path.canonicalize().ok()).collect();
        let mut granted = BTreeSet::new();
        while let Some(path) = wanted.pop() {
            if !self.private.iter().any(|private| private.starts_with(&path)) {
                granted.insert(path);
            } else if !self.private.contains(&path) && path.parent().is_some() {
                wanted.extend(entries(&path).filter(|entry| !entry.is_symlink()));
            }
        }
        granted
    }
}

/// The file that `program` leads to, and what it is likely to load.
fn installation(program: &Path) -> Vec<PathBuf> {
    let Some(file) = program.canonicalize().ok().filter(|file| file.is_file()) else { return Vec::new() };
    let packages = file.ancestors().filter(|folder| folder.ends_with("node_modules")).last().map(Path::to_owned);
    let beside = [program, &file].into_iter().filter_map(Path::parent).flat_map(toolchain);
    beside.chain(packages).chain([file.clone()]).collect()
}

fn toolchain(programs: &Path) -> impl Iterator<Item = PathBuf> {
    let root = programs.parent().filter(|_| programs.ends_with("bin") || programs.ends_with("shims"));
    root.into_iter().flat_map(|root| BESIDE_PROGRAMS.map(|name| root.join(name)))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
