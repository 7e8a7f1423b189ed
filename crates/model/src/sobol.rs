/// Writes point `index` of an Owen-scrambled Sobol sequence, strictly inside the unit cube.
pub fn sobol_point(index: u64, seed: u64, point: &mut [f64]) {
    const POINTS: u64 = 1 << 16;
    const DIMENSIONS: usize = sobol_burley::NUM_DIMENSIONS as usize;
    const HALF_STEP: f64 = 1.0 / (1 << 24) as f64;
    for (block, coordinates) in point.chunks_mut(DIMENSIONS).enumerate() {
        // Past the generator's limits, further blocks are scrambled independently.
        let mixed =
            (seed ^ (index / POINTS) << 20 ^ (block as u64) << 50).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        for (dimension, coordinate) in (0..).zip(coordinates) {
            let sample = sobol_burley::sample((index % POINTS) as u32, dimension, (mixed >> 32) as u32);
            *coordinate = f64::from(sample) + HALF_STEP;
        }
    }
}
