//! The reply and the errors that every kind of import shares.

use nearlore_api::{self as api, FileKind};

use super::replies::count;

/// `imported`, with what became of its events.
pub(super) fn report(merged: &crate::Merged, mut imported: api::Imported) -> api::Imported {
    imported.notes.extend((merged.blanked > 0).then(|| crate::Warning::Secret.to_string()));
    if merged.refused > 0 {
        let reason = "erased earlier, and not asked to be revived".to_owned();
        imported.left_out.push(api::LeftOut { reason, rows: count(merged.refused) });
    }
    api::Imported {
        events: count(merged.added),
        already_known: count(merged.known),
        items_added: count(merged.items),
        erased: count(merged.erased),
        revivable: count(merged.refused),
        ..imported
    }
}

/// Why a file cannot be read, as an operation's error.
#[cfg(feature = "import")]
pub(super) fn refuse(error: nearlore_import::Error) -> api::Error {
    let code = match &error {
        _ if error.is_past_a_limit() => api::Code::TooLarge,
        _ if error.is_catalog() => api::Code::NotAHistory,
        nearlore_import::Error::Value(_) => api::Code::InvalidInput,
        _ => api::Code::BadFile,
    };
    let mut refusal = code.quoting(&error);
    refusal.missing =
        error.missing().map(|(field, choices)| api::Missing { field: field.to_owned(), choices });
    refusal
}

/// The report of a file from which nothing has been read yet.
pub(super) fn nothing_of(kind: FileKind) -> api::Imported {
    api::Imported {
        kind,
        events: 0,
        already_known: 0,
        replaced: 0,
        unread: 0,
        skipped: 0,
        problems: Vec::new(),
        left_out: Vec::new(),
        items_added: 0,
        linked: 0,
        unlinked: 0,
        unlinked_items: Vec::new(),
        advice: None,
        erased: 0,
        erasure: None,
        notes: Vec::new(),
        actions: api::Counts::new(),
        revivable: 0,
    }
}
