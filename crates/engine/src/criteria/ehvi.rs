//! Expected hypervolume improvement (Emmerich et al. 2006), in the user's units. With one objective it is
//! expected improvement, which for a target is that in the distance.

use asktell_model::Normal;

use super::faces::Faces;
use super::front::Front;
use super::marginal::revealed;
use super::volume::Volume;
use super::{Criterion, Marginal, Situation, plateau, scalarized};
use crate::pareto;
use crate::space::Rng;

/// Boxes multiply with objectives. Beyond this many, random scalarizations take over.
const MOST_BOXES: usize = 1500;

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let front = situation.front()?;
    let noises = vec![0.0; front.spans.len()];
    beyond(front, noises, situation, rng)
}

/// The default for several objectives. It doubts gains past a plateau, on faces, and within the noise.
pub(super) fn tuned<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let mut front = situation.front()?;
    let mut noises = vec![0.0; front.spans.len()];
    for ((span, noise), objective) in
        front.spans.iter_mut().zip(&mut noises).zip(situation.study.objectives())
    {
        // A target's bound is known, and the front counts doubt about its members as distance.
        if span.gain.ceiling().is_infinite() {
            span.plateau = plateau::of(situation, objective, span.unit);
            *noise = situation.noise_to_outweigh(&*situation.model(objective).surrogate);
        }
    }
    let faces = Faces::judged(situation, front.members.len());
    let criterion = beyond(front, noises, situation, rng)?;
    let Some(faces) = faces else { return Some(criterion) };
    Some(Criterion { score: Box::new(vec![criterion.score, Box::new(faces)]), ..criterion })
}

/// The gain that a measurement with these variances of noise would reveal.
fn beyond<'a>(
    front: Front<'a>,
    noises: Vec<f64>,
    situation: &Situation<'a>,
    rng: &mut Rng,
) -> Option<Criterion<'a>> {
    let Front { members, mut spans, surrogates } = front;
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
    let (mut means, mut per_sd) = (vec![Normal::default(); noises.len()], vec![1.0; noises.len()]);
    let utility = move |beliefs: &[Normal], slopes: &mut [Normal]| {
        for (axis, noise) in noises.iter().enumerate() {
            (means[axis], per_sd[axis]) = revealed(beliefs[axis], *noise);
        }
        let value = volume.log_expected(&means, slopes);
        slopes.iter_mut().zip(&per_sd).for_each(|(slope, per_sd)| slope.sd *= per_sd);
        value
    };
    Some(Criterion {
        score: situation.apart_from_pending(Marginal::new(surrogates, utility)),
        reason: reason.to_owned(),
    })
}
