//! What `remit runner` does with no gateway, and what RunnerBindings mean with no cluster.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::sandbox::{Outcome, Running, Sandbox, resource};

const PROXY: &str = r#"http://me:a%40b"c\d$e&<f>@proxy.example.com:3128"#;

fn service(sandbox: &Sandbox, manager: &str, proxy: &str) -> Outcome {
    Running::spawn(sandbox.command(&format!("runner service --manager {manager}")).env("https_proxy", proxy)).finish()
}

#[test]
fn a_unit_carries_the_shells_proxy_unchanged_and_for_its_owner_alone() {
    let units = [
        (
            "systemd",
            ".config/systemd/user/remit-runner.service",
            r#"Environment="https_proxy=http://me:a%%40b\"c\\d$e&<f>@proxy.example.com:3128""#,
        ),
        (
            "launchd",
            "Library/LaunchAgents/dev.remit.runner.plist",
            r#"<key>https_proxy</key><string>http://me:a%40b"c\d$e&amp;&lt;f&gt;@proxy.example.com:3128</string>"#,
        ),
    ];
    for (manager, path, line) in units {
        let sandbox = Sandbox::new();
        service(&sandbox, manager, PROXY).exits(0).says(path).omits("proxy.example.com");
        let unit = sandbox.read(path);
        for part in
            [line, "--as-service", &sandbox.path("state").to_string_lossy(), &sandbox.path("bin").to_string_lossy()]
        {
            assert!(unit.contains(part), "{part} is not in:\n{unit}");
        }
        assert_eq!(fs::metadata(sandbox.path(path)).unwrap().permissions().mode() & 0o777, 0o600);

        service(&sandbox, manager, "two\nlines").exits(2).says("https_proxy has a control character");
        assert_eq!(sandbox.read(path), unit);
    }
}

#[test]
fn a_machine_that_is_not_paired_is_told_how_to_pair() {
    let sandbox = Sandbox::new();
    // It would run any agent that it found on the user's own PATH.
    let doctor = Running::spawn(sandbox.command("runner doctor").env("PATH", sandbox.path("bin"))).finish();
    doctor.exits(1).says("✗ pairing").says("remit runner pair").says("Fix: install git");
    sandbox.remit("runner run").exits(2).says("remit runner pair");
    sandbox.remit("runner rotate").exits(2).says("remit runner pair");
}

#[test]
fn faulty_arguments_are_refused_before_anything_is_sent() {
    let sandbox = Sandbox::new();
    for (words, cause) in [
        ("join http://gateway.invalid a/b", "expected https://HOST"),
        ("join https://gateway.invalid/path a/b", "expected https://HOST"),
        ("join https://gateway.invalid laptop", "expected NAMESPACE/NAME"),
        ("pair laptop --label gpu", "expected KEY=VALUE"),
        ("pair laptop --expires 2d", "at most 1d"),
    ] {
        sandbox.remit(&format!("runner {words}")).exits(2).says(cause);
    }
}

#[test]
fn bindings_are_linted_and_do_not_disturb_a_local_run() {
    let sandbox = Sandbox::new();
    let flow = "{placement: {runner: {name: warm}}, nodes: [{name: work, task: {command: [tally, work]}}]}";
    sandbox.write("all/flow.yaml", resource("Workflow", "flow", flow));
    sandbox.write("all/warm.yaml", resource("RunnerBinding", "warm", "{pool: {maxPods: 2}}"));
    sandbox.write("all/laptop.yaml", resource("RunnerBinding", "laptop", "{}"));
    sandbox.remit("lint all").exits(0).says("Valid: 1 workflow, 2 runner bindings");
    sandbox.remit("run all").exits(0);
    assert_eq!(sandbox.executions("work"), 1);

    sandbox.write("bad.yaml", resource("RunnerBinding", "bad", "{pool: {maxPods: 2, minIdel: 1}}"));
    sandbox.remit("lint bad.yaml").exits(2).says("spec.pool.minIdel").says("minIdle");
    sandbox.write("bad.yaml", resource("RunnerBinding", "bad", "{pool: {maxPods: 2, minIdle: 3}}"));
    sandbox.remit("lint bad.yaml").exits(2).says("spec.pool.minIdle: must not exceed");
}
