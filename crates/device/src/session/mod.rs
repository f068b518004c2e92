//! The operations of [`api`], carried out on a device. Each file here adds one group of them.
//!
//! `Device` keeps typed methods of its own beneath this, so that a Rust app gets ids and ratings
//! that are checked by their types, and no conversion on the hot path.

mod attempts;
mod context;
mod converse;
mod cursor;
mod events;
mod files;
mod host;
mod imported;
mod items;
mod linking;
mod memory;
mod messages;
mod recall;
mod recommend;
mod replies;
mod share;
mod tasks;
mod timeline;

use std::str::FromStr;

use nearlore_api::{self as api, Code, Result};
use parking_lot::Mutex;

pub use self::host::{Host, connect_quic};
pub use self::items::{item, items};
#[cfg(feature = "import")]
pub use self::messages::import_chats;
use crate::{Device, Error, InvalidInput};

/// A device, and what lasts between the requests to it. It has a method for each operation of
/// [`api`], and every interface but Rust's reaches the device through one.
///
/// ```
/// use nearlore_device::{Device, Session, api};
///
/// let session = Session::new(Device::builder().open_in_memory()?, "ann");
/// let told = session.tell(api::Tell { text: "I love jazz".into(), ..Default::default() })?;
/// assert_eq!(told.claims, ["Loves jazz"]);
/// # Ok::<(), api::Error>(())
/// ```
pub struct Session {
    device: Device,
    user: String,
    host: Box<dyn Host>,
    /// The host's record of consent, as the device was last held to it.
    consent: Mutex<Option<api::Share>>,
}

impl Session {
    /// A session on `user`'s device. Consent to share lasts as long as it does.
    pub fn new(device: Device, user: &str) -> Self {
        Self::hosted(device, user, host::InProcess::default())
    }

    /// The same, within a program that loads models, keeps consent and makes connections itself.
    pub fn hosted(device: Device, user: &str, host: impl Host + 'static) -> Self {
        Self { device, user: user.to_owned(), host: Box::new(host), consent: Mutex::default() }
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

macro_rules! dispatch {
    ($($name:ident($request:ident) -> $reply:ident $description:tt)*) => {
        impl Session {
            /// Carries out an operation whose request and reply are JSON.
            pub fn call(&self, operation: &api::Description, request: &[u8]) -> Result<String> {
                operation.check_size(request.len())?;
                match operation.name {
                    $(stringify!($name) => {
                        let reply: api::$reply = self.$name(api::from_json::<api::$request>(request)?)?;
                        Ok(api::to_json(&reply))
                    })*
                    _ => unreachable!("descriptions come from the same list"),
                }
            }
        }
    };
}

api::operations!(dispatch);

/// Reads an id, or another value of the device's that a request holds as text.
fn parse<T: FromStr<Err = InvalidInput>>(text: impl AsRef<str>) -> Result<T, Error> {
    Ok(text.as_ref().parse()?)
}

/// The one choice that was made among `names`.
fn one_of<T>(choices: impl IntoIterator<Item = Option<T>>, names: &str) -> Result<T> {
    let mut made = choices.into_iter().flatten();
    let only = made.next().filter(|_| made.next().is_none());
    only.ok_or_else(|| Code::InvalidInput.because(format!("give exactly one of {names}")))
}

impl From<Error> for api::Error {
    fn from(error: Error) -> Self {
        use Error::*;
        let code = match error {
            Invalid(InvalidInput::TooLarge { .. }) => Code::TooLarge,
            Invalid(_) | Filter(_) | NoTracker => Code::InvalidInput,
            UnknownItem | UnknownBelief => Code::NotFound,
            BadExport { .. } | BadPack { .. } => Code::BadFile,
            Paused => Code::Paused,
            StalePreview => Code::StalePreview,
            Busy => Code::Busy,
            Closed => Code::Closed,
            WrongKey | NotEncrypted => Code::WrongKey,
            NewerStore => Code::NewerStore,
            Damaged { .. } => Code::Damaged,
            Io { .. } | Storage(_) => Code::Storage,
            Model(_) => Code::Model,
            SharingOff => Code::SharingOff,
            NotInvited | NoRelay => Code::NotAllowed,
            Transport(crate::TransportError::Unreachable(_)) => Code::Unreachable,
            Transport(_) | Equivocation | OtherCatalog | Refused(_) | BadAnswer(_) => Code::Refused,
        };
        code.because(error)
    }
}
