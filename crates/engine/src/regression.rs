//! A straight line through a few pairs of numbers, by least squares.

use asktell_model::Normal;

pub(crate) struct Line {
    count: f64,
    centre: (f64, f64),
    /// The sums of squares and products about the centre.
    xx: f64,
    xy: f64,
    yy: f64,
}

impl Line {
    /// `None` unless there are three pairs or more, and both numbers vary.
    pub fn through(pairs: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        let pairs: Vec<_> = pairs.collect();
        let count = pairs.len() as f64;
        let centre = pairs.iter().fold((0.0, 0.0), |sum, (x, y)| (sum.0 + x / count, sum.1 + y / count));
        let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
        for (x, y) in pairs.iter().map(|(x, y)| (x - centre.0, y - centre.1)) {
            (xx, xy, yy) = (xx + x * x, xy + x * y, yy + y * y);
        }
        (count > 2.0 && xx.is_normal() && yy.is_normal()).then_some(Self { count, centre, xx, xy, yy })
    }

    pub fn slope(&self) -> f64 {
        self.xy / self.xx
    }

    pub fn at(&self, x: f64) -> f64 {
        self.centre.1 + self.slope() * (x - self.centre.0)
    }

    pub fn correlation(&self) -> f64 {
        self.xy / self.xx.sqrt() / self.yy.sqrt()
    }

    /// The belief about the slope.
    pub fn slope_belief(&self) -> Normal {
        Normal { mean: self.slope(), sd: self.scatter() / self.xx.sqrt() }
    }

    /// The belief about a new pair's second number.
    pub fn forecast(&self, x: f64) -> Normal {
        let leverage = self.count.recip() + (x - self.centre.0).powi(2) / self.xx;
        Normal { mean: self.at(x), sd: self.scatter() * (1.0 + leverage).sqrt() }
    }

    /// The deviation about the line, widened so that a normal law has about the 95% point of Student's.
    fn scatter(&self) -> f64 {
        let freedom = self.count - 2.0;
        let variance = (self.yy - self.slope() * self.xy).max(1e-12 * self.yy) / freedom;
        variance.sqrt() * (1.0 + 0.8 / freedom + 2.0 / (freedom * freedom))
    }
}

#[cfg(test)]
mod tests {
    use super::Line;

    #[test]
    fn anscombes_first_set_gives_its_published_line() {
        let x = [10.0, 8.0, 13.0, 9.0, 11.0, 14.0, 6.0, 4.0, 12.0, 7.0, 5.0];
        let y = [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68];
        let line = Line::through(x.into_iter().zip(y)).unwrap();
        // The slope's standard error is 0.118, and Student's 95% point for nine degrees of freedom 1.833.
        let found = [line.at(0.0), line.slope(), line.correlation(), 1.645 * line.slope_belief().sd];
        for (found, published) in found.into_iter().zip([3.0, 0.5, 0.816, 1.833 * 0.118]) {
            assert!((found - published).abs() < 1e-3, "{found} against {published}");
        }
    }
}
