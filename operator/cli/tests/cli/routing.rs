//! Routing with no cluster: a home learns from its own runs.

use crate::sandbox::{Sandbox, resource};

const FLOW: &str = r#"
routing:
  pool:
    - {name: sloppy, worker: {type: command, command: [tally, sloppy]}}
    - {name: careful, worker: {type: command, command: [sh, -c, 'tally careful; echo Done > "$REMIT_OUTPUT/note"']}}
nodes:
  - {name: each, loop: {over: input.items, parallel: 4}}
  - {name: work, inside: each, onFailure: Continue, agent: {role: writer}}
"#;

#[test]
fn runs_move_to_the_worker_whose_outputs_pass_and_say_why() {
    let sandbox = Sandbox::new();
    let role = resource("AgentRole", "writer", "outputs: [{name: note, kind: text}]");
    sandbox.write("flow.yaml", resource("Workflow", "flow", FLOW) + &role);
    let run = |name: &str, items: usize, overrides: &str| {
        let spec =
            format!("workflowRef: {{name: flow}}\ninput: {{items: {:?}}}\noverrides: {overrides}", vec![0; items]);
        sandbox.write("run.yaml", resource("WorkflowRun", name, &spec));
        sandbox.remit("run flow.yaml run.yaml").exits(0);
        sandbox.remit(&format!("explain {name} each[0].work --local")).exits(0)
    };

    run("first", 19, "[]").says("to sloppy: it is the fallback, and has 0 of the 20");
    run("chosen", 20, "[{candidate: careful}]").says("to careful: the run chose it");
    run("twentieth", 1, "[]").says("to sloppy").says("favour careful").says("sloppy: 0 of 19 accepted");
    run("steered", 1, "[]").says("to careful: Balanced prefers it among 2").says("Fallback   sloppy");
    assert_eq!(["sloppy", "careful"].map(|name| sandbox.executions(name)), [20, 21]);
    sandbox.remit("get steered --local").exits(0).says("routed to careful");
}
