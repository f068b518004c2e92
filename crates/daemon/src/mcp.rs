//! The API as MCP tools and resources, over standard input and over HTTP.

mod tools;

use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use nearlore_api::{self as api, Code, Description, OPERATIONS, Operation, Result};
use percent_encoding::percent_decode_str;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    Implementation, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    Resource, ResourceContents, ResourceTemplate, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::Client;
use crate::daemon::{Daemon, User, blocking};
use crate::stdio::Stdio;

/// The address of the context as a resource.
const CONTEXT: &str = "nearlore://context";
/// How long calls that the host has cancelled get to finish, once it has gone.
const GRACE: Duration = Duration::from_secs(2);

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
    client.service.models.leave_downloads_to_maintenance();
    client.wait_for_daemon();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(&error))?;
    let served = runtime.block_on(async {
        let session = match Tools::Stdio(Arc::new(client)).serve(Stdio::open()).await {
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            session => session.map_err(|error| failed(&error))?,
        };
        session.waiting().await.map(drop).map_err(|error| failed(&error))
    });
    runtime.shutdown_timeout(GRACE);
    served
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
        ServerConfig::new(ServerCapabilities::builder().enable_resources().enable_tools().build())
            .with_server_info(Implementation::new("nearlore", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(OPERATIONS.iter().filter_map(tools::describe).collect()))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        tools::describe(offered_as(name)?)
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let operation = offered_as(&call.name)
            .ok_or_else(|| ErrorData::invalid_params("there is no such tool", None))?;
        let mut arguments = call.arguments.unwrap_or_default();
        tools::drop_blanks(&mut arguments);
        arguments.remove(tools::WITHHELD);
        // A failure goes to the model as a result, so that it can read the way out.
        let result = match self.answer(operation, api::to_json(&arguments), context).await {
            Ok(reply) => {
                CallToolResult::structured(serde_json::from_str(&reply).unwrap_or_default())
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.message)]),
        };
        Ok(result.into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let about = "Who the user is, their protections and standing instructions, their people and what is due.";
        let resource = Resource::new(CONTEXT, "context").with_description(about);
        Ok(ListResourcesResult::with_all_items(vec![resource.with_mime_type("text/plain")]))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let template = ResourceTemplate::new(format!("{CONTEXT}/{{project}}"), "project context")
            .with_description(
                "The user's context, with the instructions and notes of one project.",
            );
        Ok(ListResourceTemplatesResult::with_all_items(vec![template.with_mime_type("text/plain")]))
    }

    async fn read_resource(
        &self,
        ReadResourceRequestParams { uri, .. }: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let project = match uri.strip_prefix(CONTEXT) {
            Some("" | "/") => None,
            Some(path) if path.starts_with('/') => {
                Some(percent_decode_str(&path[1..]).decode_utf8_lossy().into_owned())
            }
            _ => return Err(ErrorData::resource_not_found("there is no such resource", None)),
        };
        let request = api::to_json(&api::Context { project, ..Default::default() });
        let read = async {
            let reply =
                self.answer(Description::named(api::Context::NAME)?, request, context).await?;
            api::from_json::<api::ContextText>(reply.as_bytes())
        };
        let reply = read.await.map_err(|error| ErrorData::internal_error(error.message, None))?;
        let result = ReadResourceResult::new(vec![ResourceContents::text(reply.text, uri)]);
        // It is one user's, and the next message may change it.
        Ok(result.with_cache_scope(CacheScope::Private).with_ttl_ms(0).into())
    }
}

impl Tools {
    /// Stops waiting once the host cancels. A change that has begun is still made whole.
    async fn answer(
        &self,
        operation: &'static Description,
        request: String,
        context: RequestContext<RoleServer>,
    ) -> Result<String> {
        let parts = context.extensions.get::<Parts>();
        let (tools, user) =
            (self.clone(), parts.and_then(|it| it.extensions.get::<User>()).cloned());
        let answer = blocking(move || match (tools, user) {
            (Self::Stdio(client), _) => client.answer(operation, &request),
            (Self::Http(daemon), Some(User(user))) => {
                daemon.answer(&user, operation, request.as_bytes())
            }
            (Self::Http(_), None) => Err(Code::Unauthorized.because("the request names no user")),
        });
        let answer = context.ct.run_until_cancelled(answer).await;
        answer.unwrap_or_else(|| Err(Code::Closed.because("the call was cancelled")))
    }
}

fn offered_as(tool: &str) -> Option<&'static Description> {
    OPERATIONS.iter().find(|operation| operation.tool == Some(tool))
}
