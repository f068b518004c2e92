//! The functions of `include/nearlore.h`, which states what each pointer must be.
//!
//! A pointer arrives as a type that has C's layout and can only be null or valid by that contract.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use nearlore_api as api;
use nearlore_device as lore;

use crate::{Catalog, Device, Erasure, NearloreError, Options, Result, Route};

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

/// Null, or a string that ends in a zero and outlives the call.
#[repr(transparent)]
struct Text(*const c_char);

type Handle<'a> = Option<&'a Device>;
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;
type Exchange = unsafe extern "C" fn(*mut c_void, *const u8, usize, *mut Vec<u8>) -> i32;

impl Text {
    fn optional(&self) -> Result<Option<String>> {
        // SAFETY: the header requires a string that ends in a zero, if the pointer is not null.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_str());
        Ok(text.transpose().map_err(|_| invalid("a string is not UTF-8"))?.map(str::to_owned))
    }

    fn get(&self) -> Result<String> {
        given(self.optional()?)
    }
}

fn given<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| invalid("a pointer that is required is null"))
}

fn invalid(why: &str) -> NearloreError {
    NearloreError::InvalidInput(why.to_owned())
}

/// Checks `out` before the work is done, so that a failed call has done nothing.
fn json<T: serde::Serialize>(
    out: Out<*mut c_char>,
    work: impl FnOnce() -> Result<T>,
) -> Result<()> {
    given(out)?.write(hand_over(api::to_json(&work()?)));
    Ok(())
}

fn hand_over(json: String) -> *mut c_char {
    CString::new(json).expect("JSON escapes zeros").into_raw()
}

/// The status of a call. A panic stops here.
fn guard(call: impl FnOnce() -> Result<()>) -> i32 {
    use NearloreError::*;
    let result = catch_unwind(AssertUnwindSafe(call));
    let Err(error) = result.unwrap_or_else(|_| {
        Err(Internal("the call met a fault in nearlore; please report it".to_owned()))
    }) else {
        return 0;
    };
    LAST_ERROR.set(CString::new(error.to_string().replace('\0', " ")).unwrap_or_default());
    match error {
        InvalidInput(_) => 1,
        NotFound(_) => 2,
        Paused(_) => 3,
        Busy(_) => 4,
        Closed(_) => 5,
        WrongKey(_) => 6,
        NewerStore(_) => 7,
        Damaged(_) => 8,
        BadFile(_) => 9,
        Storage(_) => 10,
        Model(_) => 11,
        NotAllowed(_) => 12,
        Unreachable(_) => 13,
        Refused(_) => 14,
        Internal(_) => 15,
        StalePreview(_) => 16,
    }
}

/// Exports functions that give a status.
macro_rules! calls {
    ($(fn $name:ident($($arg:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($arg: $type),*) -> i32 {
            guard(|| $body)
        }
    )*};
}

calls! {
    fn nearlore_build_pack(path: Text, items: Text) {
        Catalog::build(path.get()?, api::from_json(items.get()?.as_bytes())?, None, None).map(drop)
    }

    fn nearlore_open(folder: Text, user: Text, pack: Text, key: Option<&[u8; 32]>, device: Out<Box<Device>>) {
        let (out, catalog) = (given(device)?, pack.optional()?.map(Catalog::load).transpose()?);
        let options = Options { catalog: catalog.map(Arc::new), key: key.map(Vec::from), ..Options::default() };
        out.write(Box::new(Device::new(folder.get()?, user.get()?, options)?));
        Ok(())
    }

    fn nearlore_close(device: Handle) {
        given(device)?.close()
    }

    fn nearlore_call(device: Handle, operation: Text, request: Text, out: Out<*mut c_char>) {
        let out = given(out)?.write(std::ptr::null_mut());
        let (session, name, request) = (&given(device)?.0, operation.get()?, request.optional()?);
        let request = request.as_deref().unwrap_or_default().as_bytes();
        let reply = api::Description::named(&name).and_then(|operation| session.call(operation, request));
        let failure = reply.as_ref().err().cloned();
        *out = hand_over(reply.unwrap_or_else(|error| api::to_json(&api::Failure { error })));
        failure.map_or(Ok(()), |error| Err(error.into()))
    }

    fn nearlore_record(device: Handle, item: Text, action: Text) {
        given(device)?.record(item.get()?, action.get()?.parse()?, None, 1.0).map(drop)
    }

    fn nearlore_tell(device: Handle, text: Text) {
        given(device)?.tell(text.get()?).map(drop)
    }

    fn nearlore_maintain(device: Handle, budget_ms: u32) {
        given(device)?.maintain(budget_ms, None).map(drop)
    }

    fn nearlore_interrupt(device: Handle) {
        given(device).map(Device::interrupt)
    }

    fn nearlore_recommend(device: Handle, count: u32, instruction: Text, out: Out<*mut c_char>) {
        let request = api::Recommend { count: Some(count), instruction: instruction.optional()?, ..Default::default() };
        json(out, || given(device)?.recommend(request))
    }

    fn nearlore_beliefs(device: Handle, out: Out<*mut c_char>) {
        json(out, || given(device)?.beliefs())
    }

    fn nearlore_recall(device: Handle, question: Text, tokens: u32, out: Out<*mut c_char>) {
        json(out, || given(device)?.recall(question.get()?, tokens))
    }

    fn nearlore_forget_matching(device: Handle, text: Text, erased: Out<u32>) {
        let count = given(device)?.forget(Erasure::Matching { text: text.get()? })?;
        erased.into_iter().for_each(|erased| _ = erased.write(count));
        Ok(())
    }

    fn nearlore_forget_everything(device: Handle) {
        given(device)?.forget(Erasure::Everything).map(drop)
    }

    fn nearlore_rekey(device: Handle, key: Option<&[u8; 32]>) {
        given(device)?.rekey(key.map(Vec::from))
    }

    fn nearlore_share(device: Handle, invitation: Text) {
        let share = invitation.optional()?.map(|text| api::Share { invitation: Some(text), ..Default::default() });
        let consent = share.as_ref().map(lore::Consent::try_from).transpose()?;
        given(device).map(|device| device.0.device().set_sharing(consent.unwrap_or_default()))
    }

    fn nearlore_sync(device: Handle, address: Text, certificates: Text, out: Out<*mut c_char>) {
        json(out, || given(device)?.sync(&Route::quic(address.get()?, certificates.get()?)?))
    }

    fn nearlore_sync_with(device: Handle, exchange: Option<Exchange>, context: *mut c_void, out: Out<*mut c_char>) {
        let (device, mut transport) = (given(device)?, Callback(given(exchange)?, context));
        json(out, || device.sync_through(&mut transport, false))
    }
}

#[unsafe(no_mangle)]
extern "C" fn nearlore_last_error() -> *const c_char {
    LAST_ERROR.with_borrow(|error| error.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn nearlore_free(device: Option<Box<Device>>) {
    guard(|| {
        drop(device);
        Ok(())
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nearlore_free_string(text: *mut c_char) {
    // SAFETY: the header requires a string from `hand_over`, which made it with `into_raw`.
    drop((!text.is_null()).then(|| unsafe { CString::from_raw(text) }));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nearlore_respond(
    response: Option<&mut Vec<u8>>,
    bytes: *const u8,
    length: usize,
) {
    if let Some(response) = response.filter(|_| !bytes.is_null()) {
        // SAFETY: the header requires `length` readable bytes.
        response.extend_from_slice(unsafe { std::slice::from_raw_parts(bytes, length) });
    }
}

struct Callback(Exchange, *mut c_void);

impl lore::Transport for Callback {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, lore::TransportError> {
        let mut response = Vec::new();
        // SAFETY: the host gave the function with its context, and both pointers outlive the call.
        match unsafe { self.0(self.1, request.as_ptr(), request.len(), &mut response) } {
            0 => Ok(response),
            status => Err(lore::TransportError::Unreachable(format!(
                "the host's transport returned {status}"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_and_a_null_pointer_are_errors() {
        assert_eq!(guard(|| panic!("zebra-7731")), 15);
        assert!(LAST_ERROR.with_borrow(|error| !error.to_string_lossy().contains("zebra")));
        assert_eq!(nearlore_tell(None, Text(c"hello".as_ptr())), 1);
        assert_eq!(
            nearlore_open(
                Text(std::ptr::null()),
                Text(c"ann".as_ptr()),
                Text(std::ptr::null()),
                None,
                None
            ),
            1
        );
    }

    #[test]
    fn the_header_declares_exactly_these_functions() {
        let names = |text: &'static str, before: &[&str]| -> std::collections::BTreeSet<&str> {
            let declared = text
                .match_indices("nearlore_")
                .filter(|(at, _)| before.iter().any(|word| text[..*at].ends_with(word)));
            declared
                .filter_map(|(at, _)| text[at..].split_once('(').map(|(name, _)| name))
                .collect()
        };
        let header = names(
            include_str!("../include/nearlore.h"),
            &["\nint32_t ", "\nvoid ", "\nconst char *"],
        );
        assert_eq!(header, names(include_str!("c.rs"), &["fn "]));
        assert!(header.contains("nearlore_open"));
    }
}
