//! How a contract is put to a model or an agent, and how its answer becomes outputs.

mod shape;

use std::{fmt::Write as _, io, path::Path};

use remit_api::{Contract, Failure, FailureClass, Output, OutputKind};
use serde_json::{Map, Value, json};
use tokio::{fs, io::AsyncWriteExt as _};

use self::shape::{Field, Record, Simplifier};
use crate::{
    artifacts::{Delivery, VERDICT},
    job::{Job, OrEnvironment as _, entry},
};

const PLAIN_OUTPUT: &str = "answer";

pub struct Form {
    answer: Answer,
    /// The outputs that the worker puts in the output folder by itself.
    files: Vec<Output>,
}

enum Answer {
    /// The files are all that is wanted.
    Unused,
    /// The answer itself is the one output.
    Plain,
    /// The answer is an object with entries of the output folder: outputs, and the verdict.
    Structured { record: Record, json_outputs: Vec<String> },
}

impl Form {
    /// A worker that `writes_files` makes the `file` and `directory` outputs itself. The rest is in its answer.
    pub fn of(contract: &Contract, writes_files: bool) -> Result<Self, Failure> {
        let wanted = contract.outputs.iter().filter(|output| !output.fetched);
        let (files, said): (Vec<_>, Vec<_>) = wanted.partition(|output| writes_files && !output.kind.is_value());
        let is_plain = |output: &&Output| output.name == PLAIN_OUTPUT && output.kind == OutputKind::Text;
        let answer = match (contract.verdicts.is_empty(), &said[..]) {
            (true, []) if !files.is_empty() => Answer::Unused,
            (true, said) if said.iter().all(is_plain) => Answer::Plain,
            _ => Answer::structured(contract, said)?,
        };
        Ok(Self { answer, files: files.into_iter().cloned().collect() })
    }

    pub fn schema(&self) -> Option<Value> {
        match &self.answer {
            Answer::Unused | Answer::Plain => None,
            Answer::Structured { record, .. } => Some(record.schema()),
        }
    }

    /// Some servers enforce a schema without showing it to the model, and some ignore it, so it is also said in words.
    pub fn instructions(&self, job: &Job) -> String {
        let mut text = String::new();
        for Output { name, kind, .. } in &self.files {
            let path = job.output_folder().join(name);
            write!(text, "\n\nLeave the output `{name}` as a {kind} at {}", path.display()).ok();
        }
        if let Some(schema) = self.schema() {
            write!(text, "\n\nAnswer with nothing but one JSON object that fits this schema:\n{schema}").ok();
        }
        text
    }

    /// Makes `answer` the job's outputs, in place of any earlier one, and gives its breach of the contract.
    pub async fn review(&self, job: &Job, answer: &str) -> Result<Option<Failure>, Failure> {
        let folder = job.output_folder();
        let names = job.assignment.contract.outputs.iter().map(|output| output.name.as_str());
        for name in names.chain([VERDICT, PLAIN_OUTPUT]).filter(|name| self.files.iter().all(|it| it.name != *name)) {
            remove(&entry(&folder, name)?).await.or_environment("clear the outputs")?;
        }
        let entries = match self.answer.read(answer) {
            Ok(entries) => entries,
            Err(breach) => return Ok(Some(breach)),
        };
        for (name, text) in entries {
            create(&entry(&folder, &name)?, &text).await.or_environment("write an output")?;
        }
        Ok(Delivery::gather(job).await?.breach)
    }
}

impl Answer {
    fn structured(contract: &Contract, outputs: Vec<&Output>) -> Result<Self, Failure> {
        let (directories, outputs): (Vec<_>, Vec<_>) =
            outputs.into_iter().partition(|output| output.kind == OutputKind::Directory);
        if let Some(Output { name, .. }) = directories.into_iter().find(|output| output.is_required()) {
            return Err(breach(format!(
                "output {name} is a directory, which a model cannot make without the tool edit"
            )));
        }

        let mut simplifier = Simplifier::beside(outputs.iter().filter(|output| !output.is_required()).count());
        let mut field = |name: &str, schema: Value, required| Field {
            name: name.to_owned(),
            shape: simplifier.simplify(&schema),
            required,
        };
        let mut fields: Vec<_> = outputs.iter().map(|it| field(&it.name, schema_of(it), it.is_required())).collect();
        if !contract.verdicts.is_empty() {
            let words: Vec<_> = contract.verdicts.iter().map(|verdict| &verdict.name).collect();
            fields.push(field(VERDICT, json!({"enum": words}), true));
        }
        let json_outputs = outputs.iter().filter(|it| it.kind == OutputKind::Json).map(|it| it.name.clone()).collect();
        Ok(Self::Structured { record: Record(fields), json_outputs })
    }

    /// The entries of the output folder, by name.
    fn read(&self, answer: &str) -> Result<Vec<(String, String)>, Failure> {
        let (record, json_outputs) = match self {
            Self::Unused => return Ok(Vec::new()),
            Self::Plain if answer.trim().is_empty() => return Err(breach("the answer is empty")),
            Self::Plain => return Ok(vec![(PLAIN_OUTPUT.to_owned(), answer.to_owned())]),
            Self::Structured { record, json_outputs } => (record, json_outputs),
        };
        let mut object: Map<String, Value> =
            serde_json::from_str(unfenced(answer)).map_err(|_| breach("the answer is not one JSON object"))?;
        record.restore(&mut object);
        let given = record.0.iter().filter_map(|field| object.remove_entry(&field.name));
        given
            .map(|(name, value)| match value {
                value if json_outputs.contains(&name) => Ok((name, value.to_string())),
                Value::String(text) => Ok((name, text)),
                _ => Err(breach(format!("{name} is not a string"))),
            })
            .collect()
    }
}

async fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path).await {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).await,
        Ok(_) => fs::remove_file(path).await,
        Err(_) => Ok(()),
    }
}

/// The worker can write in the same folder, and a link that it leaves there must not be followed.
async fn create(path: &Path, text: &str) -> io::Result<()> {
    let mut file = fs::File::create_new(path).await?;
    file.write_all(text.as_bytes()).await?;
    file.flush().await
}

fn schema_of(output: &Output) -> Value {
    let mut schema = output.schema.as_ref().and_then(|schema| schema.as_object()).cloned().unwrap_or_default();
    if output.kind != OutputKind::Json {
        schema.insert("type".into(), "string".into());
    }
    schema.into()
}

/// A model whose server ignores the schema tends to put its JSON in a Markdown code block.
fn unfenced(answer: &str) -> &str {
    let block = answer.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    block.map_or(answer, |block| block.trim_start_matches("json"))
}

fn breach(message: impl AsRef<str>) -> Failure {
    Failure::new(FailureClass::Contract, message)
}
