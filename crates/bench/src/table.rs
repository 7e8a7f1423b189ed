//! Replays of published campaigns: an experiment looks up a row of a table.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use asktell_api::{Goal, Outcome, Parameter, ParameterType, Params, StudyDefinition, Value};
use indexmap::IndexMap;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::Evaluation;
use crate::measure::mean;

/// Where a published table keeps its settings and its outcome.
#[derive(Clone)]
pub struct Table {
    pub name: &'static str,
    /// Never used to choose a default.
    pub held_out: bool,
    file: &'static str,
    inputs: std::ops::Range<usize>,
    outcome: usize,
    goal: Goal,
    /// Numbers among the inputs are labels.
    categorical: bool,
    /// Keep only the rows with this text in this column.
    only: Option<(usize, &'static str)>,
}

/// A seed's random four fifths of a table's distinct settings, each with the mean of its replicates.
pub struct Replay {
    definition: StudyDefinition,
    rows: Vec<(Params, f64)>,
}

impl FromStr for Table {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::all().into_iter().find(|table| table.name == name);
        found.with_context(|| format!("the tables are {}", Self::all().map(|table| table.name).join(", ")))
    }
}

impl Table {
    pub fn all() -> [Self; 10] {
        let table = |name, file, inputs: std::ops::Range<usize>, goal| Self {
            name,
            held_out: false,
            file,
            outcome: inputs.end,
            inputs,
            goal,
            categorical: false,
            only: None,
        };
        let held_out =
            |name, file, inputs| Self { held_out: true, ..table(name, file, inputs, Goal::Maximize) };
        [
            table("crossed-barrel", "crossed_barrel.csv", 0..4, Goal::Maximize),
            table("agnp", "agnp.csv", 0..5, Goal::Minimize),
            table("p3ht", "p3ht.csv", 0..5, Goal::Maximize),
            table("perovskite", "perovskite.csv", 0..3, Goal::Minimize),
            table("autoam", "autoam.csv", 0..4, Goal::Maximize),
            table("arylation-named", "arylation_yield_cost.csv", 1..6, Goal::Maximize),
            held_out("cofs", "cofs.csv", 1..15),
            Self { only: Some((1, "293.15")), ..held_out("electrolyte-20c", "electrolyte_hte.tsv", 2..4) },
            Self { categorical: true, ..held_out("architectures", "architectures.csv", 0..8) },
            held_out("arylation-smiles", "arylation.csv", 1..6),
        ]
    }

    /// The same table, with the column after its outcome as the outcome.
    pub fn next_column(&self) -> Self {
        Self { outcome: self.outcome + 1, ..self.clone() }
    }

    pub fn replay(&self, folder: &Path, seed: u64) -> Result<Replay> {
        let path = folder.join(self.file);
        let mut rows = self.read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        rows.truncate(rows.len() * 4 / 5);
        ensure!(rows.len() >= Replay::BUDGET, "{} has too few distinct rows", path.display());
        let parameters: Vec<Parameter> = rows[0].0.keys().filter_map(|name| parameter(name, &rows)).collect();
        for (params, _) in &mut rows {
            params.retain(|name, _| parameters.iter().any(|parameter| parameter.name == *name));
        }
        let definition = StudyDefinition {
            name: self.name.into(),
            parameters,
            outcomes: vec![Outcome { name: "y".into(), goal: Some(self.goal), ..Default::default() }],
            candidates: Some(rows.iter().map(|(params, _)| params.clone()).collect()),
            seed: Some(seed),
            ..Default::default()
        };
        Ok(Replay { definition, rows })
    }

    fn read(&self, path: &Path) -> Result<Vec<(Params, f64)>> {
        let delimiter = if self.file.ends_with(".tsv") { b'\t' } else { b',' };
        let mut replicates: IndexMap<String, (Params, Vec<f64>)> = IndexMap::new();
        for record in csv::ReaderBuilder::new().delimiter(delimiter).from_path(path)?.records() {
            let record = record?;
            let outcome = record.get(self.outcome).context("too few columns")?.parse()?;
            if self.only.is_none_or(|(column, text)| record[column] == *text) {
                let params: Params =
                    self.inputs.clone().map(|i| (format!("x{i}"), self.value(&record[i]))).collect();
                replicates.entry(format!("{params:?}")).or_insert((params, Vec::new())).1.push(outcome);
            }
        }
        Ok(replicates.into_values().map(|(params, outcomes)| (params, mean(outcomes))).collect())
    }

    fn value(&self, cell: &str) -> Value {
        cell.parse().ok().filter(|_| !self.categorical).map_or_else(|| cell.into(), Value::Number)
    }
}

/// The parameter that spans a column, unless the column is constant.
fn parameter(name: &str, rows: &[(Params, f64)]) -> Option<Parameter> {
    let mut values: Vec<Value> = rows.iter().map(|(params, _)| params[name].clone()).collect();
    values.sort_by_cached_key(Value::to_string);
    values.dedup();
    let named = Parameter { name: name.into(), ..Default::default() };
    let numbers = values.iter().filter_map(Value::as_number);
    let (min, max) = (numbers.clone().reduce(f64::min), numbers.reduce(f64::max));
    (values.len() > 1).then(|| match min {
        Some(_) => Parameter { min, max, ..named },
        None => Parameter { kind: ParameterType::Categorical, values: Some(values), ..named },
    })
}

impl Replay {
    /// Experiments in a replay, the given ones included.
    pub const BUDGET: usize = 50;

    pub fn definition(&self) -> StudyDefinition {
        self.definition.clone()
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The outcome of each candidate.
    pub fn outcomes(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().map(|(_, outcome)| *outcome)
    }

    /// The three random rows with which every optimizer starts.
    pub fn given(&self) -> Vec<Params> {
        self.rows[..3].iter().map(|(params, _)| params.clone()).collect()
    }

    /// The row's outcome, and as the truth its rank, from 1 for the best. `params` must be one of the candidates.
    pub fn evaluate(&self, params: &Params) -> Evaluation {
        let &(_, outcome) =
            self.rows.iter().find(|(row, _)| row == params).expect("the settings are a candidate");
        let sign = if self.definition.outcomes[0].goal == Some(Goal::Maximize) { 1.0 } else { -1.0 };
        let better = self.rows.iter().filter(|(_, other)| sign * other > sign * outcome).count();
        Evaluation { observed: vec![outcome], truth: vec![1.0 + better as f64] }
    }

    /// The expected base-10 logarithm of the best rank among `draws` random rows out of `rows`.
    pub fn blind_log_rank(rows: usize, draws: usize) -> f64 {
        let mut all_missed = 1.0;
        let steps = (1..=rows - draws).map(|rank| {
            all_missed *= 1.0 - draws as f64 / (rows - rank + 1) as f64;
            all_missed * (1.0 + 1.0 / rank as f64).log10()
        });
        steps.sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blind_rank_matches_enumeration() {
        // Of the six pairs out of four rows, three hold rank 1, two rank 2 and one rank 3.
        let expected = (2.0 * 2f64.log10() + 3f64.log10()) / 6.0;
        assert!((Replay::blind_log_rank(4, 2) - expected).abs() < 1e-12);
    }

    #[test]
    fn a_replay_averages_replicates_and_ranks_by_the_goal() {
        let folder = tempfile::tempdir().unwrap();
        let lines = (0..100).map(|i| format!("{i},7,c{},{}\n{i}.0,7,c{0},{}\n", i % 3, i - 1, i + 1));
        std::fs::write(
            folder.path().join("perovskite.csv"),
            "a,b,c,y\n".to_owned() + &lines.collect::<String>(),
        )
        .unwrap();
        let table = Table::from_str("perovskite").unwrap();
        let replay = table.replay(folder.path(), 0).unwrap();

        let definition = replay.definition();
        let kinds: Vec<_> = definition.parameters.iter().map(|parameter| parameter.kind).collect();
        assert_eq!(kinds, [ParameterType::Float, ParameterType::Categorical]);
        let mut candidates = definition.candidates.unwrap();
        assert_eq!(candidates.len(), 80);
        candidates.sort_by_key(|row| row["x0"].as_number().unwrap() as i64);
        for (row, rank) in candidates.iter().zip(1..) {
            let Evaluation { observed, truth } = replay.evaluate(row);
            assert_eq!((observed[0], truth[0]), (row["x0"].as_number().unwrap(), f64::from(rank)));
        }
    }
}
