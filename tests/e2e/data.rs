//! What passes between pods arrives as it left.

use remit_api::Phase;
use serde_json::{Value, json};

use crate::support::Project;

#[test]
#[ignore = "needs the test cluster"]
fn text_that_looks_like_code_arrives_unchanged_and_does_nothing() {
    const TEXT: &str = "'single' \"double\" {{input.text}} ${HOME} $(HOME) $$(HOME) $(visit ran) `visit ran`\n\
                        @/etc/hostname\r\n\\n %s <b> 日本語 \n\n";
    let project = Project::new();
    let spec = r#"
        nodes:
          - name: first
            with: {text: input.text, path: input.path}
            task:
              command:
                [SHELL, 'cd "$REMIT_OUTPUT"; cp "$REMIT_INPUT" got; printf %s "$1" >arg; printf %s "$VAR" >var', TEXT]
              env: [{name: VAR, value: TEXT}]
              outputs: [{name: got, kind: json}, {name: arg, kind: text}, {name: var, kind: text}]
          - name: second
            with: {first: nodes.first.outputs}
            task:
              command: [SHELL, 'visit second; cp "$REMIT_INPUT" "$REMIT_OUTPUT/got"']
              outputs: [{name: got, kind: json}]
        outputs: {second: nodes.second.outputs.got}"#;
    project.workflow("echo", &spec.replace("TEXT", &json!(TEXT).to_string()));
    let input = json!({"text": TEXT, "path": "@/etc/hostname"});
    let status = project.start("echo", "echo", &input).reaches(Phase::Succeeded);
    assert_eq!(status.outputs(), json!({"second": {"first": {"got": input, "arg": TEXT, "var": TEXT}}}));
    assert_eq!(project.witness.visits(), ["second"]);
}

#[test]
#[ignore = "needs the test cluster"]
fn files_and_directories_reach_only_the_nodes_that_name_them() {
    let project = Project::new();
    let run = project.run(
        "build",
        r#"
        nodes:
          - name: make
            task:
              outputs:
                - {name: blob, kind: file}
                - {name: tree, kind: directory}
                - {name: sum, kind: text}
                - {name: private, kind: file}
              command:
                - sh
                - -euc
                - |
                  cd "$REMIT_OUTPUT"
                  head -c 5000000 /dev/urandom > blob
                  sha256sum < blob > sum
                  mkdir -p 'tree/a b' tree/empty
                  printf '#!/bin/sh\necho from the tree' > 'tree/a b/tool'
                  chmod +x 'tree/a b/tool'
                  echo "not for $((6 * 7))" > private
          - name: use
            with: {blob: nodes.make.outputs.blob, tree: nodes.make.outputs.tree}
            task:
              image: localhost/busybox:1
              outputs: [{name: sum, kind: text}, {name: seen, kind: text}]
              command:
                - sh
                - -euc
                - |
                  path() { sed -E "s/.*\"$1\": *\"([^\"]*)\".*/\1/p;d" "$REMIT_INPUT"; }
                  sha256sum < "$(path blob)" > "$REMIT_OUTPUT/sum"
                  if grep -rqs "not for $((6 * 7))" /remit/work; then exit 1; fi
                  cd "$(path tree)"
                  { ls; './a b/tool'; } > "$REMIT_OUTPUT/seen"
        outputs: {made: nodes.make.outputs.sum, used: nodes.use.outputs}"#,
    );
    let outputs = run.reaches(Phase::Succeeded).outputs();
    assert_eq!(outputs["used"], json!({"sum": outputs["made"], "seen": "a b\nempty\nfrom the tree\n"}));
}

#[test]
#[ignore = "needs the test cluster"]
fn collect_hands_the_chosen_logs_of_other_pods_to_the_next() {
    let project = Project::new();
    let run = project.run(
        "gather",
        r#"
        nodes:
          - {name: each, loop: {count: 2, parallel: 2}}
          - {name: talk, inside: each, task: {command: [sh, -c, 'echo said; echo muttered >&2']}}
          - {name: gather, collect: {kinds: [stdout]}}
          - name: read
            with: {log: nodes.gather.outputs.log}
            task:
              command: [sh, -c, 'cp "$(grep -o "/[^\"]*" "$REMIT_INPUT")" "$REMIT_OUTPUT/lines"']
              outputs: [{name: lines, kind: text}]
        outputs: {lines: nodes.read.outputs.lines}"#,
    );
    let outputs = run.reaches(Phase::Succeeded).outputs();
    let entries = outputs["lines"].as_str().unwrap().lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let said: Vec<_> = entries.map(|entry| json!([entry["node"], entry["text"]])).collect();
    assert_eq!(said, [json!(["each[0].talk", "said"]), json!(["each[1].talk", "said"])]);
}
