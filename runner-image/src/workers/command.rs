//! Runs a program.

use std::{io, os::unix::process::ExitStatusExt as _, sync::Arc};

use remit_api::{
    Failure, FailureClass,
    protocol::{CommandWork, LogKind, Spend},
};
use remit_engine::prompt::quote_input;
use rustix::process::Signal;
use serde_json::Value;

use crate::{
    Gateway,
    artifacts::inputs,
    job::{Job, OrEnvironment as _},
    policy::{Command, Reach, Sandbox},
    process::{Exit, Process},
};

const INPUT_FILE: &str = "input.json";
const PROMPT_FILE: &str = "prompt.md";

pub async fn run(job: &Arc<Job>, work: &CommandWork, gateway: &impl Gateway, spend: &mut Spend) -> Result<(), Failure> {
    let Some((program, arguments)) = work.command.split_first() else {
        return Err(Failure::new(FailureClass::Logic, "the command is empty"));
    };
    let input = job.until_halted(inputs::with_paths(job, gateway)).await?;
    let readable = [INPUT_FILE, PROMPT_FILE].map(|name| job.folder.join(name)).into();
    let sandbox = Sandbox::open(job, Reach { readable, ..Reach::default() }).await?;
    let mut command = sandbox.command(program);
    command.args(arguments).envs(job.secrets.variables(&work.env));
    hand_over(&mut command, job, &input).await.or_environment("write the command's input")?;

    let process = Process::spawn(job, &command).await;
    if process.is_ok() || job.halt.is_cancelled() {
        // A program that has run may have called a model by itself, and nobody knows at what cost.
        *spend = Spend::default();
    }
    let exit = process?.wait(job, [LogKind::Stdout, LogKind::Stderr]).await;
    judge(work, &exit?)
}

/// Tells the program what it is given, and where its outputs go.
async fn hand_over(command: &mut Command, job: &Job, input: &Value) -> io::Result<()> {
    let assignment = &job.assignment;
    let input_file = job.folder.join(INPUT_FILE);
    tokio::fs::write(&input_file, input.to_string()).await?;
    command
        .env("REMIT_INPUT", input_file)
        .env("REMIT_OUTPUT", job.output_folder())
        .env("REMIT_SCRATCH", job.scratch_folder())
        .env("REMIT_ATTEMPT", assignment.attempt.number.to_string())
        .env("REMIT_IDEMPOTENCY_KEY", &assignment.idempotency_key)
        .env_remove("REMIT_PROMPT")
        .env_remove("REMIT_WORKSPACE");
    if let Some(prompt) = &assignment.prompt {
        let prompt_file = job.folder.join(PROMPT_FILE);
        tokio::fs::write(&prompt_file, format!("{}\n\n{}", prompt.trim_end(), quote_input(input))).await?;
        command.env("REMIT_PROMPT", prompt_file);
    }
    if assignment.checkout.is_some() {
        command.env("REMIT_WORKSPACE", job.workspace());
    }
    Ok(())
}

fn judge(work: &CommandWork, Exit { status, stderr }: &Exit) -> Result<(), Failure> {
    let (class, ending) = match (status.code(), status.signal().unwrap_or_default()) {
        (Some(0), _) => return Ok(()),
        (Some(code), _) => {
            let mapped = work.exit_codes.iter().find(|exit| i32::from(exit.code) == code);
            (mapped.map_or(FailureClass::Logic, |exit| exit.class), format!("exited with code {code}"))
        }
        (None, signal) => {
            // These come from outside, as when memory runs out. Any other is a crash.
            let outside = [Signal::KILL, Signal::TERM].map(Signal::as_raw).contains(&signal);
            (if outside { FailureClass::Environment } else { FailureClass::Logic }, format!("died of signal {signal}"))
        }
    };
    let colon = if stderr.is_empty() { "" } else { ": " };
    Err(Failure::new(class, format!("the command {ending}{colon}{stderr}")))
}
