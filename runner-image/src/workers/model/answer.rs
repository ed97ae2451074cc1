//! How a contract is put to a model, and how its answer becomes outputs.

use remit_api::{Contract, Failure, FailureClass, Output, OutputKind};
use serde_json::{Map, Value, json};

use super::shape::{Field, Record, Simplifier};
use crate::artifacts::VERDICT;

const PLAIN_OUTPUT: &str = "answer";

pub enum Form {
    /// The answer itself is the one output.
    Plain,
    /// The answer is an object with the entries of the output folder: each output, and the verdict.
    Structured { record: Record, json_outputs: Vec<String> },
}

impl Form {
    pub fn of(contract: &Contract) -> Result<Self, Failure> {
        let is_plain = |output: &Output| output.name == PLAIN_OUTPUT && output.kind == OutputKind::Text;
        if contract.verdicts.is_empty() && contract.outputs.iter().all(is_plain) {
            return Ok(Self::Plain);
        }
        let (directories, outputs): (Vec<_>, Vec<_>) =
            contract.outputs.iter().partition(|output| output.kind == OutputKind::Directory);
        if let Some(Output { name, .. }) = directories.into_iter().find(|output| output.is_required()) {
            return Err(breach(format!("output {name} is a directory, which a model cannot make")));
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

    pub fn schema(&self) -> Option<Value> {
        match self {
            Self::Plain => None,
            Self::Structured { record, .. } => Some(record.schema()),
        }
    }

    /// Some servers enforce a schema without showing it to the model, and some ignore it, so it is also said in words.
    pub fn instructions(&self) -> String {
        let say = |schema| format!("\n\nAnswer with nothing but one JSON object that fits this schema:\n{schema}");
        self.schema().map(say).unwrap_or_default()
    }

    /// The entries of the output folder, by name.
    pub fn read(&self, answer: &str) -> Result<Vec<(String, String)>, Failure> {
        let Self::Structured { record, json_outputs } = self else {
            if answer.trim().is_empty() {
                return Err(breach("the answer is empty"));
            }
            return Ok(vec![(PLAIN_OUTPUT.to_owned(), answer.to_owned())]);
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
