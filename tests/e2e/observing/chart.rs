//! What the chart gives Prometheus and Grafana. The test cluster has neither, so `promtool` reads it.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{Process, Project, ROOT};

fn rendered(project: &Project, kind: &str) -> Value {
    let values = "monitoring.serviceMonitor=true,monitoring.alerts=true,monitoring.grafanaDashboard=true,\
        monitoring.labels.release=watcher,monitoring.runbook=https://example.com/operations";
    let words =
        format!("template remit charts/remit -n {} -s templates/monitoring.yaml --set {values}", project.namespace);
    let all = project.admin.helm(&words).ok();
    let document = all.split("\n---\n").find(|it| it.contains(&format!("\nkind: {kind}\n"))).unwrap();
    serde_saphyr::from_str(document).unwrap()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Those of the alerts and of the dashboard, whose variables are filled in.
pub fn queries(project: &Project) -> Vec<String> {
    let (rules, map) = (rendered(project, "PrometheusRule"), rendered(project, "ConfigMap"));
    let dashboard: Value = serde_json::from_str(map["data"]["remit.json"].as_str().unwrap()).unwrap();
    let targets = items(&dashboard["panels"]).flat_map(|panel| items(&panel["targets"]));
    let queries = targets.chain(items(&rules["spec"]["groups"][0]["rules"])).map(|it| it["expr"].as_str().unwrap());
    queries.map(|query| query.replace("$__rate_interval", "2m").replace("$__range", "1d")).collect()
}

#[test]
#[ignore = "needs the test cluster"]
fn every_query_parses_and_every_alert_has_its_job_and_its_page() {
    let (project, folder) = (Project::new(), tempfile::tempdir().unwrap());
    let mut rules = rendered(&project, "PrometheusRule");
    assert_eq!(rules["metadata"]["labels"]["release"], "watcher");

    let monitor = rendered(&project, "ServiceMonitor");
    let job = &monitor["spec"]["endpoints"][0]["relabelings"][0]["replacement"];
    let manual = fs::read_to_string(format!("{ROOT}/docs/operations.md")).unwrap();
    for rule in items(&rules["spec"]["groups"][0]["rules"]) {
        let (alert, query) = (rule["alert"].as_str().unwrap(), rule["expr"].as_str().unwrap());
        assert_eq!(query.matches(&format!("{{job={job}")).count(), query.matches("remit_").count(), "{query}");
        let page = format!("https://example.com/operations#{}", alert.to_lowercase());
        assert_eq!(rule["annotations"]["runbook_url"], page);
        assert!(manual.contains(&format!("\n### {alert}\n")), "the manual has no section on {alert}");
    }

    let queries = queries(&project).into_iter().enumerate();
    let recorded: Vec<_> = queries.map(|(index, it)| json!({"record": format!("query_{index}"), "expr": it})).collect();
    rules["spec"]["groups"].as_array_mut().unwrap().push(json!({"name": "queries", "rules": recorded}));
    let (file, mut promtool) = (folder.path().join("rules.json"), Command::new("promtool"));
    fs::write(&file, rules["spec"].to_string()).unwrap();
    promtool.args(["check", "rules"]).arg(file);
    Process::start(promtool, "").finish().ok();
}

#[test]
#[ignore = "needs the test cluster"]
fn the_monitor_finds_a_service_that_finds_the_operator() {
    let project = Project::new();
    let monitor = rendered(&project, "ServiceMonitor");
    let service = project.admin.create(&rendered(&project, "Service")).json();
    let found_by = |labels: &Value| {
        let pairs = labels.as_object().unwrap().iter().map(|(key, value)| format!("{key}={}", value.as_str().unwrap()));
        pairs.collect::<Vec<_>>().join(",")
    };
    let services = project.admin.get(&format!("services -l {}", found_by(&monitor["spec"]["selector"]["matchLabels"])));
    let port = &services["items"][0]["spec"]["ports"][0];
    assert_eq!(port["name"], monitor["spec"]["endpoints"][0]["port"]);

    let pods = project.admin.get(&format!("pods -n remit-system -l {}", found_by(&service["spec"]["selector"])));
    assert!(items(&pods["items"][0]["spec"]["containers"][0]["ports"]).any(|it| it["name"] == port["targetPort"]));
}
