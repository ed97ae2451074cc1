//! Checks that an expression reads only what will be there.

use remit_api::clip;
use serde_json::Value;

use super::{Bench, MAX_ERRORS};
use crate::{
    diagnostic::{Field, did_you_mean},
    expr::Demand,
    run::variables::{ITERATION, NODE, REVISION, RUN},
    value::is_name,
};

const EVERYWHERE: [&str; 4] = ["input", "nodes", "revision", "run"];

pub fn check(bench: &mut Bench, extra: &[&str], at: &Field, source: &str, demand: &Demand) {
    for (variable, demand) in demand.fields().filter(|(variable, _)| !extra.contains(variable)) {
        let checked = match (variable, bench.position.scope) {
            ("input", _) => input(bench, at, demand),
            ("run", _) => known_fields("run", demand, RUN),
            ("revision", _) => known_fields("revision", demand, REVISION),
            ("nodes", _) => demand.fields().try_for_each(|(name, demand)| {
                node(bench, at, &format!("nodes.{name}"), earlier_node(bench, name)?, demand)
            }),
            ("call", _) if bench.is_in_program() => Ok(()),
            ("iteration", _) if bench.is_in_program() => {
                Err("iteration is not there inside a program; read the call's input as `call`".to_owned())
            }
            ("iteration", Some(scope)) => iteration(bench, at, "iteration", scope, demand),
            ("loops", Some(scope)) => demand.fields().try_for_each(|(name, it)| outer_loop(bench, at, scope, name, it)),
            ("iteration" | "loops", None) => Err(format!("{variable} is only there inside a loop")),
            _ => Err(unknown_variable(bench, extra, variable, source)),
        };
        if let Err(cause) = checked {
            // `nodes.a-b` is a subtraction, with two unknown names and one cause.
            let cause = dashed_name(bench, source).unwrap_or(cause);
            return bench.findings().error(at, cause);
        }
    }
}

pub fn earlier_node(bench: &Bench, name: &str) -> Result<usize, String> {
    let topology = bench.topology;
    let id = topology.find(name)?;
    if topology.visible(bench.position).any(|visible| visible == id) {
        return Ok(id);
    }
    let is_around =
        |parent: &usize| bench.position.scope.is_some_and(|it| topology.lineage(it).any(|id| id == *parent));
    Err(match topology.parent(id).filter(|parent| !is_around(parent)) {
        Some(parent) if bench.workflow.nodes[parent].program.is_some() => {
            format!(
                "{name:?} is inside the program {:?}, which alone sees its results",
                bench.workflow.nodes[parent].name
            )
        }
        Some(parent) => {
            let outer = &bench.workflow.nodes[parent].name;
            format!("{name:?} is inside the loop {outer:?}; after it, read nodes.{outer}.results or nodes.{outer}.last")
        }
        None if bench.is_in_program() && topology.parent(id) == bench.position.scope => {
            format!("{name:?} is called by the same program; have the program hand its result on")
        }
        None => format!("{name:?} does not come before this node, so it may not have run; add it to `needs`"),
    })
}

pub fn known_fields(of: &str, demand: &Demand, known: &[&str]) -> Result<(), String> {
    let Some((field, _)) = demand.fields().find(|(field, _)| !known.contains(field)) else { return Ok(()) };
    let has = if known.is_empty() { "nothing".to_owned() } else { known.join(", ") };
    Err(format!("{of} has no {field:?} (it has {has}){}", did_you_mean(field, known.iter().copied())))
}

/// Checks what is read of the node `id`, which the expression calls `of`.
fn node(bench: &mut Bench, at: &Field, of: &str, id: usize, demand: &Demand) -> Result<(), String> {
    let Some(node) = &bench.built[id] else { return Ok(()) };
    known_fields(of, demand, &[NODE, node.kind.behaviour().extra_fields()].concat())?;
    for (field, demand) in demand.fields() {
        let of = format!("{of}.{field}");
        match (field, node.kind.behaviour().output_names()) {
            ("outputs", Some(outputs)) => match known_fields(&of, demand, &outputs) {
                Err(cause) if node.kind.is_defined_elsewhere() => bench.findings().expect_of_other(false, at, cause),
                checked => checked?,
            },
            ("failure", _) => known_fields(&of, demand, &["class", "message"])?,
            ("last", _) => body(bench, at, &of, id, demand)?,
            ("results", _) => {
                demand.of(Demand::EACH).map_or(Ok(()), |each| body(bench, at, &format!("{of}[]"), id, each))?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Checks what is read of one iteration of the loop `id`.
fn body(bench: &mut Bench, at: &Field, of: &str, id: usize, demand: &Demand) -> Result<(), String> {
    let members = bench.topology.members(Some(id));
    let names: Vec<&str> = members.iter().map(|&member| bench.workflow.nodes[member].name.as_str()).collect();
    known_fields(of, demand, &names)?;
    demand.fields().try_for_each(|(name, it)| node(bench, at, &format!("{of}.{name}"), bench.topology.find(name)?, it))
}

fn outer_loop(bench: &mut Bench, at: &Field, scope: usize, name: &str, demand: &Demand) -> Result<(), String> {
    let around = bench.topology.lineage(scope).find(|&id| bench.workflow.nodes[id].name == name);
    let around = around.filter(|&id| bench.workflow.nodes[id].repeat.is_some());
    let id = around.ok_or_else(|| format!("{name:?} is not a loop around this node"))?;
    iteration(bench, at, &format!("loops.{name}"), id, demand)
}

fn iteration(bench: &mut Bench, at: &Field, of: &str, id: usize, demand: &Demand) -> Result<(), String> {
    known_fields(of, demand, ITERATION)?;
    let Some(repeat) = &bench.workflow.nodes[id].repeat else { return Ok(()) };
    demand.fields().try_for_each(|(field, demand)| match field {
        "item" if repeat.over.is_none() => Err(format!("{of}.item is only there in a loop `over` a list")),
        "previous" if repeat.parallel > Some(1) => Err(format!("{of}.previous is not there in a parallel loop")),
        "previous" => body(bench, at, &format!("{of}.previous"), id, demand),
        _ => Ok(()),
    })
}

/// A property that the schema does not list is an error only where the schema forbids it.
fn input(bench: &mut Bench, at: &Field, demand: &Demand) -> Result<(), String> {
    let Some(schema) = &bench.workflow.input_schema else { return Ok(()) };
    let Some(properties) = schema.get("properties").and_then(Value::as_object) else { return Ok(()) };
    if demand.fields().all(|(field, _)| properties.contains_key(field)) {
        return Ok(());
    }
    let check = || known_fields("inputSchema", demand, &properties.keys().map(String::as_str).collect::<Vec<_>>());
    if schema.get("additionalProperties") == Some(&Value::Bool(false)) && schema.get("patternProperties").is_none() {
        return check();
    }
    if bench.findings().0.len() < MAX_ERRORS {
        check().unwrap_or_else(|cause| bench.findings().warn(at, cause));
    }
    Ok(())
}

fn unknown_variable(bench: &Bench, extra: &[&str], variable: &str, source: &str) -> String {
    let hint = if bench.topology.id(variable).is_some() && !is_name(source.trim()) {
        format!("; did you mean nodes.{variable}?")
    } else {
        did_you_mean(variable, EVERYWHERE.iter().chain(extra).chain(&["iteration", "loops"]).copied())
    };
    let hint = if hint.is_empty() { format!("; for text, quote it: \"'{}'\"", clip(source.trim(), 40)) } else { hint };
    format!("there is no variable {variable:?}{hint}")
}

fn dashed_name(bench: &Bench, source: &str) -> Option<String> {
    let mut names = bench.workflow.nodes.iter().map(|node| &node.name).filter(|name| name.contains('-'));
    let name = names.find(|name| source.contains(&format!("nodes.{name}")))?;
    Some(format!("CEL reads the - in nodes.{name} as a minus; write nodes[\"{name}\"]"))
}
