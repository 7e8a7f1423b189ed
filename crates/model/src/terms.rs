//! A fitted kernel, in the terms that a person can read.

use crate::{Features, Kernel};

impl Kernel {
    /// Each term's share of the prior variance at `points`, leaving aside the unknown mean.
    pub fn shares(&self, points: &Features) -> Vec<(&'static str, f64)> {
        let bare = || Self { axes: self.axes.clone(), ..Self::default() };
        let variances = [
            ("rough", Self { rough: self.rough, ..bare() }),
            ("smooth", Self { smooth: self.smooth, ..bare() }),
            ("additive", Self { additive: self.additive, ..bare() }),
            ("linear", Self { linear: self.linear, ..bare() }),
            ("quadratic", Self { quadratic: self.quadratic, bowl: self.bowl, ..bare() }),
        ]
        .map(|(name, term)| (name, points.rows().map(|point| term.variance(point)).sum::<f64>()));
        let total: f64 = variances.iter().map(|(_, variance)| variance).sum();
        variances.map(|(name, variance)| (name, variance / total.max(f64::MIN_POSITIVE))).into()
    }

    /// The length-scale of each column that has one.
    pub fn length_scales(&self) -> impl Iterator<Item = (usize, f64)> {
        let axes = self.axes.iter().map(|axis| (axis.column, axis.precision));
        let levels = self.levels.iter().map(|level| (level.column, level.precision));
        axes.chain(levels).map(|(column, precision)| (column, precision.max(1e-12).sqrt().recip()))
    }
}
