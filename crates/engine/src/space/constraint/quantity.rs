//! Arithmetic over parameters outside a constraint, such as the cost `n * grid`.

use super::expression::Sum;
use super::meaning::Builder;
use super::{Rules, parse};
use crate::space::{Point, Space};

/// A number that is computed from settings, written in the language of constraints.
#[derive(Debug)]
pub struct Quantity {
    sum: Sum,
    /// The conditions that it uses as numbers.
    rules: Rules,
}

impl Space {
    /// Reads an expression. The error says what is wrong and at which position.
    pub fn quantity(&self, text: &str) -> Result<Quantity, String> {
        let mut builder = Builder::new(&self.axes, Rules::unconstrained(&self.axes, &self.order));
        let (sum, _) = parse::read(text, &mut builder, Builder::number)?;
        Ok(Quantity { sum, rules: builder.rules })
    }
}

impl Quantity {
    /// Its value at a point, which is NaN where it is undefined. An inactive parameter counts as zero.
    pub fn at(&self, space: &Space, point: &Point) -> f64 {
        self.sum.at(&self.rules.values(&space.axes, point.coordinates()))
    }
}
