//! The local runs that the dashboard has set going, which it drives for as long as it is open.

use anyhow::Result;
use remit_api::WorkflowRun;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    local::{self, Home, Request, Session},
    site::POLL,
    ui, waits,
};

#[derive(Clone, Default)]
pub struct Driving {
    tasks: TaskTracker,
    stop: CancellationToken,
}

impl Driving {
    /// Gives the run as it is now.
    pub fn adopt(&self, session: Session) -> WorkflowRun {
        let (run, stop) = (session.changes().borrow().clone(), self.stop.clone());
        self.tasks.spawn(async move {
            if let Some(Err(error)) = stop.run_until_cancelled(attend(&session)).await {
                ui::note(ui::plain(&format!("warning: a run has stopped: {error:#}")));
            }
            session.close().await;
        });
        run
    }

    /// Carries out a request and then, if the run is to go on and nobody else drives it, drives it.
    ///
    /// It has a task of its own, since a browser that leaves must not stop it halfway.
    pub async fn ask(&self, home: Home, name: String, request: Request) -> Result<()> {
        let driving = self.clone();
        let work = async move {
            let folder = home.folder(&name)?;
            let goes_on = match request {
                Request::Decide { .. } => !folder.read()?.spec.suspend,
                Request::Resume => true,
                Request::Suspend | Request::Cancel => false,
            };
            local::send(&home, &name, &request).await?;
            if goes_on
                && let Some(lock) = folder.try_lock()?
                && !waits::phase(&folder.read()?).is_finished()
            {
                driving.adopt(Session::resume(&home, lock).await?);
            }
            Ok(())
        };
        self.tasks.spawn(work).await?
    }

    /// Stops every worker. `remit resume` goes on from there.
    pub async fn close(&self) {
        self.stop.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// It stays while the run waits for people, since a gate's deadline may pass meanwhile.
async fn attend(session: &Session) -> Result<()> {
    let (mut changes, mut inbox) = (session.changes(), tokio::time::interval(POLL));
    while !waits::phase(&changes.borrow_and_update()).is_finished() {
        tokio::select! {
            open = changes.changed() => open?,
            _ = inbox.tick() => session.serve_inbox().await?,
        }
    }
    Ok(())
}
