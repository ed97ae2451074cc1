//! Strikes, and mends. A fault counts only if it is seen to have had its effect.

use std::{thread, time::Duration};

use remit_api::Phase;
use serde_json::Value;

use super::{
    Soak, bucket,
    plan::{Fault, Mishap, Outage, Wave},
    waited,
};
use crate::support::operator;

/// Long enough for requests to fail, and be tried again.
const DOWN_FOR: Duration = Duration::from_secs(3);

impl Soak<'_> {
    /// Gives the faults that struck, or nothing if its runs never got to work.
    pub(super) fn weather(&mut self, wave: &Wave) -> Option<Vec<Fault>> {
        let (ledger, victim, reporter) = (self.ledger, &wave.victim.name, &wave.reporter.name);
        ledger.hold(victim);
        ledger.hold(reporter);
        self.clerk.order(wave.orders());
        waited(|| [victim, reporter].iter().all(|run| !ledger.visits_by(run).is_empty())).then_some(())?;
        thread::sleep(wave.delay);

        let executor = ledger.visits_by(victim).remove(0).executor.unwrap();
        self.victims.insert(executor.clone());
        let delete = |options| self.project.admin.kubectl(&format!("delete pod {executor} {options}")).code == Some(0);
        let mut has_struck = match wave.mishap {
            Mishap::ForcePod | Mishap::ForcePoolPod => delete("--force --grace-period 0"),
            Mishap::DeletePoolPod => delete("--wait=false"),
            Mishap::KillRunner => {
                self.machine(&executor).kill();
                true
            }
            Mishap::CutLink | Mishap::Partition => {
                let machine = self.machine(&executor);
                machine.cut_link();
                machine.shell(&format!("curl -s --max-time 0.3 http://{}", ledger.address)).code != Some(0)
            }
        };
        let outage = wave.outage.filter(|outage| self.suffer(*outage, reporter));
        ledger.release(reporter);

        let has_moved = || waited(|| ledger.visits_by(victim).len() > 1);
        match wave.mishap {
            Mishap::CutLink => self.machine(&executor).mend_link(),
            Mishap::Partition => {
                has_struck &= has_moved();
                self.machine(&executor).mend_link();
            }
            Mishap::KillRunner => {
                let project = self.project;
                self.machine(&executor).start(project, &executor);
                has_struck &= has_moved();
            }
            _ => has_struck &= has_moved(),
        }
        ledger.release(victim);
        Some(outage.map(Fault::Outage).into_iter().chain(has_struck.then_some(Fault::Mishap(wave.mishap))).collect())
    }

    /// The reporter's result comes at the worst moment. This returns once both replicas serve again.
    fn suffer(&self, outage: Outage, reporter: &str) -> bool {
        let (project, leader, before) = (self.project, operator::leader(), self.tenure());
        let is_replaced = || {
            self.ledger.release(reporter);
            waited(|| self.tenure().is_some_and(|now| Some(now) != before))
        };
        let is_down = |answers: &dyn Fn() -> bool| {
            self.ledger.release(reporter);
            thread::sleep(DOWN_FOR);
            !answers() && self.clerk.status(reporter).is_some_and(|status| status.phase != Phase::Succeeded)
        };
        let has_struck = match outage {
            Outage::KillLeader => {
                leader.kill();
                is_replaced()
            }
            Outage::PauseLeader => {
                let _pause = leader.pause();
                is_replaced()
            }
            Outage::StopLeader => {
                leader.stop();
                is_replaced()
            }
            Outage::RestartApiServer => {
                let _stopped = operator::stop_api(project);
                is_down(&|| project.admin.kubectl("get --raw /livez").code == Some(0))
            }
            Outage::StopStore => {
                let _stopped = operator::stop_store(project);
                is_down(&bucket::answers)
            }
        };
        waited(|| self.has_two_replicas()) && has_struck
    }

    /// Who leads, and since when.
    fn tenure(&self) -> Option<(String, String)> {
        let lease = self.read("lease/remit")?;
        let field = |name| lease["spec"][name].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        field("holderIdentity").zip(field("acquireTime"))
    }

    /// One that has ended several times is replaced, since the kubelet would wait longer each time.
    fn has_two_replicas(&self) -> bool {
        let Some(pods) = self.read("pods") else { return false };
        let pods =
            pods["items"].as_array().unwrap().iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        let is_ready = |pod: &&Value| {
            let container = &pod["status"]["containerStatuses"][0];
            if container["state"]["waiting"]["reason"] == "CrashLoopBackOff" {
                let name = pod["metadata"]["name"].as_str().unwrap();
                drop(self.project.admin.kubectl(&format!("delete pod {name} --namespace remit-system --wait=false")));
            }
            container["ready"] == true
        };
        pods.filter(is_ready).count() == 2
    }

    fn read(&self, what: &str) -> Option<Value> {
        serde_json::from_str(
            &self.project.admin.kubectl(&format!("get {what} --namespace remit-system -o json")).stdout,
        )
        .ok()
    }
}
