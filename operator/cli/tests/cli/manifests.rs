//! Files as people save them, and what is said of bad ones.

use std::fs::File;

use serde_json::json;

use crate::sandbox::{Running, Sandbox, example, resource};

#[test]
fn files_as_people_save_them_give_the_same_plan() {
    let clean = example("triage.yaml");
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        clean.clone().into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        utf16,
        clean.trim_end().into(),
        format!("\u{feff}{}", clean.replace("---\n", "\u{feff}---\n")).into_bytes(),
        format!("---\n# nothing\n---\n{}...\n---\n", clean.replace("---\n", "---\n\n--- # next\n")).into_bytes(),
        clean
            .replace("maxSessions: 4", "<<: {maxSessions: &width 4}")
            .replace("parallel: 4", "parallel: *width")
            .into(),
        clean.replace("  name: triage\n", "  name: triage\n  creationTimestamp: null\nstatus: {}\n").into_bytes(),
    ];
    let sandbox = Sandbox::new();
    let plans = variants.map(|variant| {
        sandbox.write("triage.yaml", variant);
        let status = sandbox.remit(r#"run triage.yaml -o json --input {"cases":["crash"]}"#).exits(0).status();
        assert_eq!(status.outputs(), json!({"topics": ["bug"]}));
        status.0.plan.unwrap()
    });
    assert_eq!(plans, [plans[0]; 9]);
}

#[test]
fn a_folder_may_hold_other_things() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/flows/triage.YML", example("triage.yaml"));
    sandbox.write("repo/repair.yaml", example("repair.yaml"));
    sandbox.write("repo/repair.test.yaml", resource("WorkflowTest", "passes", "workflow: repair"));
    sandbox.write("repo/kustomization.yaml", "resources: [repair.yaml]\n");
    sandbox.write("repo/argo.yaml", "{apiVersion: argoproj.io/v1alpha1, kind: Workflow, spec: {templates: []}}");
    sandbox.write("repo/chart/templates/pod.yaml", "{{- if .Values.pod }}\nkind: Pod\n{{- end }}\n");
    sandbox.write("repo/chart/Chart.yaml", "apiVersion: v2\nname: chart\n");
    sandbox.write("repo/chart/templates/role.yaml", "{{- if .Values.rbac }}\n- apiGroups: [remit.dev]\n{{- end }}\n");
    sandbox.write("repo/payment.yaml", "{apiVersion: remittance.example.com/v1, kind: Payment}");
    sandbox.write("repo/latin.yaml", b"summary: caf\xe9");
    sandbox.write("repo/data.json", vec![b' '; 18 << 20]);
    sandbox.write("repo/input.json", "[1, 2]");
    sandbox.write("repo/README.md", "# {");
    sandbox.write("repo/.github/broken.yaml", "{");
    sandbox.remit("lint repo repo/repair.yaml").exits(0).says("Valid: 3 workflows, 1 role");
    sandbox.remit("run repo").exits(2).says("--workflow: repair, triage");
}

#[test]
fn a_broken_file_that_is_named_or_meant_for_remit_is_never_passed_over() {
    let flow = resource("Workflow", "other", "nodes: []");
    let sandbox = Sandbox::with_workflow("nodes: [{name: work, task: {command: [tally, work]}}]");
    for (bytes, cause) in [
        ([flow.as_bytes(), b"# caf\xe9"].concat(), "UTF-8"),
        ((" ".repeat(17 << 20) + &flow).into(), "16 MiB"),
        (flow.replace("[]", "{{ .Values.nodes }}").into(), "other.yaml"),
        (flow.replace("apiVersion", "version").replace("kind", "Kind").into(), "needs an apiVersion"),
    ] {
        sandbox.write("other.yaml", bytes);
        sandbox.remit("lint .").exits(2).says(cause);
    }
    sandbox.write("other.yaml", b"caf\xe9");
    sandbox.remit("lint .").exits(0);
    sandbox.remit("lint . other.yaml").exits(2).says("UTF-8");
}

#[test]
fn a_secret_in_a_folder_matters_only_to_a_worker_that_names_it() {
    let secret =
        |metadata: &str, rest: &str| format!("---\napiVersion: v1\nkind: Secret\nmetadata:\n  {metadata}\n{rest}\n");
    let spaced = |space: &str| {
        secret(&format!("{{name: keys, namespace: {space}}}"), &format!("stringData: {{k: hush-{space}}}"))
    };
    let sandbox = Sandbox::new();
    sandbox.write("mine.yaml", secret("name: keys", "stringData: {k: mine}"));
    let using = |name: &str| {
        let env = format!("[{{name: K, valueFrom: {{secretKeyRef: {{name: {name}, key: k, optional: true}}}}}}]");
        let spec = format!(r#"nodes: [{{name: a, task: {{env: {env}, command: [sh, -c, 'tally "$K"']}}}}]"#);
        sandbox.write("repo/flow.yaml", resource("Workflow", "flow", &spec));
    };
    for (text, cause) in [
        (secret("name: keys", "stringData: {k: 'ENC[hush]'}\nsops: {version: 3}"), "encrypted with SOPS"),
        (secret("name: keys", "data:\n  k: {{ .Values.hush | b64enc }}"), "secret.yaml:7"),
        (secret("name: keys", "stringData: {k: '{{ .Values.hush }}'}"), "is a template"),
        (spaced("dev") + &spaced("prod"), "with other values"),
    ] {
        sandbox.write("repo/secret.yaml", text);
        using("other");
        sandbox.remit("lint repo").exits(0).omits("warning");
        sandbox.remit("run repo").exits(0);
        using("keys");
        sandbox.remit("lint repo").exits(0).says(cause).omits("hush");
        sandbox.remit("run repo").exits(2).says(cause).omits("hush");
        sandbox.remit("run repo mine.yaml").exits(0);
    }
    assert_eq!(sandbox.executions("mine"), 4);
}

#[test]
fn a_refused_repository_is_not_shown() {
    let nodes = "nodes: [{name: work, onFailure: Fail, task: {command: [tally, work]}}]";
    let sandbox = Sandbox::with_workflow(&format!("workspace: {{repositoryFrom: input.from}}\n{nodes}"));
    for (from, cause) in
        [("http://hush@git.invalid/x.git", "credentialsRef"), ("hush@git.invalid:x", "SSH is not supported")]
    {
        sandbox.write(
            "fixed.yaml",
            resource("Workflow", "fixed", &format!("workspace: {{repository: '{from}'}}\n{nodes}")),
        );
        sandbox.remit("lint fixed.yaml").exits(2).says(cause).says("fixed.yaml:6").omits("hush");
        let outcome = sandbox.remit(&format!(r#"run flow.yaml -o json --input {{"from":"{from}"}}"#));
        assert!(!format!("{:?}", outcome.exits(1).says(cause).status()).contains("hush"));
    }
}

#[test]
fn a_saved_list_is_read_from_standard_input() {
    let sandbox = Sandbox::new();
    let item = |kind, spec| json!({"apiVersion": "remit.dev/v1alpha1", "kind": kind, "metadata": {"name": "it"}, "spec": spec});
    let items = [
        item(
            "Workflow",
            json!({"nodes": [{"name": "a", "task": {"command": ["true"]}}], "outputs": {"next": "input.at + 1"}}),
        ),
        item("WorkflowRun", json!({"workflowRef": {"name": "it"}, "input": {"at": 1.0}})),
    ];
    sandbox.write("list.json", json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    let list = File::open(sandbox.path("list.json")).unwrap();
    Running::spawn(sandbox.command("run -").stdin(list)).finish().exits(0).says("Run it Succeeded").says("next: 2");
}

#[test]
fn nothing_in_a_list_is_dropped_in_silence() {
    let list = |key: &str, item: &str| {
        format!("{{apiVersion: v1, kind: List, metadata: {{resourceVersion: ''}},\n {key}: [{item}]}}")
    };
    let saved = "{apiVersion: remit.dev/v1alpha1, kind: Workflow, spec: {nodes: [{name: a, join: {}}]}, status: {conditions: []},
      metadata: {name: it, uid: a, generation: 1, managedFields: [{manager: kubectl, fieldsV1: {'f:spec': {.: {}}}}]}}";
    let sandbox = Sandbox::new();
    sandbox.write("list.yaml", list("items", &list("items", saved)));
    sandbox.remit("lint .").exits(0).says("Valid: 1 workflow");
    sandbox.write("list.yaml", list("itmes", saved));
    sandbox.remit("lint .").exits(2).says("list.yaml:2").says("did you mean `items`?");
}

#[test]
fn a_mistake_in_an_input_file_is_shown_at_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("triage.yaml", example("triage.yaml"));
    for (text, line, cause) in [
        ("\u{feff}---\r\n---\r\nnote: a\r\ncaess: []\r\n", 4, r#"did you mean "cases"?"#),
        ("cases:\n  - Hello\n  - 7\n", 3, "cases[1]: 7 is not of type"),
    ] {
        sandbox.write("input.yaml", text);
        sandbox
            .remit("run triage.yaml --input-file input.yaml")
            .exits(2)
            .says(&format!("input.yaml:{line}:"))
            .says(cause);
    }
}

#[test]
fn a_mistake_is_shown_at_its_line() {
    let clean = example("triage.yaml");
    let mistakes = [
        ("minApprovals: 1", "minAprovals: 1", "did you mean `minApprovals`?"),
        ("minApprovals: 1", "minApprovals: '1'", "remove the quotes"),
        ("minApprovals: 1", "minApprovals: -1", "at least 0"),
        (
            "when: nodes.each.results.exists(r, r.classify.outputs.label.confidence < 0.7)",
            "when: !input.trusted",
            "quote it",
        ),
        ("when: nodes", "when: ! nodes", "drops it"),
        ("{text: iteration.item}", "{text: {{ iteration.item }}}", "no templates"),
        ("timeout: 1d", "timeout: soon", "\"soon\" is not"),
        ("timeout: 1d", "timeout: 30", "give a unit"),
        ("kind: json", "kind: jsn", "json"),
        ("kind: Workflow", "kind: Wrokflow", "did you mean `Workflow`?"),
        ("kind: Workflow", "knid: Workflow", "did you mean `kind`?"),
        ("apiVersion:", "apiVerison:", "did you mean `apiVersion`?"),
        ("parallel: 4", "parallel: *width", "no anchor before it"),
        ("name: triage", "name: Triage", "is not a name"),
        ("- name: SORTED", "- name: NO", "quote it"),
        ("{text: iteration.item}", "{on: iteration.item}", "kubectl reads the key `on` as true or false"),
        ("maxSessions: 4", "maxNodeExecutions: 4", "duplicate"),
        ("    maxSessions: 4", "\tmaxSessions: 4", "tab"),
        ("inside: each", "inside: eahc", "did you mean \"each\"?"),
        ("{role: classifier}", "{role: clasifier}", "clasifier"),
        ("over: input.cases", "over: input.cases +", "spec.nodes[0].loop.over"),
    ];
    let sandbox = Sandbox::new();
    for (right, wrong, advice) in mistakes {
        let line = clean.lines().position(|line| line.contains(right)).unwrap() + 1;
        sandbox.write("triage.yaml", clean.replacen(right, wrong, 1));
        for command in ["lint triage.yaml", r#"run triage.yaml --input {"cases":[]}"#] {
            sandbox.remit(command).exits(2).says(advice).says(&format!("triage.yaml:{line}:")).says(wrong.trim());
        }
    }
}

#[test]
fn every_file_is_reported_and_a_second_definition_names_the_first() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", example("repair.yaml"));
    sandbox.write("b.yaml", resource("Workflow", "verify", "nodes: []"));
    sandbox.write("c.yaml", resource("AgentRole", "typo", "mision: Work."));
    sandbox.remit("lint .").exits(2).says("already defined at ./a.yaml:6").says("`mission`").says("2 errors");
}

#[test]
fn a_mistake_in_a_secret_does_not_show_its_value() {
    let sandbox = Sandbox::new();
    let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: keys}\n";
    for body in ["stringDta: {key: hush}", "data: {key: hush!}", "stringData: hush", "stringData: {key: \"hush}"] {
        sandbox.write("secret.yaml", format!("{head}{body}\n"));
        sandbox.remit("lint secret.yaml").exits(2).says("secret.yaml:4").omits("hush");
    }
}

#[test]
fn files_that_are_too_large_or_wrongly_encoded_are_refused() {
    let doubling = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]", level - 1));
    let files = [
        (vec![b' '; 17 << 20], "larger than 16 MiB"),
        (format!("a: {}{}", "[".repeat(100), "]".repeat(100)).into_bytes(), "64"),
        (format!("a0: &a0 x\n{}", doubling.collect::<Vec<_>>().join("\n")).into_bytes(), "aliases"),
        ("apiVersion:\u{a0}v1\nkind: Workflow".into(), "no-break space"),
        (b"summary: caf\xe9".to_vec(), "save it as UTF-8"),
    ];
    let sandbox = Sandbox::new();
    for (bytes, cause) in files {
        sandbox.write("big.yaml", bytes);
        sandbox.remit("lint big.yaml").exits(2).says(cause);
    }
}

#[test]
fn bad_arguments_name_their_cause() {
    let sandbox = Sandbox::with_workflow("nodes: [{name: work, required: true, task: {command: [tally, work]}}]");
    sandbox.write("empty.yaml", "");
    let refusals = [
        ("run missing.yaml", "cannot read missing.yaml"),
        ("run empty.yaml", "no Workflow"),
        ("run flow.yaml --workflow flwo", "flwo"),
        ("run flow.yaml --input {a:1}", "--input is not JSON"),
        ("run flow.yaml --input []", "input"),
        ("run flow.yaml --input-file empty.yaml", "empty.yaml is empty"),
        ("run flow.yaml --skip work", "required"),
        ("run flow.yaml --name ../escape", "is not a name"),
        ("run - --input-file -", "only once"),
        ("get nothing --local", "no run named nothing"),
        ("logs ../escape --local", "is not a name"),
        ("approve it --by somebody", "--local"),
        ("submit flow", "no cluster is configured"),
    ];
    for (command, cause) in refusals {
        sandbox.remit(command).exits(2).says(cause);
    }
    assert_eq!(sandbox.executions("work"), 0);
    sandbox.remit("run flow.yaml --name it").exits(0);
    sandbox.remit("get it").exits(2).says("add --local");
}

#[test]
fn the_config_file_bounds_runs_and_a_newer_home_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("triage.yaml", example("triage.yaml"));
    sandbox.write("state/config.yaml", "envelope: {ceilings: {maxNodeExecutions: 10}}");
    sandbox.remit("lint triage.yaml").exits(2).says("maxNodeExecutions");
    sandbox.write("state/config.yaml", "envelop: {}");
    sandbox.remit("lint triage.yaml").exits(2).says("config.yaml:1").says("did you mean `envelope`?");
    sandbox.write("state/version", "2\n");
    sandbox.remit("get --local").exits(2).says("has format 2");
}
