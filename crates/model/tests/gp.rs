use asktell_model::{
    Data, Feature, Features, Gp, Hyperparameters, Kernel, Normal, Rng, Scratch, Settings, Surrogate,
};
use rand::{RngExt, SeedableRng};

fn settings() -> Settings {
    Settings {
        features: vec![Feature::Number, Feature::Category, Feature::Number, Feature::Level],
        may_warp: true,
        ..Settings::default()
    }
}

fn point(rng: &mut Rng) -> [f64; 4] {
    [rng.random(), f64::from(rng.random_range(0..3)), rng.random(), rng.random()]
}

fn noisy_data(count: usize, rng: &mut Rng) -> Data {
    let mut data = Data::new(4);
    for _ in 0..count {
        let x = point(rng);
        data.push(&x, (5.0 * x[0]).sin() + x[1] * x[2] + 0.3 * x[3] + 0.2 * rng.random::<f64>(), 0.0);
    }
    data
}

/// The covariance as the documentation defines it, one pair at a time.
fn covariance(kernel: &Kernel, x: &[f64], y: &[f64]) -> f64 {
    let matern = |r: f64| (1.0 + 5f64.sqrt() * r + 5.0 * r * r / 3.0) * (-(5f64.sqrt()) * r).exp();
    let (mut square, mut additive, mut product, mut heights) = (0.0, 0.0, 0.0, [0.0; 2]);
    for axis in &kernel.axes {
        let (a, b) = (x[axis.column], y[axis.column]);
        let gap = if axis.is_category { f64::from(a != b) } else { (a - b).abs() };
        square += axis.precision * gap * gap;
        additive += axis.relevance * matern(gap * axis.rate);
        if !axis.is_category {
            product += axis.relevance * (a - 0.5) * (b - 0.5);
            heights[0] += axis.relevance * ((a - 0.5).powi(2) - 1.0 / 12.0);
            heights[1] += axis.relevance * ((b - 0.5).powi(2) - 1.0 / 12.0);
        }
    }
    square +=
        kernel.axes.iter().map(|axis| axis.tilt * (x[axis.column] - y[axis.column])).sum::<f64>().powi(2);
    let apart: f64 = kernel.levels.iter().map(|l| l.precision * (x[l.column] - y[l.column]).powi(2)).sum();
    let stationary = kernel.rough * matern(square.sqrt()) + kernel.smooth * (-square / 2.0).exp();
    let trend = kernel.linear * product
        + kernel.quadratic * product * product
        + kernel.bowl * heights[0] * heights[1];
    (stationary + kernel.additive * additive + trend + kernel.offset) * (-apart / 2.0).exp()
}

/// Gauss-Jordan elimination.
fn solve(mut rows: Vec<Vec<f64>>, right: &[f64]) -> Vec<f64> {
    rows.iter_mut().zip(right).for_each(|(row, value)| row.push(*value));
    for pivot in 0..rows.len() {
        let lead: Vec<f64> = rows[pivot].iter().map(|value| value / rows[pivot][pivot]).collect();
        for row in &mut rows {
            let share = row[pivot];
            row.iter_mut().zip(&lead).for_each(|(value, lead)| *value -= share * lead);
        }
        rows[pivot] = lead;
    }
    rows.iter().map(|row| row[right.len()]).collect()
}

fn dense_belief(kernel: &Kernel, data: &Data, noise: f64, x: &[f64]) -> Normal {
    let column = |x: &[f64]| data.inputs.rows().map(|y| covariance(kernel, x, y)).collect::<Vec<_>>();
    let mut matrix: Vec<Vec<f64>> = data.inputs.rows().map(column).collect();
    matrix.iter_mut().enumerate().for_each(|(index, row)| row[index] += noise);
    let shares = solve(matrix, &column(x));
    let weigh = |values: &[f64]| shares.iter().zip(values).map(|(a, b)| a * b).sum::<f64>();
    Normal { mean: weigh(&data.values), sd: (covariance(kernel, x, x) - weigh(&column(x))).sqrt() }
}

fn assert_close(ours: Normal, theirs: Normal) {
    assert!(
        (ours.mean - theirs.mean).abs() + (ours.sd - theirs.sd).abs() < 1e-8,
        "{ours:?} against {theirs:?}"
    );
}

/// A process built in two steps, so that its factor has been extended.
fn process(data: &Data, noise: f64) -> Gp {
    let mut kernel = Hyperparameters::default().model(&settings(), data, None).0.kernel().clone();
    (kernel.axes[0].tilt, kernel.axes[2].tilt) = (1.2, -0.8);
    [0..data.len() / 3, data.len() / 3..data.len()].into_iter().fold(
        Gp::prior(kernel, noise, 4),
        |process, rows| {
            let part = data.select(rows);
            process.observing(&part.inputs, &part.values, &vec![noise; part.len()])
        },
    )
}

#[test]
fn predictions_agree_with_a_dense_computation() {
    let mut rng = Rng::seed_from_u64(0);
    for count in [1, 7, 8, 9, 43] {
        let data = noisy_data(count, &mut rng);
        let process = process(&data, 0.01);
        let points = Features::from_rows(4, (0..131).map(|_| point(&mut rng)));
        for (x, belief) in points.rows().zip(process.predict(&points)).step_by(10) {
            assert_close(belief, dense_belief(process.kernel(), &data, 0.01, x));
            assert_close(belief, process.predict_one(x, &mut Scratch::default()));
        }
    }
}

#[test]
fn leave_one_out_agrees_with_refitting() {
    let data = noisy_data(19, &mut Rng::seed_from_u64(1));
    let process = process(&data, 0.01);
    for (left_out, belief) in process.leave_one_out().into_iter().enumerate() {
        let rest = data.select((0..data.len()).filter(|index| *index != left_out));
        let expected = dense_belief(process.kernel(), &rest, 0.01, data.inputs.row(left_out));
        assert_close(belief, Normal { sd: expected.sd.hypot(0.1), ..expected });
    }
}

#[test]
fn log_expected_improvement_has_the_gradient_of_finite_differences() {
    let mut rng = Rng::seed_from_u64(2);
    let (process, mut scratch) = (process(&noisy_data(29, &mut rng), 0.01), Scratch::default());
    for _ in 0..10 {
        let (x, mut gradient) = (point(&mut rng), [0.0; 4]);
        let slope = process.predict_one(&x, &mut scratch).log_excess(2.0).1;
        process.add_gradient(&x, slope, &mut scratch, &mut gradient);
        for column in [0, 2] {
            let mut moved = |step: f64| {
                let mut x = x;
                x[column] += step;
                process.predict_one(&x, &mut scratch).log_excess(2.0).0
            };
            let difference = (moved(1e-6) - moved(-1e-6)) / 2e-6;
            assert!((difference - gradient[column]).abs() < 1e-5 * (1.0 + difference.abs()));
        }
    }
}

#[test]
fn noise_is_learned() {
    let mut rng = Rng::seed_from_u64(3);
    let data = noisy_data(150, &mut rng);
    let (process, warp) =
        Hyperparameters::default().refit(&settings(), &data, &mut rng).model(&settings(), &data, None);
    let learned = warp.restore_moments(Normal { mean: 0.0, sd: process.noise().sqrt() }).sd;
    let truth = 0.2 / 12f64.sqrt();
    assert!((0.7..1.4).contains(&(learned / truth)), "{learned} against {truth}");
}

#[test]
fn the_warp_is_invertible_and_blind_to_units() {
    let mut rng = Rng::seed_from_u64(4);
    let mut data = noisy_data(30, &mut rng);
    data.values.iter_mut().for_each(|value| *value = -(3.0 * *value).exp());
    let fitted = Hyperparameters::default().refit(&settings(), &data, &mut rng);
    let (process, warp) = fitted.model(&settings(), &data, None);
    assert!(warp.bend() > 10.0, "exponential values call for a logarithm");
    for value in [-1e6, -50.0, -1.0, 0.0, 30.0] {
        assert!((warp.restore(warp.apply(value)) - value).abs() < 1e-8 * (1.0 + value.abs()), "at {value}");
    }
    for scale in [1e-18, 1e18, 1e300] {
        let scaled =
            Data { values: data.values.iter().map(|value| (value + 7.0) * scale).collect(), ..data.clone() };
        let (other, _) = fitted.model(&settings(), &scaled, None);
        assert!(other.targets().iter().zip(process.targets()).all(|(a, b)| (a - b).abs() < 1e-9));
    }
}

#[test]
fn shifts_agree_with_conditioning_on_the_measurement() {
    let mut rng = Rng::seed_from_u64(5);
    let process = process(&noisy_data(21, &mut rng), 0.01);
    let [points, xs] = [13, 131].map(|count| Features::from_rows(4, (0..count).map(|_| point(&mut rng))));
    let joint = process.joint(&points);
    joint.look_ahead(&xs, |index, belief, shifts| {
        let (x, spread) = (xs.select([index]), belief.sd.hypot(0.1));
        let after = process.observing(&x, &[belief.mean + 0.7 * spread], &[0.01]).predict(&points);
        for ((before, shift), after) in joint.beliefs().iter().zip(shifts).zip(after) {
            let sd = (before.sd.powi(2) - shift * shift).sqrt();
            assert_close(Normal { mean: before.mean + 0.7 * shift, sd }, after);
        }
        let pair = process.pairs(&points.select([0]), &x)[0];
        assert!((pair.covariance - shifts[0] * spread).abs() < 1e-10);
    });
}

fn assert_gradient(x: [f64; 4], mut function: impl FnMut(&[f64], &mut [f64]) -> f64) {
    let mut gradient = [0.0; 4];
    function(&x, &mut gradient);
    for column in [0, 2] {
        let mut moved = |step: f64| {
            let mut x = x;
            x[column] += step;
            function(&x, &mut [0.0; 4])
        };
        let difference = (moved(1e-6) - moved(-1e-6)) / 2e-6;
        assert!((difference - gradient[column]).abs() < 1e-5 * (1.0 + difference.abs()), "at {x:?}");
    }
}

#[test]
fn paths_and_shifts_have_the_gradient_of_finite_differences() {
    let mut rng = Rng::seed_from_u64(6);
    let process = process(&noisy_data(21, &mut rng), 0.01);
    let joint = process.joint(&Features::from_rows(4, (0..11).map(|_| point(&mut rng))));
    let utility = |belief: Normal, shifts: &[f64], slopes: &mut [f64]| {
        slopes.iter_mut().zip(shifts).for_each(|(slope, shift)| *slope = 2.0 * shift);
        let value = belief.mean * belief.sd + shifts.iter().map(|shift| shift * shift).sum::<f64>();
        (value, Normal { mean: belief.sd, sd: belief.mean })
    };
    for _ in 0..5 {
        let (x, mut path) = (point(&mut rng), process.path(&mut rng));
        assert_gradient(x, |x, gradient| path.add_gradient(x, gradient));
        assert_gradient(x, |x, gradient| joint.add_gradient(x, utility, &mut Scratch::default(), gradient));
    }
}

/// Each term of the kernel is tried alone, so that a fault in a small one cannot hide.
#[test]
fn draws_have_the_posterior_mean_and_covariance() {
    const DRAWS: usize = 1500;
    let mut rng = Rng::seed_from_u64(7);
    let data = noisy_data(5, &mut rng);
    let whole = process(&data, 0.1).kernel().clone();
    let none = Kernel { axes: whole.axes.clone(), levels: whole.levels.clone(), ..Kernel::default() };
    let near = [[0.1, 0.0, 0.1, 0.0], [0.3, 0.0, 0.0, 0.1], [0.1, 1.0, 0.1, 0.0], [0.1, 0.0, 0.1, 1.0]];
    let points = Features::from_rows(4, near.into_iter().chain([[0.9, 7.0, 0.2, 0.5]]));
    for kernel in [
        Kernel { rough: 1.0, ..none.clone() },
        Kernel { smooth: 1.0, ..none.clone() },
        Kernel { additive: 1.0, ..none.clone() },
        Kernel { linear: 10.0, offset: 0.5, ..none.clone() },
        Kernel { quadratic: 100.0, levels: Vec::new(), ..none.clone() },
        Kernel { bowl: 100.0, ..none.clone() },
    ] {
        let process = Gp::prior(kernel, 0.1, 4).observing(&data.inputs, &data.values, &[0.1; 5]);
        let joint = process.joint(&points);
        let beliefs = joint.beliefs();
        let paths = (0..DRAWS).map(|_| process.path(&mut rng).values(&points)).collect();
        for draws in [paths, joint.samples(DRAWS, &mut rng)] {
            let standard = |draw: &[f64], at: usize| (draw[at] - beliefs[at].mean) / beliefs[at].sd;
            let mean = |of: &dyn Fn(&[f64]) -> f64| draws.iter().map(|d| of(d)).sum::<f64>() / DRAWS as f64;
            for (a, b) in (0..5).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                assert!(mean(&|draw| standard(draw, a)).abs() < 0.1);
                let sampled = mean(&|draw| standard(draw, a) * standard(draw, b));
                let covariance = process.pairs(&points.select([a]), &points.select([b]))[0].covariance;
                let exact = covariance / (beliefs[a].sd * beliefs[b].sd);
                assert!((sampled - exact).abs() < 0.15, "{sampled} against {exact}: {:?}", process.kernel());
            }
        }
    }
}
