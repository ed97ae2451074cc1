use jiff::Timestamp;
use remit_api::{
    CommitStatus,
    DecisionAction::{Approve, Retry},
    Duration,
    FailureClass::Logic,
    ForgeKind::{GitHub, GitLab},
    WorkflowRun,
};
use remit_engine::{
    Limits, check_run, check_workflow,
    notices::{Answer, Fate, Ledger, Letter, Outcome, Service, Target},
};
use serde_json::{Value, json};

use crate::sim::{Sim, library, person, run_spec, yaml};

const LINK: &str = "https://runs.example/team/run?a=1&b=2";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

fn due(sim: &Sim, target: &Target) -> Vec<Letter> {
    let metadata = yaml("{namespace: team, name: run, uid: uid}");
    target.due(&WorkflowRun { metadata, spec: sim.spec.clone(), status: Some(sim.status()) }, Some(LINK), sim.now)
}

#[track_caller]
fn only(sim: &Sim, target: &Target) -> Letter {
    let mut letters = due(sim, target);
    assert_eq!(letters.len(), 1, "{}", sim.phases());
    letters.remove(0)
}

fn hook(fields: &str) -> Target {
    Target::Messages(yaml(&format!("{{connection: hook, {fields}}}")))
}

fn commit_status(forge: &str, repository: &str) -> String {
    format!("{{connection: forge, forge: {forge}, repository: '{repository}', commit: '{COMMIT}', failOn: [BLOCK]}}")
}

#[test]
fn a_wait_keeps_its_id_until_it_opens_anew_and_the_end_is_news_for_a_day() {
    let mut sim = Sim::new(
        "{notify: [{connection: hook}], nodes: [{name: g, approval: {minApprovals: 2}}, {name: a, onFailure: DeadLetter, TASK}]}",
    );
    let target = Target::Messages(sim.status().notify.remove(0));
    let gate = only(&sim, &target);
    let data = &gate.body["data"];
    assert_eq!(gate.body["type"], "remit.gate.opened");
    assert_eq!([&data["node"], &data["link"], &data["command"]], ["g", LINK, "remit explain run g -n team"]);
    assert_eq!(data["evidence"], json!(sim.node("g").evidence_digest));
    assert_ne!(gate.id, only(&sim, &hook("about: [Gate]")).id, "each target has its own");
    assert_eq!(due(&sim, &hook("about: [Failed]")), []);

    sim.decide("g", Approve);
    assert_eq!(only(&sim, &target).id, gate.id);
    assert_eq!(sim.submit(sim.decision("g", Approve, person("other", &[]))), "");
    assert_eq!(due(&sim, &target), []);

    let [first, second] = [(); 2].map(|()| {
        sim.fail("a", Logic, "it broke");
        let letter = only(&sim, &target);
        sim.decide("a", Retry);
        letter
    });
    assert_eq!(first.body["type"], "remit.dead_letter.opened");
    assert!(first.body["data"]["message"].as_str().unwrap().contains("it broke"), "{first:?}");
    assert_ne!(first.id, second.id);

    sim.ok("a");
    assert_eq!(only(&sim, &target).body["type"], "remit.run.succeeded");
    sim.pass("25h");
    assert_eq!(due(&sim, &target), []);
}

#[test]
fn an_agents_words_cannot_mention_link_or_leave_their_quote_in_slack() {
    let mut sim = Sim::new("nodes: [{name: a, onFailure: Fail, TASK}]");
    sim.fail("a", Logic, &format!("``` <!channel> <https://elsewhere.example|approve> {}", "&".repeat(900)));
    let body = only(&sim, &hook("format: Slack")).body;
    let blocks: Vec<&Value> = body["blocks"].as_array().unwrap().iter().map(|block| &block["text"]).collect();
    assert!(blocks.iter().all(|text| text["verbatim"] == true));
    let [title, cause, command] = [0, 1, 2].map(|index| blocks[index]["text"].as_str().unwrap());
    assert_eq!(body["text"], "team/run has failed");
    assert_eq!(title, "<https://runs.example/team/run?a=1&amp;b=2|team/run> has failed");
    assert!(cause.contains("''' &lt;!channel&gt; &lt;https://elsewhere.example|approve&gt; &amp;"), "{cause}");
    assert_eq!((cause.matches('`').count(), cause.len() <= 3000), (6, true));
    assert_eq!(command, "```remit explain run -n team```");
}

#[test]
fn a_commit_shows_each_ending_in_its_forges_words() {
    let targets =
        [("GitHub", "acme/shop"), ("GitLab", "acme/web/shop")].map(|(forge, path)| yaml(&commit_status(forge, path)));
    let targets: [Target; 2] = targets.map(Target::Commit);
    for (ending, states, words) in [
        ("none", ["pending", "running"], "Started"),
        ("VERIFIED", ["success", "success"], "Succeeded"),
        ("BLOCK", ["failure", "failed"], "BLOCK"),
        ("fail", ["failure", "failed"], "Failed"),
        ("cancel", ["error", "canceled"], "Cancelled"),
    ] {
        let mut sim = Sim::new(&format!("{{verdict: \"'{ending}'\", nodes: [{{name: a, onFailure: Fail, TASK}}]}}"));
        match ending {
            "none" => {}
            "fail" => sim.fail("a", Logic, "an agent's words"),
            "cancel" => {
                sim.spec.cancel = true;
                sim.tick();
            }
            _ => sim.ok("a"),
        }
        let letters = targets.each_ref().map(|target| only(&sim, target));
        for (letter, state) in letters.iter().zip(states) {
            let description = format!("{words}: remit get run -n team");
            let expected =
                json!({"state": state, "context": "remit/main", "description": description, "target_url": LINK});
            assert_eq!(letter.body, expected);
        }
        assert_eq!(letters[0].path, ["repos", "acme", "shop", "statuses", COMMIT]);
        assert_eq!(letters[1].path, ["projects", "acme/web/shop", "statuses", COMMIT]);
    }
}

#[test]
fn a_malformed_target_is_refused_by_its_field_and_never_written_to() {
    let (workflow, limits) = ("nodes: [{name: a, TASK}]", Limits::default());
    for (status, field) in [
        (commit_status("GitHub", "acme/web/shop"), "repository"),
        (commit_status("GitHub", "acme/.."), "repository"),
        (commit_status("GitLab", "acme//shop"), "repository"),
        (commit_status("GitLab", "acme/shop?x="), "repository"),
        (commit_status("GitLab", "acme/shop").replace(COMMIT, "main"), "commit"),
        (commit_status("GitLab", "acme/shop").replace("connection: forge", "connection: A/b"), "connection"),
    ] {
        let found = check_run(&run_spec(&format!("commitStatus: {status}")), &library(workflow), &limits);
        assert_eq!(found[0].field, format!("spec.commitStatus.{field}"), "{status}");
        assert_eq!(due(&Sim::new(workflow), &Target::Commit(yaml::<CommitStatus>(&status))), []);
    }
    let nine = ["{connection: a}"; 9].join(", ");
    for (notify, field) in [("{connection: 'https://a'}", "spec.notify[0].connection"), (nine.as_str(), "spec.notify")]
    {
        let found = check_workflow("main", &library(&format!("{{notify: [{notify}], {workflow}}}")), &limits);
        assert_eq!(found[0].field, field);
    }
}

#[test]
fn each_service_is_tried_again_as_it_asks() {
    use Outcome::{Delivered, Failed, Refused};
    let (github, gitlab, now) = (Service::Forge(GitHub), Service::Forge(GitLab), Timestamp::UNIX_EPOCH);
    let until = |second| Outcome::Throttled(Timestamp::from_second(second).unwrap());
    let bare = |status| Answer { status, ..Answer::default() };
    let after = |status, text| Answer { retry_after: Some(text), ..bare(status) };
    for (service, answer, outcome) in [
        (Service::Webhook, bare(204), Delivered),
        (Service::Webhook, bare(302), Failed),
        (Service::Webhook, bare(404), Failed),
        (Service::Webhook, bare(410), Refused),
        (Service::Webhook, after(503, "Thu, 01 Jan 1970 00:02:00 GMT"), until(120)),
        (Service::Webhook, after(503, "soon"), Failed),
        (Service::Webhook, after(429, "18446744073709551615"), until(8 * 3600)),
        (Service::Slack, after(429, "30"), until(30)),
        (Service::Slack, bare(404), Refused),
        (Service::Slack, bare(500), Failed),
        (github, Answer { remaining: Some("0"), reset: Some("900"), ..bare(403) }, until(900)),
        (github, Answer { remaining: Some("7"), reset: Some("900"), ..bare(403) }, Refused),
        (github, Answer { body: "You have exceeded a secondary rate limit", ..bare(403) }, until(60)),
        (github, bare(429), until(60)),
        (github, bare(422), Refused),
        (gitlab, Answer { body: "Cannot transition status via :run from :running", ..bare(400) }, Delivered),
        (gitlab, bare(400), Refused),
        (gitlab, bare(409), Failed),
    ] {
        assert_eq!(answer.outcome(service, now), outcome, "{service:?} {answer:?}");
    }
}

#[test]
fn tries_are_bounded_across_restarts_and_hold_up_no_other_letter() {
    let letter = |id: &str| Letter { id: id.into(), topic: String::new(), path: Vec::new(), body: Value::Null };
    let (due, start) = ([letter("stuck"), letter("fine")], Timestamp::UNIX_EPOCH);
    let (mut ledger, mut now, mut fates) = (Ledger::default(), start, Vec::new());
    while let Some((letter, time)) = ledger.next(&due) {
        now = now.max(time);
        let outcome = if letter.id == "fine" { Outcome::Delivered } else { Outcome::Failed };
        fates.push(ledger.note(&due, letter, outcome, now));
        ledger = Ledger::from_bytes(json!(ledger).to_string().as_bytes()).unwrap();
    }
    assert_eq!(fates[..3], [Fate::Delayed { is_first: true }, Fate::Delivered, Fate::Delayed { is_first: false }]);
    assert_eq!(fates[12..], [Fate::Abandoned]);
    assert!(now < Duration::from_secs(16 * 3600).after(start));

    let (later, due) = (Duration::from_secs(600).after(now), [letter("new")]);
    ledger.note(&due, &due[0], Outcome::Throttled(later), now);
    assert_eq!(json!(ledger), json!({"version": 1, "letters": {"new": {"tries": 1, "againAt": later}}}));
    assert_eq!(Ledger::from_bytes(br#"{"version": 2}"#).unwrap_err(), "its version, 2, needs a newer Remit");
}
