//! Remit's Kubernetes operator: the driver, hosted on a cluster.
//!
//! ```text
//! API server ─ reviews ─▶ admission ───┐             ┌─▶ cluster   status, Events, watched objects
//!            ─ watches ─▶ controllers ─┼─▶ Driver ───┤
//! runners, the CLI ─────▶ gateway ─────┤             └─▶ broker    attempts, to pods, pools and machines
//! events, the clock ────▶ triggers ────┘
//! ```

mod admin;
mod admission;
mod backoff;
mod broker;
mod cluster;
mod config;
mod connections;
mod controllers;
mod crds;
mod dashboard;
#[cfg(test)]
mod fixture;
mod gateway;
mod identity;
mod leader;
mod lock;
mod metrics;
mod notify;
mod pods;
mod pools;
mod ports;
mod retention;
mod rights;
mod secrets;
mod serve;
mod storage;
mod telemetry;
mod tenancy;
mod triggers;

use std::{
    io::{self, Write as _},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;
use clap::Parser;

/// Expressions and schemas are compiled recursively, to a bounded depth that tokio's 2 MiB may not hold.
const STACK_BYTES: usize = 16 << 20;

type Driver = remit_driver::Driver<cluster::Cluster>;

/// Runs Remit's workflows on a Kubernetes cluster.
#[derive(Parser)]
#[command(name = "remit-operator", version)]
enum Command {
    /// Run the controllers, the admission webhooks and the gateway.
    Serve {
        /// The settings, as the chart writes them.
        #[arg(long, value_name = "FILE")]
        config: PathBuf,
    },
    /// Serve the dashboard, with sign-in by OpenID Connect.
    Dashboard {
        /// The settings, as the chart writes them.
        #[arg(long, value_name = "FILE")]
        config: PathBuf,
    },
    /// Print the OpenAPI description of the dashboard's API.
    Openapi,
    /// Write the CustomResourceDefinitions, one file each.
    Crds {
        /// The folder to write to.
        dir: PathBuf,
    },
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("remit-operator: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<()> {
    choose_cryptography();
    match command {
        Command::Crds { dir } => crds::write(&dir),
        Command::Serve { config } => {
            let config: config::Config = config::read(&config)?;
            telemetry::logs::start(config.telemetry.log_format)?;
            runtime()?.block_on(serve::serve(config))
        }
        Command::Dashboard { config } => {
            let config: dashboard::Config = config::read(&config)?;
            telemetry::logs::start(config.log_format)?;
            runtime()?.block_on(dashboard::serve(config))
        }
        Command::Openapi => Ok(writeln!(io::stdout(), "{:#}", remit_ui::openapi())?),
    }
}

fn choose_cryptography() {
    #[expect(deprecated, reason = "ring, the workspace's one provider, has no post-quantum key exchange")]
    rustls::crypto::ring::default_provider().install_default().ok();
}

fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()
}
