//! The estimators against closed forms.

use std::f64::consts::PI;

use asktell_model::samples::Divergence::{self, Hellinger, KullbackLeibler, L2, Renyi};
use asktell_model::samples::{SampleSet, Scaling};
use asktell_model::{Features, Rng};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

fn estimate(divergence: Divergence, sets: &[Features; 2], scaling: &Scaling) -> f64 {
    let [a, b] = sets.each_ref().map(|set| SampleSet::new(set, scaling, 5, usize::MAX));
    divergence.between(&a, &b)
}

/// The mean estimate and the root of the mean squared error for unit Gaussians that are one apart.
fn on_gaussians(divergence: Divergence, dimension: usize, count: usize, exact: f64) -> (f64, f64) {
    const REPEATS: u64 = 8;
    // Its quartiles are one apart, so that it scales nothing.
    let unit = Scaling::of(&[Features::from_rows(
        dimension,
        [-1.0, -0.5, 0.0, 0.5, 1.0].map(|x| vec![x; dimension]),
    )]);
    let estimates = (0..REPEATS).map(|seed| {
        let mut rng = Rng::seed_from_u64(seed);
        let sets = [0.0, (dimension as f64).powf(-0.5)].map(|mean| {
            let point =
                |_| Vec::from_iter((0..dimension).map(|_| mean + rng.sample::<f64, _>(StandardNormal)));
            Features::from_rows(dimension, (0..count).map(point))
        });
        estimate(divergence, &sets, &unit)
    });
    let (sum, squares) =
        estimates.fold((0.0, 0.0), |sums, own| (sums.0 + own, sums.1 + (own - exact).powi(2)));
    (sum / REPEATS as f64, (squares / REPEATS as f64).sqrt())
}

#[test]
fn estimates_converge_to_the_closed_forms_for_gaussians() {
    for dimension in [1, 2] {
        let l2 = 2.0 * (1.0 - (-0.25f64).exp()) * (4.0 * PI).powf(-0.5 * dimension as f64);
        let forms =
            [(Renyi(0.9), 0.45), (KullbackLeibler, 0.5), (Hellinger, 1.0 - (-0.125f64).exp()), (L2, l2)];
        for (divergence, exact) in forms {
            let [(_, coarse), (mean, fine)] =
                [100, 5000].map(|count| on_gaussians(divergence, dimension, count, exact));
            assert!(fine < 0.05 && fine < 0.5 * coarse, "{divergence:?}: {coarse} then {fine}");
            assert!((mean / exact - 1.0).abs() < 0.1, "{divergence:?}: {mean} for {exact}");
        }
    }
}

#[test]
fn counts_with_many_ties_give_the_divergence_of_their_histograms() {
    let mut rng = Rng::seed_from_u64(0);
    let sets = [0.3, 0.7]
        .map(|chance| Features::from_rows(1, (0..4000).map(|_| [f64::from(rng.random_bool(chance))])));
    let found = estimate(KullbackLeibler, &sets, &Scaling::of(&sets));
    assert!((found - 0.4 * (0.7f64 / 0.3).ln()).abs() < 0.05, "{found}");
}

#[test]
fn degenerate_and_remote_sets_give_finite_estimates_and_copies_give_zero() {
    let line =
        |start: f64, step: f64| Features::from_rows(3, (0..20).map(|at| [start + step * f64::from(at); 3]));
    for divergence in [Renyi(0.1), Renyi(2.0), KullbackLeibler, Hellinger, L2] {
        for sets in [[line(0.0, 0.0), line(1e100, 0.0)], [line(0.0, 1e-300), line(-1e100, 1e98)]] {
            for scaling in [Scaling::of(&sets), Scaling::of(&sets[..1])] {
                let found = estimate(divergence, &sets, &scaling);
                assert!(found.is_finite() && found > 0.0, "{divergence:?}: {found}");
            }
        }
        let copies = [line(0.0, 1.0), line(0.0, 1.0)];
        assert_eq!(estimate(divergence, &copies, &Scaling::of(&copies)), 0.0);
    }
}
