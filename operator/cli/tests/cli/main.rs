//! The real `remit` binary, with a fresh home for each test and no cluster.
#![cfg(test)]

mod agents;
mod bundles;
mod catalog;
mod compatibility;
mod dashboard;
mod data;
mod decisions;
mod drafting;
mod evaluation;
mod events;
mod examples;
mod failures;
mod fixtures;
mod graphs;
mod guide;
mod lifecycle;
mod limits;
mod links;
mod manifests;
mod manual;
mod mcp;
mod memory;
mod presets;
mod proxies;
mod routing;
mod runners;
mod sandbox;
mod sdks;
mod starting;
mod tutorial;
mod workflow_tests;
mod workspaces;
