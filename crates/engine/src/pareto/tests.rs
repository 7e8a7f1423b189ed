use rand::{RngExt, SeedableRng};

use super::*;
use crate::space::Rng;

/// Whole numbers, so that ties are common and volumes can be counted.
fn lattice_points(count: usize, width: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
    (0..count).map(|_| (0..width).map(|_| f64::from(rng.random_range(-1..5))).collect()).collect()
}

#[test]
fn the_front_is_what_nothing_beats() {
    let points = lattice_points(60, 3, &mut Rng::seed_from_u64(0));
    let is_beaten = |index: usize| {
        (0..60).any(|other| {
            covers(&points[other], &points[index]) && (points[other] != points[index] || other < index)
        })
    };
    let mut found = front(&points);
    found.sort_unstable();
    assert_eq!(found, (0..60).filter(|index| !is_beaten(*index)).collect::<Vec<_>>());
}

#[test]
fn every_undominated_cell_lies_in_exactly_one_box() {
    let mut rng = Rng::seed_from_u64(1);
    for width in [1, 2, 3, 4, 5].repeat(3) {
        let front = unbeaten(&lattice_points(4 * width, width, &mut rng));
        let boxes = Boxes::around(&front, &vec![0.0; width], 10_000).unwrap();
        let mut dominated = 0.0;
        for cell in 0..5usize.pow(width as u32) {
            let centre: Vec<f64> =
                (0..width as u32).map(|axis| (cell / 5usize.pow(axis) % 5) as f64 + 0.5).collect();
            let holds = |sides: &&[[usize; 2]]| {
                let mut axes = sides.iter().zip(&boxes.levels).zip(&centre);
                axes.all(|(([low, up], levels), at)| (levels[*low]..levels[*up]).contains(at))
            };
            let is_dominated = front.iter().any(|point| covers(point, &centre));
            assert_eq!(
                boxes.iter().filter(holds).count(),
                usize::from(!is_dominated),
                "{front:?} at {centre:?}"
            );
            dominated += f64::from(is_dominated);
        }
        assert_eq!(boxes.dominated_volume(), dominated);
    }
}

#[test]
fn the_estimate_is_near_the_exact_hypervolume() {
    let mut rng = Rng::seed_from_u64(2);
    let point = |_| (1..=8).map(|scale| f64::from(scale) * rng.random_range(0.3..1.0)).collect();
    let front = unbeaten(&(0..12).map(point).collect::<Vec<_>>());
    let (exact, is_exact) = hypervolume(&front, &[0.0; 8]);
    let estimate = estimated_hypervolume(&front, &[0.0; 8]);
    assert!(is_exact && (estimate / exact - 1.0).abs() < 0.03, "{estimate} against {exact}");
}
