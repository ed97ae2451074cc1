//! Finds the typing mistakes that JSON Schema lets pass: it ignores a keyword or a property that it does not know.

use serde_json::{Map, Value};

use crate::diagnostic::{Field, Findings, Severity, did_you_mean};

/// Each unknown name is compared with every known one, so only the first few are, and only short ones.
const MAX_SUSPECTS: usize = 16;
const MAX_NAME_BYTES: usize = 48;

/// Keywords that hold a schema, or a list of them.
const WITH_SCHEMAS: &str = "additionalItems additionalProperties allOf anyOf contains contentSchema else if items not \
    oneOf prefixItems propertyNames then unevaluatedItems unevaluatedProperties";
/// Keywords that hold schemas by name.
const WITH_NAMED_SCHEMAS: &str = "$defs definitions dependentSchemas patternProperties properties";
const WITH_VALUES: &str = "$anchor $comment $dynamicAnchor $dynamicRef $id $recursiveAnchor $recursiveRef $ref $schema \
    $vocabulary const contentEncoding contentMediaType default dependencies dependentRequired deprecated description \
    enum example examples exclusiveMaximum exclusiveMinimum format id maxContains maxItems maxLength maxProperties \
    maximum minContains minItems minLength minProperties minimum multipleOf pattern readOnly required title type \
    uniqueItems writeOnly";

/// Compiles a schema if there is one, and warns of each key that is nearly a keyword. `None` is an error.
#[expect(clippy::option_option, reason = "as `Findings::accept` gives it, for `?`")]
pub fn schema<S>(
    findings: &mut Findings,
    at: &Field,
    source: Option<&Value>,
    compile: fn(&Value) -> Result<S, String>,
) -> Option<Option<S>> {
    let compiled = findings.accept(at, source.map(compile).transpose())?;
    if let Some(source) = source {
        Proofreader { findings, severity: Severity::Warning, suspects: 0 }.keywords(at, source);
    }
    Some(compiled)
}

/// Reports each key of `value` that is nearly a property which the schema has and `value` lacks.
pub fn check_properties(findings: &mut Findings, severity: Severity, at: &Field, schema: &Value, value: &Value) {
    Proofreader { findings, severity, suspects: 0 }.properties(at, schema, value);
}

struct Proofreader<'f> {
    findings: &'f mut Findings,
    severity: Severity,
    suspects: usize,
}

impl Proofreader<'_> {
    fn keywords(&mut self, at: &Field, schema: &Value) {
        for (key, value) in entries(schema) {
            let is_in = |list: &str| list.split(' ').any(|keyword| keyword == key);
            if is_in(WITH_NAMED_SCHEMAS) {
                entries(value).for_each(|(name, inner)| self.keywords(&at.key(key).key(name), inner));
            } else if is_in(WITH_SCHEMAS) {
                self.keywords(&at.key(key), value);
                items(value).for_each(|(index, inner)| self.keywords(&at.item(key, index), inner));
            } else if !is_in(WITH_VALUES) && !key.starts_with("x-") {
                let known = [WITH_SCHEMAS, WITH_NAMED_SCHEMAS, WITH_VALUES].into_iter().flat_map(|it| it.split(' '));
                self.suspect(at, key, known, "JSON Schema has no such keyword, and ignores it");
            }
        }
    }

    fn properties(&mut self, at: &Field, schema: &Value, value: &Value) {
        if schema["items"].is_object() {
            for (index, item) in items(value) {
                self.properties(&at.suffixed(&format!("[{index}]")), &schema["items"], item);
            }
        }
        let Some(known) = schema["properties"].as_object() else { return };
        let expects_others = schema["additionalProperties"].is_object() || schema["patternProperties"].is_object();
        for (key, inner) in entries(value) {
            match known.get(key) {
                Some(schema) => self.properties(&at.key(key), schema, inner),
                None if expects_others => {}
                None => {
                    let absent = known.keys().filter(|name| value.get(name).is_none());
                    self.suspect(at, key, absent.map(String::as_str), "the schema has no such field");
                }
            }
        }
    }

    fn suspect<'k>(&mut self, at: &Field, name: &str, known: impl Iterator<Item = &'k str>, cause: &str) {
        self.suspects += 1;
        if self.suspects <= MAX_SUSPECTS && name.len() <= MAX_NAME_BYTES {
            let advice = did_you_mean(name, known.filter(|it| it.len() <= MAX_NAME_BYTES));
            if !advice.is_empty() {
                self.findings.add(self.severity, &at.key(name), format!("{cause}{advice}"));
            }
        }
    }
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flat_map(Map::iter)
}

fn items(value: &Value) -> impl Iterator<Item = (usize, &Value)> {
    value.as_array().into_iter().flatten().enumerate()
}
