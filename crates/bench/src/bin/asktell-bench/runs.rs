//! What the benchmarks share: their options, and running seeds in parallel.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, ensure};
use asktell_api::{Metadata, StudyDefinition};
use asktell_bench::Campaign;
use serde_json::json;

#[derive(clap::Args)]
pub struct Runs {
    /// The first seed, and the one after the last.
    #[arg(long, default_value = "0..5", value_parser = seed_range)]
    seeds: Range<u64>,
    /// How many runs go on at once.
    #[arg(long, default_value = "1")]
    threads: NonZeroUsize,
    #[command(flatten)]
    pub study: StudyOptions,
}

#[derive(clap::Args)]
pub struct StudyOptions {
    /// The `strategy.type` of every study.
    #[arg(long)]
    strategy: Option<String>,
    /// A JSON object of further fields for every study.
    #[arg(long, value_parser = |text: &str| serde_json::from_str::<Metadata>(text))]
    with: Option<Metadata>,
}

impl StudyOptions {
    pub fn campaign(&self, definition: StudyDefinition) -> Result<Campaign> {
        let mut fields = json!(definition);
        for (name, value) in self.with.iter().flatten() {
            fields[name] = value.clone();
        }
        if let Some(strategy) = &self.strategy {
            fields["strategy"]["type"] = json!(strategy);
        }
        Campaign::new(serde_json::from_value(fields).context("--strategy or --with does not fit a study")?)
    }
}

impl Runs {
    pub fn seeds(&self) -> Range<u64> {
        self.seeds.clone()
    }

    /// Runs every case with every seed, and returns each case's results in the order of the seeds.
    pub fn each<Case: Sync, Output: Send>(
        &self,
        cases: &[Case],
        run: impl Fn(&Case, u64) -> Result<Output> + Sync,
    ) -> Result<Vec<Vec<Output>>> {
        let jobs: Vec<(usize, u64)> =
            (0..cases.len()).flat_map(|i| self.seeds.clone().map(move |s| (i, s))).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            let mine = std::iter::from_fn(|| jobs.get(next.fetch_add(1, Ordering::Relaxed)));
            mine.map(|&(case, seed)| (case, seed, run(&cases[case], seed))).collect::<Vec<_>>()
        };
        let mut done: Vec<_> = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..self.threads.get()).map(|_| scope.spawn(work)).collect();
            workers.into_iter().flat_map(|worker| worker.join().expect("runs do not panic")).collect()
        });
        done.sort_by_key(|&(_, seed, _)| seed);
        let mut results: Vec<Vec<Output>> = cases.iter().map(|_| Vec::new()).collect();
        for (case, seed, output) in done {
            results[case].push(output.with_context(|| format!("seed {seed}"))?);
        }
        Ok(results)
    }
}

fn seed_range(text: &str) -> Result<Range<u64>> {
    let (first, end) = text.split_once("..").context("write a range, such as 0..10")?;
    let seeds = first.parse()?..end.parse()?;
    ensure!(!seeds.is_empty(), "the range is empty; its end is left out");
    Ok(seeds)
}
