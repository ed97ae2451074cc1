//! The OpenAPI description. It is read off the handlers' signatures, in the same table that the router is built from.

use axum::{
    Json,
    handler::Handler,
    http::HeaderMap,
    response::{NoContent, Response},
    routing::{MethodFilter, MethodRouter, on},
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};

use crate::{
    ApiError, Result,
    events::Events,
    extract::{Body, Caller, Name, Node, Number, Project, Query, Run, Stored},
};

#[derive(Clone, Copy)]
pub struct Method(&'static str, MethodFilter);

pub const GET: Method = Method("get", MethodFilter::GET);
pub const POST: Method = Method("post", MethodFilter::POST);
pub const PUT: Method = Method("put", MethodFilter::PUT);

pub struct Route {
    method: &'static str,
    pub path: String,
    summary: &'static str,
    pub handler: MethodRouter,
    describe: fn(&mut Value, &mut SchemaGenerator),
}

pub fn route<H, T: 'static, A>(Method(method, filter): Method, path: &str, handler: H, summary: &'static str) -> Route
where
    H: Handler<T, ()> + Signature<A>,
{
    Route { method, path: path.to_owned(), summary, handler: on(filter, handler), describe: H::describe }
}

/// An argument or the answer of a handler.
pub trait Part {
    fn describe(_operation: &mut Value, _schemas: &mut SchemaGenerator) {}
}

pub trait Signature<Arguments> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator);
}

macro_rules! signatures {
    ($(($($argument:ident),*))*) => {$(
        impl<F, W, R: Part, $($argument: Part),*> Signature<($($argument,)*)> for F
        where
            F: FnOnce($($argument),*) -> W,
            W: Future<Output = Result<R>>,
        {
            fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
                $($argument::describe(operation, schemas);)*
                R::describe(operation, schemas);
            }
        }
    )*};
}

signatures!(()(A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E));

// These are in the path or the headers.
impl Part for Caller {}
impl Part for Project {}
impl Part for Run {}
impl Part for Name {}
impl Part for Node {}
impl Part for Number {}
impl Part for Stored {}
impl Part for HeaderMap {}

fn content<T: JsonSchema>(media: &str, schemas: &mut SchemaGenerator) -> Value {
    json!({media: {"schema": schemas.subschema_for::<T>()}})
}

impl<T: JsonSchema> Part for Query<T> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let query = T::json_schema(schemas);
        let fields = query.get("properties").and_then(Value::as_object).into_iter().flatten();
        let parameters = fields.map(
            |(name, schema)| json!({"name": name, "in": "query", "description": schema["description"], "schema": schema}),
        );
        if let Some(list) = operation["parameters"].as_array_mut() {
            list.extend(parameters);
        }
    }
}

impl<T: JsonSchema> Part for Body<T> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        operation["requestBody"] = json!({"required": true, "content": content::<T>("application/json", schemas)});
    }
}

impl<T: JsonSchema> Part for Json<T> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let content = content::<T>("application/json", schemas);
        operation["responses"]["200"] = json!({"description": "The answer.", "content": content});
    }
}

impl<T: JsonSchema> Part for Events<T> {
    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let description = "Events with this data. `end`, or `problem` with an ApiError, is the last.";
        let content = content::<T>("text/event-stream", schemas);
        operation["responses"]["200"] = json!({"description": description, "content": content});
    }
}

impl Part for NoContent {
    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        operation["responses"]["204"] = json!({"description": "It has been done."});
    }
}

impl Part for Response {
    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        operation["responses"]["200"] = json!({"description": "The bytes.", "content": {"*/*": {}}});
    }
}

fn path_parameter(name: &str) -> Value {
    let description = match name {
        "project" => "A namespace. With no cluster, `local`.",
        "run" => "A run's name, or NAME@UID for one of several that have had it.",
        "node" => "An instance's path, such as `each[2].review`.",
        "attempt" => "An attempt's number, from 1.",
        "digest" => "An artifact's digest, with `sha256:`.",
        _ => "Its `metadata.name`.",
    };
    let kind = if name == "attempt" { "integer" } else { "string" };
    json!({"name": name, "in": "path", "description": description, "required": true, "schema": {"type": kind}})
}

pub fn document(routes: &[Route]) -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let (mut generator, mut paths) = (settings.into_generator(), json!({}));
    let refusal =
        json!({"description": "A refusal.", "content": content::<ApiError>("application/json", &mut generator)});
    for route in routes {
        let names = route.path.split('/').filter_map(|it| it.strip_prefix('{')?.strip_suffix('}'));
        let parameters: Vec<_> = names.map(path_parameter).collect();
        let operation = &mut paths[&route.path][route.method];
        *operation = json!({"summary": route.summary, "parameters": parameters, "responses": {"default": refusal}});
        (route.describe)(operation, &mut generator);
    }
    let metadata = json!(generator.subschema_for::<ObjectMeta>());
    let mut schemas = Value::Object(generator.take_definitions(true));
    // A CRD's schema leaves this to the API server.
    for resource in ["WorkflowRun", "RunnerBinding"] {
        schemas[resource]["properties"]["metadata"] = metadata.clone();
        schemas[resource]["required"] = json!(["metadata", "spec"]);
    }
    let description = "The token in the link that `remit ui` prints. A browser has a session's cookie instead.";
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Remit's dashboard", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer", "description": description}},
        },
    })
}
