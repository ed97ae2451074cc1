//! The repo-review preset, on this repository.

use std::{net::TcpListener, os::fd::OwnedFd, process::Command, thread};

use remit_api::Phase;
use remit_tests::model::{self, ModelServer, Reply};
use serde_json::json;

use crate::support::{Process, Project, ROOT, RUNTIME, assert_has, host};

fn git(args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.current_dir(ROOT).env("GIT_CONFIG_GLOBAL", "/dev/null").args(["-c", "safe.directory=*"]).args(args);
    command
}

/// Serves a copy of this repository, read-only, until the tests end. With `--inetd`, the port is ours to choose.
fn serve(folder: &str) -> String {
    Process::start(git(&["clone", "--quiet", "--bare", ".", &format!("{folder}/remit.git")]), "").finish().ok();
    let listener = TcpListener::bind("0.0.0.0:0").unwrap();
    let url = format!("git://{}:{}/remit.git", host(), listener.local_addr().unwrap().port());
    let base = format!("--base-path={folder}");
    thread::spawn(move || {
        for socket in listener.incoming().flatten().map(OwnedFd::from) {
            let mut daemon = git(&["daemon", "--inetd", "--export-all", &base]);
            thread::spawn(move || daemon.stdin(socket.try_clone().unwrap()).stdout(socket).status().unwrap());
        }
    });
    url
}

#[test]
#[ignore = "needs the test cluster"]
fn pods_and_a_model_write_the_report_that_a_laptop_does() {
    let project = Project::new();
    let folder = tempfile::tempdir().unwrap();
    let advice = Reply::json(&json!({"summary": "An operator in good order.", "steps": ["Cut a release."]}));
    let server = RUNTIME.block_on(ModelServer::start("0.0.0.0:0", [advice.clone(), advice])).unwrap();
    let input = json!({"repository": serve(folder.path().to_str().unwrap()), "endpoint": server.endpoint(&host())});

    project.admin.kubectl("apply --recursive -f presets/repo-review").ok();
    let status = project.start("review", "repo-review", &input).reaches(Phase::Succeeded);
    assert!(status.nodes.iter().all(|node| node.phase == Phase::Succeeded));
    assert_eq!(status.node("advice").tokens, Some(model::TOKENS));
    assert_has(
        status.outputs()["report"].as_str().unwrap(),
        &["# Review of remit at ", "Rust", "An operator in good order.", "1. Cut a release."],
    );
    let [request] = &server.requests()[..] else { panic!("the model was not asked once") };
    assert_has(&request.system(), &["You have not seen the code."]);
    assert_has(&request.messages()[0], &["Rust"]);

    let local =
        project.admin.remit(&["run", "presets/repo-review", "--input", &input.to_string(), "-o", "json"]).json();
    assert_eq!(local["status"]["outputs"], status.outputs());
    assert_eq!(local["status"]["verdict"], json!(status.verdict));
}
