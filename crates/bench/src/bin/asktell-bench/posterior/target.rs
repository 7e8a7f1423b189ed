//! Log likelihoods whose posterior is known from the midpoint rule.

use std::path::Path;

use anyhow::{Context, Result, bail};
use asktell_api::{Params, StudyDefinition, Value};
use asktell_bench::Supernovae;
use serde_json::json;

/// A cell that an estimate rules out costs it this many nats, not infinitely many.
const RULED_OUT: f64 = 30.0;

type Function = Box<dyn Fn(&[f64]) -> f64 + Sync>;

pub struct Target {
    pub bounds: Vec<(f64, f64)>,
    pub function: Function,
    /// The centres of a grid's cells, the most probable first.
    pub cells: Vec<Params>,
    /// The true log probability of each.
    pub logs: Vec<f64>,
    /// How many of them hold all but a thousandth of the mass.
    pub massive: usize,
    pub log_evidence: f64,
}

pub fn numbers(params: &Params) -> Vec<f64> {
    params.values().filter_map(Value::as_number).collect()
}

fn log_sum(logs: &[f64]) -> f64 {
    let top = logs.iter().copied().fold(f64::MIN, f64::max);
    top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
}

fn bell(x: &[f64], centre: [f64; 2], sd: f64) -> f64 {
    -0.5 * ((x[0] - centre[0]).powi(2) + (x[1] - centre[1]).powi(2)) / (sd * sd)
}

impl Target {
    pub fn named(name: &str, data: Option<&Path>) -> Result<Self> {
        let square = [(0.0, 1.0); 2];
        let on_square = |function: fn(&[f64]) -> f64, window: &[(f64, f64)]| {
            Self::new(&square, window, 64, Box::new(function), |firsts, rest| {
                firsts.iter().map(|x| function(&[*x, rest[0]])).collect()
            })
        };
        Ok(match name {
            "supernova" => {
                let folder = data.context("supernova needs --data, the folder of published tables")?;
                let (table, same) = (Supernovae::read(folder)?, Supernovae::read(folder)?);
                let row = |table: &Supernovae, hubbles: &[f64], rest: &[f64]| {
                    table.log_likelihoods(hubbles, [rest[0], rest[1]], table.count(), f64::INFINITY)
                };
                let bounds = Supernovae::PARAMETERS.map(|(_, min, max)| (min, max));
                Self::new(
                    &bounds,
                    &bounds,
                    32,
                    Box::new(move |x| row(&same, &x[..1], &x[1..])[0]),
                    |firsts, rest| row(&table, firsts, rest),
                )
            }
            // A curved ridge, with corners over a thousand nats below it.
            "banana" => on_square(
                |x| bell(&[x[0] / 4.0, x[1] - 4.0 * (x[0] - 0.5).powi(2)], [0.125, 0.3], 0.025),
                &square,
            ),
            "modes" => on_square(
                |x| log_sum(&[bell(x, [0.25, 0.3], 0.05), bell(x, [0.7, 0.75], 0.07) - 1.0]),
                &square,
            ),
            // A skewed peak a few thousandths wide, with corners hundreds of thousands of nats below it.
            "needle" => on_square(
                |x| bell(&[(x[0] + 0.1).ln() / 2.0, x[1] * (1.0 + x[0])], [0.4f64.ln() / 2.0, 0.8], 0.002),
                &[(0.29, 0.31), (0.6, 0.63)],
            ),
            // Impossible beyond a line that passes two and a half deviations from the peak.
            "cliff" => on_square(
                |x| if x[0] + x[1] > 1.1 { f64::NEG_INFINITY } else { bell(x, [0.35, 0.575], 0.05) },
                &square,
            ),
            _ => bail!("the problems are supernova, banana, modes, needle and cliff"),
        })
    }

    /// The grid has `count` cells along each side of `window`. `row` gives the function along the first axis.
    fn new(
        bounds: &[(f64, f64)],
        window: &[(f64, f64)],
        count: usize,
        function: Function,
        row: impl Fn(&[f64], &[f64]) -> Vec<f64>,
    ) -> Self {
        let centre = |axis: usize, index: usize| {
            window[axis].0 + (window[axis].1 - window[axis].0) * (index as f64 + 0.5) / count as f64
        };
        let firsts: Vec<f64> = (0..count).map(|index| centre(0, index)).collect();
        let mut cells: Vec<(f64, Params)> = Vec::new();
        for line in 0..count.pow(window.len() as u32 - 1) {
            let rest: Vec<f64> = (1..window.len())
                .map(|axis| centre(axis, line / count.pow(axis as u32 - 1) % count))
                .collect();
            for (first, log) in firsts.iter().zip(row(&firsts, &rest)) {
                let values = std::iter::once(first).chain(&rest).enumerate();
                cells.push((
                    log,
                    values.map(|(axis, value)| (format!("x{axis}"), Value::Number(*value))).collect(),
                ));
            }
        }
        cells.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut logs, cells): (Vec<f64>, Vec<Params>) = cells.into_iter().unzip();
        let total = log_sum(&logs);
        logs.iter_mut().for_each(|log| *log -= total);
        let shares = logs.iter().scan(0.0, |sum, log| Some(std::mem::replace(sum, *sum + log.exp())));
        let volume: f64 =
            window.iter().zip(bounds).map(|(own, whole)| (own.1 - own.0) / (whole.1 - whole.0)).product();
        let (massive, log_evidence) =
            (shares.take_while(|before| *before < 0.999).count(), total + (volume / cells.len() as f64).ln());
        Self { bounds: bounds.to_vec(), function, cells, logs, massive, log_evidence }
    }

    pub fn definition(&self, seed: u64) -> Result<StudyDefinition> {
        let parameter = |(axis, (min, max)): (usize, &(f64, f64))| json!({"name": format!("x{axis}"), "type": "float", "min": min, "max": max});
        let parameters: Vec<_> = self.bounds.iter().enumerate().map(parameter).collect();
        let outcomes = json!([{"name": "log_likelihood", "goal": "log_likelihood"}]);
        Ok(serde_json::from_value(
            json!({"name": "posterior", "parameters": parameters, "outcomes": outcomes, "seed": seed}),
        )?)
    }

    pub fn at(&self, params: &Params) -> f64 {
        (self.function)(&numbers(params))
    }

    /// `KL(true || estimate)` on the first cells, as many as `estimate` gives unnormalized logs for.
    pub fn divergence(&self, estimate: &[f64]) -> f64 {
        let truth = &self.logs[..estimate.len()];
        let (own_total, total) = (log_sum(truth), log_sum(estimate));
        let pairs = truth.iter().map(|own| own - own_total).zip(estimate).filter(|(own, _)| own.is_finite());
        pairs.map(|(own, log)| own.exp() * (own - (log - total)).min(RULED_OUT)).sum()
    }
}
