//! What the tests share. They block; only servers and child processes use the runtime.

pub mod operator;
mod process;
mod project;
mod run;
mod user;
mod witness;

use std::{
    env,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use remit_tests::model::{ModelServer, Reply};
use tokio::runtime::Runtime;

pub use self::{
    process::{Outcome, Process},
    project::Project,
    run::{Run, Status},
    user::{User, remit},
    witness::Witness,
};

/// The root of the repository.
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// How long any one thing may take. Only a test that fails waits for all of it.
const PATIENCE: Duration = Duration::from_mins(3);
const POLL: Duration = Duration::from_millis(400);

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// The address at which pods reach this machine.
pub fn host() -> String {
    env::var("REMIT_TEST_HOST").expect("REMIT_TEST_HOST is not set: run these tests with `tests/run cluster`")
}

/// A scripted model, and its `endpoint` for pods.
pub fn model(replies: impl IntoIterator<Item = Reply>) -> (ModelServer, String) {
    let server = RUNTIME.block_on(ModelServer::start("0.0.0.0:0", replies)).unwrap();
    let endpoint = server.endpoint(&host());
    (server, endpoint)
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "waited {PATIENCE:?} for {what}");
        thread::sleep(POLL);
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
