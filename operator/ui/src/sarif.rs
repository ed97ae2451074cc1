//! The findings in a SARIF 2.1 log.

use macro_rules_attribute::apply;
use remit_api::{NodePath, clip};
use serde_json::Value;

/// One result of an analysis tool.
#[apply(view)]
pub struct Finding {
    /// The instance whose output it is in.
    node: NodePath,
    tool: String,
    rule: Option<String>,
    pub level: Level,
    message: String,
    file: Option<String>,
    line: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Note,
    None,
}

/// `None` if the bytes are no such log.
pub fn findings(node: &NodePath, bytes: &[u8]) -> Option<Vec<Finding>> {
    let log: Value = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).ok()?;
    let runs = log["runs"].as_array()?.iter();
    Some(runs.flat_map(|run| items(&run["results"]).iter().map(move |result| finding(node, run, result))).collect())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn at<'v>(list: &'v Value, index: &Value) -> Option<&'v Value> {
    items(list).get(usize::try_from(index.as_u64()?).ok()?)
}

fn finding(node: &NodePath, run: &Value, result: &Value) -> Finding {
    let (driver, id) = (&run["tool"]["driver"], result["ruleId"].as_str().or(result["rule"]["id"].as_str()));
    let components = [driver].into_iter().chain(items(&run["tool"]["extensions"]));
    let by_id = || components.flat_map(|it| items(&it["rules"])).find(|rule| id.is_some() && rule["id"].as_str() == id);
    let rule = by_id().or_else(|| at(&driver["rules"], &result["ruleIndex"])).unwrap_or(&Value::Null);
    let is_failure = result["kind"].as_str().is_none_or(|kind| kind == "fail");
    let level = match result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str()) {
        _ if !is_failure => Level::None,
        Some("error") => Level::Error,
        Some("note") => Level::Note,
        Some("none") => Level::None,
        _ => Level::Warning,
    };
    let template = result["message"]["id"].as_str().and_then(|id| rule["messageStrings"][id]["text"].as_str());
    let text = clip(result["message"]["text"].as_str().or(template).unwrap_or_default(), 2048);
    let arguments = items(&result["message"]["arguments"]).iter().filter_map(Value::as_str).take(16).enumerate();
    let place = &result["locations"][0]["physicalLocation"];
    let listed =
        at(&run["artifacts"], &place["artifactLocation"]["index"]).and_then(|it| it["location"]["uri"].as_str());
    Finding {
        node: node.clone(),
        tool: clip(driver["name"].as_str().unwrap_or_default(), 128),
        rule: id.or(rule["id"].as_str()).map(|id| clip(id, 256)),
        level,
        message: arguments
            .fold(text, |text, (n, word)| clip(&text.replace(&format!("{{{n}}}"), &clip(word, 256)), 2048)),
        file: place["artifactLocation"]["uri"].as_str().or(listed).map(|uri| clip(uri, 1024)),
        line: place["region"]["startLine"].as_u64(),
    }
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
        let found = findings(&"check".parse().unwrap(), log.to_string().as_bytes()).unwrap();

        let first = json!({
            "node": "check", "tool": "scan", "rule": "R1", "level": "error", "message": "key leaks", "file": "a.rs", "line": 7,
        });
        assert_eq!(json!(found[0]), first);
        assert_eq!(
            found[1..].iter().map(|it| it.level).collect::<Vec<_>>(),
            [Level::Note, Level::None, Level::Warning]
        );
        assert_eq!(findings(&NodePath::default(), br#"{"runs": 3}"#), None);
    }
}
