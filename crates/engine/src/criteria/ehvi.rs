//! Expected hypervolume improvement (Emmerich et al. 2006), in the user's units. With one objective it is
//! expected improvement, which for a target is that in the distance.

use asktell_model::Normal;

use super::faces::Faces;
use super::front::Front;
use super::volume::Volume;
use super::{Criterion, Marginal, Situation, scalarized};
use crate::pareto;
use crate::space::Rng;

/// Boxes multiply with objectives. Beyond this many, random scalarizations take over.
const MOST_BOXES: usize = 1500;

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let Front { members, mut spans, surrogates } = situation.front()?;
    let volume = Volume::new(&spans, &members, MOST_BOXES).or_else(|| {
        // The whole preferred part is beaten already, so what lies beyond it counts too.
        let corner: Vec<f64> = spans.iter().map(|span| span.cap).collect();
        members.iter().find(|member| pareto::covers(member, &corner))?;
        spans.iter_mut().for_each(|span| span.cap = span.gain.ceiling());
        Volume::new(&spans, &members, MOST_BOXES)
    });
    let Some(mut volume) = volume else { return scalarized::prepare(situation, rng) };
    let reason = match (spans.len(), spans[0].gain.ceiling().is_finite()) {
        (1, true) => "The greatest expected improvement in the distance to the target.",
        (1, false) => "The greatest expected improvement.",
        _ => "The greatest expected gain in the hypervolume of the Pareto front.",
    };
    let utility = move |beliefs: &[Normal], slopes: &mut [Normal]| volume.log_expected(beliefs, slopes);
    Some(Criterion {
        score: situation.apart_from_pending(Marginal::new(surrogates, utility)),
        reason: reason.to_owned(),
    })
}

/// The default for several objectives.
pub(super) fn tuned<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let criterion = prepare(situation, rng)?;
    let Some(faces) = Faces::judged(situation) else { return Some(criterion) };
    Some(Criterion { score: Box::new(vec![criterion.score, Box::new(faces)]), ..criterion })
}
