//! What the failures of redb and of decoding mean to a caller.

use nearlore_protocol::codec::DecodeError;

use crate::Error;

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::Version { found, supported, .. } if found > supported => Self::NewerStore,
            _ => Self::DAMAGED,
        }
    }
}

fn from_redb(error: redb::Error) -> Error {
    use std::io::ErrorKind::{InvalidData, UnexpectedEof};

    use redb::Error::{Corrupted, DatabaseAlreadyOpen, Io, TableDoesNotExist, TableTypeMismatch};
    match error {
        DatabaseAlreadyOpen => Error::Busy,
        Corrupted(_) | TableDoesNotExist(_) | TableTypeMismatch(_) => Error::DAMAGED,
        Io(cause) if matches!(cause.kind(), InvalidData | UnexpectedEof) => Error::DAMAGED,
        other => Error::Storage(other.to_string()),
    }
}

macro_rules! from_redb {
    ($($error:ident),*) => {$(
        #[doc(hidden)]
        impl From<redb::$error> for Error {
            fn from(error: redb::$error) -> Self {
                from_redb(error.into())
            }
        }
    )*};
}

from_redb!(CommitError, DatabaseError, StorageError, TableError, TransactionError);
