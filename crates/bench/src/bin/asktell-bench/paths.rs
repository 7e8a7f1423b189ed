use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use asktell_api::Params;
use asktell_bench::Campaign;
use asktell_engine::Study;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::Serialize;
use serde_json::json;

use crate::runs::Runs;

const AXES: [&str; 3] = ["x0", "x1", "x2"];

/// Maximize sample paths of a known Matern process on a finite set, as Vazquez and Bect (2014) did.
/// Each seed is one path.
#[derive(clap::Args)]
pub struct Paths {
    #[arg(long, default_value_t = 1000)]
    points: u32,
    #[arg(long, default_value_t = 0.6)]
    length_scale: f64,
    #[arg(long, default_value_t = 40)]
    budget: usize,
    /// Write the mean errors after each evaluation, for peers/plot_paths.py.
    #[arg(long)]
    out: PathBuf,
    #[command(flatten)]
    runs: Runs,
}

/// A mean over paths after each evaluation, and its standard error.
#[derive(Serialize)]
struct Curve {
    mean: Vec<f64>,
    error: Vec<f64>,
}

impl Paths {
    pub fn run(self) -> Result<()> {
        let point = |index| [0, 1, 2].map(|axis| f64::from(sobol_burley::sample(index, axis, 0)));
        let points: Vec<[f64; 3]> = (0..self.points).map(point).collect();
        let (factor, study) = (self.factor(&points), self.study(&points)?);
        let runs = self.runs.each(&[()], |(), seed| {
            let rng = ChaCha8Rng::seed_from_u64(seed);
            let normals: Vec<f64> = rng.sample_iter(StandardNormal).take(points.len()).collect();
            let path: Vec<f64> = factor.iter().map(|row| dot(row, &normals)).collect();
            self.errors(Campaign::of(study.clone()), &points, &path)
        })?;
        let [value, location] = [0, 1].map(|kind| Curve::of(&runs[0], kind));
        println!("evaluations  error in value  error in location");
        for step in (9..self.budget).step_by(10) {
            let text = |curve: &Curve| format!("{:.4} ± {:.4}", curve.mean[step], curve.error[step]);
            println!("{:11}{:>17}{:>18}", step + 1, text(&value), text(&location));
        }
        let figures = json!({"paths": runs[0].len(), "value": value, "location": location});
        std::fs::write(&self.out, figures.to_string()).context("cannot write the figures")
    }

    /// The optimizer is told the process' true law.
    fn study(&self, points: &[[f64; 3]]) -> Result<Arc<Study>> {
        let candidate = |(index, point): (usize, &[f64; 3])| -> Params {
            let coordinates = AXES.iter().zip(point).map(|(name, x)| (name.to_string(), (*x).into()));
            coordinates.chain([("_id".to_owned(), (index as f64).into())]).collect()
        };
        let definition = json!({
            "name": "paths",
            "parameters": AXES.map(|name| json!({"name": name, "type": "float", "min": 0, "max": 1})),
            "outcomes": [{"name": "y", "goal": "maximize"}],
            "candidates": points.iter().enumerate().map(candidate).collect::<Vec<_>>(),
            "model": {
                "kernel": "matern52", "length_scale": self.length_scale,
                "noise": {"y": 0}, "prior_mean": {"y": 0}, "prior_sd": {"y": 1},
            },
        });
        Ok(self.runs.study.campaign(serde_json::from_value(definition)?)?.study)
    }

    /// The rows of the Cholesky factor of the points' covariance. It shares no code with the optimizer's model.
    fn factor(&self, points: &[[f64; 3]]) -> Vec<Vec<f64>> {
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for point in points {
            let mut row = Vec::new();
            for (earlier, other) in rows.iter().zip(points) {
                let reach = 5f64.sqrt() * distance(point, other) / self.length_scale;
                let covariance = (1.0 + reach + reach * reach / 3.0) * (-reach).exp();
                row.push((covariance - dot(&row, earlier)) / earlier[row.len()]);
            }
            row.push((1.0 - dot(&row, &row)).max(1e-12).sqrt());
            rows.push(row);
        }
        rows
    }

    /// How far the best evaluation so far is from the maximum, in value and in location, after each one.
    fn errors(&self, mut campaign: Campaign, points: &[[f64; 3]], path: &[f64]) -> Result<Vec<[f64; 2]>> {
        let peak =
            (0..path.len()).max_by(|a, b| path[*a].total_cmp(&path[*b])).context("there are no points")?;
        let (mut errors, mut best) = (Vec::new(), None);
        // Once the maximum is evaluated, both errors stay zero.
        while errors.len() < self.budget && best != Some(peak) {
            let trial = campaign.ask(1)?.remove(0);
            let index =
                trial.candidate.as_ref().and_then(|id| id.as_number()).context("no candidate")? as usize;
            campaign.tell(trial, &[path[index]]);
            let leader = *best.insert(best.filter(|best| path[*best] >= path[index]).unwrap_or(index));
            errors.push([path[peak] - path[leader], distance(&points[peak], &points[leader])]);
        }
        errors.resize(self.budget, [0.0; 2]);
        Ok(errors)
    }
}

impl Curve {
    fn of(runs: &[Vec<[f64; 2]>], kind: usize) -> Self {
        let at = |step: usize| asktell_bench::measure::mean_and_error(runs.iter().map(|run| run[step][kind]));
        let (mean, error) = (0..runs[0].len()).map(at).unzip();
        Self { mean, error }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn distance(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}
