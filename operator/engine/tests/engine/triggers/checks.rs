use remit_engine::{Limits, Plan, Reference, check_role, check_workflow};

use crate::sim::{library, yaml};

fn findings(triggers: &str) -> String {
    let workflow = format!("{{triggers: [{triggers}], nodes: [{{name: a, TASK}}]}}");
    let found = check_workflow("main", &library(&workflow), &Limits::default());
    found.iter().map(|it| format!("{:?} {}: {}", it.severity, it.field, it.message)).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_fault_in_a_trigger_is_named_with_its_field() {
    assert_eq!(findings("{name: t, schedule: {cron: '0/15 9 L * *'}, with: {day: event.data.date}}"), "");
    for (fields, expected) in [
        ("", "Error spec.triggers[0]: give exactly one of"),
        ("change: {}, request: {}", "give exactly one of"),
        ("schedule: {cron: '* * * * * *'}", ".schedule.cron: must have five fields"),
        ("schedule: {cron: '61 * * * *'}", ".schedule.cron: is not a cron expression"),
        ("schedule: {cron: '*/0 * * * *'}", ".schedule.cron: is not a cron expression"),
        ("schedule: {cron: '@reboot'}", "or be one of @hourly"),
        ("schedule: {cron: '0 0 * * é'}", ".schedule.cron: may be at most"),
        ("schedule: {cron: '0 0 31 2 *'}", ".schedule.cron: is never due"),
        ("schedule: {cron: '@daily', timeZone: Europe/Berln}", "did you mean \"Europe/Berlin\""),
        (
            "schedule: {cron: '@daily'}, with: {a: event.data.title}",
            ".with.a: a schedule's event.data has no \"title\"",
        ),
        ("schedule: {cron: '@daily'}, commitStatus: {}", ".commitStatus: a schedule is about no commit"),
        ("event: {types: []}", ".event.types: must list from 1 to 20"),
        ("event: {types: ['a b']}", ".event.types[0]: \"a b\" is not an event's type"),
        ("event: {types: [issue.labelled]}", "Warning spec.triggers[0].event.types[0]: no forge sends"),
        ("change: {repository: 'https://a/b'}", ".change.repository: is not like owner/name"),
        ("change: {connection: 'a/b'}", ".change.connection: \"a/b\" is not a name"),
        ("request: {senders: Anyone, users: [a]}", ".request.users: has no effect"),
        ("change: {}, when: '('", ".when: is not valid CEL"),
        ("change: {}, when: input.a", ".when: a trigger has no \"input\""),
        ("change: {}, with: {a: event.tpye}", "did you mean \"type\""),
        ("change: {}, with: {a: event.data.titel}", "Warning spec.triggers[0].with.a: a forge's event.data has no"),
        ("change: {}, key: event.id", ".key: needs an overlap of Skip or Replace"),
        ("change: {}, maxPerHour: 0", ".maxPerHour: must be from 1 to 3600"),
    ] {
        let found = findings(&format!("{{name: t, {fields}}}"));
        assert!(found.contains(expected), "{fields}: {found}");
    }
    assert!(findings("{name: T, change: {}}").contains(".name: \"T\" is not a name"));
    assert!(findings(&["{name: t, change: {}}"; 2].join(",")).contains("[1].name: \"t\" is there twice"));
    assert!(findings(&["{name: t, change: {}}"; 17].join(",")).contains("spec.triggers: may have at most 16"));
}

#[test]
fn a_trigger_must_be_able_to_start_its_run() {
    let schema = "inputSchema: {required: [a, b], properties: {b: {default: 1}}}";
    let workflow = library(&format!("{{{schema}, triggers: [{{name: t, change: {{}}}}], nodes: [{{name: a, TASK}}]}}"));
    let role = yaml("{inputs: [{name: a}, {name: b, required: false}], triggers: [{name: t, change: {}}]}");
    let found = [check_workflow("main", &workflow, &Limits::default()), check_role("r", &role)].concat();
    let lacks = "must give \"a\", which a run's input requires";
    assert_eq!(
        found.iter().map(|it| &*it.message).collect::<Vec<_>>(),
        [lacks, lacks, "a role needs a worker to run alone"]
    );
}

#[test]
fn triggers_are_no_part_of_a_plan() {
    let digest = |triggers: &str| {
        let mut library = library(&format!("{{triggers: [{triggers}], nodes: [{{name: a, agent: {{role: solo}}}}]}}"));
        let role = format!("{{worker: {{type: command, command: [work]}}, triggers: [{triggers}]}}");
        library.roles.insert("solo".into(), yaml(&role));
        Plan::compile(&Reference::Workflow("main".into()), &library).unwrap().digest()
    };
    assert_eq!([digest("{name: t, change: {}}"), digest("{name: broken}")], [digest(""); 2]);
}
