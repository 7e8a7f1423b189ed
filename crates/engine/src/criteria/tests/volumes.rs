use super::super::domination::Domination;
use super::super::faces::Faces;
use super::super::front::Front;
use super::super::ladder::{PAST_PLATEAU, Span};
use super::super::scalarized::Rays;
use super::super::volume::Volume;
use super::super::{plateau, prepare};
use super::*;
use crate::gain::Gain;
use crate::pareto::covers;

fn span(gain: Gain, floor: f64, cap: f64) -> Span<'static> {
    Span { gain, scale: Box::new(|value| value), unit: 1.0, floor, cap, bonus: 0.0, plateau: None }
}

fn evaluated(beliefs: &[Normal], mut utility: impl FnMut(&[Normal], &mut [Normal]) -> f64) -> f64 {
    utility(beliefs, &mut beliefs.to_vec())
}

#[test]
fn ehvi_matches_the_reference_values() {
    let spans = [0; 2].map(|_| span(Gain::MINIMIZE, -1.0, f64::INFINITY));
    let front = [vec![-0.25, -0.75], vec![-0.5, -0.5], vec![-0.75, -0.25]];
    let mut volume = Volume::new(&spans, &front, 10).unwrap();
    let mut ehvi =
        |beliefs: [Normal; 2]| evaluated(&beliefs, |beliefs, slopes| volume.log_expected(beliefs, slopes));
    assert_close(ehvi([normal(0.0, 1e-9); 2]).exp(), 0.625, 1e-6);
    assert_close(ehvi([normal(0.4, 0.2), normal(0.5, 0.3)]).exp(), 0.079_420, 1e-6);

    let mut single = Volume::new(&[span(Gain::MAXIMIZE, -3.0, f64::INFINITY)], &[vec![0.0]], 1).unwrap();
    for (mean, log_ei) in [(0.0, -0.918_938_533_2), (-5.0, -16.744_301_162_7), (-40.0, -808.298_568_356_6)] {
        assert_close(single.log_expected(&[normal(mean, 1.0)], &mut [Normal::default()]), log_ei, 1e-9);
    }
}

/// A maximum that is modelled by its logarithm, a minimum, a target, and a maximum with a preferred range.
fn mixed_spans() -> [Span<'static>; 4] {
    [
        Span { scale: Box::new(f64::ln), unit: 4.0, ..span(Gain::MAXIMIZE, 0.3, f64::INFINITY) },
        Span { scale: Box::new(|value| -value), ..span(Gain::MINIMIZE, -1.0, f64::INFINITY) },
        span(Gain { low: 2.0, high: 2.0 }, -1.5, 0.0),
        span(Gain::MAXIMIZE, 0.0, 1.0),
    ]
}

fn mixed_front() -> Vec<Vec<f64>> {
    let rows =
        [[2.0, -0.8, -0.5, 0.4], [1.0, -0.1, -0.9, 0.7], [0.6, -0.5, -0.1, 1.3], [1.0, -0.6, -0.5, 0.9]];
    rows.map(Vec::from).into()
}

fn mixed_beliefs(distance: f64) -> [Normal; 4] {
    [normal(0.1, 0.4), normal(-0.3, 0.3), normal(2.0 + distance, 0.4), normal(0.8, 0.3)]
}

fn mixed_gains(beliefs: &[Normal; 4], rng: &mut Rng) -> [f64; 4] {
    let [logarithm, negated, aimed, preferred] = beliefs.map(|belief| draw(belief, rng));
    [logarithm.exp(), negated, -(aimed - 2.0).abs(), preferred]
}

#[test]
fn ehvi_is_the_mean_gain_in_volume_in_the_users_units() {
    let (spans, front) = (mixed_spans(), mixed_front());
    let mut volume = Volume::new(&spans, &front, 100).unwrap();
    for beliefs in [-0.3, 0.6].map(mixed_beliefs) {
        let value = evaluated(&beliefs, |beliefs, slopes| volume.log_expected(beliefs, slopes)).exp();
        assert_mean(4.0 * value, 0.01, |rng| {
            let gains = mixed_gains(&beliefs, rng);
            let sides =
                [0, 1, 2, 3].map(|axis| (gains[axis].min(spans[axis].cap) - spans[axis].floor).max(0.0));
            let probe = [0, 1, 2, 3].map(|axis| spans[axis].floor + sides[axis] * rng.random::<f64>());
            f64::from(!front.iter().any(|member| covers(member, &probe))) * sides.iter().product::<f64>()
        });
    }
}

#[test]
fn gains_past_a_plateau_count_for_little() {
    let spans = [Span { plateau: Some(1.0), ..span(Gain::MAXIMIZE, -3.0, f64::INFINITY) }];
    let (mut volume, belief) = (Volume::new(&spans, &[vec![0.8]], 1).unwrap(), normal(1.1, 0.5));
    assert_mean(
        evaluated(&[belief], |beliefs, slopes| volume.log_expected(beliefs, slopes)).exp(),
        0.0,
        |rng| {
            let gain = draw(belief, rng);
            gain.clamp(0.8, 1.0) - 0.8 + PAST_PLATEAU * (gain - 1.0).max(0.0)
        },
    );
}

/// Shows `visit` a study of two noisy objectives to maximize, with these results of `x0`, `y` and `z`.
fn with_front(results: &[[f64; 3]], visit: impl FnOnce(&Situation)) {
    let (each, goal) = (
        |value: f64| json!({"y": value, "z": value}),
        |name| json!({"name": name, "goal": "maximize", "reference": -2}),
    );
    let definition = json!({
        "name": "oracle",
        "parameters": floats(1, json!({})),
        "outcomes": [goal("y"), goal("z")],
        "model": {
            "kernel": "matern52", "length_scale": 0.15,
            "noise": each(0.5), "prior_mean": each(0.0), "prior_sd": each(1.0),
        },
    });
    with_results(
        definition,
        results.iter().map(|[x, y, z]| (json!({"x0": x}), json!({"y": y, "z": z}))),
        visit,
    );
}

#[test]
fn the_default_is_the_mean_gain_in_volume_of_the_means_after_a_noisy_measurement() {
    with_front(&[[0.1, -0.4, 0.9], [0.4, 0.5, 0.2], [0.65, 0.1, -0.3], [0.9, 1.0, -1.0]], |situation| {
        let Front { members, spans, surrogates } = situation.front().unwrap();
        let beliefs = [0, 1].map(|axis| surrogates[axis].predict(&points(&[0.5]))[0]);
        let value = value_at(prepare(situation, &mut rng()).score.as_mut(), 0.5).exp();
        assert_mean(value * spans[0].unit * spans[1].unit, 0.0, |rng| {
            let sides = beliefs.map(|belief| {
                let (reading, variance) = (draw(normal(draw(belief, rng), 0.5), rng), belief.sd.powi(2));
                (2.0 + belief.mean + variance / (variance + 0.25) * (reading - belief.mean)).max(0.0)
            });
            let probe = sides.map(|side| side * rng.random::<f64>() - 2.0);
            f64::from(!members.iter().any(|member| covers(member, &probe))) * sides[0] * sides[1]
        });
    });
}

#[test]
fn the_default_shuns_a_face_that_disappointed_and_spares_one_that_holds_the_front() {
    with_front(&[[0.3, 1.0, 0.0], [0.5, 1.0, -0.5], [1.0, -1.0, 2.0], [0.0, -1.0, -1.0]], |situation| {
        let mut faces = Faces::judged(situation, situation.front().unwrap().members.len()).unwrap();
        assert_eq!(faces.values(&points(&[0.0, 0.5, 1.0])), [-1.0, 0.0, 0.0]);
        assert_eq!(plateau::of(situation, 0, 1.0), Some(1.0));
        assert_gradient(situation);
    });
}

#[test]
fn ehvi_keeps_its_slopes_where_the_gain_underflows() {
    let mut volume = Volume::new(&mixed_spans(), &mixed_front(), 100).unwrap();
    let hopeless = [normal(-3.0, 0.05), normal(-2.0, 0.02), normal(9.0, 0.1), normal(0.2, 0.01)];
    assert!(evaluated(&hopeless, |beliefs, slopes| volume.log_expected(beliefs, slopes)) < -2000.0);
    for beliefs in [hopeless, mixed_beliefs(-0.3), mixed_beliefs(0.6)] {
        assert_slopes(&beliefs, |beliefs, slopes| volume.log_expected(beliefs, slopes));
    }
}

#[test]
fn scalarized_is_the_mean_improvement_of_the_tchebyshev_value() {
    let (spans, front, beliefs) = (mixed_spans(), mixed_front(), mixed_beliefs(0.2));
    let directions = [vec![0.2, 0.5, 0.6, 0.5], vec![0.1, 0.8, 0.4, 0.3]];
    let mut rays = Rays::new(&spans, &front, &directions);
    let scalarized = |gains: &[f64], direction: &[f64]| {
        let along = |axis: usize| (gains[axis] - spans[axis].floor) / (direction[axis] * spans[axis].unit);
        (0..4).map(along).fold(f64::INFINITY, f64::min)
    };
    assert_mean(
        evaluated(&beliefs, |beliefs, slopes| rays.log_improvement(beliefs, slopes)).exp(),
        0.03,
        |rng| {
            let gains = mixed_gains(&beliefs, rng);
            let improvement = |direction: &Vec<f64>| {
                let best = front.iter().map(|member| scalarized(member, direction)).fold(f64::MIN, f64::max);
                (scalarized(&gains, direction) - best).max(0.0)
            };
            directions.iter().map(improvement).sum()
        },
    );
    assert_slopes(&beliefs, |beliefs, slopes| rays.log_improvement(beliefs, slopes));
}

#[test]
fn on_a_circle_a_scalarization_peaks_where_its_ray_meets_it() {
    let spans = [0; 2].map(|_| span(Gain::MAXIMIZE, 0.0, f64::INFINITY));
    let mut rays = Rays::new(&spans, &[vec![0.55, 0.7]], &[vec![0.6, 0.8]]);
    let rated = |step: i32| {
        let angle = f64::from(step) / 200.0;
        let beliefs = [angle.cos(), angle.sin()].map(|mean| normal(mean, 1e-3));
        (evaluated(&beliefs, |beliefs, slopes| rays.log_improvement(beliefs, slopes)), angle)
    };
    let (_, angle) = (0..314).map(rated).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    assert_close(angle.cos(), 0.6, 0.01);
}

#[test]
fn extended_domination_matches_the_reference_value_and_the_rule() {
    let limits = [0; 2].map(|_| Span { bonus: 1.0, ..span(Gain::MINIMIZE, -1.0, 0.0) });
    let objective = span(Gain::MINIMIZE, -1.0, 0.0);
    let mut domination = Domination::new(limits.into(), &[objective], &[vec![-0.5, 0.2]]).unwrap();
    let beliefs = [normal(0.3, 0.4), normal(0.1, 0.5), normal(0.5, 0.2)];
    let value = evaluated(&beliefs, |beliefs, slopes| domination.log_gain(beliefs, slopes)).exp();
    assert_close(value, 0.484_669, 1e-6);
    assert_slopes(&beliefs, |beliefs, slopes| domination.log_gain(beliefs, slopes));

    let extended = |[first, second, objective]: [f64; 3]| {
        let objective = if first <= 0.0 && second <= 0.0 { objective } else { f64::INFINITY };
        [-first.max(0.0), -second.max(0.0), -objective]
    };
    assert_mean(value, 0.0, |rng| {
        let probe = extended([rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0), rng.random()]);
        let outcome = extended(beliefs.map(|belief| draw(belief, rng)));
        4.0 * f64::from(covers(&outcome, &probe) && !covers(&extended([0.5, -0.2, 0.0]), &probe))
    });
}
