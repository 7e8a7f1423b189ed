//! Eigenvalues of small symmetric matrices, by cyclic Jacobi rotations.

/// Convergence is quadratic, and takes about eight sweeps.
const MOST_SWEEPS: usize = 30;
/// Entries below this share of the largest count as zero.
const TOLERANCE: f64 = 1e-11;

/// Each eigenvalue with its unit eigenvector, from the highest down. `rows` are those of a symmetric matrix.
pub(crate) fn eigen(mut rows: Vec<Vec<f64>>) -> Vec<(f64, Vec<f64>)> {
    let size = rows.len();
    let mut vectors: Vec<Vec<f64>> =
        (0..size).map(|row| (0..size).map(|column| f64::from(row == column)).collect()).collect();
    let negligible = TOLERANCE * rows.iter().flatten().fold(0.0, |most, entry| entry.abs().max(most));
    for _ in 0..MOST_SWEEPS {
        let mut is_diagonal = true;
        for (p, q) in (0..size).flat_map(|q| (0..q).map(move |p| (p, q))) {
            let (first, second, between) = (rows[p][p], rows[q][q], rows[p][q]);
            if between.abs() <= negligible {
                continue;
            }
            is_diagonal = false;
            let cotangent = (second - first) / (2.0 * between);
            let tangent = cotangent.signum() / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
            rotate(&mut vectors, p, q, tangent);
            rotate(&mut rows, p, q, tangent);
            for (other, own) in (0..size).flat_map(|other| [(other, p), (other, q)]) {
                rows[other][own] = rows[own][other];
            }
            (rows[p][p], rows[q][q]) = (first - tangent * between, second + tangent * between);
            (rows[p][q], rows[q][p]) = (0.0, 0.0);
        }
        if is_diagonal {
            break;
        }
    }
    let mut pairs: Vec<_> = (0..size).map(|index| rows[index][index]).zip(vectors).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs
}

fn rotate(rows: &mut [Vec<f64>], p: usize, q: usize, tangent: f64) {
    let cosine = (tangent * tangent + 1.0).sqrt().recip();
    let sine = tangent * cosine;
    let [first, second] = rows.get_disjoint_mut([p, q]).expect("two different rows");
    for (a, b) in first.iter_mut().zip(second) {
        (*a, *b) = (cosine * *a - sine * *b, sine * *a + cosine * *b);
    }
}
