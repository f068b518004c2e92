//! What is stored, in types of its own, so that the types in memory can change freely.

use std::collections::BTreeMap;

use nearlore_core::EventId;
use nearlore_protocol::codec::{self, DecodeError, Format};
use serde::{Deserialize, Serialize};

const ERASED: Format<{ 1 << 30 }> = Format::new("list of erasures", *b"NLer", 1);
const SETTINGS: Format<1024> = Format::new("list of settings", *b"NLse", 1);
const EMBEDDED: Format<{ 1 << 20 }> = Format::new("embedder's id", *b"NLem", 1);
const WORDED: Format<{ 1 << 20 }> = Format::new("profile", *b"NLpr", 1);

/// Something that a store holds at most one of.
pub(crate) trait Record: Sized {
    const NAME: &str;

    fn encode(&self) -> Vec<u8>;
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError>;
}

/// The outcome of the last attempt to word the profile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Worded {
    /// The digest of the outline that it is about.
    pub outline: [u8; 16],
    /// The model that answered, if one did.
    pub model: Option<String>,
    /// Its wording, if that passed the check.
    pub text: Option<String>,
}

/// The id of the embedder that last got through every event.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Embedded(pub String);

/// What the user has chosen.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub paused: bool,
}

/// A mark for each erased event, so that its erasure can reach other devices, and whether the
/// event is refused if it comes again.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Erased(pub BTreeMap<u128, bool>);

impl Erased {
    /// A digest, since an id can be telling.
    pub fn mark(event: &EventId) -> u128 {
        u128::from_be_bytes(codec::digest(["erased", event.as_str()]))
    }

    pub fn refuses(&self, event: &EventId) -> bool {
        !self.0.is_empty() && self.0.get(&Self::mark(event)) == Some(&true)
    }
}

/// For types that exist only to be stored.
macro_rules! stored_as_it_is {
    ($type:ty, $name:literal, $format:ident) => {
        impl Record for $type {
            const NAME: &str = $name;

            fn encode(&self) -> Vec<u8> {
                $format.encode(self)
            }

            fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
                $format.decode(bytes)
            }
        }
    };
}

pub(super) use stored_as_it_is;

stored_as_it_is!(Worded, "profile", WORDED);
stored_as_it_is!(Settings, "settings", SETTINGS);
stored_as_it_is!(Embedded, "embedder", EMBEDDED);
stored_as_it_is!(Erased, "erased", ERASED);
