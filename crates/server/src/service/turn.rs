//! Which replica computes a study's next suggestions.

use std::pin::pin;
use std::time::Duration;

use asktell_store::{Head, TURN_MILLISECONDS};
use jiff::Timestamp;

use super::Service;
use crate::deadline::answered;
use crate::error::Result;

const POLL: Duration = Duration::from_millis(10);
const RENEWAL: Duration = Duration::from_millis(TURN_MILLISECONDS as u64 / 4);

/// One batch's claim on the turn.
#[derive(Default)]
pub(super) struct Claim {
    /// The turn is written in the study's row, and must be renewed and given up.
    pub(super) held: bool,
    /// Another replica overtook this batch once, so it no longer goes ahead without writing its claim.
    pub(super) contested: bool,
    waiting_since: Option<Timestamp>,
}

impl Service {
    /// Whether the batch may compute from this head. If not, it has waited or taken the turn, and must read again.
    pub(super) async fn has_turn(&self, head: &Head, claim: &mut Claim) -> Result<bool> {
        let ours = head.turn.holder.is_none_or(|holder| holder == self.id);
        claim.held = ours && head.turn.held;
        // The turn stays with whoever had it last until another wants it, so a lone replica never writes one.
        if claim.held || ours && !head.turn.wanted && !claim.contested {
            return Ok(true);
        }
        let since = *claim.waiting_since.get_or_insert(head.now);
        claim.held = answered(self.store.take_turn(head.id, self.id, since)).await?;
        if !claim.held {
            tokio::time::sleep(POLL).await;
        }
        Ok(false)
    }

    /// Awaits `work`, and keeps the turn for as long as that takes.
    pub(super) async fn keeping_turn<T>(
        &self,
        study: i64,
        claim: &Claim,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                output = &mut work => return output,
                () = tokio::time::sleep(RENEWAL), if claim.held => {
                    answered(self.store.keep_turn(study, self.id, TURN_MILLISECONDS)).await?;
                }
            }
        }
    }

    /// For a batch that ends without a commit. If this fails, the turn lapses by itself.
    pub(super) async fn give_up_turn(&self, study: i64, claim: &Claim) {
        if claim.held {
            answered(self.store.keep_turn(study, self.id, 0)).await.ok();
        }
    }
}
