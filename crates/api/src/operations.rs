//! The list of operations, from which every interface is generated.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::*;

/// Hands every operation to the macro `$then`: its name, request, reply, and how its
/// [`Description`] differs from the default.
#[macro_export]
macro_rules! operations {
    ($then:ident) => {
        $then! {
            context(Context) -> ContextText { reads: true, tool: Some("context") }
            tell(Tell) -> Recorded { changes: true, tool: Some("remember") }
            recall(Recall) -> Recalled { reads: true, tool: Some("recall") }
            recommend(Recommend) -> Recommended { reads: true, tool: Some("recommend") }
            record(Record) -> Recorded { changes: true, tool: Some("feedback") }
            explain(Explain) -> Explanation { reads: true, tool: Some("explain") }
            correct(Correct) -> Belief { changes: true, tool: Some("correct") }
            forget(Forget) -> Forgotten { changes: true, tool: Some("forget") }
            beliefs(Beliefs) -> BeliefList { reads: true, tool: Some("beliefs") }
            items(Items) -> ItemList { reads: true, tool: Some("find_items") }
            facets(Facets) -> FacetList { reads: true }
            events(Events) -> EventList { reads: true }
            hidden(Hidden) -> HiddenList { reads: true }
            pause(Pause) -> Pause {}
            import(Import) -> Imported { changes: true, limit: FILE_LIMIT }
            record_history(RecordHistory) -> Imported { changes: true, limit: FILE_LIMIT }
            record_messages(RecordMessages) -> Imported { changes: true, limit: FILE_LIMIT }
            export(Export) -> Exported { reads: true }
            maintain(Maintain) -> Maintained {}
            profile(Profile) -> ProfileText { reads: true }
            log(Log) -> LogEntries { reads: true }
            status(Status) -> MemoryStatus { reads: true }
            check(Check) -> Checked { reads: true }
            recover(Recover) -> Recovered { reads: true }
            converse(Converse) -> Prompted { changes: true }
            declare(Declare) -> TaskState {}
            observe(Observe) -> Observed { changes: true }
            brief(Brief) -> Briefed { reads: true }
            task(ReadTask) -> TaskState { reads: true }
            next_step(NextStep) -> DueStep { reads: true }
            act(Act) -> Acted { limit: 8 << 20 }
            finish(Finish) -> Finished { changes: true }
            demonstrate(Demonstrate) -> Finished { changes: true, limit: 8 << 20 }
            lessons(Lessons) -> LessonList { reads: true }
            sharing(ReadSharing) -> SharingStatus { reads: true }
            share(Share) -> SharingStatus {}
            sync(Synchronize) -> SyncReport {}
        }
    };
}

/// The most bytes that a request can take as JSON, unless it says otherwise.
pub const REQUEST_LIMIT: usize = 1 << 20;
/// Room for a file of 256 MiB in Base64.
const FILE_LIMIT: usize = (256 << 20) / 3 * 4 + REQUEST_LIMIT;

/// A request, and the type of its reply.
pub trait Operation: Serialize {
    /// Its name in every interface. Over HTTP, it is `POST /v1/NAME`.
    const NAME: &str;
    /// What it gives.
    type Reply: DeserializeOwned;
}

/// What an interface needs to know to offer an operation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Description {
    /// [`Operation::NAME`].
    pub name: &'static str,
    /// Whether it can leave something for maintenance to do.
    pub changes: bool,
    /// Whether it stores nothing new, so that no store is made for a user who has none.
    pub reads: bool,
    /// The most bytes that its request can take as JSON.
    pub limit: usize,
    /// Its name as an MCP tool, if assistants are offered it.
    pub tool: Option<&'static str>,
    /// The schemas of its request and of its reply.
    #[cfg(feature = "schema")]
    pub schemas: [fn(&mut schemars::SchemaGenerator) -> schemars::Schema; 2],
}

macro_rules! describe {
    ($($name:ident($request:ident) -> $reply:ident { $($field:ident: $value:expr),* })*) => {
        $(impl Operation for $request {
            const NAME: &str = stringify!($name);
            type Reply = $reply;
        })*

        /// Every operation.
        pub static OPERATIONS: &[Description] = &[$(Description {
            $($field: $value,)*
            ..Description {
                name: stringify!($name),
                changes: false,
                reads: false,
                limit: REQUEST_LIMIT,
                tool: None,
                #[cfg(feature = "schema")]
                schemas: [
                    <$request as schemars::JsonSchema>::json_schema,
                    <$reply as schemars::JsonSchema>::json_schema,
                ],
            }
        }),*];
    };
}

operations!(describe);

impl Description {
    /// The operation with this name.
    pub fn named(name: &str) -> Result<&'static Self> {
        OPERATIONS.iter().find(|operation| operation.name == name).ok_or_else(|| {
            let names: Vec<&str> = OPERATIONS.iter().map(|operation| operation.name).collect();
            Code::NotFound.because(format!(
                "there is no such operation; the operations are {}",
                names.join(", ")
            ))
        })
    }

    /// Refuses a request of this many bytes if it is over the limit.
    pub fn check_size(&self, bytes: usize) -> Result<()> {
        if bytes > self.limit { Err(self.too_large()) } else { Ok(()) }
    }

    /// The error for a request over the limit.
    pub fn too_large(&self) -> Error {
        Code::TooLarge.because(format!("the request is over its limit of {} MiB", self.limit >> 20))
    }
}

/// Reads a request. No bytes at all stand for `{}`.
pub fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(if json.is_empty() { b"{}" } else { json })
        .map_err(|error| Code::InvalidInput.quoting(format!("the request is not valid: {error}")))
}

/// Writes a request, a reply or a failure.
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data is JSON")
}
