//! Cross-validation by groups, in closed form (Dubrule 1983).

use super::Gp;
use crate::Normal;
use crate::factor::Triangle;

impl Gp {
    /// The prediction of each measurement from those outside its group, noise included. Each group
    /// lists rising indices. Replicates belong in one group, or each would give the others away.
    pub fn leave_groups_out(&self, groups: &[&[usize]]) -> Vec<Vec<Normal>> {
        let precision = self.factor.inverse();
        let predictions = |group: &&[usize]| {
            let mut block = Triangle::zeros(group.len());
            for (column, first) in group.iter().enumerate() {
                for (row, second) in group.iter().enumerate().skip(column) {
                    block.column_mut(column)[row] = precision.column(*first)[*second];
                }
            }
            if block.factor(&mut Triangle::workspace(group.len())).is_err() {
                // Rounding has lost what the rest says of this group, which leaves the prior.
                let variance = |index: usize| self.kernel.variance(self.inputs.row(index)) + self.noise;
                return group.iter().map(|index| Normal { mean: 0.0, sd: variance(*index).sqrt() }).collect();
            }
            let covariance = block.inverse();
            let entry = |a: usize, b: usize| covariance.column(a.min(b))[a.max(b)];
            let prediction = |(row, index): (usize, &usize)| {
                let pulls =
                    group.iter().enumerate().map(|(column, other)| entry(row, column) * self.weights[*other]);
                Normal { mean: self.targets[*index] - pulls.sum::<f64>(), sd: entry(row, row).sqrt() }
            };
            group.iter().enumerate().map(prediction).collect()
        };
        groups.iter().map(predictions).collect()
    }
}
