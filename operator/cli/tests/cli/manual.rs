//! What the manual and the repository ship is valid, and passes its own WorkflowTests.

use std::{fs, path::Path};

use jsonschema::error::ValidationErrorKind;
use remit_tests::manual::Page;
use serde_json::{Map, Value, json};

use crate::sandbox::{Sandbox, example};

const OURS: &str = "apiVersion: remit.dev/";

fn shipped(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).display().to_string()
}

pub fn blocks(page: &str, language: &str) -> Vec<String> {
    Page::read(page).unwrap().blocks(language).into_iter().map(str::to_owned).collect()
}

#[test]
fn the_manifests_of_each_page_compile_and_pass_their_tests() {
    let (sandbox, mut count) = (Sandbox::new(), 0);
    for page in Page::all().unwrap() {
        // `lint` passes over a WorkflowEval, which has a test of its own.
        let is_definition = |block: &&str| block.starts_with(OURS) && !block.contains("kind: WorkflowEval");
        let mut manifests = page.blocks("yaml").into_iter().filter(is_definition).collect::<Vec<_>>().join("---\n");
        if manifests.is_empty() {
            continue;
        }
        if page.prose.contains("(examples/triage.yaml) has it with its role") {
            manifests = format!("{manifests}---\n{}", example("triage.yaml").split_once("---\n").unwrap().0);
        }
        let file = page.path.with_extension("yaml").file_name().unwrap().display().to_string();
        sandbox.write(&file, &manifests);
        sandbox.remit_with("lint", &[&file]).exits(0).says("Valid").omits("warning");
        if manifests.contains("kind: WorkflowTest") {
            sandbox.remit_with("test", &[&file]).exits(0).omits("not reached");
        }
        count += 1;
    }
    assert!(count > 10, "only {count} pages have manifests");
}

/// Whether some object of the schema has all these fields, and takes their values. An excerpt may leave out any.
fn fits(excerpt: &Map<String, Value>, schema: &Value) -> bool {
    let objects = schema["definitions"].as_object().into_iter().flat_map(Map::values).chain([schema]);
    let mut candidates =
        objects.map(|it| &it["properties"]).filter(|it| excerpt.keys().all(|key| it.get(key).is_some()));
    candidates.any(|properties| {
        let mut part = json!({"properties": properties});
        for key in ["$schema", "$defs", "definitions"].into_iter().filter(|key| schema.get(key).is_some()) {
            part[key] = schema[key].clone();
        }
        let (validator, excerpt) = (jsonschema::validator_for(&part).unwrap(), json!(excerpt));
        validator.iter_errors(&excerpt).all(|it| matches!(it.kind(), ValidationErrorKind::Required { .. }))
    })
}

#[test]
fn every_other_yaml_example_is_part_of_a_manifest_or_of_some_settings() {
    let sandbox = Sandbox::new();
    sandbox.remit("schema schemas").exits(0);
    sandbox.write("flow.yaml", example("triage.yaml"));
    let files = fs::read_dir(sandbox.path("schemas")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.chain([shipped("charts/remit/values.schema.json").into()]);
    let schemas: Vec<Value> = files.map(|file| serde_json::from_slice(&fs::read(file).unwrap()).unwrap()).collect();

    let mut count = 0;
    for page in Page::all().unwrap() {
        for block in page.blocks("yaml").into_iter().filter(|block| !block.starts_with("apiVersion:")) {
            count += 1;
            if block.starts_with("envelope:") && page.path.ends_with("cli.md") {
                sandbox.write("state/config.yaml", block);
                sandbox.remit("lint flow.yaml").exits(0);
                continue;
            }
            let excerpts = match serde_saphyr::from_str::<Option<Value>>(block).unwrap() {
                Some(Value::Array(entries)) => entries,
                other => other.into_iter().collect(),
            };
            let is_sound = |excerpt: &Value| schemas.iter().any(|it| fits(excerpt.as_object().unwrap(), it));
            assert!(excerpts.iter().all(is_sound), "no schema takes this, in {}:\n{block}", page.path.display());
        }
    }
    assert!(count > 20, "only {count} examples were found");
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
