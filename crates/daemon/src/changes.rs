//! Noticing that a user's memory has changed, so that an open page can follow without asking the store.

use std::collections::HashMap;

use nearlore_text::compose;
use parking_lot::Mutex;

/// What has happened to each user's memory since this process started.
pub(crate) struct Changes {
    /// Random, so that a revision from before a restart is not taken for a current one.
    first: u32,
    users: Mutex<HashMap<String, Activity>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Activity {
    /// Differs after anything that may have changed the memory.
    pub revision: u32,
    /// During an import of chats, the share of its messages that is done, from 0 to 1.
    pub importing: Option<f32>,
}

impl Changes {
    pub fn new() -> Self {
        let first = getrandom::u32().expect("the operating system has a random source");
        Self { first, users: Mutex::default() }
    }

    pub fn of(&self, user: &str) -> Activity {
        self.users.lock().get(&*compose(user)).copied().unwrap_or(self.initial())
    }

    /// Notes that a request or a background job that may have changed the memory has ended.
    pub fn note(&self, user: &str) {
        self.update(user, |it| it.revision = it.revision.wrapping_add(1));
    }

    pub fn set_importing(&self, user: &str, share: Option<f32>) {
        self.update(user, |it| it.importing = share);
    }

    fn update(&self, user: &str, change: impl FnOnce(&mut Activity)) {
        change(self.users.lock().entry(compose(user).into_owned()).or_insert(self.initial()));
    }

    fn initial(&self) -> Activity {
        Activity { revision: self.first, importing: None }
    }
}
