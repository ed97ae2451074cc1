//! The tools, and all the arguments that they take. None makes a Decision, sends an event or changes a definition.
//!
//! A comment on an argument is its description for the agent.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

macro_rules! tools {
    ($($variant:ident($arguments:ty) = $name:literal, $annotations:expr, $description:literal;)*) => {
        pub enum Call {
            $($variant($arguments),)*
        }

        impl Call {
            /// `None` if there is no such tool.
            pub fn read(name: &str, arguments: JsonObject) -> Option<Result<Self>> {
                let call = match name {
                    $($name => serde_path_to_error::deserialize(Value::Object(arguments)).map(Self::$variant),)*
                    _ => return None,
                };
                Some(call.context("the arguments are wrong"))
            }
        }

        pub fn all() -> Vec<Tool> {
            vec![$(Tool::new($name, $description, schema::<$arguments>()).annotate($annotations),)*]
        }
    };
}

tools! {
    Catalog(Catalog) = "catalog", reads(),
        "Lists the presets that come with Remit, or gives one's manual.";
    Workflows(Workflows) = "list_workflows", reads(),
        "Lists the workflows that can be submitted, or gives the input schema and the graph of one.";
    Lint(Manifests) = "lint", reads(),
        "Checks Workflows and AgentRoles as a cluster would, and names the line of each error. It runs nothing.";
    Test(Manifests) = "test", reads(),
        "Runs WorkflowTests on the real engine with scripted results. No command, model or effect is run.";
    Submit(Submit) = "submit", acts(),
        "Starts a run of a listed workflow, which may run commands, spend money and have effects. It gives the run's \
         name at once. Its gates wait for people.";
    Runs(Page) = "list_runs", reads(),
        "Lists runs, the latest last.";
    Run(Look) = "get_run", reads(),
        "Shows a run: its phase, its nodes, what it waits for and, once it has succeeded, its outputs.";
    Explain(Part) = "explain", reads(),
        "Says why a run or a node waits, was skipped or failed.";
    Logs(Part) = "logs", reads(),
        "Gives what a run's workers wrote in their latest attempts; by default the end of it.";
    Artifacts(Results) = "artifacts", reads(),
        "Lists the outputs of a run's nodes or, given a node and an output, gives that as text.";
}

fn reads() -> ToolAnnotations {
    ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(false)
}

/// A workflow can do whatever its author wrote.
fn acts() -> ToolAnnotations {
    ToolAnnotations::new().read_only(false).destructive(true).idempotent(false).open_world(true)
}

fn schema<T: JsonSchema>() -> JsonObject {
    let mut schema = schemars::schema_for!(T).as_object().cloned().unwrap_or_default();
    schema.retain(|key, _| key != "title" && key != "$schema");
    schema
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    /// A preset whose manual to give.
    pub preset: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workflows {
    /// A workflow to describe.
    pub workflow: Option<String>,
    /// The byte at which to start, for a result that was cut.
    pub offset: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifests {
    /// Files or folders inside the working directory. Include all that the manifests name.
    #[serde(default)]
    pub paths: Vec<PathBuf>,
    /// Manifests that are in no file, as YAML documents.
    pub yaml: Option<String>,
    /// The byte at which to start, for a result that was cut.
    pub offset: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Submit {
    /// The workflow's name.
    pub workflow: String,
    /// The run's input, which must meet the workflow's input schema.
    pub input: Option<JsonObject>,
    /// The run's name. A name that is taken is refused, so with one it is safe to call again.
    pub name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// The byte at which to start, for a result that was cut.
    pub offset: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Look {
    /// The run's name.
    pub run: String,
    /// First wait up to so many seconds, at most 50, until it has ended or needs a person.
    pub wait: Option<u64>,
    /// The byte at which to start, for a result that was cut.
    pub offset: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// The run's name.
    pub run: String,
    /// A node, such as `review` or `each[2].review`. Default: the whole run.
    pub node: Option<String>,
    /// The byte at which to start, for a result that was cut.
    pub offset: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Results {
    /// The run's name.
    pub run: String,
    /// A node, such as `review` or `each[2].review`.
    pub node: Option<String>,
    /// One of that node's outputs.
    pub output: Option<String>,
    /// The byte at which to start, for a result that was cut.
    pub offset: Option<u64>,
}
