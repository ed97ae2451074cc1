//! A machine outside the cluster: a network namespace with one link to the node, a home, and no kubeconfig.

use std::{
    env, fs,
    io::{BufRead as _, BufReader},
    net::Ipv4Addr,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
};

use remit_api::{receipt::Statement, signing::Signed};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Outcome, Process, Project, eventually, host};

/// As in `values.yaml`.
const NODE_PORT: u16 = 30443;
/// The links have four addresses each, from here on.
const LINKS: Ipv4Addr = Ipv4Addr::new(10, 78, 0, 0);
/// All that is on a machine's `PATH` besides `remit`, so that the daemon finds no agent of the user's own.
const PROGRAMS: [&str; 13] =
    ["cat", "cp", "curl", "git", "grep", "ip", "nsenter", "sh", "sha256sum", "sleep", "ss", "uname", "wc"];

pub struct Machine {
    home: TempDir,
    /// It keeps the namespace, and with it the link, until its input closes. So neither outlives the test.
    keeper: Child,
    daemon: Option<Child>,
}

/// The command that `remit runner pair` prints, and all else that it says.
pub fn invite(project: &Project, name: &str) -> Outcome {
    let url = format!("https://{}:{NODE_PORT}", host());
    project.admin.remit(&["runner", "pair", name, "--url", &url, "--label", "place=desk"]).exits(0)
}

impl Machine {
    pub fn new() -> Self {
        let mut keeper = Command::new("unshare");
        keeper.args(["--net", "sh", "-c", "echo there; exec cat"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut keeper = keeper.spawn().unwrap();
        let said = BufReader::new(keeper.stdout.as_mut().unwrap()).lines().next();
        assert!(said.is_some(), "only root can make a network namespace");

        let machine = Self { home: tempfile::tempdir().unwrap(), keeper, daemon: None };
        machine.furnish();
        let (link, pid) = (machine.link(), machine.keeper.id());
        let [near, far] = [1, 2].map(|end| Ipv4Addr::from_bits(LINKS.to_bits() + pid % (1 << 14) * 4 + end));
        on_node(&format!("link add {link} up type veth peer name eth0 netns {pid}\naddress add {near}/30 dev {link}"));
        let up = format!("ip address add {far}/30 dev eth0; ip link set eth0 up; ip route add default via {near}");
        machine.shell(&format!("ip link set lo up; {up}")).ok();
        machine
    }

    /// One that is paired and connected, and runs shell scripts that may call the witness and read the folder `desk`.
    pub fn serving(project: &Project, name: &str) -> Self {
        let mut machine = Self::new();
        machine.shell(&invite(project, name).stdout).ok();
        machine.allow(&machine.scripts(project));
        machine.start(project, name);
        machine
    }

    pub fn scripts(&self, project: &Project) -> Value {
        json!({
            "version": 1,
            "workflows": ["*"],
            "workers": ["command"],
            "commands": [["sh", "*"]],
            "hosts": [project.witness.address()],
            "folders": {"desk": self.path("desk")},
        })
    }

    pub fn allow(&self, policy: &Value) {
        self.put("state/runner/policy.yaml", &policy.to_string());
    }

    pub fn start(&mut self, project: &Project, name: &str) {
        self.start_by("exec remit runner run", project, name);
    }

    /// Starts the daemon with this line of shell.
    pub fn start_by(&mut self, line: &str, project: &Project, name: &str) {
        let log = fs::File::options().create(true).append(true).open(self.path("log")).unwrap();
        self.daemon = Some(self.command(line).stdin(Stdio::null()).stderr(log).spawn().unwrap());
        project.admin.kubectl(&format!("wait runnerbinding/{name} --for condition=Ready --timeout 2m")).ok();
    }

    /// Sends the daemon SIGTERM.
    pub fn terminate(&self) {
        self.shell(&format!("kill {}", self.daemon.as_ref().unwrap().id())).ok();
    }

    /// Sends the daemon SIGKILL.
    pub fn kill(&mut self) {
        let mut daemon = self.daemon.take().unwrap();
        daemon.kill().and_then(|()| daemon.wait()).unwrap();
    }

    /// How many attempts the daemon keeps a receipt for, since it has not been told that they are over.
    pub fn held_attempts(&self) -> usize {
        let outboxes = fs::read_dir(self.path("state/runner/attempts")).unwrap().flatten();
        outboxes.filter(|outbox| outbox.path().join("claim.json").metadata().is_ok_and(|it| it.len() > 0)).count()
    }

    /// Runs a line as its owner would paste it.
    #[track_caller]
    pub fn shell(&self, line: &str) -> Outcome {
        Process::start(self.command(line), "").finish()
    }

    /// Puts a file where its workers can read it.
    pub fn leave_on_desk(&self, name: &str, text: &str) {
        self.put(&format!("desk/{name}"), text);
    }

    pub fn cut_link(&self) {
        on_node(&format!("link set {} down", self.link()));
    }

    pub fn mend_link(&self) {
        on_node(&format!("link set {} up", self.link()));
    }

    /// Until the daemon has the receipt of an attempt that succeeded, and has not been able to hand it in.
    #[track_caller]
    pub fn await_result_on_disk(&self) {
        let receipt = |outbox: PathBuf| {
            let signed: Signed = serde_json::from_slice(&fs::read(outbox.join("receipt.json")).ok()?).ok()?;
            signed.unverified::<Statement>().ok()?.into_receipt()
        };
        eventually("a result on the machine's disk", || {
            let outboxes = fs::read_dir(self.path("state/runner/attempts")).unwrap().flatten();
            outboxes.filter_map(|outbox| receipt(outbox.path())).any(|receipt| receipt.failure.is_none())
        });
    }

    #[track_caller]
    pub fn await_log(&self, text: &str) {
        eventually(&format!("the daemon to log {text:?}"), || self.log().contains(text));
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    /// The daemon's exit code, once it has ended by itself.
    #[track_caller]
    pub fn await_exit(&mut self) -> Option<i32> {
        let daemon = self.daemon.as_mut().unwrap();
        eventually("the daemon to exit", || daemon.try_wait().unwrap().is_some());
        daemon.wait().unwrap().code()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn put(&self, name: &str, text: &str) {
        fs::write(self.path("draft"), text).unwrap();
        fs::rename(self.path("draft"), self.path(name)).unwrap();
    }

    fn furnish(&self) {
        for folder in ["bin", "desk", "tmp"] {
            fs::create_dir(self.path(folder)).unwrap();
        }
        let built = || env::current_exe().unwrap().ancestors().nth(2).unwrap().join("remit");
        symlink(env::var_os("REMIT_BIN").map_or_else(built, PathBuf::from), self.path("bin/remit")).unwrap();
        for program in PROGRAMS {
            let mut places = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"].iter().map(|it| Path::new(it).join(program));
            let Some(found) = places.find(|path| path.exists()) else { panic!("{program} is missing") };
            symlink(found, self.path("bin").join(program)).unwrap();
        }
    }

    fn link(&self) -> String {
        format!("machine{}", self.keeper.id())
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new("nsenter");
        command.arg(format!("--target={}", self.keeper.id())).args(["--net", "sh", "-ec", line]);
        command.current_dir(self.home.path()).env_clear().env("PATH", self.path("bin")).env("TMPDIR", self.path("tmp"));
        command.env("HOME", self.home.path()).env("REMIT_HOME", self.path("state"));
        command
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("--- the daemon behind {}\n{}", self.link(), self.log());
            // Under an SDK's `listen` the daemon is a child, which would outlive it.
            if let Some(parent) = &self.daemon {
                drop(Command::new("pkill").args(["-KILL", "--parent", &parent.id().to_string()]).status());
            }
        }
        for child in self.daemon.iter_mut().chain([&mut self.keeper]) {
            drop(child.kill().and_then(|()| child.wait()));
        }
    }
}

/// The tests themselves run in the node's network namespace.
fn on_node(lines: &str) {
    let mut ip = Command::new("ip");
    ip.args(["-batch", "-"]);
    Process::start(ip, &format!("{lines}\n")).finish().ok();
}
