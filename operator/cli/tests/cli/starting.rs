//! What a newcomer sets up: a first workflow, completion in the shell, and completion in the editor.

use std::{error::Error, fs, path::PathBuf};

use jsonschema::{Retrieve, Uri, Validator};
use serde_json::{Value, json};

use crate::sandbox::{Outcome, Running, Sandbox};

#[test]
fn what_init_writes_passes_lint_and_its_tests_and_runs() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.remit("init").exits(0);
    sandbox.remit("lint workflows").exits(0).says("Valid: 1 workflow, 1 role").omits("warning");
    sandbox.remit(&outcome.suggestion("test")).exits(0).says("2 passed").omits("not reached");
    sandbox.remit(&format!("{} --name it", outcome.suggestion("run"))).exits(3);
    sandbox.remit("approve it --local").exits(0);
    sandbox.remit("resume it").exits(0).says("note: Exports now include the order date.");

    let role = sandbox.read("workflows/role.yaml");
    sandbox.write("workflows/role.yaml", role.replace("\n  worker:", "\n  # was:").replace("# worker:", "worker:"));
    sandbox.remit("lint workflows").exits(0).omits("warning");
}

#[test]
fn the_doctor_does_without_a_cluster_and_names_what_is_broken() {
    let sandbox = Sandbox::new();
    sandbox.remit("doctor").exits(0).says("✓ git: git version").says("! cluster: no cluster is configured");
    sandbox.remit("doctor --local").exits(0).says("✓ state").omits("cluster");
    assert!(!sandbox.path("state").exists());
    let bare = Running::spawn(sandbox.command("doctor --local").env("PATH", sandbox.path("bin"))).finish();
    bare.exits(0).says("! agents: none of claude, codex");
    sandbox.remit("doctor --kubeconfig absent").exits(1).says("✗ cluster").says("absent");

    sandbox.write("state/config.yaml", "price: {}");
    sandbox.remit("doctor --local").exits(1).says("✗ state").says("config.yaml").says("prices");
}

#[test]
fn the_clusters_flags_may_come_first_as_in_kubectl() {
    let sandbox = Sandbox::new();
    for words in
        ["--kubeconfig absent get", "-n web --kubeconfig=absent get -- it", "-nweb --kubeconfig absent memory list"]
    {
        sandbox.remit(words).exits(2).says("no cluster is configured").says("absent");
    }
    sandbox.remit("-n web lint .").exits(2).says("unexpected argument '-n'");
    sandbox.remit("-n").exits(2).says("unexpected argument '-n'");
}

#[test]
fn init_writes_nothing_where_one_of_its_files_is() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/test.yaml", "mine");
    sandbox.remit("init mine").exits(2).says("mine/test.yaml is there already");
    assert_eq!((sandbox.read("mine/test.yaml"), sandbox.path("mine/workflow.yaml").exists()), ("mine".into(), false));
    sandbox.remit("init mine/test.yaml").exits(2).says("cannot create mine/test.yaml");
}

#[test]
fn schemas_replace_only_schemas() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/workflow.json", "{}");
    sandbox.remit("schema mine").exits(2).says("mine/workflow.json is no schema");
    assert_eq!(sandbox.read("mine/workflow.json"), "{}");
    assert_eq!(fs::read_dir(sandbox.path("mine")).unwrap().count(), 1);
    for _ in 0..2 {
        sandbox.remit("schema schemas").exits(0);
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("script", sandbox.remit("completion bash").exits(0).stdout());
    for (words, expected) in [("remit ev", "eval\n"), ("remit eval --ht", "--html\n")] {
        let script = format!(
            r#". ./script; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _remit remit "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo "${{COMPREPLY[@]}}""#
        );
        assert_eq!(Outcome(sandbox.program("bash").args(["-c", &script]).output().unwrap()).stdout(), expected);
    }
    for shell in ["zsh", "fish"] {
        sandbox.remit(&format!("completion {shell}")).exits(0).says("submit");
    }
    sandbox.remit("completion dos").exits(2).says("possible values");
}

struct Folder(PathBuf);

impl Retrieve for Folder {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn Error + Send + Sync>> {
        Ok(serde_json::from_slice(&fs::read(self.0.join(uri.path().as_str().trim_start_matches('/')))?)?)
    }
}

fn schema(sandbox: &Sandbox) -> Validator {
    sandbox.remit("schema schemas").exits(0);
    let schema = serde_json::from_str(&sandbox.read("schemas/remit.json")).unwrap();
    let options = jsonschema::options().with_base_uri("file:///remit.json");
    options.with_retriever(Folder(sandbox.path("schemas"))).build(&schema).unwrap()
}

#[test]
fn the_schemas_accept_all_that_is_shipped_and_refuse_mistakes() {
    let sandbox = Sandbox::new();
    let (schema, root) = (schema(&sandbox), PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../.."));
    sandbox.remit("init").exits(0);
    sandbox.remit("lint workflows schemas").exits(0);
    let folders = [root.join("examples"), root.join("presets"), sandbox.path("workflows")];
    let files = folders.into_iter().flat_map(walkdir::WalkDir::new).map(|entry| entry.unwrap().into_path());
    let mut count = 0;
    for file in files.filter(|file| file.extension().is_some_and(|it| it == "yaml")) {
        for document in serde_saphyr::from_multiple::<Value>(&fs::read_to_string(&file).unwrap()).unwrap() {
            schema.validate(&document).unwrap_or_else(|it| panic!("{}: {}: {it}", file.display(), it.instance_path()));
            count += 1;
        }
    }
    assert!(count > 30, "{count}");

    let case = |case: Value| json!({"workflow": "a", "cases": [case]});
    let eval =
        |repeats| json!({"baseline": {"files": []}, "candidate": {"files": []}, "cases": [], "repeats": repeats});
    let decision = |action| json!({"run": "a", "node": "b", "action": action});
    for (kind, sound, faulty) in [
        ("Workflow", json!({"nodes": [{"name": "a"}]}), json!({"nodes": [{"name": "a", "neds": []}]})),
        ("AgentRole", json!({"worker": {"type": "codex"}}), json!({"worker": {"type": "kodex"}})),
        ("WorkflowRun", json!({"skip": ["a"]}), json!({"skip": "a"})),
        ("Decision", decision("Approve"), decision("Yes")),
        ("RunnerBinding", json!({"capacity": 1}), json!({"capcity": 1})),
        ("WorkflowTest", case(json!({"name": "a"})), case(json!({"name": "a", "expect": {"phaze": "Failed"}}))),
        ("WorkflowTest", case(json!({"name": "a"})), case(json!({"name": "a", "results": {"b": [{"output": {}}]}}))),
        ("WorkflowEval", eval(json!(2)), eval(json!("two"))),
    ] {
        let is_valid = |spec| schema.is_valid(&json!({"apiVersion": "remit.dev/v1alpha1", "kind": kind, "spec": spec}));
        assert_eq!([sound, faulty].map(is_valid), [true, false], "{kind}");
    }
    assert!(schema.is_valid(&json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "spec": {"a": 1}})));
}
