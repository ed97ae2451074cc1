use remit_engine::{Limits, Plan, Reference, Severity, check_role, check_run, check_workflow};

use crate::sim::{library, run_spec, yaml};

fn findings(workflow: &str) -> String {
    check_workflow("main", &library(workflow), &Limits::default()).iter().map(|it| it.to_string() + "\n").collect()
}

/// Each row is `INPUT => WORDS`, where the findings must hold those words, or be empty if there are none.
#[track_caller]
pub fn table(rows: &str, check: impl Fn(&str) -> String) {
    let wrong = rows.lines().filter_map(|row| row.split_once(" =>")).filter_map(|(input, expected)| {
        let (found, expected) = (check(input.trim()), expected.trim());
        (!found.contains(expected) || found.is_empty() != expected.is_empty())
            .then(|| format!("{}\n  gave: {found}\n", input.trim()))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

fn nodes(list: &str) -> String {
    findings(&format!("nodes: [{list}]"))
}

#[test]
fn checks_what_a_program_may_call() {
    table(
        r#"
        {name: a, inside: p, agent: {role: reader}} =>
        {name: e, inside: p, effect: {requires: [g], POST}}, {name: g, inside: p, approval: {}} =>
        {name: a, inside: p, agent: {role: raeder}} => there is no AgentRole "raeder"
        {name: a, inside: p, delay: {duration: 1s}} => can call only an agent
        {name: a, inside: p, when: 'true', TASK} => nodes[1].when: is not for a node inside a program
        {name: a, inside: p, onFailure: Fail, TASK} => a call's failure goes to its program
        {name: a, inside: p, with: {n: iteration.index}, TASK} => read the call's input as `call`
        {name: a, with: {n: call.n}, TASK} => there is no variable "call"
        {name: a, inside: p, TASK}, {name: b, with: {n: nodes.a.verdict}, TASK} => which alone sees its results
        {name: a, inside: p, TASK}, {name: e, inside: p, effect: {requires: [a], POST}} => is not an `approval`
        {name: g, inside: p, approval: {}}, {name: e, effect: {requires: [g], POST}} => is inside the program
        {name: g, independent: true, approval: {}}, {name: e, inside: p, effect: {requires: [g], POST}} => does not come before
        {name: q, program: {version: a@b}} => program.version: must be from 1 to 63
        {name: q, program: {version: '1', image: node}} => needs a `command`
        {name: q, program: {version: '1', outputSchema: {type: 3}}} => outputSchema: is not a usable JSON Schema
        {name: q, reuse: {maxAge: 1d}, program: {version: '1'}} => is only for a command or a role
        "#,
        |rest| nodes(&format!("{{name: p, program: {{version: '1', command: [code]}}}}, {rest}")),
    );
}

#[test]
fn refuses_a_broken_shape() {
    table(
        r#"
         => spec.nodes: must list from 1 to 1000
        {name: a} => nodes[0]: give one of task, prompt
        {name: a, TASK, delay: {duration: 1s}} => has task and delay
        {name: a.b, TASK} => nodes[0].name: "a.b" is not a name
        {name: a, TASK}, {name: a, TASK} => nodes[1].name: "a" is already
        {name: build, TASK}, {name: b, needs: [biuld], TASK} => needs[0]: there is no node "biuld"; did you mean "build"?
        {name: a, needs: [b], TASK}, {name: b, TASK} => cycle: a → b → a
        {name: a, needs: [a], TASK} => cycle: a → a
        {name: a, needs: [b], TASK}, {name: b, independent: true, TASK} =>
        {name: a, TASK}, {name: b, inside: a, TASK} => "a" is not a loop
        {name: a, inside: b, loop: {count: 1}}, {name: b, inside: a, loop: {count: 1}} => inside each other
        {name: l, loop: {count: 1}}, {name: a, inside: l, TASK}, {name: b, needs: [a], TASK} => another scope
        {name: l, loop: {count: 1}} => no node is `inside`
        {name: l, loop: {until: 'true'}}, {name: a, inside: l, TASK} => go together
        {name: l, loop: {count: 100001}}, {name: a, inside: l, TASK} => loop.count: must be from 0 to 100000
        {name: l, loop: {over: '[]', parallel: 64}}, {name: m, inside: l, loop: {over: '[]', parallel: 64}}, {name: a, inside: m, TASK} => lower their `parallel`
        {name: a, TASK}, {name: j, join: {mode: Quorum, quorum: 2}} => waits for 2 of its needs, but has 1
        {name: a, required: true, when: 'true', TASK} => a required node has no `when`
        {name: a, required: true, agent: {role: retired}} => its role is disabled
        {name: g, approval: {}, onFailure: Continue} => cannot take `onFailure: Continue`
        {name: b, branch: {cases: [{when: input.x, to: [l]}], default: [r]}}, {name: l, TASK}, {name: r, TASK}, {name: end, TASK} => needs only "r"
        {name: b, branch: {cases: [{when: input.x, to: [l]}]}}, {name: l, TASK}, {name: tidy, always: true, TASK} => needs only "l"
        {name: s, subworkflow: {workflow: gated}, onFailure: Continue} => holds a gate
        {name: b, onFailure: Continue, branch: {cases: [{when: input.x, to: [g]}]}}, {name: g, approval: {}} => chooses the way to
        {name: g, approval: {approvers: {users: [one]}, minApprovals: 2}} => more than there are approvers
        {name: g, approval: {escalation: [{approvers: {users: [one]}}]}} => is never reached
        {name: s, subworkflow: {workflow: circular}} => cycle: main → circular → main
        {name: s, subworkflow: {workflow: double}} => needs the input "value"
        {name: a, agent: {role: reader}, with: {txt: "'x'"}} => needs the input "text", which it is not given; is it misspelt as "txt"?
        {name: a, agent: {role: idle}} => has no worker
        {name: a, agent: {role: helper, model: gpt-5}} => a command has no model
        {name: b, branch: {judge: judge, cases: [{verdict: LFET, to: [a]}]}}, {name: a, TASK} => did you mean "LEFT"?
        {name: s, supervisor: {role: helper, block: true}} => grants no move
        {name: w, wait: {object: {apiVersion: v1, kind: Secret, name: s, serviceAccountName: a, until: 'true'}}} => Secret's values
        {name: e, effect: {allowedHosts: [example.com], http: {url: 'https://example.org/'}}} => example.org is not among
        {name: e, effect: {allowedHosts: [example.com], http: {url: 'https://u:p@example.com/'}}} => user name or password
        "#,
        nodes,
    );
}

#[test]
fn refuses_an_expression_that_reads_what_will_not_be_there() {
    let before = "{name: first, agent: {role: reader}, with: {text: '1'}}, {name: a-b, TASK}, {name: aside, TASK}, \
                  {name: each, needs: [a-b], loop: {count: 2, parallel: 2}}, {name: inner, inside: each, TASK}";
    table(
        r#"
        nodes.first.outputs.gist + nodes["a-b"].phase + nodes.each.last.inner.phase + run.name + revision.by =>
        1 + => with.x: is not valid CEL
        hello => quote it: "'hello'"
        inptu.x => did you mean "input"?
        first.verdict => did you mean nodes.first?
        nodes.frist.phase => did you mean "first"?
        nodes.a-b.phase => write nodes["a-b"]
        nodes.aside.phase => add it to `needs`
        nodes.inner.phase => read nodes.each.results
        nodes.first.output => did you mean "outputs"?
        nodes.first.outputs.gits => did you mean "gist"?
        nodes.each.last.inenr.phase => nodes.each.last has no "inenr"
        nodes.each.results.map(r, r.inner.outputs.x) => nodes.each.results[].inner.outputs has no "x"
        nodes.each.results[0].inner.outputs.x => nodes.each.results[].inner.outputs has no "x"
        size(nodes.first.results) => has no "results"
        nodes.first.results => has no "results"
        iteration.index => only there inside a loop
        "#,
        |expr| nodes(&format!("{before}, {{name: last, TASK, with: {{x: {expr:?}}}}}")),
    );
    table(
        "
        iteration.index + loops.each.index + size(nodes.inner.outputs) + size(nodes.first.outputs) =>
        iteration.previous => not there in a parallel loop
        iteration.item => only there in a loop `over`
        loops.first.index => not a loop around this node
        nodes.each.results => does not come before
        ",
        |expr| nodes(&format!("{before}, {{name: last, inside: each, TASK, with: {{x: {expr:?}}}}}")),
    );
}

#[test]
fn refuses_a_path_around_a_gate() {
    let effect = "name: e, effect: {requires: [g], POST}";
    let fork = "{name: b, branch: {cases: [{when: input.x, to: [g]}], default: [a]}}, {name: g, approval: {}}, {name: a, TASK}";
    let both = "{name: g, approval: {}}, {name: a, independent: true, TASK}";
    table(
        &format!(
            "
            {{name: g, approval: {{}}}}, {{name: a, TASK}}, {{{effect}}} =>
            {{name: g, approval: {{}}}}, {{name: l, loop: {{count: 2}}}}, {{inside: l, {effect}}} =>
            {{name: g, TASK}}, {{{effect}}} => is not an `approval`
            {{name: g, approval: {{}}, when: input.x}}, {{{effect}}} => has a `when`
            {{name: g, approval: {{}}}}, {{always: true, {effect}}} => runs even when a gate is rejected
            {both}, {{{effect}}} => does not come before
            {both}, {{name: j, needs: [g, a], join: {{}}}}, {{{effect}}} =>
            {both}, {{name: j, needs: [g, a], join: {{mode: Any}}}}, {{{effect}}} => without waiting for it
            {both}, {{name: j, needs: [g, a], join: {{mode: Quorum, quorum: 2}}}}, {{{effect}}} =>
            {fork}, {{needs: [g], {effect}}} =>
            {fork}, {{needs: [g, a], {effect}}} => when a branch does not choose it
            {{name: b, branch: {{cases: [{{when: input.x, to: [g, e]}}]}}}}, {{name: g, approval: {{}}}}, {{needs: [g], {effect}}} =>
            {{name: a, TASK}}, {{name: g, approval: {{revise: {{to: a, max: 1}}}}}}, {{{effect}}} =>
            {{name: a, TASK}}, {{name: e, effect: {{POST}}}}, {{name: g, approval: {{revise: {{to: a, max: 1}}}}}} => would repeat the effect
            "
        ),
        nodes,
    );
}

#[test]
fn refuses_a_wait_that_nobody_could_end() {
    table(
        "
        topUp: {approvers: {}} => topUp.approvers: names no user
        deadLetter: {reviewers: {groups: []}} => deadLetter.reviewers: names no user
        topUp: {}, deadLetter: {reviewers: {users: [ann]}} =>
        ",
        |fields| findings(&format!("{{{fields}, nodes: [{{name: a, task: {{command: [x]}}}}]}}")),
    );
}

#[test]
fn refuses_an_envelope_that_the_cheapest_path_cannot_fit() {
    let four = "{name: l, loop: {count: 4}}, {name: a, inside: l, TASK}";
    table(
        &format!(
            "
            {{maxNodeExecutions: 4}}, nodes: [{four}] =>
            {{maxNodeExecutions: 3}}, nodes: [{four}] => maxNodeExecutions: is 3, but the cheapest path needs 4
            {{maxNodeExecutions: 0}}, nodes: [{{name: a, when: input.x, TASK}}] =>
            {{maxNodeExecutions: 1}}, nodes: [{{name: b, branch: {{cases: [{{when: input.x, to: [l]}}], default: [c]}}}}, {four}, {{name: c, TASK}}] =>
            {{maxNodeExecutions: 1}}, nodes: [{{name: b, branch: {{cases: [{{when: input.x, to: [l]}}], default: [c]}}}}, {four}, {{name: c, TASK}}, {{name: d, TASK}}] => needs 2
            {{maxCostUsd: '0.39'}}, nodes: [{{name: a, agent: {{role: costly}}}}] => reserves 0.40
            {{maxElapsed: 1h}}, nodes: [{{name: a, delay: {{duration: 2h}}}}] => takes at least 2h
            {{maxDepth: 1}}, nodes: [{{name: s, subworkflow: {{workflow: gated}}}}] => depth is 2
            "
        ),
        |fields| findings(&format!("{{envelope: {fields}}}")),
    );
}

#[test]
fn refuses_a_run_that_asks_too_much() {
    let library = library(
        "
        inputSchema: {properties: {cases: {type: array, items: {type: string}}}}
        envelope: {maxNodeExecutions: 10}
        nodes:
        - {name: a, agent: {role: writer}}
        - {name: fixed, required: true, agent: {role: writer}}
        - {name: sub, subworkflow: {workflow: double}, with: {value: '1'}}
        - {name: people, subworkflow: {workflow: gated}}",
    );
    table(
        "
        {input: {cases: [x]}, skip: [a, sub.tidy], envelope: {maxNodeExecutions: 2}} =>
        {input: {cases: [x, 2]}} => spec.input.cases[1]: 2 is not of type
        {input: [1]} => spec.input: is a list, not a map
        {envelope: {maxNodeExecutions: 11}} => 11 loosens the limit of 10
        {envelope: {maxNodeExecutions: 3}} => the cheapest path needs 4
        {skip: [fixed]} => spec.skip[0]: \"fixed\" is or holds a required node
        {skip: [people]} => is or holds a required node or a gate
        {skip: ['sub[0].tidy']} => is not an iteration of a loop
        {skip: [sub.tdy]} => did you mean \"tidy\"?
        {overrides: [{node: fixed, model: gpt-5}]} =>
        {overrides: [{node: fixed, worker: {type: command, command: [x]}}]} => its worker is fixed
        {overrides: [{node: sub.work, model: gpt-5}]} => runs no role or prompt
        {roleRef: {name: reader}} => \"text\" is a required property
        {roleRef: {name: retired}} => is disabled
        ",
        |run| check_run(&run_spec(run), &library, &Limits::default()).iter().map(ToString::to_string).collect(),
    );
    let limits = Limits { ceilings: yaml("maxNodeExecutions: 5"), ..Limits::default() };
    assert!(check_run(&run_spec("{}"), &library, &limits)[0].message.contains("past the operator's ceiling of 5"));
}

#[test]
fn points_out_the_misspellings_that_json_schema_ignores() {
    table(
        r#"
        {requierd: [a]} => inputSchema.requierd: JSON Schema has no such keyword, and ignores it; did you mean "required"?
        {properties: {a: {items: {anyOf: [{maxlength: 1}]}}}} => properties.a.items.anyOf[0].maxlength
        {properties: {tyep: {default: {tyep: 1}, x-type: 1, nullable: true}}} =>
        "#,
        |schema| findings(&format!("inputSchema: {schema}\nnodes: [{{name: a, join: {{}}}}]")),
    );
    let library = library(
        "
        inputSchema:
          required: [title]
          properties: {title: {}, dryRun: {}, cases: {items: {properties: {text: {}}}}}
        nodes: [{name: a, join: {}}]",
    );
    table(
        r#"
        {titel: a} => Error spec.input.titel: the schema has no such field; did you mean "title"?
        {title: a, dry_run: true} => Warning spec.input.dry_run: the schema has no such field; did you mean "dryRun"?
        {title: a, cases: [{}, {txet: a}]} => Warning spec.input.cases[1].txet
        {title: a, titles: [], other: 1} =>
        "#,
        |input| {
            let found = check_run(&run_spec(&format!("{{input: {input}}}")), &library, &Limits::default());
            found
                .iter()
                .map(|it| format!("{:?} {}: {}", it.severity, it.field, it.message))
                .collect::<Vec<_>>()
                .join("\n")
        },
    );
}

#[test]
fn refuses_a_broken_role() {
    table(
        "
        {outputs: [{name: verdict, kind: text}]} => outputs[0].name: the file `verdict`
        {outputs: [{name: ../x, kind: file}]} => is not a name
        {outputs: [{name: x, kind: json, schema: {type: 3}}]} => outputs[0].schema: is not a usable JSON Schema
        {outputs: [{name: x, kind: json, schema: {$ref: 'https://example.invalid/x'}}]} => is not a usable JSON Schema
        {verdicts: [{name: A}, {name: A}]} => is there twice
        {successCriteria: [{name: c, statement: s, check: outputs.x}]} => outputs has no \"x\"
        {worker: {type: command}} => worker.command: names no program
        {worker: {type: command, command: [x], model: m}} => worker.model: is not for the type command
        {worker: {type: command, command: [x], env: [{name: REMIT_INPUT}]}} => Remit's own
        {worker: {type: command, command: [x]}, budget: {maxTurns: 2}} => budget.maxTurns: counts a model's answers
        {worker: {type: model, model: m}, budget: {maxTurns: 2}} =>
        {worker: {type: model}} => worker.model: is missing
        {worker: {type: codex, model: m, effort: low, env: [{name: A}], image: i}} =>
        {worker: {type: codex, model: m, provider: gemini}} => worker.provider: is not for the type codex
        {worker: {type: acp, model: m}} => worker.command: names no program
        {worker: {type: codex, model: m, login: true, apiKeyRef: {name: k}}} => has login and apiKeyRef
        {worker: {type: model, model: m}, outputs: [{name: d, kind: directory}]} => without the tool `edit`
        {worker: {type: model, model: m}, outputs: [{name: d, kind: directory}], permissions: {tools: {allow: [edit]}}} =>
        {escalation: {after: 1h, approvers: {}}} => escalation.approvers: names no user
        ",
        |role| check_role("role", &yaml(role)).iter().map(ToString::to_string).collect(),
    );
}

#[test]
fn refuses_permissions_that_are_malformed_or_cannot_be_enforced() {
    table(
        r#"
        permissions: {tools: {deny: [Shell]}} => tools.deny[0]: "Shell" is not one of read, edit
        permissions: {tools: {allow: [docs/get*]}} => tools.allow[0]
        permissions: {egress: {allow: ['https://a.example']}} => egress.allow[0]
        permissions: {git: {paths: {deny: ['../x']}}} => git.paths.deny[0]
        permissions: {git: {scope: Read, paths: {}}} => is only for the scope Write
        permissions: {cluster: [{resources: [pods]}]} => cluster[0].verbs: is empty
        permissions: {merge: true} => use a `merge` effect
        permissions: {merge: false} =>
        permissions: {tools: {deny: [shell]}}, worker: {type: command, command: [x]} => cannot be enforced on a command
        permissions: {tools: {deny: [doc/x]}}, mcpServers: [{name: docs, command: [x]}], CODEX => did you mean "docs"
        permissions: {unconfined: true}, CODEX => cannot be enforced on an unconfined agent
        mcpServers: [{name: a, command: [x]}, {name: a, command: [y]}], CODEX => two servers called "a"
        mcpServers: [{name: A, command: [x]}] => mcpServers[0].name
        mcpServers: [{name: a}] => give one of command and url
        mcpServers: [{name: a, url: 'https://a.example', env: [{name: A}]}] => is only for a `command`
        requires: {capabilities: [Search], strict: true, enrol: true}, CODEX => Search, which the permissions deny
        requires: {capabilities: [Network], enrol: true} => requires.enrol
        "#,
        |fields| {
            let role = format!("{{{}}}", fields.replace("CODEX", "worker: {type: codex, model: m}"));
            check_role("role", &yaml(&role)).iter().map(ToString::to_string).collect()
        },
    );
    table(
        r#"
        {name: a, agent: {role: misled}} => skills[0]: AgentRole helper has more than a skill may
        {name: a, agent: {role: misled}} => skills[1]: there is no AgentRole "citign"; did you mean "citing"?
        {name: a, agent: {role: scholar, worker: {type: command, command: [x]}}} => cannot be enforced on a command
        {name: a, agent: {role: operator, worker: {type: command, command: [x]}}} => only its own worker
        {name: a, agent: {role: operator, endpointFrom: input.x}} => only its own worker
        {name: a, task: {command: [x], permissions: {tools: {deny: [edit]}}}} => cannot be enforced on a command
        "#,
        nodes,
    );
    let run = run_spec("overrides: [{node: a, worker: {type: codex, model: m}}]");
    let found = check_run(&run, &library("nodes: [{name: a, agent: {role: operator}}]"), &Limits::default());
    assert!(found[0].message.contains("only its own worker"));
}

#[test]
fn refuses_a_merge_with_no_required_gate_and_effects_that_cannot_work() {
    table(
        "
        {merge: {into: main}} => a merge must require
        {requires: [optional], merge: {into: main}} => a merge must require
        {requires: [gate], merge: {into: main}} =>
        {requires: [gate], merge: {into: main, squash: true}} => is only for a pull request
        {requires: [gate], merge: {}} => give one of into, intoFrom, pullRequestFrom
        {push: {branch: a, branchFrom: input.x}} => has branch and branchFrom
        {push: {branch: a}, comment: {}} => has push and comment
        {push: {branch: a}, allowedHosts: [example.com]} => git.example is not among the allowedHosts
        {push: {branch: a}, allowedHosts: ['*']} => must name its hosts
        {pullRequest: {branch: a}} => give one of title, titleFrom
        {pullRequest: {branch: a, title: b}} => give the workspace a `forge`
        {checks: {names: []}} => must name from 1 to 100 checks
        {pin: {repository: 'https://a.example/r', branch: b, file: f, marker: m, value: v}} =>
        {pin: {repository: 'https://a.example/r', branch: b, file: f, marker: m, value: v}, allowedHosts: [b.example]} => a.example is not among
        {pin: {repository: 'git@a.example:r', branch: b, file: f, marker: m, value: v}} => SSH is not supported
        {pin: {repository: ., branch: b, file: a/../f, marker: m, value: v}} => is not a path
        {pin: {repository: ., branch: b, file: f, marker: '', value: v}} => is not 1 to 512 letters
        {pin: {repository: ., branch: b, file: f, marker: m}} => give one of value, valueFrom
        {POST, credentialsRef: {name: a}} => is not for `http`
        ",
        |effect| {
            findings(&format!(
                "{{workspace: {{mode: Branch, repository: 'https://git.example/o/r'}}, nodes: [{{name: optional, approval: {{}}}},
                  {{name: gate, required: true, approval: {{}}}}, {{name: e, effect: {effect}}}]}}"
            ))
        },
    );
    let bounded = "{workspace: {mode: Artifacts, ref: main}, nodes: [{name: e, effect: {push: {branch: a}}}]}";
    assert!(
        ["takes no other field", "needs a workspace with a repository"].iter().all(|it| findings(bounded).contains(it))
    );
}

#[test]
fn refuses_a_repository_that_cannot_be_fetched_and_never_quotes_it() {
    table(
        "
        https://example.com/team/app.git =>
        ../app@2 =>
        http://hush@example.com/x.git => workspace.repository: has a user name or password
        https://me:hu/sh@example.com/x.git => has a user name or password
        https://example.com/x.git?token=hush => is not an https
        hush@example.com/x.git => is not an https
        ssh://me:hush@example.com/a => SSH is not supported
        git@example.com:hush.git => SSH is not supported
        ",
        |repository| {
            let found = findings(&format!("{{workspace: {{repository: '{repository}'}}, nodes: [{{name: a, TASK}}]}}"));
            assert!(!found.contains("hush"), "{found}");
            found
        },
    );
}

#[test]
fn refuses_a_reference_that_no_secret_could_answer() {
    table(
        "
        nodes: [{name: a, task: {command: [x], env: [{name: A, valueFrom: {secretKeyRef: {name: a.b, key: A_b.c}}}]}}] =>
        nodes: [{name: a, task: {command: [x], env: [{name: A, valueFrom: {secretKeyRef: {name: Bad_Name, key: k}}}]}}] => secretKeyRef.name
        nodes: [{name: a, prompt: {instructions: x, worker: {type: model, model: m, apiKeyRef: {name: Bad_Name}}}}] => apiKeyRef.name
        nodes: [{name: a, prompt: {instructions: x, worker: {type: model, model: m, apiKeyRef: {name: a, key: a/b}}}}] => apiKeyRef.key
        nodes: [{name: a, effect: {allowedHosts: [example.com], http: {url: 'https://example.com', credentials: [{header: A, secretKeyRef: {name: Bad_Name, key: k}}]}}}] => credentials[0].secretKeyRef.name
        workspace: {repository: ., credentialsRef: {name: Bad_Name}}, nodes: [{name: a, TASK}] => credentialsRef.name
        ",
        |fields| findings(&format!("{{{fields}}}")),
    );
}

#[test]
fn a_missing_definition_is_told_apart_from_a_wrong_one() {
    let found = check_workflow("main", &library("nodes: [{name: a, agent: {role: nobody}}]"), &Limits::default());
    assert_eq!(
        found.iter().map(|it| (it.severity, &*it.field)).collect::<Vec<_>>(),
        [(Severity::Missing, "spec.nodes[0].agent.role")]
    );
}

#[test]
fn what_a_change_to_another_definition_could_mend_is_only_missing() {
    for (nodes, severity) in [
        ("{name: a, agent: {role: reader}}", Severity::Missing),
        ("{name: a, agent: {role: judge}}, {name: b, TASK, with: {x: nodes.a.outputs.new}}", Severity::Missing),
        ("{name: a, TASK}, {name: b, TASK, with: {x: nodes.a.outputs.new}}", Severity::Error),
    ] {
        let found = check_workflow("main", &library(&format!("nodes: [{nodes}]")), &Limits::default());
        assert_eq!(found.iter().map(|it| it.severity).collect::<Vec<_>>(), [severity], "{nodes}");
    }
}

#[test]
fn a_plan_changes_only_with_what_it_reaches() {
    let mut library = library("nodes: [{name: a, agent: {role: writer}}]");
    let digest = |library: &_| Plan::compile(&Reference::Workflow("main".into()), library).unwrap().digest();
    let before = digest(&library);
    library.roles.remove("judge");
    assert_eq!(digest(&library), before);
    library.roles.get_mut("writer").unwrap().mission = None;
    assert_ne!(digest(&library), before);
}

#[test]
fn tells_of_work_or_rights_that_would_go_where_they_are_not_meant_to() {
    table(
        r"
        mode: Branch, repository: /repo | subworkflow: {workflow: checks} => sees none of this workflow's commits
        mode: Branch, repository: /other | subworkflow: {workflow: checks} =>
        repository: /repo | subworkflow: {workflow: checks} =>
        repository: /repo | effect: {push: {branch: b}} => publishes `ref` as it is
        mode: ReadOnly, repository: /repo | effect: {push: {branch: b}} =>
        mode: Branch, repository: /repo | task: {command: [x]}}, {name: b, effect: {push: {branch: b}} => no node here may write
        mode: Branch, repository: /repo | task: {command: [x], permissions: {git: {scope: Write}}}}, {name: b, effect: {push: {branch: b}} =>
        repository: /repo | program: {version: '1', command: [x], outputSchema: {requierd: [a]}} => JSON Schema has no such keyword
        repository: /repo | task: {command: [x], permissions: {git: {paths: {allow: [src, '!src/gen']}}}} => is not negated
        repository: /repo | agent: {role: reckless} => no skill may add tools, servers or hosts",
        |row| {
            let (workspace, node) = row.split_once(" | ").unwrap();
            findings(&format!("{{workspace: {{{workspace}}}, nodes: [{{name: a, {node}}}]}}"))
        },
    );
}
