//! Finds the fit that a computation needs: in memory, in the database, or by computing it once.
//!
//! A fit is a pure function of what its key stands for, so prefetching changes when it is ready and nothing else.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use asktell_engine::{Fit, Horizon, Optimizer};
use asktell_store::{FitSlot, Head, StoredFit};

use super::Service;
use super::cache::Live;
use super::queue::Queue;
use crate::deadline::answered;
use crate::error::Result;
use crate::pool::Urgency;
use crate::{Role, locked};

/// How many fits of one study stay in memory.
const KEPT: usize = 6;
/// A fit that is quicker than this is not worth a trip to the database.
const QUICK: Duration = Duration::from_millis(20);
/// How often an idle fitting replica looks for work.
const POLL: Duration = Duration::from_millis(100);

/// Whoever comes first computes the fit, and the others wait for it.
type Cell = Arc<OnceLock<Arc<Fit>>>;

#[derive(Default)]
pub(super) struct Fits {
    /// By version and key, the one used last at the back.
    cells: Mutex<VecDeque<((u64, u64), Cell)>>,
    /// The last fit that this replica computed was quick.
    quick: Arc<AtomicBool>,
    prefetches: Queue<()>,
}

impl Fits {
    pub(super) fn clear(&self) {
        locked(&self.cells).clear();
    }

    fn cell(&self, version: u64, key: u64) -> Cell {
        let mut cells = locked(&self.cells);
        let known = cells
            .iter()
            .position(|(known, _)| *known == (version, key))
            .and_then(|index| cells.remove(index));
        let cell = known.map(|(_, cell)| cell).unwrap_or_default();
        cells.push_back(((version, key), cell.clone()));
        if cells.len() > KEPT {
            cells.pop_front();
        }
        cell
    }

    /// Replaces the cell, because setting one that is being computed would block until that ends.
    fn fill(&self, version: u64, key: u64, fit: Fit) -> Cell {
        let filled = Arc::new(OnceLock::from(Arc::new(fit)));
        if let Some((_, cell)) = locked(&self.cells).iter_mut().find(|(known, _)| *known == (version, key)) {
            *cell = filled.clone();
        }
        filled
    }
}

/// An optimizer and the means to get its fit.
pub(super) struct Fitting {
    pub(super) optimizer: Arc<Optimizer>,
    previous: Option<Arc<Fit>>,
    horizon: Horizon,
    cell: Cell,
    quick: Arc<AtomicBool>,
}

impl Fitting {
    /// Slow unless the fit is known, so it belongs on the pool.
    pub(super) fn fit(&self) -> Arc<Fit> {
        let compute = || {
            let start = Instant::now();
            let fit = self.optimizer.fit(self.previous.as_deref(), self.horizon);
            let (study, elapsed) = (&self.optimizer.study().definition().name, start.elapsed());
            tracing::debug!(study, ?elapsed, "computed a fit");
            self.quick.store(elapsed < QUICK, Ordering::Relaxed);
            Arc::new(fit)
        };
        self.cell.get_or_init(compute).clone()
    }
}

pub(super) fn stored(version: u64, fit: &Fit) -> StoredFit {
    StoredFit {
        version,
        key: fit.key(),
        document: serde_json::to_string(fit).expect("a fit has only text for keys"),
    }
}

impl Service {
    /// Runs a read-only computation on the CPU pool, with the fit that an ask would use now.
    pub(crate) async fn analyze<T: Send + 'static>(
        &self,
        name: &str,
        analysis: impl FnOnce(&Optimizer, &Fit) -> T + Send + 'static,
    ) -> Result<T> {
        let live = self.open(name).await?;
        self.analyze_live(&live, analysis).await
    }

    pub(super) async fn analyze_live<T: Send + 'static>(
        &self,
        live: &Live,
        analysis: impl FnOnce(&Optimizer, &Fit) -> T + Send + 'static,
    ) -> Result<T> {
        let (optimizer, head) =
            self.optimizer(live).await.map(|(optimizer, state)| (optimizer, state.head.clone()))?;
        let fitting = self.fitting(live, &head, optimizer, Horizon::Now).await?;
        self.pool.run(live.id, Urgency::Request, move || analysis(&fitting.optimizer, &fitting.fit())).await
    }

    pub(super) async fn fitting(
        &self,
        live: &Live,
        head: &Head,
        optimizer: Arc<Optimizer>,
        horizon: Horizon,
    ) -> Result<Fitting> {
        let previous = match head.fit_key {
            Some(key) => self.known_fit(live, head.version, key).await?.get().cloned(),
            None => None,
        };
        let (key, quick) = (optimizer.fit_key(previous.as_deref(), horizon), live.fits.quick.clone());
        let cell = match quick.load(Ordering::Relaxed) {
            true => live.fits.cell(head.version, key),
            false => self.known_fit(live, head.version, key).await?,
        };
        Ok(Fitting { optimizer, previous, horizon, cell, quick })
    }

    /// The fit's cell, filled if any replica has stored it.
    async fn known_fit(&self, live: &Live, version: u64, key: u64) -> Result<Cell> {
        let cell = live.fits.cell(version, key);
        if cell.get().is_none()
            && let Some(document) = answered(self.store.fit(live.id, version, key)).await?
            // One that another build wrote in another form is simply computed again.
            && let Ok(fit) = serde_json::from_str(&document)
        {
            return Ok(live.fits.fill(version, key, fit));
        }
        Ok(cell)
    }

    /// Prepares the fits that the next asks will need, after the one that is being prepared now.
    pub(super) fn prefetch_soon(&self, live: &Arc<Live>) {
        live.fits.prefetches.with(VecDeque::clear);
        if self.role == Role::All && matches!(live.fits.prefetches.push([()]), Ok(true)) {
            let (service, live) = (self.clone(), live.clone());
            tokio::spawn(async move {
                while live.fits.prefetches.has_work() {
                    live.fits.prefetches.with(VecDeque::clear);
                    service.prefetch(&live).await;
                }
            });
        }
    }

    async fn prefetch(&self, live: &Live) {
        for (horizon, slot) in [(Horizon::Now, FitSlot::Now), (Horizon::Next, FitSlot::Next)] {
            if let Err(error) = self.prefetch_one(live, horizon, slot).await {
                tracing::debug!(study = live.name, "a prefetch failed, so an ask will fit instead: {error}");
            }
        }
    }

    async fn prefetch_one(&self, live: &Live, horizon: Horizon, slot: FitSlot) -> Result<()> {
        let (optimizer, head) =
            self.optimizer(live).await.map(|(optimizer, state)| (optimizer, state.head.clone()))?;
        if head.paused || !optimizer.uses_model() || self.stopping.is_cancelled() {
            return Ok(());
        }
        let fitting = self.fitting(live, &head, optimizer, horizon).await?;
        if fitting.cell.get().is_some() {
            return Ok(());
        }
        let fit = self.pool.run(live.id, Urgency::Prefetch, move || fitting.fit()).await?;
        if self.role == Role::Fit || !live.fits.quick.load(Ordering::Relaxed) {
            answered(self.store.share_fit(live.id, slot, stored(head.version, &fit))).await?;
            tracing::debug!(study = live.name, revision = head.revision, "shared a fit");
        }
        Ok(())
    }

    /// The work of a fitting replica: claims the studies that have changed, and stores their fits.
    pub(crate) async fn fit_for_others(self) {
        loop {
            match answered(self.store.claim_to_fit()).await {
                Ok(Some(name)) => {
                    if let Ok(live) = self.open(&name).await {
                        self.prefetch(&live).await;
                    }
                }
                Ok(None) => tokio::time::sleep(POLL).await,
                Err(error) => {
                    tracing::warn!("cannot look for studies to fit: {error}");
                    tokio::time::sleep(10 * POLL).await;
                }
            }
        }
    }
}
