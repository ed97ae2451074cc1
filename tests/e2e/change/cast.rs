//! What the model says for each role: two plans, a change with a typo, its repair, and reviews that let it through.

use remit_tests::model::Reply;
use serde_json::{Value, json};

// Words that only that role's prompt has.
pub const SCOPER: &str = "Decide what the issue needs";
const PLANNER: &str = "Find out what your approach";
const JUDGE: &str = "Choose the plan that meets";
pub const BUILDER: &str = "Meet every criterion of the brief";
pub const REPAIRER: &str = "Remove the cause of each failure";
pub const REVIEWER: &str = "Find the input, order of events";
pub const SECURITY: &str = "Find what an attacker could do";
pub const VERIFIER: &str = "The journeys have passed";

const APPROACHES: [&str; 2] = ["Add a template", "Replace the text"];
pub const WARNING: &str = "The greeting is served with no content type.";

pub fn replies() -> Vec<Reply> {
    let criterion = json!({"id": "C1", "statement": "The home page says Hello.", "visible": true});
    let brief = json!({"title": "Greet", "goal": "Be kind.", "criteria": [criterion], "files": [], "outOfScope": []});
    let seen = json!({"criterion": "C1", "screenshot": "home.png", "seen": "Hello", "met": true});
    let parts = [
        (
            SCOPER,
            Reply::call("read_file", json!({"path": "greeting"})),
            json!({"verdict": "UNSURE", "brief": brief, "approaches": APPROACHES, "questions": []}),
        ),
        (
            BUILDER,
            Reply::shell("env; git config --list; echo Helo > greeting"),
            json!({"verdict": "CHANGED", "summary": "It greets.", "coverage": [{"criterion": "C1", "test": "test"}]}),
        ),
        (
            REPAIRER,
            Reply::shell("echo Hello > greeting; sh .remit/test"),
            json!({"verdict": "CHANGED", "summary": "A typo.", "commands": [{"command": "test", "exitCode": 0}]}),
        ),
        (
            REVIEWER,
            Reply::shell("git diff base HEAD"),
            json!({"verdict": "VERIFIED", "criteria": [{"criterion": "C1", "met": true, "evidence": "test"}], "findings": []}),
        ),
        (
            SECURITY,
            Reply::shell("git diff --name-status base HEAD"),
            json!({"verdict": "MERGE_WITH_FOLLOW_UPS", "sarif": sarif(), "examined": ["greeting"]}),
        ),
        (
            VERIFIER,
            Reply::call("Read", json!({"file_path": "../inputs/1/screenshots/home.png"})),
            json!({"verdict": "VERIFIED", "observations": [seen], "followUps": []}),
        ),
    ];
    let turns = parts.map(|(role, action, answer)| [action, Reply::json(&answer)].map(|reply| reply.only_for(role)));
    turns.into_iter().flatten().chain(plans()).collect()
}

fn plans() -> impl Iterator<Item = Reply> {
    let plans = APPROACHES.map(|approach| {
        let step = json!({"action": approach, "files": ["greeting"], "criteria": ["C1"]});
        let plan = json!({"approach": approach, "steps": [step], "risks": ["A typo"], "rollback": "Revert."});
        Reply::json(&json!({"plan": plan})).only_for(PLANNER).only_for(approach)
    });
    let choice = json!({"verdict": "CHOSEN", "objections": ["Large", "Plain"], "choice": 1, "reason": "It is less."});
    plans.into_iter().chain([Reply::json(&choice).only_for(JUDGE)])
}

fn sarif() -> Value {
    let place = json!({"physicalLocation": {"artifactLocation": {"uri": "greeting"}, "region": {"startLine": 1}}});
    // An answer's schema asks for what lies this deep as strings of JSON.
    let [message, locations] = [json!({"text": WARNING}), json!([place])].map(|it| it.to_string());
    let result = json!({"ruleId": "CWE-116", "level": "warning", "message": message, "locations": locations});
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "change-security-reviewer"}}, "results": [result]}]})
}
