//! The API as MCP tools, over standard input and over HTTP.

use std::sync::Arc;

use axum::http::request::Parts;
use nearlore_api::{self as api, Code, Description, OPERATIONS, Operation, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::generate::SchemaSettings;

use crate::Client;
use crate::daemon::{Daemon, User, blocking};
use crate::stdio::Stdio;

const INSTRUCTIONS: &str = "A private memory of the user, kept on their own machine. Call recall before answering anything \
    that depends on who they are. Call remember with their own words when they say something about themselves that will \
    matter later. Correct or forget only when they ask.";

#[derive(Clone)]
pub(crate) enum Tools {
    Stdio(Arc<Client>),
    Http(Arc<Daemon>),
}

/// Serves `client`'s user on standard input and output, until the host closes them.
pub fn serve_stdio(client: Client) -> Result<()> {
    let failed = |error: &dyn std::fmt::Display| {
        Code::Internal.because(format!("the MCP session failed: {error}"))
    };
    client.wait_for_daemon();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(&error))?;
    runtime.block_on(async {
        let session = match Tools::Stdio(Arc::new(client)).serve(Stdio::open()).await {
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            session => session.map_err(|error| failed(&error))?,
        };
        session.waiting().await.map(drop).map_err(|error| failed(&error))
    })
}

/// Keeps no sessions, so each request stands on its own token. The daemon's guard checks the host.
pub(crate) fn over_http(daemon: Arc<Daemon>) -> StreamableHttpService<Tools, NeverSessionManager> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let config = config.disable_allowed_hosts().with_max_request_body_bytes(api::REQUEST_LIMIT);
    StreamableHttpService::new(move || Ok(Tools::Http(daemon.clone())), Arc::default(), config)
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("nearlore", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            OPERATIONS.iter().filter_map(|operation| self.get_tool(operation.tool?)).collect(),
        ))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        let operation = offered_as(name)?;
        // Many hosts cannot follow a reference.
        let mut generator = SchemaSettings::draft2020_12()
            .with(|settings| settings.inline_subschemas = true)
            .into_generator();
        let [input, output] =
            operation.schemas.map(|schema| schema(&mut generator).as_object().cloned());
        let (mut input, output): (JsonObject, _) = (input?, output?);
        let description = input.remove("description")?.as_str()?.replace('\n', " ");
        let hints = ToolAnnotations::new()
            .read_only(!operation.changes)
            .destructive(operation.name == api::Forget::NAME);
        let tool =
            Tool::new(name.to_owned(), description, input).with_raw_output_schema(output.into());
        Some(tool.with_annotations(hints.open_world(false)))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let operation = offered_as(&call.name)
            .ok_or_else(|| ErrorData::invalid_params("there is no such tool", None))?;
        let (tools, request) = (self.clone(), api::to_json(&call.arguments.unwrap_or_default()));
        let user = context
            .extensions
            .get::<Parts>()
            .and_then(|parts| parts.extensions.get::<User>())
            .cloned();
        let answer = blocking(move || match (tools, user) {
            (Self::Stdio(client), _) => client.answer(operation, &request),
            (Self::Http(daemon), Some(User(user))) => {
                daemon.answer(&user, operation, request.as_bytes())
            }
            (Self::Http(_), None) => Err(Code::Unauthorized.because("the request names no user")),
        });
        // A failure goes to the model as a result, so that it can read the way out.
        let result = match answer.await {
            Ok(reply) => {
                CallToolResult::structured(serde_json::from_str(&reply).unwrap_or_default())
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.message)]),
        };
        Ok(result.into())
    }
}

fn offered_as(tool: &str) -> Option<&'static Description> {
    OPERATIONS.iter().find(|operation| operation.tool == Some(tool))
}
