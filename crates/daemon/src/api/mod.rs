//! Every request and its reply. Each is a route, `POST /v1/NAME`, whose body is the request in JSON.
//!
//! The comments here are also the descriptions in the OpenAPI document and of the MCP tools.

mod attempts;
mod converse;
mod events;
mod files;
mod memory;
mod recommend;
mod share;
mod tasks;
mod views;

use nearlore_device::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::attempts::*;
pub use self::converse::*;
pub use self::events::*;
pub use self::files::*;
pub use self::memory::*;
pub use self::recommend::*;
pub use self::share::*;
pub use self::tasks::*;
pub use self::views::*;
pub use crate::service::Session;
use crate::{Code, Result, Service};

/// A request.
pub trait Call: Serialize + DeserializeOwned + JsonSchema + Clone {
    /// Its route, under `/v1/`.
    const NAME: &str;
    /// Whether it can leave something for maintenance to do.
    const CHANGES: bool = false;
    /// The most bytes that it can take as JSON.
    const LIMIT: usize = 1 << 20;
    /// What it gives.
    type Reply: Serialize + DeserializeOwned + JsonSchema;

    /// Carries it out.
    fn run(self, session: &Session) -> Result<Self::Reply>;
}

/// A [`Call`] with its types erased.
pub(crate) struct Route {
    pub name: &'static str,
    pub changes: bool,
    pub limit: usize,
    pub answer: fn(&Service, &str, &[u8]) -> Result<String>,
    pub request: fn(&mut SchemaGenerator) -> Schema,
    pub reply: fn(&mut SchemaGenerator) -> Schema,
}

pub(crate) static ROUTES: &[Route] = &[
    Route::of::<Record>(),
    Route::of::<Tell>(),
    Route::of::<Events>(),
    Route::of::<Forget>(),
    Route::of::<Pause>(),
    Route::of::<Import>(),
    Route::of::<Export>(),
    Route::of::<Maintain>(),
    Route::of::<Beliefs>(),
    Route::of::<Profile>(),
    Route::of::<Recall>(),
    Route::of::<Explain>(),
    Route::of::<Correct>(),
    Route::of::<Log>(),
    Route::of::<Status>(),
    Route::of::<Check>(),
    Route::of::<Recommend>(),
    Route::of::<Converse>(),
    Route::of::<Items>(),
    Route::of::<Declare>(),
    Route::of::<Observe>(),
    Route::of::<Brief>(),
    Route::of::<Task>(),
    Route::of::<Act>(),
    Route::of::<Finish>(),
    Route::of::<Sharing>(),
    Route::of::<Share>(),
    Route::of::<Sync>(),
];

impl Route {
    const fn of<C: Call>() -> Self {
        Self {
            name: C::NAME,
            changes: C::CHANGES,
            limit: C::LIMIT,
            answer: |service, user, request| {
                let request = if request.is_empty() { b"{}" } else { request };
                let invalid = |error| {
                    Code::InvalidInput.because(format!("the request is not valid: {error}"))
                };
                let call: C = serde_json::from_slice(request).map_err(invalid)?;
                Ok(to_json(&call.run(&service.session(user)?)?))
            },
            request: C::json_schema,
            reply: C::Reply::json_schema,
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        ROUTES.iter().find(|route| route.name == name)
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data is JSON")
}

fn time(text: &str) -> Result<Timestamp> {
    Ok(Timestamp(nearlore_import::parse_time(text)?))
}

/// The one choice that was made among `names`.
fn one_of<T>(choices: impl IntoIterator<Item = Option<T>>, names: &str) -> Result<T> {
    let mut made = choices.into_iter().flatten();
    let only = made.next().filter(|_| made.next().is_none());
    only.ok_or_else(|| Code::InvalidInput.because(format!("give exactly one of {names}")))
}

fn warnings(setbacks: impl IntoIterator<Item = nearlore_device::Setback>) -> Vec<String> {
    setbacks.into_iter().map(|setback| setback.to_string()).collect()
}

/// Declares requests, which refuse unknown fields, and replies, which may gain fields.
macro_rules! messages {
    ($($(#[$doc:meta])* $kind:ident $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {
        $(messages!(@$kind $(#[$doc])* pub struct $name { $($(#[$about])* pub $field: $type,)* });)*
    };
    (@request $(#[$doc:meta])* pub struct $name:ident $fields:tt) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name $fields
    };
    (@reply $(#[$doc:meta])* pub struct $name:ident $fields:tt) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[non_exhaustive]
        pub struct $name $fields
    };
}

use messages;
