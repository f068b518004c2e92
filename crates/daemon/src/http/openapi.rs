//! The OpenAPI document, derived from the requests themselves.

use nearlore_api::{Failure, OPERATIONS};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

pub(super) fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let content = |schema: Value| json!({"application/json": {"schema": schema}});
    let failure = json!({"description": "Why it failed.", "content": content(generator.subschema_for::<Failure>().into())});
    let user = json!({
        "name": "user",
        "in": "query",
        "description": "Whose memory to use.",
        "schema": {"type": "string", "minLength": 1, "maxLength": 256, "default": "default"},
    });

    let mut paths = Map::new();
    for route in OPERATIONS {
        let [request, reply] = route.schemas.map(|schema| schema(&mut generator));
        let operation = json!({
            "operationId": route.name,
            "description": request.get("description"),
            "parameters": [user],
            "requestBody": {"required": true, "content": content(request.clone().into())},
            "responses": {
                "200": {"description": "Done.", "content": content(reply.into())},
                "default": failure,
            },
        });
        paths.insert(format!("/v1/{}", route.name), json!({"post": operation}));
    }
    let health = json!({"type": "object", "properties": {"status": {"const": "ok"}, "version": {"type": "string"}}});
    let health = json!({"description": "The daemon is up.", "content": content(health)});
    let metrics = json!({"description": "Prometheus text, for the owner's token.", "content": {"application/openmetrics-text": {"schema": {"type": "string"}}}});
    paths.insert("/v1/health".into(), json!({"get": {"operationId": "health", "security": [], "responses": {"200": health, "default": failure}}}));
    paths.insert("/v1/metrics".into(), json!({"get": {"operationId": "metrics", "responses": {"200": metrics, "default": failure}}}));
    let revision = json!({"type": "string", "description": "Differs after anything that may have changed the memory."});
    let importing = json!({"type": ["number", "null"], "description": "During an import of chats, the share that is done."});
    let changes =
        json!({"type": "object", "properties": {"revision": revision, "importing": importing}});
    let changes = json!({"description": "For a client that follows the memory. Asking does not put off maintenance.", "content": content(changes)});
    paths.insert("/v1/changes".into(), json!({"get": {"operationId": "changes", "parameters": [user], "responses": {"200": changes, "default": failure}}}));
    let released = json!({"description": "Every store is closed until it is next needed. For the owner's token.", "content": content(json!({"type": "object"}))});
    paths.insert("/v1/release".into(), json!({"post": {"operationId": "release", "responses": {"200": released, "default": failure}}}));
    json!({
        "openapi": "3.1.0",
        "info": {"title": "nearlore", "version": "1", "description": "A private memory of a user, on their own machine."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": generator.take_definitions(true),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    })
}
