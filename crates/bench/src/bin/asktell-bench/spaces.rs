use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::Result;
use asktell_api::{AskRequest, Params, StudyDefinition, Value};
use asktell_bench::{Campaign, Schedule, levy};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::runs::StudyOptions;

/// Time asks in constrained spaces and in a pool, against a box with as many parameters.
#[derive(clap::Args)]
pub struct Spaces {
    #[arg(long, default_value = "12")]
    parts: NonZeroUsize,
    /// Random results that each study starts with.
    #[arg(long, default_value_t = 100)]
    results: usize,
    /// Asks to time, each of which is followed by its result.
    #[arg(long, default_value = "21")]
    steps: NonZeroUsize,
    /// Rows in the pool.
    #[arg(long, default_value = "100000")]
    rows: NonZeroUsize,
    /// Time only the box and the spaces whose names hold this text.
    #[arg(long, default_value = "")]
    only: String,
    #[command(flatten)]
    study: StudyOptions,
}

/// Milliseconds: to check the definition, and the medians for an ask without and with the fit before it.
struct Times {
    create: f64,
    ask: f64,
    fit_and_ask: f64,
}

impl Spaces {
    pub fn run(self) -> Result<()> {
        let names: Vec<String> = (0..self.parts.get()).map(|index| format!("x{index}")).collect();
        let (sum, squares) = (names.join(" + "), names.join("^2 + "));
        let (mixture, few) = (format!("{sum} == 1"), format!("count_nonzero({}) <= 4", names.join(", ")));
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        let row = |_| names.iter().map(|name| (name.clone(), rng.random::<f64>().into())).collect();
        let define = |step: Option<f64>, constraints: &[&str]| -> Result<StudyDefinition> {
            let part = |name| json!({"name": name, "type": "float", "min": 0, "max": 1, "step": step});
            let parameters: Vec<_> = names.iter().map(part).collect();
            let outcomes = [json!({"name": "y", "goal": "minimize"})];
            Ok(serde_json::from_value(json!({
                "name": "spaces", "parameters": parameters, "constraints": constraints, "outcomes": outcomes,
            }))?)
        };
        let candidates = Some((0..self.rows.get()).map(row).collect());
        let spaces = [
            ("grid, step 0.01", define(Some(0.01), &[])?),
            ("sum at most 1", define(None, &[&format!("{sum} <= 1")])?),
            ("mixture", define(None, &[&mixture])?),
            ("mixture, step 0.01", define(Some(0.01), &[&mixture])?),
            ("mixture, step 0.05", define(Some(0.05), &[&mixture])?),
            ("4 parts, step 0.01", define(Some(0.01), &[&mixture, &few])?),
            ("ball", define(None, &[&format!("{squares}^2 <= 0.25")])?),
            ("pool", StudyDefinition { candidates, ..define(None, &[])? }),
        ];
        let plain = self.time(define(None, &[])?)?;
        println!("space                create ms    ask ms   x box   fit + ask ms   x box");
        let print = |name: &str, Times { create, ask, fit_and_ask }: &Times| {
            let ratios = [ask / plain.ask, fit_and_ask / plain.fit_and_ask];
            println!("{name:20}{create:10.1}{ask:10.1}{:8.1}{fit_and_ask:15.1}{:8.1}", ratios[0], ratios[1]);
        };
        print("box", &plain);
        for (name, definition) in spaces.into_iter().filter(|(name, _)| name.contains(&self.only)) {
            print(name, &self.time(definition)?);
        }
        Ok(())
    }

    fn time(&self, definition: StudyDefinition) -> Result<Times> {
        let strategy = serde_json::from_value(json!({"type": "random"}))?;
        let blind = StudyDefinition { strategy, ..definition.clone() };
        let (blind, create) = timed(|| Campaign::new(blind));
        let mut campaign = self.study.campaign(definition)?;
        for trial in blind?.run(self.results, Schedule::SEQUENTIAL, experiment)? {
            campaign.add(trial.params, &[trial.outcomes[0]]);
        }
        let (mut asks, mut wholes) = (Vec::new(), Vec::new());
        for _ in 0..self.steps.get() {
            let (fit, fitting) = timed(|| campaign.current_fit());
            let (_, asking) = timed(|| campaign.optimizer.suggest(&fit, &[AskRequest::default()]));
            asks.push(asking);
            wholes.push(fitting + asking);
            campaign.run(1, Schedule::SEQUENTIAL, experiment)?;
        }
        let [ask, fit_and_ask] = [asks, wholes].map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        });
        Ok(Times { create, ask, fit_and_ask })
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), 1e3 * start.elapsed().as_secs_f64())
}

/// The Levy function, with its minimum where the parts are in the ratio 0 : 1 : 2 : 0 : 1 : 2...
fn experiment(params: &Params) -> Vec<f64> {
    let parts = params.values().filter_map(Value::as_number).enumerate();
    let shifted = parts.map(|(index, part)| 1.0 + 10.0 * (part - (index % 3) as f64 / params.len() as f64));
    vec![levy(&shifted.collect::<Vec<_>>())]
}
