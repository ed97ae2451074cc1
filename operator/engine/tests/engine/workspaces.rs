//! Commits here are short words, since only the driver asks what one looks like.

use remit_api::{
    DecisionAction::{Approve, Revise},
    Digest, FailureClass, WaitReason,
    protocol::{Change, Head, Work},
};
use remit_engine::Report;
use serde_json::{Value, json};

use crate::sim::{Sim, yaml};

fn start(mode: &str, nodes: &str) -> Sim {
    let nodes = nodes.replace("WRITE", "task: {command: [write], permissions: {git: {scope: Write}}}");
    Sim::new(&format!("{{workspace: {{mode: {mode}, repository: 'https://github.com/o/r'}}, nodes: [{nodes}]}}"))
}

impl Sim {
    #[track_caller]
    pub fn commit(&mut self, node: &str, commit: &str) {
        let head = Head { commit: commit.into(), bundle: Digest::of(commit.as_bytes()) };
        let change = Some((Change { head, files: vec!["file".into()], file_count: 1, diff: None }, 9));
        self.report(node, Report { commit: Some("base".into()), change, ..Report::default() });
    }

    #[track_caller]
    pub fn sees(&self, node: &str) -> String {
        let heads = self.job(node).checkout.unwrap().heads;
        assert!(heads.iter().all(|head| head.bundle == Digest::of(head.commit.as_bytes())));
        heads.into_iter().map(|head| head.commit).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn a_branch_has_one_writer_at_a_time_and_readers_stay_where_they_began() {
    let mut sim =
        start("Branch", "{name: a, WRITE}, {name: b, independent: true, WRITE}, {name: c, independent: true, TASK}");
    assert_eq!((sim.live().as_str(), sim.node("b").waiting.unwrap().reason), ("a c", WaitReason::Branch));
    sim.commit("a", "one");
    sim.send(remit_engine::Event::Restarted).unwrap();
    assert_eq!([sim.sees("b"), sim.sees("c")], ["one", ""]);
    assert_eq!((sim.node("a").commit.as_deref(), sim.node("a").changed_files), (Some("one"), Some(1)));
}

#[test]
fn a_failed_writer_gives_up_the_branch_and_leaves_nothing_on_it() {
    let mut sim = start("Branch", "{name: a, WRITE}, {name: b, independent: true, WRITE}");
    sim.fail("a", FailureClass::Scope, "outside");
    assert_eq!(sim.sees("b"), "");
}

#[test]
fn worktrees_are_apart_until_their_paths_meet() {
    let mut sim = start(
        "Worktree",
        "{name: a, WRITE}, {name: b, WRITE}, {name: c, needs: [a], WRITE}, {name: late, needs: [c], TASK},
         {name: both, needs: [a, b, c], TASK}, {name: end, TASK}",
    );
    sim.commit("a", "one");
    sim.commit("b", "left");
    assert_eq!(sim.sees("c"), "one");
    sim.commit("c", "right");
    assert_eq!([sim.sees("late"), sim.sees("both")], ["right", "left right"]);
    assert!(!sim.job("both").checkout.unwrap().resolves);
    sim.commit("both", "merged");
    assert_eq!(sim.sees("end"), "merged");
}

#[test]
fn a_fuse_or_a_join_hands_on_only_what_it_takes() {
    for (meeting, first, expected) in [
        ("fuse: {rule: First}", "left", "left"),
        ("fuse: {rule: First}", "", ""),
        ("join: {mode: Any}", "left", "right"),
    ] {
        let mut sim = start(
            "Worktree",
            &format!(
                "{{name: a, WRITE}}, {{name: b, independent: true, WRITE}}, {{name: m, needs: [a, b], {meeting}}},
                 {{name: end, TASK}}"
            ),
        );
        sim.commit("b", "right");
        if first.is_empty() {
            sim.ok("a");
        } else {
            sim.commit("a", first);
        }
        assert_eq!(sim.sees("end"), expected, "{meeting}");
    }
}

#[test]
fn a_fuse_leaves_behind_the_work_that_failed_its_test() {
    for fuse in ["rule: Merge", "role: mender"] {
        let mut sim = start(
            "Worktree",
            &format!(
                "{{name: a, WRITE}}, {{name: p, TASK}}, {{name: b, independent: true, WRITE}},
                 {{name: q, TASK, onFailure: Continue}}, {{name: m, needs: [p, q], fuse: {{{fuse}}}}}, {{name: end, TASK}}"
            ),
        );
        sim.commit("a", "sound");
        sim.commit("b", "broken");
        sim.ok("p");
        sim.fail("q", FailureClass::Tests, "red");
        assert_eq!(sim.sees(&sim.live()), "sound", "{fuse}");
    }
}

#[test]
fn a_join_with_no_success_keeps_the_work_before_it() {
    let mut sim = start(
        "Worktree",
        "{name: a, WRITE}, {name: off, when: 'false', TASK}, {name: any, join: {mode: Any}, onFailure: Continue},
         {name: end, TASK}",
    );
    sim.commit("a", "one");
    assert_eq!(sim.sees("end"), "one");
}

#[test]
fn iterations_are_merged_in_one_order_however_they_end() {
    let mut sim =
        start("Worktree", "{name: l, loop: {count: 2, parallel: 2}}, {name: w, inside: l, WRITE}, {name: end, TASK}");
    sim.commit("l[1].w", "y");
    sim.commit("l[0].w", "x");
    assert_eq!(sim.sees("end"), "x y");
}

#[test]
fn commits_pass_through_loops_subworkflows_and_skipped_nodes() {
    let around = |parallel| {
        format!(
            "{{name: a, WRITE}}, {{name: off, when: 'false', TASK}}, {{name: l, loop: {{count: 3, parallel: {parallel}}}}},
             {{name: w, inside: l, WRITE}}, {{name: s, subworkflow: {{workflow: double}}, with: {{value: '1'}}}}, {{name: end, TASK}}"
        )
    };
    for (parallel, last_sees, after) in [(1, "y", "z"), (2, "one", "x y z")] {
        let mut sim = start("Worktree", &around(parallel));
        sim.commit("a", "one");
        sim.commit("l[0].w", "x");
        sim.commit("l[1].w", "y");
        assert_eq!(sim.sees("l[2].w"), last_sees);
        sim.commit("l[2].w", "z");
        assert_eq!(sim.sees("s.work"), after);
        sim.commit("s.work", "all");
        sim.ok("s.tidy");
        assert_eq!(sim.sees("end"), "all");
    }
}

#[test]
fn too_many_lines_of_work_fail_their_loop() {
    let mut sim = start("Worktree", "{name: l, loop: {count: 65, parallel: 2}}, {name: w, inside: l, WRITE}");
    (0..65).for_each(|index| sim.commit(&format!("l[{index}].w"), &format!("c{index}")));
    assert!(sim.node("l").failure.unwrap().message.contains("more than 64 lines of work"));
}

#[test]
fn a_repair_may_resolve_a_conflict_and_the_next_try_starts_from_its_commit() {
    let mut sim = start(
        "Worktree",
        "{name: a, WRITE}, {name: b, independent: true, WRITE},
         {name: test, needs: [a, b], TASK, recovery: [{repair: {role: mender}}]}",
    );
    sim.commit("a", "left");
    sim.commit("b", "right");
    sim.fail("test", FailureClass::MergeConflict, "in file");
    assert_eq!(
        (sim.sees("test:repair").as_str(), sim.job("test:repair").checkout.unwrap().resolves),
        ("left right", true)
    );
    sim.commit("test:repair", "mended");
    assert_eq!(sim.sees("test"), "mended");
}

#[test]
fn an_effect_publishes_what_its_gate_showed_whatever_is_made_later() {
    for mode in ["Branch", "Worktree"] {
        let mut sim = start(
            mode,
            "{name: a, WRITE}, {name: gate, approval: {revise: {to: a, max: 1}}}, {name: more, WRITE},
             {name: push, effect: {requires: [gate], credentialsRef: {name: pusher}, push: {branchFrom: nodes.gate.commit}}},
             {name: draft, effect: {push: {branch: draft}}}",
        );
        sim.commit("a", "first");
        let stale = sim.decision("gate", Approve, crate::sim::person("lead", &[]));
        sim.decide("gate", Revise);
        assert_eq!(sim.sees("a"), if mode == "Branch" { "first" } else { "" });
        sim.commit("a", "reviewed");
        assert!(sim.submit(stale).contains("look at it again"));
        assert_eq!(sim.node("gate").commit.unwrap(), "reviewed");
        sim.decide("gate", Approve);
        assert!(sim.job("more").secrets().is_empty());
        sim.commit("more", "unseen");

        assert_eq!(sim.sees("push"), "reviewed");
        assert_eq!(json!(sim.job("push").work), json!({"publish": {"action": {"push": {"branch": "reviewed"}}}}));
        assert_eq!(sim.job("push").checkout.unwrap().password.unwrap().name, "pusher");
        sim.ok("push");
        assert_eq!(sim.sees("draft"), "unseen");
    }
}

#[test]
fn nothing_is_published_unless_its_gates_showed_one_commit() {
    let push = |gates| format!("{{name: push, effect: {{requires: [{gates}], push: {{branch: b}}}}}}");
    let sim = start("Branch", &format!("{{name: g, approval: {{}}}}, {}", push("g")));
    assert!(sim.node("g").failure.unwrap().message.contains("no single commit to show for push"));

    let nodes = "{name: a, WRITE}, {name: b, independent: true, WRITE}, {name: g, needs: [a, b], approval: {}}";
    let mut sim = start("Worktree", &format!("{nodes}, {}", push("g")));
    sim.commit("a", "left");
    sim.commit("b", "right");
    assert_eq!(sim.node("g").waiting.unwrap().reason, WaitReason::DeadLetter);

    let nodes = "{name: a, WRITE}, {name: g, approval: {}}, {name: b, WRITE}, {name: h, approval: {}}";
    let mut sim = start("Branch", &format!("{nodes}, {}", push("g, h")));
    for (node, gate) in [("a", "g"), ("b", "h")] {
        sim.commit(node, node);
        sim.decide(gate, Approve);
    }
    assert!(sim.node("push").failure.unwrap().message.contains("showed different commits"));
}

#[test]
fn credentials_go_only_to_a_repository_and_a_forge_that_the_author_allows() {
    for (repository, hosts, forge, expected) in [
        ("https://github.com/o/r", "github.com, api.github.com", "null", "https://api.github.com"),
        ("https://git.example/o/r", "git.example", "{type: GitLab}", "https://git.example/api/v4"),
        ("https://git.example/o/r", "git.example", "{type: GitHub}", "https://git.example/api/v3"),
        ("https://git.example/o/r", "git.example", "null", "give the workspace a `forge`"),
        ("https://github.com/o/r", "github.com", "null", "api.github.com is not among"),
        ("https://github.com/o/r", "", "null", "github.com is not among"),
    ] {
        let workflow = format!(
            "{{workspace: {{repositoryFrom: input.repo, forge: {forge}}}, nodes: [{{name: e, effect: {{
              comment: {{issueFrom: '7', body: Done.}}, credentialsRef: {{name: bot}}, allowedHosts: [{hosts}]}}}}]}}"
        );
        let sim = Sim::with(&workflow, &format!("input: {{repo: '{repository}'}}"));
        let found = sim.node("e").failure.map_or_else(
            || {
                let Work::Publish(work) = sim.job("e").work else { panic!("it publishes nothing") };
                assert_eq!(json!(work.action), yaml::<Value>("commentOnIssue: {number: 7, body: Done.}"));
                work.forge.unwrap().endpoint.unwrap()
            },
            |failure| failure.message,
        );
        assert!(found.starts_with(expected), "{repository} {hosts}: {found}");
    }
}

#[test]
fn a_pin_takes_only_a_plain_version_and_nothing_of_the_workspace() {
    let workflow = "{workspace: {mode: Branch, repository: 'https://github.com/o/r', credentialsRef: {name: app}},
        nodes: [{name: e, effect: {pin: {
          repository: 'https://git.example/zones', branch: main, file: rc.yaml, marker: rc, valueFrom: input.version}}}]}";
    let job = Sim::with(workflow, "input: {version: 'app@sha256:1f'}").job("e");
    assert!(job.secrets().is_empty());
    assert_eq!(json!(job.work)["publish"]["action"]["pin"]["value"], "app@sha256:1f");
    assert_eq!(job.checkout.unwrap().repository, "https://git.example/zones");

    for version in ["", "1\nprivileged: true", "{{ .Values.token }}", "$(id)"] {
        let sim = Sim::with(workflow, &format!("input: {}", json!({"version": version})));
        assert!(sim.node("e").failure.unwrap().message.contains("is not 1 to 512 letters"), "{version}");
    }
}
