//! The ways in which a person, or their terminal, ends a command.

use std::{
    future::pending,
    io::{self, IsTerminal},
};

use tokio::signal::unix::{Signal, SignalKind, signal};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interruption {
    /// Ctrl-C, or `kill`.
    Stop,
    /// The terminal has gone.
    HangUp,
}

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    hang_up: Option<Signal>,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            // Listening with no terminal would undo `nohup`.
            hang_up: io::stderr().is_terminal().then(|| signal(SignalKind::hangup())).transpose()?,
        })
    }

    pub async fn next(&mut self) -> Interruption {
        let hang_up = async {
            match &mut self.hang_up {
                Some(signal) => signal.recv().await,
                None => pending().await,
            }
        };
        tokio::select! {
            _ = self.interrupt.recv() => Interruption::Stop,
            _ = self.terminate.recv() => Interruption::Stop,
            _ = hang_up => Interruption::HangUp,
        }
    }
}
