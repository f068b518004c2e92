//! What the daemon does by itself: maintain when idle, unload the model, sync, and stop if unused.
//!
//! One thread sleeps until the next thing is due, so an idle daemon uses no processor time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use nearlore_api::{self as api, Code};
use nearlore_model::LanguageModel;
use parking_lot::{Condvar, Mutex};
use tracing::warn;

use crate::{Config, Service, consent};

/// However busy the daemon is, a change waits no longer than this for maintenance.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// The first sync comes this long after the start, when the network is likelier to be up.
const FIRST_SYNC: Duration = Duration::from_secs(60);

pub(crate) struct Upkeep {
    agenda: Mutex<Agenda>,
    changed: Condvar,
}

struct Agenda {
    /// The users with something to maintain, and since when.
    waiting: VecDeque<(String, Instant)>,
    last_request: Instant,
    last_maintenance: Instant,
    /// When an open page last asked for changes. That keeps the daemon up, and delays nothing else.
    last_watched: Instant,
    /// False once the model has been unloaded, until something could have loaded it.
    may_be_loaded: bool,
    next_sync: Instant,
    stopped: bool,
}

enum Job {
    Maintain,
    Unload,
    Sync,
    Stop,
}

impl Upkeep {
    pub fn new(config: &Config) -> Self {
        let now = Instant::now();
        let agenda = Agenda {
            waiting: VecDeque::new(),
            last_request: now,
            last_maintenance: now,
            last_watched: now,
            may_be_loaded: false,
            next_sync: now + FIRST_SYNC.min(config.sync_every()),
            stopped: false,
        };
        Self { agenda: Mutex::new(agenda), changed: Condvar::new() }
    }

    /// Notes a request, and the user for whom it may have left something to maintain.
    pub fn note(&self, user: Option<&str>) {
        let mut agenda = self.agenda.lock();
        let was_asleep = !agenda.may_be_loaded;
        (agenda.last_request, agenda.may_be_loaded) = (Instant::now(), true);
        if user.is_some_and(|user| agenda.enqueue(user)) || was_asleep {
            self.changed.notify_one();
        }
    }

    pub fn note_watcher(&self) {
        self.agenda.lock().last_watched = Instant::now();
    }

    /// Starts the user's wait anew. Between two batches of an import, maintenance would load the
    /// whole history, and replay it, for nothing.
    pub fn postpone(&self, user: &str) {
        self.agenda.lock().waiting.retain(|(waiting, _)| waiting != user);
    }

    pub fn stop(&self) {
        self.agenda.lock().stopped = true;
        self.changed.notify_one();
    }

    /// Works until stopped, or until no request has come for `idle_limit`.
    pub fn run(&self, service: &Service, idle_limit: Option<Duration>) {
        service.models.load_embedder();
        let mut agenda = self.agenda.lock();
        while !agenda.stopped {
            let (due, job) = agenda.next(&service.config, idle_limit);
            if let Some(wait) = due.checked_duration_since(Instant::now()) {
                self.changed.wait_for(&mut agenda, wait);
                continue;
            }
            let mut user = None;
            match job {
                Job::Maintain => user = agenda.waiting.pop_front().map(|(user, _)| user),
                Job::Unload => agenda.may_be_loaded = false,
                Job::Sync => agenda.next_sync = Instant::now() + service.config.sync_every(),
                Job::Stop => return,
            }
            drop(agenda);
            let unfinished = user.filter(|user| !maintain(service, user));
            match job {
                Job::Unload => service.models.language.unload(),
                Job::Sync => sync(service),
                Job::Maintain | Job::Stop => {}
            }
            agenda = self.agenda.lock();
            if matches!(job, Job::Maintain) {
                (agenda.last_maintenance, agenda.may_be_loaded) = (Instant::now(), true);
                unfinished.inspect(|user| _ = agenda.enqueue(user));
            }
        }
    }
}

impl Agenda {
    /// Says whether the user was not waiting already.
    fn enqueue(&mut self, user: &str) -> bool {
        let is_new = self.waiting.iter().all(|(waiting, _)| waiting != user);
        self.waiting.extend(is_new.then(|| (user.to_owned(), Instant::now())));
        is_new
    }

    fn next(&self, config: &Config, idle_limit: Option<Duration>) -> (Instant, Job) {
        let quiet_since = self.last_request.max(self.last_maintenance);
        let maintain = self.waiting.front().map(|&(_, since)| {
            (
                (quiet_since + config.maintain_after())
                    .min(since + LONGEST_WAIT.max(config.maintain_after())),
                Job::Maintain,
            )
        });
        let unload = self.may_be_loaded.then(|| (quiet_since + config.unload_after(), Job::Unload));
        let stop = idle_limit
            .filter(|_| maintain.is_none())
            .map(|limit| (quiet_since.max(self.last_watched) + limit, Job::Stop));
        let jobs = [maintain, unload, stop].into_iter().flatten();
        jobs.fold(
            (self.next_sync, Job::Sync),
            |first, job| if job.0 < first.0 { job } else { first },
        )
    }
}

/// Says whether there is no point in trying again before the user's next change.
fn maintain(service: &Service, user: &str) -> bool {
    let done = service.session(user).and_then(|session| session.maintain(api::Maintain::default()));
    // A user with no store has nothing that could change.
    if service.is_open(user) {
        service.changes.note(user);
    }
    match done {
        Ok(done) => {
            // The library's warnings hold none of the user's text, and no name is added to them here.
            done.warnings.iter().for_each(|warning| warn!("{warning}"));
            done.finished
        }
        Err(error) => {
            warn!("maintenance failed: {}", error.redacted());
            !matches!(error.code, Code::Busy | Code::Closed)
        }
    }
}

fn sync(service: &Service) {
    for user in consent::users(&service.home) {
        let synced = service.session(&user).and_then(|session| session.sync(Default::default()));
        service.changes.note(&user);
        if let Err(error) = synced {
            warn!("{}", error.redacted());
        }
    }
}
