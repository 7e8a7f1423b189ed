use asktell_model::{Data, Feature, Gp, Hyperparameters, Rng, Settings, Surrogate};
use rand::{RngExt, SeedableRng};

#[test]
fn leaving_a_group_out_equals_conditioning_on_the_rest() {
    let mut rng = Rng::seed_from_u64(3);
    let mut data = Data::new(2);
    for _ in 0..20 {
        data.push(&[rng.random(), rng.random()], rng.random(), 0.0);
    }
    let settings = Settings { features: vec![Feature::Number; 2], may_warp: true, ..Settings::default() };
    let kernel = Hyperparameters::default().model(&settings, &data, None).0.kernel().clone();
    let process = |data: &Data| {
        Gp::prior(kernel.clone(), 0.1, 2).observing(&data.inputs, &data.values, &vec![0.1; data.len()])
    };
    let groups: [&[usize]; 3] = [&[4], &[0, 7, 19], &[1, 2, 3, 5, 6, 8, 9, 10, 11, 12]];
    for (group, found) in groups.iter().zip(process(&data).leave_groups_out(&groups)) {
        let rest = process(&data.select((0..data.len()).filter(|index| !group.contains(index))));
        for (found, expected) in found.iter().zip(rest.predict(&data.inputs.select(group.iter().copied()))) {
            assert!((found.mean - expected.mean).abs() < 1e-9, "{found:?} against {expected:?}");
            assert!(
                (found.sd.powi(2) - expected.sd.powi(2) - 0.1).abs() < 1e-9,
                "{found:?} against {expected:?}"
            );
        }
    }
}
