use serde_json::{Value, json};

use super::{Answer, Dashboard, each};
use crate::{
    sandbox::{Sandbox, until},
    workspaces::with_repository,
};

fn decide(ui: &Dashboard, action: &str, review: &Value) -> Answer {
    let decision = json!({"action": action, "evidence": review["node"]["evidenceDigest"], "comment": "seen"});
    ui.send("POST", "/runs/it/nodes/gate/decisions", &decision)
}

fn stored(shelf: &str, digest: &Value) -> String {
    format!("state/store/v1/local/{shelf}/{}", digest.as_str().unwrap().trim_start_matches("sha256:"))
}

#[test]
fn a_reviewer_sees_the_whole_diff_and_cannot_approve_what_has_since_changed() {
    let sandbox = with_repository(
        "Branch",
        r#"{name: edit, WRITE(echo second >> notes; echo "* -diff" > .gitattributes)},
           {name: more, WRITE(echo third >> notes)},
           {name: gate, approval: {revise: {to: more, max: 1}}}, {name: after, READ(true)}"#,
    );
    sandbox.remit("run flow.yaml --name it").exits(3);
    let ui = Dashboard::open(&sandbox, "");
    assert_eq!(each(&ui.get("/api/inbox")["items"], "/node/name"), "gate");
    let first = ui.get("/runs/it/nodes/gate/review");
    assert_eq!((each(&first["receipts"], "/verified"), first.get("refusal")), ("true true".to_owned(), None));
    let diff =
        ui.ask(&format!("/runs/it/artifacts/{}", first["diff"]["exhibit"]["digest"].as_str().unwrap())).text(200);
    assert!(diff.contains(" first\n+second\n+third\n"), "{diff}");
    assert_eq!([&first["diff"]["signedBy"], &first["diff"]["commit"]], [&json!("more"), &first["node"]["commit"]]);

    decide(&ui, "Revise", &first).text(204);
    until("the gate has opened again", || ui.get("/api/inbox")["items"] != json!([]));
    decide(&ui, "Approve", &first)
        .refuses(409, "has changed since you saw it; the last Decision on it was Revise by tester");
    let second = ui.get("/runs/it/nodes/gate/review");
    let receipt = stored("receipts", &second["receipts"][1]["digest"]);
    let signed = sandbox.read(&receipt);
    sandbox.write(&receipt, "{}");
    assert_eq!(ui.get("/runs/it/nodes/gate/review")["diff"].get("signedBy"), None);
    sandbox.write(&receipt, signed);
    decide(&ui, "Approve", &second).text(204);
    ui.await_phase("it", "Succeeded");
    decide(&ui, "Approve", &second).refuses(409, "already ended");
    assert_eq!(ui.get("/api/inbox")["items"], json!([]));
}

#[test]
fn outputs_are_shown_by_kind_never_run_and_are_checked_against_their_digests() {
    let sandbox = Sandbox::with_workflow(
        "nodes:
           - name: make
             task:
               command: [sh, -c, 'cp -r $HOME/site $HOME/scan $REMIT_OUTPUT']
               outputs: [{name: site, kind: directory}, {name: scan, kind: file}]
           - {name: gate, approval: {minApprovals: 2}}",
    );
    let result = json!({"ruleId": "R1", "level": "error", "message": {"text": "leak"}});
    sandbox.write("scan", json!({"runs": [{"tool": {"driver": {"name": "lint"}}, "results": [result]}]}).to_string());
    sandbox.write("site/a.html", "<script>alert(1)</script>");
    sandbox.write("site/b", "<svg onload='alert(1)'/>");
    sandbox.write("site/c", b"\x1a\x45\xdf\xa3 a film");
    sandbox.remit("run flow.yaml --name it").exits(3);
    let ui = Dashboard::open(&sandbox, "");
    let review = ui.get("/runs/it/nodes/gate/review");
    let mut media: Vec<_> = each(&review["exhibits"], "/media").split(' ').map(str::to_owned).collect();
    media.sort();
    assert_eq!([media.join(" "), each(&review["findings"], "/message")], ["html image sarif video", "leak"]);

    let digest = |output: &str| {
        let exhibit = review["exhibits"].as_array().unwrap().iter().find(|it| it["output"] == output).unwrap();
        exhibit["digest"].as_str().unwrap().to_owned()
    };
    let site = format!("/runs/it/artifacts/{}", digest("site"));
    for file in ["a.html", "b"] {
        let answer = ui.ask(&format!("{site}?file={file}"));
        assert!(answer.head.contains("content-security-policy: sandbox; default-src 'none'"), "{}", answer.head);
        assert!(answer.head.contains("nosniff"));
        assert_eq!(answer.text(200), sandbox.read(&format!("site/{file}")));
    }
    assert_eq!(ui.call("GET", &format!("{site}?file=c"), "Range: bytes=7-", "").text(206), "film");
    ui.ask(&format!("{site}?file=../scan")).refuses(404, "no such file");
    ui.ask(&format!("/runs/it/artifacts/sha256:{}", "0".repeat(64))).refuses(404, "the run has no");

    decide(&ui, "Approve", &review).text(204);
    assert_eq!(ui.get("/api/inbox")["items"], json!([]));
    sandbox.write(&stored("receipts", &review["receipts"][0]["digest"]), "{}");
    sandbox.write(&stored("artifacts", &digest("scan").into()), sandbox.read("scan").replace("error", "note!"));
    let review = ui.get("/runs/it/nodes/gate/review");
    assert_eq!([&review["refusal"], &review["findings"]], [&json!("you have approved already"), &json!([])]);
    assert_eq!(each(&review["receipts"], "/verified"), "false");
    assert!(review["omitted"][0].as_str().unwrap().contains("do not have the digest"), "{review}");
}
