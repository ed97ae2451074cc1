//! The guide to automating a change, up to its move to a cluster: its own commands, with the real agents.

use std::os::unix::fs::symlink;

use remit_tests::{agents, manual::Page, model::Reply};
use serde_json::json;

use crate::{
    agents::Model,
    sandbox::{Running, example},
    workspaces::{git, with_repository},
};

#[test]
fn one_agent_builds_another_repairs_and_the_approved_commit_is_pushed() {
    let model = Model::saying([
        Reply::shell("echo tenths > rounding"),
        Reply::json(&json!({"summary": "Totals are rounded."})),
        Reply::shell("echo cents > rounding"),
        Reply::text("Mended."),
    ]);
    let sandbox = with_repository("Branch", "");
    let fitted = example("fix.yaml")
        .replace("[make, test]", "[sh, -c, 'grep cents rounding || exit 2']")
        .replace("apiKeyRef", &format!("endpoint: '{}', apiKeyRef", model.server.endpoint("127.0.0.1")));
    sandbox.write("app/fix.yaml", fitted);
    let programs =
        [("remit", env!("CARGO_BIN_EXE_remit").into()), ("claude", agents::claude()), ("codex", agents::codex())];
    for (name, program) in programs {
        symlink(program, sandbox.path("bin").join(name)).unwrap();
    }
    let shell = |script: &str| {
        Running::spawn(sandbox.program("sh").current_dir(sandbox.path("app")).args(["-ec", script])).finish()
    };

    let page = Page::read("docs/guides/change.md").unwrap();
    let [check, run, read, ..] = page.blocks("sh")[..] else { panic!("the guide has lost a step") };
    shell(check).exits(0).says("Valid: 1 workflow, 2 roles");
    shell(&run.replace('…', "made-up-key")).exits(3).says("test:repair Succeeded").says("Totals are rounded.");
    shell(read).exits(0).says("+cents");
    for command in ["remit approve cents --local", "remit resume cents"] {
        assert!(page.prose.contains(&format!("`{command}`")), "the guide no longer says {command}");
        shell(command).exits(0);
    }
    assert!(page.prose.contains("the branch `fix/cents`"));
    assert_eq!(git(&sandbox, "rev-parse fix/cents"), git(&sandbox, "rev-parse refs/remit/cents"));
}
