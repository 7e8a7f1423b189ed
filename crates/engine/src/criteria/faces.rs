//! A penalty on the faces of the box, for a search of a front that they have disappointed.
//!
//! Models are least sure on the faces, and a far reference point pays well for extremes, so hypervolume
//! improvement is drawn there. Many fronts do lie on faces, so only their record can tell the cases apart.

use asktell_model::Features;

use super::Situation;
use crate::pareto::covers;
use crate::search::Score;
use crate::space::ColumnKind;

/// The record is that of the last so many results on a face, among so many recent ones.
const JUDGED: usize = 8;
const RECENT: usize = 256;
/// A feature this near to its bound is on a face.
const THICKNESS: f64 = 1e-3;
/// The penalty on each face's log score, if all those results were beaten when they came in.
const HARSHEST: f64 = 3.0;
/// The penalty is this power of the distance from the middle.
const POWER: i32 = 8;
/// A face is spared as the measured members of the front within this distance of it rise to this share of them.
const NEAR: f64 = 0.1;
const SPARING_SHARE: f64 = 1.0 / 3.0;

/// Each free column, with the penalties on its lower and upper faces.
pub(super) struct Faces(Vec<(usize, [f64; 2])>);

impl Faces {
    /// `None` while no result on a face has disappointed, and among listed points, where a face is one level of few.
    /// The first `members` of the leaders are the front.
    pub fn judged(situation: &Situation, members: usize) -> Option<Self> {
        situation.region.listing().is_none().then_some(())?;
        let Situation { study, history, .. } = *situation;
        let all = study.space().columns();
        let is_free = |column: &usize| {
            all[*column].kind == ColumnKind::Continuous && !situation.region.is_fixed(all[*column].parameter)
        };
        let columns: Vec<usize> = (0..all.len()).filter(is_free).collect();
        let newest_first: Vec<(bool, Vec<f64>)> = (history.results().rev().take(RECENT))
            .filter(|record| !record.breaks_a_limit(study))
            .filter_map(|record| {
                let is_on_face =
                    columns.iter().any(|column| (record.features[*column] - 0.5).abs() > 0.5 - THICKNESS);
                let gain = |index: usize| Some(study.outcomes()[index].gain().of(record.value(index)?));
                Some((is_on_face, study.objectives().map(gain).collect::<Option<_>>()?))
            })
            .collect();
        let was_beaten = |age: &usize| {
            newest_first[age + 1..].iter().any(|(_, earlier)| covers(earlier, &newest_first[*age].1))
        };
        let judged = (0..newest_first.len()).filter(|age| newest_first[*age].0).take(JUDGED);
        let share = judged.clone().filter(was_beaten).count() as f64 / (judged.count() + 1) as f64;
        let front = situation.leaders[..members].iter().map(|leader| &leader.point);
        let front = study.space().features(front.filter(|point| !situation.pending.contains(point)));
        let penalty = |column: usize, face: f64| {
            let near = front.rows().filter(|member| (member[column] - face).abs() < NEAR).count();
            HARSHEST * share * (1.0 - near as f64 / (SPARING_SHARE * front.len().max(1) as f64)).max(0.0)
        };
        let both = |column: usize| (column, [0.0, 1.0].map(|face| penalty(column, face)));
        (share > 0.0).then(|| Self(columns.into_iter().map(both).collect()))
    }

    /// Each column, with its part of the score and that part's derivative.
    fn parts<'a>(&'a self, x: &'a [f64]) -> impl Iterator<Item = (usize, f64, f64)> {
        self.0.iter().map(|(column, penalties)| {
            let outward = 2.0 * x[*column] - 1.0;
            let steepness = -penalties[usize::from(outward > 0.0)] * outward.powi(POWER - 1);
            (*column, steepness * outward, 2.0 * f64::from(POWER) * steepness)
        })
    }

    fn at(&self, x: &[f64]) -> f64 {
        self.parts(x).map(|(_, value, _)| value).sum()
    }
}

impl Score for Faces {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        points.rows().map(|x| self.at(x)).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.parts(x).for_each(|(column, _, slope)| gradient[column] += slope);
        self.at(x)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_penalty_is_paid_near_the_faces_of_its_own_columns_and_has_the_right_slope() {
        let mut faces = Faces(vec![(0, [2.0, 0.0]), (2, [1.0, 3.0])]);
        assert_eq!([faces.at(&[0.5, 1.0, 0.5]), faces.at(&[0.0, 0.5, 1.0])], [0.0, -5.0]);
        let mut gradient = [0.0; 3];
        faces.add_gradient(&[0.1, 0.9, 0.5], &mut gradient);
        let rise = faces.at(&[0.1 + 1e-6, 0.9, 0.5]) - faces.at(&[0.1 - 1e-6, 0.9, 0.5]);
        assert!((gradient[0] - rise / 2e-6).abs() < 1e-6 && gradient[1..] == [0.0; 2], "{gradient:?}");
    }
}
