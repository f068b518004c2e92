//! Threads that share out a slice of work.
//!
//! Writing one token takes some 200 parallel steps of 50 µs, too short to wake a sleeping thread
//! for each. So workers spin briefly between steps, and sleep once the steps stop coming.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};

/// How long a thread spins before it gives way. It covers the serial work between two steps.
const SPIN_TIME: Duration = Duration::from_micros(200);

/// The caller's thread and some workers, which end when the pool is dropped.
pub(crate) struct Pool {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

/// Takes the number of the thread that runs it.
type Job<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
struct Shared {
    /// A worker holds the read lock for as long as it uses the job.
    job: RwLock<Option<Job<'static>>>,
    /// Changes whenever there is something new for workers to look at.
    round: AtomicUsize,
    closing: AtomicBool,
    panicked: AtomicBool,
}

/// Keeps a value off its neighbours' cache lines.
#[repr(align(128))]
struct Padded<T>(T);

impl Pool {
    /// A pool of `threads`, counting the caller, or of as many as the system will start.
    pub fn new(threads: usize) -> Self {
        let shared = Arc::new(Shared::default());
        let spawn = |number| {
            let shared = Arc::clone(&shared);
            let builder = thread::Builder::new().name("nearlore-model".into());
            builder.spawn(move || shared.serve(number)).ok()
        };
        let workers = (1..threads).map_while(spawn).collect();
        Self { shared, workers }
    }

    pub fn threads(&self) -> usize {
        self.workers.len() + 1
    }

    /// Calls `work` with the index and the contents of each chunk of `items`, in parallel.
    ///
    /// Each thread goes through its own stretch in order, so that it can prefetch, and then helps
    /// the others from their far ends, so that a slow or absent thread holds nobody up.
    pub fn for_chunks<T: Send>(
        &mut self,
        items: &mut [T],
        chunk: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        if (1..=chunk).contains(&items.len()) {
            return work(0, items);
        }
        let each = items.len().div_ceil(chunk).div_ceil(self.threads());
        let stretches: Vec<_> = (items.chunks_mut((each * chunk).max(1)))
            .map(|stretch| Padded(Mutex::new(stretch.chunks_mut(chunk).enumerate())))
            .collect();
        self.run(&|thread| {
            for owner in (thread..stretches.len()).chain(0..thread.min(stretches.len())) {
                let take = || {
                    let mut rest = stretches[owner].0.lock();
                    if owner == thread { rest.next() } else { rest.next_back() }
                };
                while let Some((index, items)) = take() {
                    work(owner * each + index, items);
                }
            }
        });
    }

    /// Runs `job` here, and on every worker that turns up before it is over here.
    #[allow(unsafe_code)]
    fn run(&mut self, job: Job<'_>) {
        // SAFETY: only the lifetime changes. Workers use the job only under the read lock, and it
        // is withdrawn under the write lock before this function returns or unwinds.
        let lent = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) };
        self.shared.offer(Some(lent));
        self.wake();
        let outcome = catch_unwind(AssertUnwindSafe(|| job(0)));
        self.shared.offer(None);

        let worker_panicked = self.shared.panicked.swap(false, Ordering::Relaxed);
        if let Err(panic) = outcome {
            std::panic::resume_unwind(panic);
        }
        assert!(!worker_panicked, "a model thread panicked");
    }

    fn wake(&self) {
        self.shared.round.fetch_add(1, Ordering::Release);
        for worker in &self.workers {
            worker.thread().unpark();
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.closing.store(true, Ordering::Relaxed);
        self.wake();
        for worker in self.workers.drain(..) {
            // A worker catches its panics, so there is no error to pass on.
            let _ = worker.join();
        }
    }
}

impl Shared {
    /// Replaces the job once no worker is using it.
    fn offer(&self, job: Option<Job<'static>>) {
        let slot = spin(|| self.job.try_write());
        *slot.unwrap_or_else(|| self.job.write()) = job;
    }

    fn serve(&self, number: usize) {
        let mut seen = 0;
        while !self.closing.load(Ordering::Relaxed) {
            let news = || Some(self.round.load(Ordering::Acquire)).filter(|&round| round != seen);
            let Some(round) = spin(news) else {
                thread::park();
                continue;
            };
            seen = round;
            if let Some(Some(job)) = self.job.try_read().as_deref()
                && catch_unwind(AssertUnwindSafe(|| job(number))).is_err()
            {
                self.panicked.store(true, Ordering::Relaxed);
            }
        }
    }
}

/// Polls until there is a value or [`SPIN_TIME`] runs out.
fn spin<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    let mut start = None;
    while start.is_none_or(|start: Instant| start.elapsed() < SPIN_TIME) {
        for _ in 0..64 {
            if let Some(value) = poll() {
                return Some(value);
            }
            std::hint::spin_loop();
        }
        start.get_or_insert_with(Instant::now);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_chunk_is_worked_once_under_its_own_index() {
        for threads in [1, 2, 3, 7] {
            let mut pool = Pool::new(threads);
            for (len, chunk) in [(0, 1), (1, 1), (2, 5), (10, 3), (1000, 7)] {
                let mut items = vec![0; len];
                pool.for_chunks(&mut items, chunk, |index, items| {
                    items.iter_mut().for_each(|item| *item += index + 1);
                });
                assert!(items.iter().enumerate().all(|(i, &item)| item == i / chunk + 1));
            }
        }
    }

    #[test]
    fn a_panic_on_any_thread_reaches_the_caller_and_the_pool_survives() {
        let mut pool = Pool::new(3);
        for bad in 0..6 {
            let work = |index, _: &mut [u8]| {
                thread::sleep(Duration::from_millis(1));
                assert_ne!(index, bad);
            };
            let call = AssertUnwindSafe(|| pool.for_chunks(&mut [0; 6], 1, work));
            assert!(catch_unwind(call).is_err());
        }
        let mut items = [0; 6];
        pool.for_chunks(&mut items, 1, |_, items| items[0] = 1);
        assert_eq!(items, [1; 6]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn an_idle_worker_sleeps_and_wakes_for_the_next_step() {
        let mut pool = Pool::new(2);
        for _ in 0..2 {
            // The barrier holds the caller until the worker has taken the other chunk.
            let both = std::sync::Barrier::new(2);
            let mut threads = [None, None];
            pool.for_chunks(&mut threads, 1, |_, thread| {
                both.wait();
                thread[0] = std::fs::canonicalize("/proc/thread-self").ok();
            });
            let state = threads[1].take().unwrap().join("stat");
            let asleep = |_| {
                thread::sleep(Duration::from_millis(10));
                std::fs::read_to_string(&state).unwrap().contains(") S ")
            };
            assert!((0..3000).any(asleep));
        }
    }
}
