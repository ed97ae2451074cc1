//! The findings in a SARIF 2.1 log.

use std::collections::HashMap;

use macro_rules_attribute::apply;
use remit_api::{NodePath, clip};
use serde_json::Value;
use url::Url;

pub const TOO_MUCH: &str = "there is too much SARIF to list its findings";
const MAX_FINDINGS: usize = 2000;
/// A parsed object takes some 600 bytes and any other value 32, however short their text is.
const MAX_OBJECTS: usize = 200_000;
const MAX_VALUES: usize = 1_000_000;

/// One result of an analysis tool.
#[apply(view)]
pub struct Finding {
    /// The instance whose output it is in.
    node: NodePath,
    /// The tool's name.
    tool: String,
    /// The id of the rule.
    rule: Option<String>,
    /// How grave it is.
    level: Level,
    /// What was found.
    message: String,
    /// A path from the workspace or, if the tool gave an absolute one, from the root.
    file: Option<String>,
    /// From 1.
    line: Option<u64>,
}

/// As SARIF has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Note,
    None,
}

/// The gravest findings, gravest first, and how many others there are.
#[derive(Debug, Default, PartialEq)]
pub struct Findings {
    pub gravest: Vec<Finding>,
    pub others: usize,
}

impl Findings {
    /// Those of one log.
    pub fn read(node: &NodePath, bytes: &[u8]) -> Result<Self, &'static str> {
        let count = |marks: &[u8]| bytes.iter().filter(|byte| marks.contains(byte)).count();
        if count(b"{") > MAX_OBJECTS || count(b"[,") > MAX_VALUES {
            return Err(TOO_MUCH);
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let log: Value = serde_json::from_slice(json).unwrap_or_default();
        let mut results = Vec::new();
        for run in log["runs"].as_array().ok_or("it is not valid SARIF")? {
            let rules = rules_by_id(&run["tool"]);
            for result in items(&run["results"]) {
                let named = rule_id(result).and_then(|id| rules.get(id).copied());
                let rule = named.or_else(|| at(&run["tool"]["driver"]["rules"], &result["ruleIndex"]));
                results.push((run, result, rule.unwrap_or(&Value::Null)));
            }
        }
        results.sort_by_cached_key(|(_, result, rule)| level(result, rule));
        let gravest = results.iter().take(MAX_FINDINGS).map(|(run, result, rule)| finding(node, run, result, rule));
        Ok(Self { gravest: gravest.collect(), others: results.len().saturating_sub(MAX_FINDINGS) })
    }

    pub fn add(&mut self, more: Self) {
        self.gravest.extend(more.gravest);
        self.gravest.sort_by_key(|finding| finding.level);
        self.others += more.others + self.gravest.len().saturating_sub(MAX_FINDINGS);
        self.gravest.truncate(MAX_FINDINGS);
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn at<'v>(list: &'v Value, index: &Value) -> Option<&'v Value> {
    items(list).get(usize::try_from(index.as_u64()?).ok()?)
}

/// Of two with one id, the first counts.
fn rules_by_id(tool: &Value) -> HashMap<&str, &Value> {
    let rules = [&tool["driver"]].into_iter().chain(items(&tool["extensions"])).flat_map(|it| items(&it["rules"]));
    rules.rev().filter_map(|rule| Some((rule["id"].as_str()?, rule))).collect()
}

fn rule_id(result: &Value) -> Option<&str> {
    result["ruleId"].as_str().or(result["rule"]["id"].as_str())
}

fn level(result: &Value, rule: &Value) -> Level {
    let is_failure = result["kind"].as_str().is_none_or(|kind| kind == "fail");
    match result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str()) {
        _ if !is_failure => Level::None,
        Some("error") => Level::Error,
        Some("note") => Level::Note,
        Some("none") => Level::None,
        _ => Level::Warning,
    }
}

fn finding(node: &NodePath, run: &Value, result: &Value, rule: &Value) -> Finding {
    let template = result["message"]["id"].as_str().and_then(|id| rule["messageStrings"][id]["text"].as_str());
    let text = clip(result["message"]["text"].as_str().or(template).unwrap_or_default(), 2048);
    let arguments = items(&result["message"]["arguments"]).iter().filter_map(Value::as_str).take(16).enumerate();
    let place = &result["locations"][0]["physicalLocation"];
    let listed =
        at(&run["artifacts"], &place["artifactLocation"]["index"]).and_then(|it| it["location"]["uri"].as_str());
    Finding {
        node: node.clone(),
        tool: clip(run["tool"]["driver"]["name"].as_str().unwrap_or_default(), 128),
        rule: rule_id(result).or(rule["id"].as_str()).map(|id| clip(id, 256)),
        level: level(result, rule),
        message: arguments
            .fold(text, |text, (n, word)| clip(&text.replacen(&format!("{{{n}}}"), &clip(word, 256), 8), 2048)),
        file: place["artifactLocation"]["uri"]
            .as_str()
            .or(listed)
            .map(|uri| clip(&path_of(uri).unwrap_or_else(|| uri.to_owned()), 1024)),
        line: place["region"]["startLine"].as_u64(),
    }
}

/// The path that a URI reference to a file stands for, with no escapes and no `./`.
fn path_of(uri: &str) -> Option<String> {
    let file = Url::parse("file:///").ok()?.join(uri).ok().filter(|it| it.scheme() == "file")?;
    let path = file.to_file_path().ok()?.into_os_string().into_string().ok()?;
    let is_absolute = uri.starts_with('/') || uri.starts_with("file:");
    // Joined to the root, a path that leads out of the workspace would lose that.
    (!uri.starts_with("../")).then(|| if is_absolute { &path } else { path.trim_start_matches('/') }.to_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fills_in_what_a_result_leaves_to_its_rule() {
        let rule = json!({"id": "R1", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "{0} leaks"}}});
        let place = json!({"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": 7}}});
        let results = json!([
            {"ruleIndex": 0, "message": {"id": "m", "arguments": ["key"]}, "locations": [place]},
            {"ruleId": "R1", "level": "note"}, {"ruleId": "R1", "kind": "pass"}, {"ruleIndex": -1},
        ]);
        let tool = json!({"driver": {"name": "scan", "rules": [rule]}});
        let log = json!({"runs": [{"tool": tool, "artifacts": [{"location": {"uri": "a.rs"}}], "results": results}]});
        let found = Findings::read(&"check".parse().unwrap(), log.to_string().as_bytes()).unwrap().gravest;

        let first = json!({
            "node": "check", "tool": "scan", "rule": "R1", "level": "error", "message": "key leaks", "file": "a.rs", "line": 7,
        });
        assert_eq!(json!(found[0]), first);
        assert_eq!(
            found[1..].iter().map(|it| it.level).collect::<Vec<_>>(),
            [Level::Warning, Level::Note, Level::None]
        );
        assert_eq!(Findings::read(&NodePath::default(), br#"{"runs": 3}"#), Err("it is not valid SARIF"));
    }

    #[test]
    fn reads_a_uri_as_a_path() {
        let cases = [
            ("./src/a%20b.rs", Some("src/a b.rs")),
            ("file:///tmp/workspace/caf%C3%A9.rs", Some("/tmp/workspace/café.rs")),
            ("/tmp/workspace/a.rs", Some("/tmp/workspace/a.rs")),
            ("../a.rs", None),
            ("https://example.test/a.rs", None),
        ];
        for (uri, path) in cases {
            assert_eq!(path_of(uri).as_deref(), path, "{uri}");
        }
    }

    fn read(filler: &str, count: usize) -> Result<Findings, &'static str> {
        let log = format!(r#"{{"runs": [{{"results": [{}{{"level": "error"}}]}}]}}"#, filler.repeat(count));
        Findings::read(&NodePath::default(), log.as_bytes())
    }

    #[test]
    fn keeps_the_gravest_of_many_and_counts_the_rest() {
        let mut found = read("{},", MAX_FINDINGS + 4).unwrap();
        found.add(read("{},", 1).unwrap());

        assert_eq!((found.gravest.len(), found.others), (MAX_FINDINGS, 7));
        assert_eq!([0, 1, 2].map(|place| found.gravest[place].level), [Level::Error, Level::Error, Level::Warning]);
    }

    #[test]
    fn refuses_a_log_that_would_fill_the_memory() {
        assert_eq!(read("{},", MAX_OBJECTS), Err(TOO_MUCH));
        assert_eq!(read("0,", MAX_VALUES), Err(TOO_MUCH));
    }
}
