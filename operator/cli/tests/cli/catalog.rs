//! The catalog's copies, in a folder.

mod merging;

use std::{collections::BTreeSet, fs};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use remit_api::AgentRole;
use remit_catalog::{Holdings, Original, PRESETS, Preset, version};
use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox, resource};

const ROLE: &str = "team/daily-audit/roles/audit-security.yaml";
const WORKFLOW: &str = "team/daily-audit/workflow.yaml";

/// A folder with `daily-audit` in it.
struct Team(Sandbox);

impl Team {
    fn new() -> Self {
        let team = Self(Sandbox::new());
        team.catalog("install daily-audit").exits(0).says("workflow/daily-audit created");
        team
    }

    fn catalog(&self, words: &str) -> Outcome {
        self.0.remit(&format!("catalog {words} --dir team"))
    }

    /// Puts in the file's place what an earlier catalog would have installed.
    fn backdate(&self, file: &str, change: impl FnOnce(&mut Original)) {
        let name = self.read(file)["metadata"]["name"].take();
        let originals = Preset::named("daily-audit").unwrap().originals().unwrap();
        let mut original = originals.into_iter().find(|it| name == it.id.name).unwrap();
        original.version = "0.0.9-0badcafe".to_owned();
        change(&mut original);
        self.write(file, &original.copy().unwrap().object(ObjectMeta::default()).manifest(original.id.kind));
    }

    fn edit(&self, file: &str, change: impl FnOnce(&mut Value)) {
        let mut manifest = self.read(file);
        change(&mut manifest["spec"]);
        self.write(file, &manifest);
    }

    fn read(&self, file: &str) -> Value {
        serde_saphyr::from_str(&self.0.read(file)).unwrap()
    }

    fn write(&self, file: &str, manifest: &Value) {
        self.0.write(file, serde_saphyr::to_string(manifest).unwrap());
    }

    fn version(&self, file: &str) -> Value {
        self.read(file)["metadata"]["labels"]["remit.dev/catalog-version"].take()
    }

    /// Whose each opinion is, as a prompt would say.
    fn authors(&self) -> Vec<String> {
        let role: AgentRole = serde_json::from_value(self.read(ROLE)).unwrap();
        role.spec.opinions.iter().map(|it| it.author().unwrap().to_owned()).collect()
    }
}

#[test]
fn each_preset_stands_alone_and_the_operator_may_copy_it() {
    let mut names = BTreeSet::new();
    for preset in PRESETS {
        assert!((1..=90).contains(&preset.summary().len()), "{}: {}", preset.name, preset.summary());
        let originals = preset.originals().unwrap();
        assert_eq!(originals.last().unwrap().id, preset.root());
        let copies: Vec<_> = originals.iter().map(|it| it.copy().unwrap()).collect();
        assert_eq!(Holdings::default().broken_by(&copies), []);
        for Original { id, spec, .. } in originals {
            assert!(names.insert(id.name.clone()), "{id} is there twice");
            assert!(spec["triggers"].as_array().into_iter().flatten().all(|it| it["suspend"] == true), "{id}");
            // kubectl apply keeps all of it again among the annotations, which may have 256 KiB.
            let text = spec.to_string();
            assert!(text.len() < 48 << 10, "{id}");
            assert!(!text.contains(r#""cluster":"#), "{id}");
            assert!(text.split(r#""serviceAccountName":"#).skip(1).all(|it| it.starts_with(r#""remit-watcher""#)));
        }
    }
}

#[test]
fn all_of_it_installs_as_valid_manifests_that_differ_in_nothing() {
    let team = Team(Sandbox::new());
    team.catalog("diff").exits(2).says("remit catalog install --dir team");
    team.catalog("install").exits(0);
    team.catalog("diff").exits(0).says(&version());
    let counts = team.0.remit("lint team").exits(0).stdout();
    team.0.write("all.yaml", team.0.remit("catalog install --print").exits(0).stdout());
    assert_eq!(team.0.remit("lint all.yaml").exits(0).stdout(), counts);
    assert_eq!(team.version(ROLE), version());
    team.0.remit("catalog list").exits(0).says("deep-research").says("Reviews a git repository");
    team.0.remit("catalog show refund").exits(0).says("# refund");
    team.catalog("install refunds").exits(2).says("there is no preset \"refunds\"").says("refund,");
}

#[test]
fn an_upgrade_takes_what_is_untouched_and_offers_a_conflict_until_it_is_settled() {
    let team = Team::new();
    let latest = team.read(ROLE)["spec"].take();
    for (side, mission) in [("mine", &json!("Ours.")), ("catalog", &latest["mission"])] {
        team.backdate(ROLE, |it| (it.spec["summary"], it.spec["mission"]) = (json!("Old."), json!("Older.")));
        team.edit(ROLE, |spec| (spec["mission"], spec["budget"]["maxTurns"]) = (json!("Ours."), json!(7)));
        team.catalog("diff").exits(1).says("+  maxTurns: 7").says("-summary: Old.").says("conflict at spec.mission");

        for _ in 0..2 {
            team.catalog("upgrade").exits(1).says("was      Older.").says("mine     Ours.");
        }
        let spec = team.read(ROLE)["spec"].take();
        assert_eq!([&spec["summary"], &spec["mission"]], [&latest["summary"], &json!("Ours.")]);
        assert_eq!(team.version(ROLE), "0.0.9-0badcafe");

        team.catalog(&format!("upgrade --prefer {side}")).exits(0);
        team.catalog("upgrade").exits(0).omits("upgraded");
        let spec = team.read(ROLE)["spec"].take();
        assert_eq!([&spec["mission"], &spec["budget"]["maxTurns"]], [mission, &json!(7)]);
        assert_eq!(team.version(ROLE), version());
    }
}

#[test]
fn an_upgrade_adds_what_is_new_but_not_what_was_deleted() {
    let team = Team::new();
    fs::remove_file(team.0.path(ROLE)).unwrap();
    team.catalog("upgrade").exits(0).says("agentrole/audit-security stays deleted");
    team.catalog("install daily-audit").exits(0).says("installed already");
    assert!(!team.0.path(ROLE).exists());
    team.catalog("reset audit-security").exits(0).says("agentrole/audit-security created");

    fs::remove_file(team.0.path(ROLE)).unwrap();
    team.backdate(WORKFLOW, |it| it.members.retain(|member| member.name != "audit-security"));
    team.catalog("upgrade").exits(0).says("agentrole/audit-security created");
    team.catalog("diff").exits(0);
}

#[test]
fn an_upgrade_that_would_break_a_workflow_of_the_teams_writes_nothing() {
    let team = Team::new();
    let output = json!({"name": "score", "kind": "json"});
    team.backdate(ROLE, |it| it.spec["outputs"].as_array_mut().unwrap().push(output));
    let ours =
        "{nodes: [{name: a, agent: {role: audit-security}, with: {changes: input}}], verdict: nodes.a.outputs.score}";
    team.0.write("team/ours.yaml", resource("Workflow", "ours", ours));
    let before = team.0.read(ROLE);
    team.catalog("upgrade").exits(1).says("daily-audit is not upgraded").says("Workflow ours").says("score");
    assert_eq!(team.0.read(ROLE), before);
}

#[test]
fn what_is_not_this_catalogs_is_left_alone() {
    let (team, own) = (Team::new(), "team/own.yaml");
    let mut role = team.read(ROLE);
    role["metadata"] = json!({"name": "audit-security"});
    fs::remove_dir_all(team.0.path("team")).unwrap();
    team.write(own, &role);
    team.catalog("install daily-audit").exits(1).says("agentrole/audit-security is left alone");
    team.catalog("reset daily-audit --yes").exits(1).says("it is not the catalog's");
    team.catalog("opinion off audit-security quiet-days").exits(2).says("no copy");
    team.catalog("upgrade").exits(0);
    assert_eq!(team.read(own), role);

    team.backdate(WORKFLOW, |it| it.version = "99.0.0-0badcafe".to_owned());
    team.catalog("upgrade").exits(1).says("newer than this Remit");
    team.0.write(WORKFLOW, team.0.read(WORKFLOW).replace("v1.", "v2."));
    team.catalog("reset workflow/daily-audit --yes").exits(1).says("is damaged, or needs a newer Remit");
}

#[test]
fn a_copy_in_the_first_format_is_known_after_the_catalog_has_dropped_it() {
    let team = Team::new();
    let original = "v1.eyJraW5kIjoiQWdlbnRSb2xlIiwibmFtZSI6Im9sZCIsInByZXNldCI6ImdvbmUiLCJ2ZXJzaW9uIjoiMC4wLjEtMCIsInNwZWMiOnt9fQ==";
    let metadata = |name| json!({"name": name, "annotations": {"remit.dev/catalog-original": original}});
    for name in ["old", "renamed"] {
        let role =
            json!({"apiVersion": "remit.dev/v1alpha1", "kind": "AgentRole", "metadata": metadata(name), "spec": {}});
        team.write(&format!("team/{name}.yaml"), &role);
    }
    team.catalog("diff").exits(1).says("agentrole/old is no longer in the catalog").omits("renamed");
}

#[test]
fn a_reset_shows_what_would_be_lost_and_needs_consent() {
    let team = Team::new();
    let installed = team.read(ROLE);
    team.edit(ROLE, |spec| (spec["escalation"]["timeout"], spec["skills"]) = (json!("60m"), json!([])));
    team.catalog("diff").exits(0);
    team.edit(ROLE, |spec| spec["instructions"] = json!("Mind \u{1b}[2J the gap."));
    team.catalog("reset daily-audit").exits(2).says("-instructions:").says("--yes").omits("\u{1b}");
    assert!(team.0.read(ROLE).contains("the gap"));
    team.catalog("reset daily-audit --yes").exits(0).says("agentrole/audit-security reset");
    assert_eq!(team.read(ROLE), installed);
}

#[test]
fn opinions_are_edited_added_switched_and_reset() {
    let team = Team::new();
    team.edit(ROLE, |spec| spec["opinions"][0]["guidance"] = json!("Read the fixtures too."));
    assert_eq!(team.authors(), ["org", "catalog"]);
    team.catalog("opinion set audit-security terse --guidance Be-brief.").exits(0);
    team.catalog("opinion off audit-security quiet-days").exits(0);
    let listed = team.catalog("opinion list audit-security").exits(0).stdout();
    let rows: Vec<_> = listed.lines().map(|row| row.split_whitespace().take(3).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[1..], ["skip-fixtures org on", "quiet-days catalog off", "terse org on"]);
    assert_eq!(team.read(ROLE)["spec"]["opinions"][0]["origin"], "org");

    team.catalog("opinion set audit-security quiet-days --title Rest").exits(0);
    assert_eq!(team.authors(), ["org", "org", "org"]);
    team.catalog("opinion on audit-security quiet").exits(2).says("only [skip-fixtures, quiet-days, terse]");
    team.catalog("opinion set audit-security a/b --guidance No.").exits(2).says("is not a name");
    team.catalog("opinion reset audit-security terse").exits(2).says("Be-brief.");
    for name in ["skip-fixtures", "quiet-days", "terse"] {
        team.catalog(&format!("opinion reset audit-security {name} --yes")).exits(0);
    }
    assert_eq!(team.authors(), ["catalog", "catalog"]);
    team.catalog("diff").exits(0);
}

#[test]
fn no_comment_in_a_file_and_no_other_document_is_lost() {
    let team = Team::new();
    team.0.write(ROLE, format!("# Ours since May.\n{}", team.0.read(ROLE)));
    team.catalog("opinion off audit-security quiet-days").exits(0);
    assert!(team.0.read(ROLE).starts_with("# Ours since May.\n"));

    let commented = team.0.read(ROLE).replace("enabled: false", "enabled: false # Too dear.");
    team.0.write(ROLE, &commented);
    team.catalog("opinion on audit-security quiet-days").exits(0).says("audit-security.yaml.orig");
    assert_eq!(team.0.read(&format!("{ROLE}.orig")), commented);
    team.catalog("diff").exits(0);

    team.0.write(ROLE, team.0.read(ROLE) + &resource("AgentRole", "other", "{mission: Stay.}"));
    team.catalog("opinion off audit-security quiet-days").exits(2).says("must hold this definition alone");
}
