//! `remit graph`.

use crate::sandbox::{Sandbox, resource};

/// A workflow that calls `inner` twice, under names that are keywords of Mermaid and DOT.
fn nested() -> Sandbox {
    let sandbox = Sandbox::with_workflow(
        "
nodes:
  - {name: end, subworkflow: {workflow: inner}}
  - {name: gate, approval: {approvers: {groups: [leads]}, revise: {to: end, max: 2}}}
  - {name: graph, branch: {cases: [{when: input.big, to: [each]}], default: [post]}}
  - {name: each, loop: {count: 2}}
  - {name: node, inside: each, subworkflow: {workflow: inner}}
  - {name: post, effect: {requires: [gate], allowedHosts: [example.com], http: {url: 'https://example.com'}}}",
    );
    sandbox.write("inner.yaml", resource("Workflow", "inner", "nodes: [{name: step, task: {command: [x]}}]"));
    sandbox
}

#[test]
fn text_nests_scopes_and_labels_edges() {
    let expected = "\
flow
├─ end         subworkflow inner
│  └─ step     task
├─ gate        approval by leads  ← end
│              ↺ end: revise, at most 2 times
├─ graph       branch
│              ← gate: approved
├─ each        loop 2 times
│  │           ← graph: input.big
│  └─ node     subworkflow inner
│     └─ step  task
└─ post        effect on example.com
               ← graph: otherwise
               ← gate: approval required
";
    assert_eq!(nested().remit("graph .").exits(0).stdout(), expected);
}

#[test]
fn mermaid_draws_each_call_of_a_subworkflow_as_its_own_group() {
    let expected = r#"flowchart TD
  subgraph n0["end · subworkflow inner"]
    n0_0["step<br>task"]
  end
  n1{{"gate<br>approval by leads"}}
  n2{"graph<br>branch"}
  subgraph n3["each · loop 2 times"]
    subgraph n4["node · subworkflow inner"]
      n4_0["step<br>task"]
    end
  end
  n5[/"post<br>effect on example.com"/]
  n0 --> n1
  n1 -.->|"revise, at most 2 times"| n0
  n1 -->|"approved"| n2
  n2 -->|"input.big"| n3
  n2 -->|"otherwise"| n5
  n1 -->|"approval required"| n5
"#;
    assert_eq!(nested().remit("graph . -o mermaid").exits(0).stdout(), expected);
}

#[test]
fn dot_ends_an_edge_to_a_group_on_a_node_inside_it() {
    let outcome = nested().remit("graph . -o dot").exits(0);
    outcome
        .says("  subgraph cluster_n3 {\n    label=\"each\\nloop 2 times\";\n    subgraph cluster_n4 {\n")
        .says("n0_0 -> n1 [ltail=cluster_n0];")
        .says(r#"n2 -> n4_0 [label="input.big", lhead=cluster_n3];"#)
        .says(r#"n1 -> n0_0 [label="revise, at most 2 times", lhead=cluster_n0, style=dashed, constraint=false];"#);
}

#[test]
fn users_text_stays_text() {
    let sandbox = Sandbox::with_workflow(
        r#"nodes: [{name: gate, approval: {approvers: {users: ["a\"]\n<b>&lt;\\N \e[2Jdirection LR"]}}}]"#,
    );
    sandbox.remit("graph .").exits(0).says(r#"by a"] <b>&lt;\N direction LR"#).omits("\u{1b}");
    sandbox.remit("graph . -o dot").exits(0).says(r#"by a\"] <b>&amp;lt;\\N direction LR", shape"#);
    let mermaid = "by a#34;#93; #60;b#62;#38;lt#59;#92;N direction#32;LR\"}}";
    sandbox.remit("graph . -o mermaid").exits(0).says(mermaid);
}

#[test]
fn it_draws_the_workflow_that_is_named_and_refuses_a_broken_one() {
    let sandbox = nested();
    assert_eq!(sandbox.remit("graph . --workflow inner").exits(0).stdout(), "inner\n└─ step  task\n");
    sandbox.remit("graph . --workflow outer").exits(2).says("no Workflow outer; they have flow, inner");
    sandbox.remit("graph flow.yaml").exits(2).says("there is no Workflow \"inner\"").says("flow.yaml:7");
}

#[test]
fn a_picture_that_subworkflows_multiply_is_refused() {
    let sandbox = Sandbox::with_workflow("nodes: [{name: a, subworkflow: {workflow: level1}}]");
    for level in 1..=9 {
        let kind = match level {
            9 => "task: {command: [x]}".to_owned(),
            _ => format!("subworkflow: {{workflow: level{}}}", level + 1),
        };
        let nodes: Vec<String> = (0..10).map(|index| format!("{{name: n{index}, {kind}}}")).collect();
        let spec = format!("nodes: [{}]", nodes.join(", "));
        sandbox.write(&format!("{level}.yaml"), resource("Workflow", &format!("level{level}"), &spec));
    }
    sandbox.remit("graph .").exits(2).says("more than 20000 nodes");
}
