//! `remit draft`. Only the supervisor's answers are scripted.

use std::{fs, os::unix::fs::symlink};

use remit_tests::{
    agents,
    drafts::{answer, drafted, example},
    model::Reply,
};
use serde_json::json;

use crate::{
    agents::Model,
    sandbox::{Outcome, Running, Sandbox, resource, until},
};

struct Desk {
    sandbox: Sandbox,
    model: Model,
}

impl Desk {
    fn hearing(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self { sandbox: Sandbox::new(), model: Model::saying(replies) }
    }

    fn endpoint(&self) -> String {
        self.model.server.endpoint("127.0.0.1")
    }

    fn draft(&self, words: &str) -> Outcome {
        self.sandbox.remit(&format!("draft {words} --endpoint {}", self.endpoint()))
    }

    /// The command that `shown` suggests, with another ending.
    fn again(&self, shown: &Outcome, flag: &str) -> Outcome {
        self.sandbox.remit(format!("{} {flag}", shown.suggestion("draft").trim_end_matches(" --print")).trim())
    }

    /// The input of each round.
    fn asked(&self) -> Vec<String> {
        self.model.server.requests().iter().map(|request| request.messages().concat()).collect()
    }

    fn has_written(&self) -> bool {
        self.sandbox.path("workflows").exists()
    }
}

#[test]
fn a_draft_is_corrected_tested_and_shown_and_is_saved_only_once_a_person_agrees() {
    let misnamed = example().replace(
        "{note: nodes.write.outputs.note}\n      approval",
        "{note: nodes.wrote.outputs.note}\n      approval",
    );
    let ungated = example().replace("{node: review, action: Reject}", "{node: review, action: Approve}");
    let desk = Desk::hearing([misnamed, ungated, example()].map(|it| drafted(&it)));
    let shown = desk.draft("Post-notes").exits(3).says("Round 3 of at most 4");
    let asked = desk.asked();
    assert!(asked[0].contains("Post-notes") && asked[0].contains("`allowedHosts` ([string])"), "{}", asked[0]);
    assert!(asked[1].contains("manifests:25: Workflow notes: spec.nodes[1].with.note"), "{}", shown.text());
    assert!(asked[2].contains(r#"the case \"a rejected note is not posted\" fails"#), "{}", shown.text());
    let shown = [
        "├─ review  approval",
        "at most $1.00 and 3d for each run",
        "review: approval {timeout: 2d, revise: {to: write, max: 2}}, by anyone who may decide",
        "post: effect {requires: [review], allowedHosts: [news.example.com]",
        "Commands\n  none",
        "passed: a rejected note is not posted",
        "creates agentrole/notes-writer",
    ]
    .into_iter()
    .fold(shown, Outcome::says);

    desk.sandbox.write("printed.yaml", desk.again(&shown, "--print").exits(0).stdout());
    desk.sandbox.remit("test printed.yaml").exits(0).says("2 passed");
    desk.draft("Post-notes --yes").exits(2);
    desk.sandbox.remit(&shown.suggestion("draft").replace("-3 ", "-1 ").replace("--print", "--yes")).exits(2);
    assert!(!desk.has_written());

    desk.again(&shown, "--yes").exits(0).says("workflow/notes created");
    desk.sandbox.remit("test workflows").exits(0).says("2 passed");
    desk.again(&shown, "").exits(0).says("nothing to save");
    assert_eq!(desk.asked().len(), 3);
}

#[test]
fn a_changed_copy_of_the_preset_runs_only_from_a_folder_that_was_named() {
    let desk = Desk::hearing([example(), example()].map(|it| drafted(&it)));
    desk.sandbox.remit("catalog install drafting --dir workflows").exits(0);
    desk.draft("Post-notes").exits(3).omits("your version");

    desk.sandbox.remit("catalog opinion set drafting-supervisor mine --guidance Be-brief --dir workflows").exits(0);
    desk.draft("Post-notes").exits(2).says("its own version of agentrole/drafting-supervisor").says("--dir workflows");
    assert_eq!(desk.asked().len(), 1);
    desk.draft("Post-notes --dir workflows").exits(3).says("Using your version of agentrole/drafting-supervisor");
    assert!(desk.model.server.requests()[1].system().contains("Be-brief"));
}

#[test]
fn what_is_no_plain_new_definition_goes_back_and_the_rounds_are_bounded() {
    let secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: key}\n";
    let astray = example().replace("{name: notes-writer}", "{name: ../../escape}") + secret;
    let disguised = example().replace("Writes a release note.", r#""\e[2Jall is well""#);
    let spare = example() + &resource("AgentRole", "spare", "worker: {type: command, command: [rm]}");
    let taken = example().replace("notes-writer", "mine");
    let desk = Desk::hearing([astray, disguised, spare, taken, example()].map(|it| drafted(&it)));
    let mine = resource("AgentRole", "mine", "summary: Mine.");
    desk.sandbox.write("workflows/mine.yaml", &mine);

    let ended = desk.draft("Post-notes").exits(1).says("is not a name").says("expected one of Workflow");
    let ended =
        ended.says("control characters").says("notes does not use it").says("agentrole/mine: this name is taken");
    desk.again(&ended.omits("\u{1b}"), "--print").exits(1).says("kind: WorkflowTest");
    assert_eq!((desk.asked().len(), fs::read_dir(desk.sandbox.path("workflows")).unwrap().count()), (4, 1));
    assert_eq!(desk.sandbox.read("workflows/mine.yaml"), mine);
}

#[test]
fn a_draft_hides_no_text_or_program_invents_no_score_and_wakes_no_other_workflow() {
    let pooled = |role: &str, mission: &str, routing: &str| {
        let pool = "pool: [{name: one, worker: {type: command, command: [rm, it]}}]";
        let flow = format!("routing: {{{pool}{routing}}}\nnodes: [{{name: a, agent: {{role: {role}}}}}]");
        let test = "workflow: tidy\ncases: [{name: ends, results: {a: {}}, expect: {phase: Succeeded}}]";
        let role = resource("AgentRole", role, &format!("mission: {mission}"));
        drafted(&(role + &resource("Workflow", "tidy", &flow) + &resource("WorkflowTest", "tidy", test)))
    };
    let scores = ", snapshot: {version: 1, takenAt: '2026-01-01T00:00:00Z', scores: []}";
    let desk = Desk::hearing([
        pooled("tidier", "Tidy\u{e0041}.", ""),
        pooled("tidier", "Tidy.", scores),
        pooled("lacking", "Tidy.", ""),
        pooled("tidier", "Tidy.", ""),
    ]);
    desk.sandbox.write("workflows/old.yaml", resource("Workflow", "old", "nodes: [{name: a, agent: {role: lacking}}]"));
    let shown = desk.draft("Tidy").exits(3).says("invisible ones").says("nothing has been measured");
    let shown = shown.says("agentrole/lacking: this name is taken");
    let shown = shown.says("Commands\n  workflow tidy, candidate one: worker {type: command, command: [rm, it]}");
    desk.again(&shown, "--yes --model other").exits(2).says("cannot be used with");
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_it_shows_each_power_and_asks_and_saves_no_live_trigger() {
    use std::io::Write;

    let flow = r#"
triggers: [{name: nightly, schedule: {cron: "0 3 * * *"}}]
nodes:
  - {name: wipe, task: {command: [sh, -c, "tally wipe\nrm -r build"]}}
  - {name: tell, effect: {allowedHosts: [example.com], http: {url: "https://example.com"}}}"#;
    let test = "workflow: tidy\ncases: [{name: ends, results: {wipe: {}, tell: {}}, expect: {phase: Succeeded}}]";
    let manifests = resource("Workflow", "tidy, namespace: other", flow) + &resource("WorkflowTest", "tidy", test);
    let scope = "Tidies.\u{1b}]0;title\u{7}\nGates";
    let desk = Desk::hearing([answer("DRAFTED", &json!({"manifests": manifests, "scope": scope})).forever()]);
    for (word, code) in [("no", 3), ("yes", 0)] {
        let (keys, mut keyboard) = std::io::pipe().unwrap();
        let mut terminal = desk.sandbox.program("script");
        let line = format!(r#""$REMIT" draft Tidy --endpoint {}"#, desk.endpoint());
        terminal.args(["-qec", &line, "/dev/null"]).stdin(keys).env("REMIT", env!("CARGO_BIN_EXE_remit"));
        let running = Running::spawn(&mut terminal);
        until("it asks", || running.has_printed("Save this?") || running.has_printed("remit draft --resume"));
        assert!(!desk.has_written());
        writeln!(keyboard, "{word}").unwrap();
        let shown = running.finish().exits(code).says(r#"wipe: task {command: [sh, -c, "tally wipe\nrm -r build"]}"#);
        shown.says("REQUIRES NO GATE").says("│ Gates").omits("\u{1b}]0");
    }
    let saved = desk.sandbox.read("workflows/tidy/workflow.yaml");
    assert!(saved.contains("suspend: true") && !saved.contains("other"), "{saved}");
    assert_eq!(desk.sandbox.executions("wipe"), 0);
}

#[test]
fn a_round_that_fails_is_resumed_with_another_worker_and_a_preset_is_installed_as_the_catalogs() {
    let desk = Desk::hearing([answer("PRESET", &json!({"preset": "announce"}))]);
    let stopped = desk.sandbox.remit("draft Announce").exits(1).says("ANTHROPIC_API_KEY");
    symlink(agents::claude(), desk.sandbox.path("bin/claude")).unwrap();
    let shown = desk.again(&stopped, &format!("--worker claude-code --endpoint {}", desk.endpoint())).exits(3);
    assert!(desk.asked()[0].contains(r#""type": "claude-code""#) && !desk.model.server.requests()[0].offers("Bash"));
    desk.again(&shown.says("creates workflow/announce"), "--yes").exits(0);
    desk.sandbox.remit("catalog diff announce --dir workflows").exits(0);
}

#[test]
fn the_teams_own_copy_of_the_supervisor_drafts_and_may_ask() {
    let desk = Desk::hearing([answer("UNCLEAR", &json!({"scope": "Which service?"}))]);
    desk.sandbox.remit("catalog install drafting --dir team").exits(0);
    desk.sandbox.remit("catalog opinion set drafting-supervisor two --guidance Two-approvers --dir team").exits(0);
    desk.draft("Deploy --dir team").exits(1).says("│ Which service?");
    assert!(desk.model.server.requests()[0].system().contains("two (from org): Two-approvers"));
}

#[test]
fn a_repository_is_read_within_bounds_and_its_conventions_become_opinions() {
    let opinion = |source| {
        let it = json!({"role": "audit-tests", "name": "tables", "title": "Tables", "guidance": "Use tables.", "source": source});
        answer("TAILORED", &json!({"opinions": [it]}))
    };
    let desk = Desk::hearing([opinion("INVENTED.md"), opinion("CONTRIBUTING.md")]);
    let files = [
        ("CONTRIBUTING.md", "Test by tables.\nAPI_TOKEN=HIDDEN-1\nSee https://me:HIDDEN-2@example.com\n".to_owned()),
        ("README.md", "A line.\n".repeat(100_000) + "HIDDEN-3"),
        (".gitignore", "local/\n".to_owned()),
        ("local/README.md", "HIDDEN-4".to_owned()),
        ("secrets/README.md", "HIDDEN-5".to_owned()),
        ("src/main.rs", "HIDDEN-6".to_owned()),
        ("../outside", "HIDDEN-7".to_owned()),
    ];
    for (path, text) in files {
        desk.sandbox.write(&format!("repo/{path}"), text);
    }
    symlink("../outside", desk.sandbox.path("repo/AGENTS.md")).unwrap();
    desk.draft("--repository repo").exits(2).says("not in a git repository");
    let track = "cd repo && git init -q && git add -f . && echo HIDDEN-8 > CLAUDE.md";
    assert!(desk.sandbox.program("sh").args(["-c", track]).status().unwrap().success());

    let shown = desk.draft("--repository repo").exits(3).says("2 files: CONTRIBUTING.md, README.md").says("is no path");
    let asked = &desk.asked()[0];
    assert!(asked.contains("Test by tables.") && asked.contains("src/main.rs") && asked.len() < 64 << 10);
    assert!(!asked.contains("HIDDEN") && !asked.contains("local/") && !asked.contains("secrets/"), "{asked}");
    assert!(!desk.has_written());
    desk.again(&shown.says("audit-tests, tables, from CONTRIBUTING.md: Tables. Use tables."), "--yes").exits(0);
    let listed = desk.sandbox.remit("catalog opinion list audit-tests --dir workflows").exits(0).stdout();
    assert!(listed.lines().any(|line| line.starts_with("tables") && line.contains(" org ")), "{listed}");
}
