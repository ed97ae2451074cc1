//! Many mixed runs on two replicas, under every kind of fault, and then an audit. `tests/soak` runs the full form.

mod aftermath;
mod audit;
mod bucket;
mod clerk;
mod doctored;
mod ledger;
mod plan;
mod shapes;
mod storm;

use std::{
    collections::{BTreeMap, BTreeSet},
    env, thread,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use remit_api::Phase;
use remit_tests::model::{Manner, Reply, Request};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use self::{audit::Evidence, clerk::Clerk, ledger::Ledger, plan::Wave};
use crate::{
    machines::machine::Machine,
    support::{Project, model, operator},
};

/// The attempts that the pool takes at once.
const CAPACITY: usize = 4;
/// The same for each machine: enough for its daemon to keep several claims open.
const MACHINE_CAPACITY: usize = 8;
/// The longest that any one wait takes. After one that is in vain, no more runs are submitted.
const PATIENCE: Duration = Duration::from_mins(3);
/// Far more eager than the manual allows, so that sweeps meet runs at every stage.
const SWEEPS: &str = "retention.sweep.every=10s,retention.sweep.grace=1s";
const MAX_BREACHES_SHOWN: usize = 20;

struct Soak<'s> {
    project: &'s Project,
    ledger: &'s Ledger,
    clerk: &'s Clerk<'s>,
    machines: BTreeMap<String, Machine>,
    /// The pods and machines that have had a mishap.
    victims: BTreeSet<String>,
    /// When it began, in UTC.
    day: String,
}

#[test]
#[ignore = "needs the test cluster"]
fn mixed_runs_keep_every_promise_under_every_fault() {
    let setting = |name, default| env::var(name).map_or(default, |text| text.parse().expect(name));
    let (seed, runs) = (setting("REMIT_SOAK_SEED", 0), setting("REMIT_SOAK_RUNS", 60));
    let waves = plan::waves(seed, runs.try_into().unwrap());

    let project = Project::alone();
    // Never reached, but only a namespace with a ceiling has its spend recorded.
    let ceiling = format!("tenants.namespaces.{}.maxDailyCostUsd=1000", project.namespace);
    let options = format!("--s3 --set operator.replicas=2,{SWEEPS} --set-string {ceiling}");
    let (start, release) = (Instant::now(), operator::release(&project, &options));
    let (ledger, clerk) = (Ledger::start(), Clerk::new(&project));
    let (server, endpoint) = model([Reply::json(&json!({"thought": "So it is."})).with(Manner::Verbose).forever()]);
    let mut soak = Soak::new(&project, &ledger, &clerk, &endpoint);

    let stop = CancellationToken::new();
    let evidence = thread::scope(|scope| {
        let _stop = stop.clone().drop_guard();
        scope.spawn(|| clerk.watch(&stop));
        scope.spawn(|| clerk.work(&stop));
        soak.run(&waves, || server.requests())
    });

    let breaches = evidence.breaches();
    println!("seed {seed}, {:.0?}\n{}", start.elapsed(), summary(&evidence));
    if !breaches.is_empty() {
        soak.explain(&breaches[..breaches.len().min(MAX_BREACHES_SHOWN)]);
    }
    // A project that is dropped by a panic prints all of its runs.
    drop(soak);
    drop((clerk, release));
    drop(project);
    assert!(breaches.is_empty(), "{} breaches; `tests/soak {seed} {runs}` plays the same plan", breaches.len());
}

impl<'s> Soak<'s> {
    fn new(project: &'s Project, ledger: &'s Ledger, clerk: &'s Clerk, endpoint: &str) -> Self {
        let pool = json!({"pool": {"minIdle": CAPACITY, "maxPods": CAPACITY, "reuse": true}});
        project.admin.apply(&project.manifest("RunnerBinding", "warm", &pool.to_string())).ok();
        shapes::define(project, &ledger.address, endpoint);
        let machines = ["left", "right"].map(|name| {
            let machine = Machine::serving(project, name);
            let mut policy = machine.scripts(project);
            (policy["capacity"], policy["effects"], policy["roles"]) =
                (json!(MACHINE_CAPACITY), json!(true), json!(["*"]));
            policy["workers"] = json!(["command", "model"]);
            policy["hosts"] = json!([ledger.address, endpoint.split('/').nth(2)]);
            machine.leave_on_desk("name", name);
            machine.allow(&policy);
            (name.to_owned(), machine)
        });
        let day = Timestamp::now().strftime("%F").to_string();
        Self { project, ledger, clerk, machines: machines.into(), victims: BTreeSet::new(), day }
    }

    fn run(&mut self, waves: &[Wave], requests: impl Fn() -> Vec<Request>) -> Evidence {
        let (start, mut struck) = (Instant::now(), Vec::new());
        // The next wave comes while some of the last are still under way.
        let backlog = waves[0].orders().count();
        for wave in waves {
            let Some(faults) = self.weather(wave) else { break };
            println!("{:>4} s  {faults:?}", start.elapsed().as_secs());
            let is_whole = faults.len() == wave.faults().count();
            struck.extend(faults);
            if !(is_whole && waited(|| self.clerk.unfinished() <= backlog)) {
                break;
            }
        }
        let leftovers = if waited(|| self.clerk.unfinished() == 0) { self.leftovers() } else { Vec::new() };
        Evidence {
            planned: waves.iter().flat_map(Wave::faults).collect(),
            struck,
            leftovers,
            ..self.evidence(waves, &requests())
        }
    }

    fn machine(&mut self, name: &str) -> &mut Machine {
        self.machines.get_mut(name).unwrap()
    }

    /// Prints the breaches, with all that is known of the first one's run.
    fn explain(&self, breaches: &[String]) {
        let run = breaches[0].split(':').next().unwrap();
        println!("--- {run}\n{}\n{:#?}", json!(self.clerk.status(run)), self.ledger.visits_by(run));
        let operators = operator::replicas().into_iter().map(|replica| (replica.log(), replica.name));
        for (log, name) in operators.chain(self.machines.iter().map(|(name, machine)| (machine.log(), name.clone()))) {
            let is_of_note = |line: &&str| line.contains(run) || line.contains("ERROR") || line.contains("panicked");
            println!("--- {name}\n{}", log.lines().filter(is_of_note).collect::<Vec<_>>().join("\n"));
        }
        println!("--- breaches\n{}", breaches.join("\n"));
    }
}

fn summary(evidence: &Evidence) -> String {
    let Evidence { orders, histories, visits, answers, acknowledged, receipts, struck, .. } = evidence;
    let [succeeded, failed, cancelled] =
        [Phase::Succeeded, Phase::Failed, Phase::Cancelled].map(|it| evidence.count(it));
    let recoveries: u64 = histories.values().filter_map(|it| Some(it.last()?.usage.as_ref()?.recoveries)).sum();
    let (executions, repeated) = (visits.len() + answers.len(), evidence.repeated_effects());
    [
        format!("{} runs: {succeeded} succeeded, {failed} failed, {cancelled} cancelled", orders.len()),
        format!(
            "{} faults struck; {executions} executions, {recoveries} retries, {repeated} repeated effects",
            struck.len()
        ),
        format!("{} receipts in the store, {} acknowledged to daemons", receipts.len(), acknowledged.len()),
        format!("{} final records; ${} spent today", evidence.recorded.len(), evidence.spent.unwrap_or_default()),
    ]
    .join("\n")
}

/// Whether it came to hold. Unlike `eventually`, this lets the audit say what went wrong.
fn waited(mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(500));
    }
    true
}
