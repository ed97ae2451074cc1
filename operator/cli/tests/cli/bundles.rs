//! `export` and `verify`, on this machine's runs.

use std::fs;

use crate::sandbox::Sandbox;

const GREETING: &str = r#"
nodes:
  - name: greet
    task:
      command: [sh, -c, 'echo working; printf "hello there" > "$REMIT_OUTPUT/word"']
      outputs: [{name: word, kind: file}]
"#;

#[test]
fn a_bundle_verifies_on_another_machine_with_the_key_and_names_a_changed_file() {
    let sandbox = Sandbox::with_workflow(GREETING);
    sandbox.remit("run flow.yaml --name monday").exits(0);
    sandbox.remit("verify monday --local").exits(0).says("1 receipt, 1 artifact and 1 log");
    sandbox.remit("export monday --local").exits(0).says("monday.remit.tar");
    sandbox.remit("export monday --local").exits(2).says("cannot write monday.remit.tar");

    let (other, mut bundle) = (Sandbox::new(), fs::read(sandbox.path("monday.remit.tar")).unwrap());
    other.write("run.tar", &bundle);
    other.write("key.pub", sandbox.read("state/signing.pub"));
    other
        .remit("verify run.tar --public-key key.pub")
        .exits(0)
        .says("Run monday Succeeded")
        .says("Verified local/monday@");
    other.remit("verify run.tar").exits(2).says("--public-key");
    other.remit("verify absent.tar --public-key key.pub").exits(2).says("cannot read absent.tar");
    other
        .remit(&format!("verify run.tar --public-key ed25519:{}", "0".repeat(64)))
        .exits(1)
        .says("not among the given keys");

    let at = bundle.windows(11).rposition(|it| it == b"hello there").unwrap();
    bundle[at] = b'j';
    other.write("run.tar", &bundle);
    let range = format!("it has changed, within bytes {at} to {}", at + 10);
    other.remit("verify run.tar --public-key key.pub").exits(1).says("artifacts/").says(&range);
    assert!(!other.path("state").exists());
}

#[test]
fn a_log_that_is_changed_after_the_run_has_ended_is_named() {
    let sandbox = Sandbox::with_workflow(GREETING);
    sandbox.remit("run flow.yaml --name monday").exits(0);
    let files = walkdir::WalkDir::new(sandbox.path("state/store/v1/local/logs")).into_iter().map(Result::unwrap);
    for log in files.filter(|it| it.file_type().is_file()) {
        fs::write(log.path(), fs::read_to_string(log.path()).unwrap().replace("working", "resting")).unwrap();
    }
    sandbox.remit("verify monday --local").exits(1).says("logs/").says("it has changed");
    sandbox.remit("export monday --local --to damaged.tar").exits(1).says("it has changed");
    assert!(sandbox.path("damaged.tar").exists());
}
