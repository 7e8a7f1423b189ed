//! The threads that do the numerical work, apart from the async runtime.
//!
//! Requests go before prefetches, and among either the study that has waited longest goes first.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex};

use tokio::sync::oneshot;

use crate::error::{Error, Result};
use crate::locked;

/// How many jobs of one study may wait in a lane.
const MOST_WAITING: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Urgency {
    /// Somebody waits for it.
    Request,
    Prefetch,
}

type Job = Box<dyn FnOnce() + Send>;

pub(crate) struct Pool(Arc<Shared>);

struct Shared {
    lanes: Mutex<Lanes>,
    changed: Condvar,
}

/// A job cannot be interrupted, so prefetches have threads of their own and never make a request wait.
struct Lanes {
    requests: Lane,
    prefetches: Lane,
    cores: usize,
    closed: bool,
}

#[derive(Default)]
struct Lane {
    width: usize,
    /// Studies in the order of their turns, each with its jobs.
    waiting: VecDeque<(i64, VecDeque<Job>)>,
    running: HashMap<i64, usize>,
}

impl Lane {
    fn push(&mut self, study: i64, job: Job) -> Result<()> {
        match self.waiting.iter_mut().find(|(waiting, _)| *waiting == study) {
            Some((_, jobs)) if jobs.len() >= MOST_WAITING => return Err(Error::QueueFull),
            Some((_, jobs)) => jobs.push_back(job),
            None => self.waiting.push_back((study, VecDeque::from([job]))),
        }
        Ok(())
    }

    fn busy(&self) -> usize {
        self.running.values().sum()
    }

    /// One thread is always left to the other studies.
    fn start(&mut self) -> Option<(i64, Job)> {
        let share = (self.width - 1).max(1);
        let has_room = |study: &i64| self.running.get(study).is_none_or(|&running| running < share);
        let turn = self.waiting.iter().position(|(study, _)| self.busy() < self.width && has_room(study))?;
        let (study, mut jobs) = self.waiting.remove(turn)?;
        let job = jobs.pop_front()?;
        if !jobs.is_empty() {
            self.waiting.push_back((study, jobs));
        }
        *self.running.entry(study).or_default() += 1;
        Some((study, job))
    }

    fn finish(&mut self, study: i64) {
        self.running.entry(study).and_modify(|running| *running -= 1);
        self.running.retain(|_, running| *running > 0);
    }
}

impl Lanes {
    fn lane(&mut self, urgency: Urgency) -> &mut Lane {
        match urgency {
            Urgency::Request => &mut self.requests,
            Urgency::Prefetch => &mut self.prefetches,
        }
    }

    fn start(&mut self) -> Option<(Urgency, i64, Job)> {
        if let Some((study, job)) = self.requests.start() {
            return Some((Urgency::Request, study, job));
        }
        let idle_core = self.requests.busy() + self.prefetches.busy() < self.cores;
        let (study, job) = idle_core.then(|| self.prefetches.start())??;
        Some((Urgency::Prefetch, study, job))
    }
}

impl Pool {
    pub(crate) fn new(cores: usize, prefetchers: usize) -> std::io::Result<Self> {
        let lane = |width: usize| Lane { width, ..Lane::default() };
        let (requests, prefetches) = (lane(cores.max(2)), lane(prefetchers.max(1)));
        let threads = requests.width + prefetches.width;
        let lanes = Mutex::new(Lanes { requests, prefetches, cores: cores.max(1), closed: false });
        let pool = Self(Arc::new(Shared { lanes, changed: Condvar::new() }));
        for _ in 0..threads {
            let shared = pool.0.clone();
            std::thread::Builder::new().name("asktell-cpu".to_owned()).spawn(move || shared.work())?;
        }
        Ok(pool)
    }

    /// How many jobs are running, and how many wait.
    pub(crate) fn load(&self) -> (usize, usize) {
        let Lanes { requests, prefetches, .. } = &*locked(&self.0.lanes);
        let waiting = requests.waiting.iter().chain(&prefetches.waiting).map(|(_, jobs)| jobs.len()).sum();
        (requests.busy() + prefetches.busy(), waiting)
    }

    /// Queues `work`. It is skipped if the future is dropped first, and its panic fails this call alone.
    pub(crate) fn run<T: Send + 'static, F: FnOnce() -> T + Send + 'static>(
        &self,
        study: i64,
        urgency: Urgency,
        work: F,
    ) -> impl Future<Output = Result<T>> + use<T, F> {
        let (sender, receiver) = oneshot::channel();
        let job = Box::new(move || {
            if !sender.is_closed() {
                sender.send(work()).ok();
            }
        });
        let queued = locked(&self.0.lanes).lane(urgency).push(study, job);
        self.0.changed.notify_one();
        async move {
            queued?;
            receiver.await.map_err(|_| Error::Internal)
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        locked(&self.0.lanes).closed = true;
        self.0.changed.notify_all();
    }
}

impl Shared {
    fn work(&self) {
        let mut lanes = locked(&self.lanes);
        while !lanes.closed {
            let Some((urgency, study, job)) = lanes.start() else {
                lanes = self.changed.wait(lanes).expect("jobs run outside the lock");
                continue;
            };
            if !(lanes.requests.waiting.is_empty() && lanes.prefetches.waiting.is_empty()) {
                self.changed.notify_one();
            }
            drop(lanes);
            if catch_unwind(AssertUnwindSafe(job)).is_err() {
                tracing::error!(study, "a computation panicked");
            }
            lanes = locked(&self.lanes);
            lanes.lane(urgency).finish(study);
        }
    }
}

/// Runs work that is linear in a request's size, such as parsing it. It must not wait behind fits.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::Internal)
}

/// As [`blocking`] for `large` work. Small work is not worth the change of thread.
pub(crate) async fn blocking_if<T: Send + 'static>(
    large: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    if large { blocking(work).await } else { Ok(work()) }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    /// Occupies a thread until the returned sender is dropped.
    fn occupy(pool: &Pool, study: i64, urgency: Urgency) -> (mpsc::Sender<()>, impl Future + use<>) {
        let ((release, released), (started, has_started)) = (mpsc::channel::<()>(), mpsc::channel());
        let job = pool.run(study, urgency, move || {
            started.send(()).unwrap();
            released.recv().ok();
        });
        has_started.recv().unwrap();
        (release, job)
    }

    #[tokio::test]
    async fn a_panic_fails_one_job() {
        let pool = Pool::new(1, 1).unwrap();
        for _ in 0..5 {
            let failed: Result<()> = pool.run(1, Urgency::Request, || panic!("planted")).await;
            assert!(matches!(failed, Err(Error::Internal)));
        }
        assert_eq!(pool.run(1, Urgency::Request, || 7).await.unwrap(), 7);
    }

    #[tokio::test]
    async fn a_heavy_study_leaves_room_for_others() {
        let pool = Pool::new(2, 1).unwrap();
        let _busy = (occupy(&pool, 1, Urgency::Prefetch), occupy(&pool, 1, Urgency::Request));
        let (_release, released) = mpsc::channel::<()>();
        let _more = pool.run(1, Urgency::Request, move || released.recv());
        assert_eq!(pool.run(2, Urgency::Request, || 7).await.unwrap(), 7);
    }

    #[tokio::test]
    async fn studies_take_turns_and_prefetches_go_last() {
        let pool = Pool::new(2, 1).unwrap();
        let (_busy, (release, _job)) =
            (occupy(&pool, 8, Urgency::Request), occupy(&pool, 9, Urgency::Request));
        let order = Arc::new(Mutex::new(Vec::new()));
        let queue =
            [(3, Urgency::Prefetch), (1, Urgency::Request), (1, Urgency::Request), (2, Urgency::Request)];
        let jobs = queue.map(|(study, urgency)| {
            let order = order.clone();
            pool.run(study, urgency, move || locked(&order).push(study))
        });
        drop(release);
        futures_util::future::join_all(jobs).await;
        assert_eq!(*locked(&order), [1, 2, 1, 3]);
    }

    #[tokio::test]
    async fn a_full_queue_refuses() {
        let pool = Pool::new(2, 1).unwrap();
        let _busy = occupy(&pool, 1, Urgency::Request);
        let _waiting: Vec<_> = (0..MOST_WAITING).map(|_| pool.run(1, Urgency::Request, || ())).collect();
        assert!(matches!(pool.run(1, Urgency::Request, || ()).await, Err(Error::QueueFull)));
    }
}
