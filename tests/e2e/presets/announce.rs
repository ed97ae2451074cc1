use remit_api::Phase;
use remit_tests::model::Reply;
use serde_json::json;

use super::{install, sent, stand_in_for};
use crate::support::Project;

#[test]
#[ignore = "needs the test cluster"]
fn nothing_is_drafted_until_the_role_is_enabled_and_each_post_waits_for_a_person() {
    let project = Project::new();
    let draft = |channel: &str, text: &str| {
        Reply::json(&json!({"verdict": "DRAFTED", "text": text, "basis": ["twice as fast"]}))
            .only_for(format!(r#""name": "{channel}""#))
    };
    let replies = vec![draft("social", "Faster exports."), draft("forum", "Exports take half the time.")];
    let model = install(&project, "announce", &stand_in_for(&project, "social"), replies);
    let input = json!({"notes": "Exports are twice as fast."});

    let status = project.start("early", "announce", &input).reaches(Phase::Succeeded);
    assert_eq!((status.verdict.as_deref(), model.requests().len()), (Some("DISABLED"), 0));

    project.admin.kubectl(r#"patch agentrole announce-writer --type merge -p {"spec":{"enabled":true}}"#).ok();
    project.admin.kubectl("wait agentrole/announce-writer --for jsonpath={.status.observedGeneration}=2").ok();
    let (run, ann) = (project.start("news", "announce", &input), project.member("ann", "approver", &[]));
    run.reaches(Phase::AwaitingApproval);
    assert!(sent(&project).is_empty());

    ann.remit(&["approve", "news", "channels[1].approve"]).ok();
    run.until("one post", |status| status.find("channels[1].post").is_some_and(|it| it.phase == Phase::Succeeded));
    let forum = json!({"channel": "forum", "text": "Exports take half the time."});
    assert_eq!(json!(sent(&project)), json!([forum]));

    ann.remit(&["approve", "news", "channels[0].approve"]).ok();
    let social = json!({"channel": "social", "text": "Faster exports."});
    assert_eq!(run.reaches(Phase::Succeeded).outputs(), json!({"posts": [social, forum]}));
    assert_eq!(sent(&project), [forum, social]);
}
