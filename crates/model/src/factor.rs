//! The Cholesky factor of a covariance matrix.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::prelude::*;
use faer::{Accum, Par};
use fearless_simd::prelude::*;

use crate::lanes::{WIDTH, load, padded, splat, vectorized};

/// A square matrix stored by columns, each padded to whole vectors. The upper triangle is junk.
#[derive(Clone, Debug, Default)]
pub(crate) struct Triangle {
    size: usize,
    values: Vec<f64>,
}

/// The matrix was not positive definite to working precision.
#[derive(Debug)]
pub(crate) struct Singular;

impl Triangle {
    pub fn zeros(size: usize) -> Self {
        Self { size, values: vec![0.0; padded(size) * size] }
    }

    pub fn column(&self, index: usize) -> &[f64] {
        &self.values[index * padded(self.size)..][..padded(self.size)]
    }

    pub fn column_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * padded(self.size)..][..padded(self.size)]
    }

    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, padded(self.size), self.size).subrows(0, self.size)
    }

    fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.values, padded(self.size), self.size)
            .subrows_mut(0, self.size)
    }

    /// Working memory for factoring and inverting a matrix of this size.
    pub fn workspace(size: usize) -> MemBuffer {
        MemBuffer::new(llt::inverse::inverse_scratch::<f64>(size, Par::Seq))
    }

    /// Replaces a covariance matrix by its factor.
    pub fn factor(&mut self, workspace: &mut MemBuffer) -> Result<(), Singular> {
        factor(self.view_mut(), workspace)
    }

    /// The factor of a larger matrix, given that matrix's new columns in full. It costs `n^2` per
    /// column, where factoring anew costs `n^3 / 3`.
    pub fn extended(&self, mut columns: Mat<f64>) -> Result<Self, Singular> {
        let (old, added) = (self.size, columns.ncols());
        let (mut cross, mut corner) = columns.as_mut().subrows_mut(0, old + added).split_at_row_mut(old);
        self.solve_columns(cross.rb_mut());
        triangular::matmul(
            corner.rb_mut(),
            BlockStructure::TriangularLower,
            Accum::Add,
            cross.rb().transpose(),
            BlockStructure::Rectangular,
            cross.rb(),
            BlockStructure::Rectangular,
            -1.0,
            Par::Seq,
        );
        factor(corner.rb_mut(), &mut Self::workspace(added))?;
        let mut grown = Self::zeros(old + added);
        for index in 0..old {
            grown.column_mut(index)[index..old].copy_from_slice(&self.column(index)[index..old]);
        }
        grown.view_mut().submatrix_mut(old, 0, added, old).copy_from(cross.rb().transpose());
        grown.view_mut().submatrix_mut(old, old, added, added).copy_from(corner.rb());
        Ok(grown)
    }

    /// Half the log determinant of the factored matrix.
    pub fn half_log_determinant(&self) -> f64 {
        (0..self.size).map(|index| self.column(index)[index].ln()).sum()
    }

    /// Writes the lower triangle of the factored matrix's inverse.
    pub fn invert_into(&self, inverse: &mut Self, workspace: &mut MemBuffer) {
        llt::inverse::inverse(inverse.view_mut(), self.view(), Par::Seq, MemStack::new(workspace));
    }

    /// The lower triangle of the factored matrix's inverse.
    pub fn inverse(&self) -> Self {
        let mut inverse = Self::zeros(self.size);
        self.invert_into(&mut inverse, &mut Self::workspace(self.size));
        inverse
    }

    /// Multiplies each column by `L^-1`.
    pub fn solve_columns(&self, columns: MatMut<'_, f64>) {
        solve_lower_triangular_in_place(self.view(), columns, Par::Seq);
    }

    /// Multiplies one padded vector by `L^-1`. faer's solver is built for many at once, and takes
    /// several times longer on one.
    pub fn solve(&self, vector: &mut [f64]) {
        vectorized!(simd => self.solve_with(simd, vector));
    }

    #[inline(always)]
    fn solve_with<S: Simd>(&self, simd: S, vector: &mut [f64]) {
        for start in (0..self.size).step_by(WIDTH) {
            let end = self.size.min(start + WIDTH);
            for index in start..end {
                let column = self.column(index);
                vector[index] /= column[index];
                for row in index + 1..end {
                    vector[row] -= column[row] * vector[index];
                }
            }
            let (solved, rest) = vector.split_at_mut(start + WIDTH);
            if rest.is_empty() {
                break;
            }
            let columns = self.blocks_below(start);
            for (row, block) in rest.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
                let mut sum = load(simd, block);
                for (column, known) in columns.iter().zip(&solved[start..]) {
                    sum = load(simd, &column[row]).mul_add(-known, sum);
                }
                *block = sum.to_array();
            }
        }
    }

    /// Multiplies one padded vector by the transpose of `L^-1`.
    pub fn solve_transposed(&self, vector: &mut [f64]) {
        vectorized!(simd => self.solve_transposed_with(simd, vector));
    }

    #[inline(always)]
    fn solve_transposed_with<S: Simd>(&self, simd: S, vector: &mut [f64]) {
        for start in (0..self.size).step_by(WIDTH).rev() {
            let (open, solved) = vector.split_at_mut(start + WIDTH);
            if !solved.is_empty() {
                let (columns, mut sums) = (self.blocks_below(start), [splat(simd, 0.0); WIDTH]);
                for (row, block) in solved.as_chunks::<WIDTH>().0.iter().enumerate() {
                    for (column, sum) in columns.iter().zip(&mut sums) {
                        *sum = load(simd, &column[row]).mul_add(load(simd, block), *sum);
                    }
                }
                for (value, sum) in open[start..].iter_mut().zip(sums) {
                    *value -= sum.reduce_sum();
                }
            }
            let end = self.size.min(start + WIDTH);
            for index in (start..end).rev() {
                let column = self.column(index);
                let known: f64 = (index + 1..end).map(|row| column[row] * open[row]).sum();
                open[index] = (open[index] - known) / column[index];
            }
        }
    }

    /// The eight columns from `start` on, below their diagonal block.
    #[inline(always)]
    fn blocks_below(&self, start: usize) -> [&[[f64; WIDTH]]; WIDTH] {
        std::array::from_fn(|offset| self.column(start + offset)[start + WIDTH..].as_chunks().0)
    }
}

/// The factor at the least jitter for which `attempt` finds one. Jitter is a share of the prior variance.
pub(crate) fn with_jitter(attempt: impl Fn(f64) -> Result<Triangle, Singular>) -> Triangle {
    (-7..=6)
        .find_map(|power| attempt(100f64.powi(power)).ok())
        .expect("a finite covariance matrix with a dominant diagonal is positive definite")
}

fn factor(matrix: MatMut<'_, f64>, workspace: &mut MemBuffer) -> Result<(), Singular> {
    let stack = MemStack::new(workspace);
    llt::factor::cholesky_in_place(matrix, Default::default(), Par::Seq, stack, Default::default())
        .map(drop)
        .map_err(|_| Singular)
}
