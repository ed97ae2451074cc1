//! What the manual and the repository ship is valid, and passes its own WorkflowTests.

use std::{fs, path::Path};

use crate::sandbox::Sandbox;

fn shipped(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).display().to_string()
}

pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(shipped(page)).unwrap();
    let opening = format!("```{language}\n");
    text.split(&opening).skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
}

#[test]
fn every_yaml_example_is_valid_and_passes_its_tests() {
    for page in ["docs/language.md", "docs/programs.md", "docs/roles.md", "docs/workflow-tests.md"] {
        let (sandbox, examples) = (Sandbox::new(), blocks(page, "yaml"));
        for (index, example) in examples.iter().enumerate() {
            // Anything else in a folder would be passed over.
            assert!(example.starts_with("apiVersion: remit.dev/"), "this is no whole manifest:\n{example}");
            sandbox.write(&format!("page/{index}.yaml"), example);
        }
        let workflows = examples.concat().matches("kind: Workflow\n").count();
        sandbox.remit("lint page").exits(0).says(&format!("Valid: {workflows} workflow")).omits("warning");
        sandbox.remit("test page").exits(0).omits("not reached");
    }
}

#[test]
fn the_whole_manifests_among_other_examples_are_valid() {
    for page in
        ["agents", "memory", "notifications", "permissions", "routing", "runners", "tools", "triggers", "workspaces"]
    {
        let examples = blocks(&format!("docs/{page}.md"), "yaml");
        let whole: Vec<_> = examples.into_iter().filter(|example| example.starts_with("apiVersion:")).collect();
        let sandbox = Sandbox::new();
        sandbox.write("page.yaml", whole.join("---\n"));
        sandbox.remit("lint page.yaml").exits(0).says("Valid").omits("warning");
    }
}

#[test]
fn the_picture_in_the_manual_is_what_graph_prints() {
    let [session] = &blocks("docs/workflow-tests.md", "console")[..] else { panic!("expected one session") };
    let (command, picture) = session.split_once('\n').unwrap();
    let file = shipped(command.strip_prefix("$ remit graph ").unwrap());
    assert_eq!(Sandbox::new().remit_with("graph", &[&file]).exits(0).stdout(), picture);
}

#[test]
fn the_examples_and_presets_pass_tests_that_reach_every_node_and_edge() {
    for folder in ["examples", "presets"] {
        Sandbox::new().remit_with("test", &[&shipped(folder)]).exits(0).omits("not reached").omits(": no test");
    }
}
