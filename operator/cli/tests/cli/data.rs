//! What passes between nodes, and what reaches the terminal and the disk.

use std::fs;

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::sandbox::{Running, Sandbox, resource, until};

#[test]
fn awkward_text_arrives_unchanged_and_does_nothing() {
    let sandbox = Sandbox::with_workflow(
        r#"
        nodes:
          - name: first
            with: {text: input.text}
            task:
              outputs: [{name: seen, kind: json}, {name: raw, kind: text}]
              command: [sh, -c, 'cp "$REMIT_INPUT" "$REMIT_OUTPUT/seen"; cp "$HOME/raw" "$REMIT_OUTPUT/raw"']
          - name: second
            with: {relayed: nodes.first.outputs.seen.text, raw: nodes.first.outputs.raw}
            task: {command: [sh, -c, 'cp "$REMIT_INPUT" "$HOME/received"']}
        outputs: {raw: nodes.first.outputs.raw}"#,
    );
    let text = "\"a\" 'b' {{input.text}} ${HOME} $(HOME) $(tally injected) `tally injected`; tally injected\r\n@/etc/passwd \\n é\u{1b}[2J\n\n";
    sandbox.write("raw", text);
    let outcome = sandbox.remit_with("run flow.yaml --name it -o json --input", &[&json!({"text": text}).to_string()]);

    assert_eq!(outcome.exits(0).omits("\x1b").status().outputs(), json!({"raw": text}));
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read("received")).unwrap(),
        json!({"relayed": text, "raw": text})
    );
    assert_eq!(sandbox.remit("artifacts it first raw --local").exits(0).stdout(), text);
    sandbox.remit("get it --local").exits(0).says("$(HOME)").omits("\x1b");
    assert_eq!(sandbox.executions("injected"), 0);
}

const FILES: &str = r#"
    nodes:
      - name: make
        task:
          outputs: [{name: blob, kind: file}, {name: site, kind: directory}]
          command:
            - sh
            - -ec
            - |
              cd "$REMIT_OUTPUT"; printf '\000\377bytes' > blob
              mkdir -p site/empty 'site/a b'; echo 'echo hello' > 'site/a b/greet'; chmod +x 'site/a b/greet'
      - {name: gate, when: input.pause, approval: {}}
      - name: use
        with: {blob: nodes.make.outputs.blob, sites: '[nodes.make.outputs.site]'}
        onFailure: Fail
        task:
          outputs: [{name: report, kind: text}]
          command:
            - sh
            - -ec
            - |
              tally use
              blob=$(sed 's/.*"blob":"\([^"]*\)".*/\1/' "$REMIT_INPUT")
              site=$(sed 's/.*"sites":\["\([^"]*\)".*/\1/' "$REMIT_INPUT")
              cp "$blob" "$HOME/blob"; test -d "$site/empty"; "$site/a b/greet" > "$REMIT_OUTPUT/report"
    outputs: {report: nodes.use.outputs.report}"#;

#[test]
fn files_and_directories_pass_between_nodes_and_can_be_saved() {
    let sandbox = Sandbox::with_workflow(FILES);
    let status = sandbox.remit(r#"run flow.yaml --name it -o json --input {"pause":false}"#).exits(0).status();
    assert_eq!(status.outputs(), json!({"report": "hello\n"}));
    assert_eq!(fs::read(sandbox.path("blob")).unwrap(), b"\0\xffbytes");

    sandbox.remit("artifacts it --local").exits(0).says("directory").says("report");
    sandbox.remit("artifacts it --local --to saved").exits(0);
    assert_eq!(fs::read(sandbox.path("saved/make/blob")).unwrap(), b"\0\xffbytes");
    let listing = sandbox.program("tar").args(["-tf", "saved/make/site.tar"]).output().unwrap();
    assert!(String::from_utf8_lossy(&listing.stdout).contains("a b/greet"));
    sandbox.remit("artifacts it use --receipt --local").exits(0).says("application/vnd.in-toto+json");
    sandbox.remit("artifacts it use nothing --local").exits(2).says("no output nothing");
}

#[test]
fn a_damaged_artifact_reaches_neither_a_worker_nor_a_user() {
    let sandbox = Sandbox::with_workflow(FILES);
    sandbox.remit(r#"run flow.yaml --name it --input {"pause":true}"#).exits(3);
    let stored = files_under(&sandbox, "state").find(|(_, bytes)| bytes == b"\0\xffbytes").unwrap().0;
    fs::write(stored, b"\0\xffBYTES").unwrap();

    assert_eq!(sandbox.remit("artifacts it make blob --local").exits(2).stdout(), "");
    sandbox.remit("approve it --local").exits(0);
    sandbox.remit("resume it").exits(1);
    assert_eq!(sandbox.executions("use"), 0);
}

fn files_under(sandbox: &Sandbox, folder: &str) -> impl Iterator<Item = (std::path::PathBuf, Vec<u8>)> + use<> {
    let paths = WalkDir::new(sandbox.path(folder)).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter_map(|path| fs::read(&path).ok().map(|bytes| (path, bytes)))
}

#[test]
fn secrets_come_from_documents_or_the_environment_and_are_never_kept() {
    let sandbox = Sandbox::with_workflow(
        r#"
        nodes:
          - {name: gate, approval: {}}
          - name: use
            task:
              env:
                - {name: A, valueFrom: {secretKeyRef: {name: filed, key: plain}}}
                - {name: B, valueFrom: {secretKeyRef: {name: filed, key: encoded}}}
                - {name: C, valueFrom: {secretKeyRef: {name: unfiled, key: API_TOKEN}}}
              command: [sh, -c, 'echo "$A $B $C $API_TOKEN." | tee "$HOME/seen"']"#,
    );
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: filed}, \
                  stringData: {plain: hush-plain}, data: {encoded: aHVzaC1lbmNvZGVk}}";
    sandbox.write("secret.yaml", secret);
    sandbox.remit("run flow.yaml secret.yaml --name it").exits(3);
    sandbox.remit("approve it --local").exits(0);
    Running::spawn(sandbox.command("resume it").env("API_TOKEN", "hush-variable")).finish().exits(0).omits("hush");

    assert_eq!(sandbox.read("seen"), "hush-plain hush-encoded hush-variable .\n");
    sandbox.remit("logs it --local").exits(0).says("[redacted]").omits("hush");
    let leak = files_under(&sandbox, "state").find(|(_, bytes)| String::from_utf8_lossy(bytes).contains("hush"));
    assert_eq!(leak.map(|(path, _)| path), None);

    sandbox.remit("run flow.yaml secret.yaml --name without").exits(3);
    sandbox.remit("approve without --local").exits(0);
    let without = sandbox.remit("resume without").exits(3);
    without.says("key API_TOKEN of Secret unfiled is missing").says("set the variable API_TOKEN");
}

#[test]
fn logs_follow_a_worker_until_it_ends() {
    let sandbox = Sandbox::with_workflow(
        r#"nodes: [{name: talk, task: {command: [sh, -c, 'printf "\033[31mearly\n"; hold talk; echo late >&2']}}]"#,
    );
    let running = sandbox.spawn("run flow.yaml --name it");
    sandbox.await_executions("talk", 1);
    let following = sandbox.spawn("logs it talk --follow --local");
    until("the first line is shown", || following.has_printed("early"));
    sandbox.release("talk");
    assert_eq!(following.finish().exits(0).stdout(), "early\nlate\n");
    running.finish().exits(0);
}

#[test]
fn a_role_runs_alone_with_the_input_as_its_with() {
    let sandbox = Sandbox::new();
    let role = r#"
        mission: Repeat the input.
        outputs: [{name: seen, kind: json}]
        worker: {type: command, command: [sh, -c, 'cp "$REMIT_INPUT" "$REMIT_OUTPUT/seen"']}"#;
    sandbox.write("role.yaml", resource("AgentRole", "echo", role));
    sandbox.remit("run role.yaml").exits(2).says("--role");
    let status = sandbox.remit(r#"run role.yaml --role echo -o json --input {"a":1}"#).exits(0).status();
    assert_eq!(status.outputs(), json!({"seen": {"a": 1}}));
}

#[test]
fn commands_inherit_the_proxy_variables() {
    let sandbox = Sandbox::with_workflow(r#"nodes: [{name: a, task: {command: [sh, -c, 'env > "$HOME/seen"']}}]"#);
    let upper = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"].map(String::from);
    let names = [upper.clone().map(|name| name.to_lowercase()), upper].concat();
    let variables = names.iter().map(|name| (name, "proxy.invalid"));
    Running::spawn(sandbox.command("run flow.yaml").envs(variables)).finish().exits(0);
    assert_eq!(sandbox.read("seen").matches("=proxy.invalid").count(), 8);
}
