//! Outcomes whose values the rows of `candidates` already give. They are looked up, not modelled.

use std::collections::HashMap;
use std::sync::Arc;

use asktell_api::Params;
use asktell_model::{Features, Gp, Normal, Scratch, Surrogate, Warp};

use crate::models::Model;
use crate::space::Point;
use crate::{Optimizer, Study};

/// The deviation of a known value. Criteria divide by it, so it cannot be zero.
const CERTAIN: f64 = 1e-12;

/// One outcome's known values, signed so that larger is better.
#[derive(Debug)]
pub(crate) struct Listed {
    /// The columns that tell rows apart: all but those of context, and of a fidelity that rows leave out.
    columns: Vec<usize>,
    values: HashMap<u64, f64>,
    /// Standardizes the values.
    warp: Warp,
    /// Every row has one.
    pub is_complete: bool,
}

impl Listed {
    /// `None` if no row gives the outcome.
    pub fn new(study: &Study, outcome: usize) -> Option<Self> {
        let (space, outcome) = (study.space(), &study.outcomes()[outcome]);
        let rows = space.is_pool().then(|| space.region(&Params::new()).ok()?.listing())??;
        let (given, values): (Vec<usize>, Vec<f64>) = (rows.points().iter().enumerate())
            .filter_map(|(row, point)| {
                Some((row, outcome.sign() * space.known_outcome(point, &outcome.name)?))
            })
            .unzip();
        given.first()?;
        let columns = space.listed_columns();
        Some(Self {
            warp: Warp::straight(&values),
            values: given.iter().map(|row| key(&columns, rows.row(*row))).zip(values).collect(),
            is_complete: given.len() == rows.len(),
            columns,
        })
    }
}

fn key(columns: &[usize], features: &[f64]) -> u64 {
    columns.iter().fold(0, |key, column| {
        let mixed = (key ^ features[*column].to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(29)
    })
}

impl Study {
    /// The point's row gives a value beyond an outcome's limits, so running it would be a waste.
    pub(crate) fn is_known_to_break_a_limit(&self, point: &Point) -> bool {
        self.outcomes().iter().filter(|outcome| outcome.is_limited()).any(|outcome| {
            self.space().known_outcome(point, &outcome.name).is_some_and(|value| !outcome.accepts(value))
        })
    }
}

impl Optimizer {
    /// The outcome's known values, with `fitted` for the rows that lack one.
    pub(crate) fn with_known_values(
        &self,
        outcome: usize,
        fitted: impl FnOnce() -> Option<Model>,
    ) -> Option<Model> {
        let Some(known) = self.study.listed(outcome) else { return fitted() };
        let fitted = (!known.is_complete).then(fitted).flatten();
        let warp = fitted.as_ref().map_or(known.warp, |model| model.warp);
        let lookup = Lookup { known: known.clone(), warp, fitted: fitted.map(|model| model.surrogate) };
        let results = self.history.results().filter(|record| record.values[outcome].is_some()).count();
        Some(Model {
            surrogate: Arc::new(lookup),
            warp,
            sign: self.study.outcomes()[outcome].sign(),
            results,
        })
    }
}

#[derive(Clone)]
struct Lookup {
    known: Arc<Listed>,
    warp: Warp,
    fitted: Option<Arc<dyn Surrogate>>,
}

impl Lookup {
    /// With nothing else to go by, settings are like a random row.
    const ANY_ROW: Normal = Normal { mean: 0.0, sd: 1.0 };

    fn belief(&self, x: &[f64]) -> Option<Normal> {
        let value = self.known.values.get(&key(&self.known.columns, x))?;
        Some(Normal { mean: self.warp.apply(*value), sd: CERTAIN })
    }
}

impl Surrogate for Lookup {
    fn predict(&self, points: &Features) -> Vec<Normal> {
        let guesses = self
            .fitted
            .as_ref()
            .map_or_else(|| vec![Self::ANY_ROW; points.len()], |fitted| fitted.predict(points));
        points.rows().zip(guesses).map(|(x, guess)| self.belief(x).unwrap_or(guess)).collect()
    }

    fn predict_one(&self, x: &[f64], _: &mut Scratch) -> Normal {
        self.predict(&Features::from_rows(x.len(), [x]))[0]
    }

    /// Rows are listed, never climbed to.
    fn add_gradient(&self, _: &[f64], _: Normal, _: &mut Scratch, _: &mut [f64]) {}

    fn noise(&self) -> f64 {
        self.fitted.as_ref().map_or(0.0, |fitted| fitted.noise())
    }

    fn expecting(&self, points: &Features) -> Arc<dyn Surrogate> {
        Arc::new(Self { fitted: self.fitted.as_ref().map(|fitted| fitted.expecting(points)), ..self.clone() })
    }

    fn process(&self) -> Option<&Gp> {
        None
    }
}
