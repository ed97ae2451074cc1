//! What is looked at once the faults are over.

use std::collections::BTreeSet;

use remit_api::{Digest, Usd, receipt::Statement, signing::Signed};
use remit_tests::model::{CACHED_TOKENS, INPUT_TOKENS, Request};
use serde_json::Value;

use super::{
    CAPACITY, MACHINE_CAPACITY, Soak,
    audit::{Attempt, Evidence},
    bucket,
    plan::{Order, PREFIX, Wave},
    shapes::{Place, Shape},
    waited,
};
use crate::{machines::machine::Machine, retention::public_key, support::operator};

impl Soak<'_> {
    /// Each slot must take work again, all at once, and then nothing may be left.
    pub(super) fn leftovers(&self) -> Vec<String> {
        let places =
            self.machines.iter().flat_map(|_| [Place::Machine; MACHINE_CAPACITY]).chain([Place::Pool; CAPACITY]);
        let probes = places.map(|place| (Shape::Chain, place)).chain([(Shape::Model, Place::Pool)]);
        let order = |(number, (shape, place))| Order { name: format!("{PREFIX}slot-{number}"), shape, place };
        let probes: Vec<_> = probes.enumerate().map(order).collect();
        let names = || probes.iter().filter(|it| it.shape == Shape::Chain).map(|it| it.name.as_str());
        names().for_each(|name| self.ledger.hold(name));
        self.clerk.order(&probes);
        let has_all_slots = waited(|| names().all(|name| !self.ledger.visits_by(name).is_empty()));
        names().for_each(|name| self.ledger.release(name));

        waited(|| self.clerk.unfinished() == 0 && self.remains().is_empty());
        let slot = (!has_all_slots).then(|| "a slot of the pool or of a machine".to_owned());
        self.remains().into_iter().chain(slot).collect()
    }

    fn remains(&self) -> Vec<String> {
        let objects = self.project.admin.get("pods,runnerbindings");
        let (pods, bindings): (Vec<_>, _) =
            objects["items"].as_array().unwrap().iter().partition(|it| it["kind"] == "Pod");
        let (warm, own): (Vec<_>, _) =
            pods.into_iter().partition(|it| it["metadata"]["labels"]["remit.dev/pool"] == "warm");
        let name = |object: &Value| object["metadata"]["name"].as_str().unwrap().to_owned();

        let mut remains: Vec<_> = own.into_iter().map(|pod| format!("the pod {}", name(pod))).collect();
        for binding in bindings {
            let (name, status) = (name(binding), &binding["status"]);
            remains.extend(status.get("claims").map(|claims| format!("claims of {name}: {claims}")));
            let is_idle = |counts: &&Value| counts["idle"] == warm.len() && warm.len() <= CAPACITY;
            let counts = status.get("pods").filter(|counts| !is_idle(counts));
            remains.extend(counts.map(|counts| format!("{} pods of a pool that counts {counts}", warm.len())));
        }
        let reserved = Self::spend()["namespaces"][&self.project.namespace]["reserved"].take();
        remains.extend(reserved.as_object().into_iter().flatten().map(|(id, _)| format!("the reservation of {id}")));
        let holders = self.machines.iter().filter(|(_, machine)| machine.held_attempts() > 0);
        remains.into_iter().chain(holders.map(|(name, _)| format!("an attempt on the disk of {name}"))).collect()
    }

    /// The operator's record of what each namespace has spent today.
    fn spend() -> Value {
        let page = operator::administrator().get("configmap/remit-spend");
        serde_json::from_str(page["data"]["ledger.json"].as_str().unwrap_or("null")).unwrap()
    }

    /// Whether an object that nothing needs goes to the trash, and then for good. After that the store stands still.
    fn is_swept(&self) -> bool {
        let (namespace, stray) = (&self.project.namespace, format!("artifacts/{}", Digest::of(b"stray").hex()));
        bucket::put_empty(namespace, &stray);
        waited(|| [stray.as_str(), "trash/"].iter().all(|start| bucket::keys(namespace, start).is_empty()))
    }

    /// What `remit verify` finds wrong with the runs that the faults were aimed at.
    fn findings(&self, waves: &[Wave]) -> Vec<String> {
        let key = public_key(self.project);
        let finding = |Order { name, .. }: &Order| {
            let outcome = self.project.admin.remit(&["verify", name, "--public-key", &key]);
            (outcome.code != Some(0)).then(|| format!("{name}: does not verify: {}{}", outcome.stdout, outcome.stderr))
        };
        waves.iter().flat_map(|wave| [&wave.victim, &wave.reporter]).filter_map(finding).collect()
    }

    fn recorded(&self) -> BTreeSet<String> {
        let keys = bucket::keys(&self.project.namespace, "records/");
        keys.iter().filter_map(|key| Some(key.strip_suffix(".final")?.rsplit('/').nth(1)?.to_owned())).collect()
    }

    /// All but what is known of faults and leftovers.
    pub(super) fn evidence(&self, waves: &[Wave], requests: &[Request]) -> Evidence {
        let (is_swept, mut page) = (self.is_swept(), Self::spend());
        let spent = page["namespaces"][&self.project.namespace]["spent"].take();
        let read = |name| bucket::shelf(&self.project.namespace, name);
        let logs: String = self.machines.values().map(Machine::log).collect();
        Evidence {
            orders: self.clerk.orders.lock().unwrap().clone(),
            histories: self.clerk.histories.lock().unwrap().clone(),
            visits: self.ledger.visits(),
            answers: requests.iter().map(answer_to).collect(),
            acknowledged: logs
                .lines()
                .filter(|line| line.ends_with("the result is committed"))
                .map(attempt_in)
                .collect(),
            receipts: read("receipts").into_iter().map(|(digest, bytes)| (digest, claim_in(&bytes))).collect(),
            artifacts: read("artifacts").into_keys().collect(),
            is_swept,
            recorded: self.recorded(),
            findings: self.findings(waves),
            spent: (page["day"] == self.day).then(|| serde_json::from_value(spent).unwrap_or_default()),
            victims: self.victims.clone(),
            ..Evidence::default()
        }
    }
}

/// The run that asked, and the cost of an answer of full length, at the prices in `values.yaml`.
fn answer_to(request: &Request) -> (String, Usd) {
    let input = request.messages().concat();
    let run = input[input.find(PREFIX).unwrap()..].split('"').next().unwrap();
    (run.to_owned(), Usd::from_micros(INPUT_TOKENS + CACHED_TOKENS + 100 * request.max_tokens().unwrap()))
}

/// A daemon's line has `attempt{run="NAME" node=PATH number=1}`.
fn attempt_in(line: &str) -> Attempt {
    let field = |name| line.split([' ', '{', '}']).find_map(|word| word.strip_prefix(name)).unwrap().trim_matches('"');
    Attempt { run: field("run=").into(), node: field("node=").into(), number: field("number=").parse().unwrap() }
}

fn claim_in(receipt: &[u8]) -> (Attempt, bool) {
    let signed: Signed = serde_json::from_slice(receipt).unwrap();
    let receipt = signed.unverified::<Statement>().unwrap().into_receipt().unwrap();
    let attempt = receipt.attempt;
    (
        Attempt { run: attempt.run.name, node: attempt.node.to_string(), number: attempt.number },
        receipt.failure.is_none(),
    )
}
