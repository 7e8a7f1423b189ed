use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use asktell_bench::Problem;
use asktell_bench::measure::{Contest, Summary, mean, median};
use indexmap::IndexMap;
use serde::Serialize;

use crate::record::{self, Run};

/// Print how many times fewer evaluations one record needs than each other, on the seeds that both have.
#[derive(clap::Args)]
pub struct Compare {
    ours: PathBuf,
    others: Vec<PathBuf>,
    /// Also write the figures and mean curves, for peers/plot.py.
    #[arg(long)]
    json: Option<PathBuf>,
}

type RunsByProblem = IndexMap<String, Vec<Run>>;

/// One record's figures. All but ours have speed-ups, which are ours over theirs.
#[derive(Serialize)]
struct Column {
    label: String,
    cells: IndexMap<String, Cell>,
    summary: Option<Summary>,
}

#[derive(Serialize)]
struct Cell {
    /// The mean log regret after each evaluation.
    curve: Vec<f64>,
    seeds: usize,
    milliseconds: f64,
    cut_short: bool,
    speedup: Option<f64>,
}

impl Compare {
    pub fn run(self) -> Result<()> {
        let ours = read_by_problem(&self.ours)?;
        let mut columns = vec![Column::own(&self.ours, &ours)?];
        for path in &self.others {
            columns.push(Column::against(path, &ours)?);
        }
        print_table(&columns);
        print_picks(&ours)?;
        if let Some(path) = &self.json {
            std::fs::write(path, serde_json::to_string(&columns)?).context("cannot write the figures")?;
        }
        Ok(())
    }
}

impl Column {
    fn own(path: &Path, ours: &RunsByProblem) -> Result<Self> {
        let cells =
            ours.iter().map(|(name, runs)| Ok((name.clone(), Cell::new(&runs.iter().collect::<Vec<_>>())?)));
        Ok(Self { label: label(path), cells: cells.collect::<Result<_>>()?, summary: None })
    }

    fn against(path: &Path, ours: &RunsByProblem) -> Result<Self> {
        let (mut cells, mut contests) = (IndexMap::new(), Vec::new());
        for (name, theirs) in read_by_problem(path)? {
            let partner = |seed| ours.get(&name)?.iter().find(|run| run.seed == seed);
            let pairs: Vec<[&Run; 2]> =
                theirs.iter().filter_map(|run| Some([partner(run.seed)?, run])).collect();
            if !pairs.is_empty() {
                let contest = contest(&pairs)?;
                let cell = Cell::new(&pairs.iter().map(|pair| pair[1]).collect::<Vec<_>>())?;
                cells.insert(name, Cell { speedup: Some(contest.speedup()), ..cell });
                contests.push(contest);
            }
        }
        Ok(Self {
            label: label(path),
            cells,
            summary: (!contests.is_empty()).then(|| Summary::of(&contests)),
        })
    }
}

impl Cell {
    fn new(runs: &[&Run]) -> Result<Self> {
        let curves = runs.iter().map(|run| run.curve()).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            curve: (0..shortest(&curves)).map(|i| mean(curves.iter().map(|curve| curve[i]))).collect(),
            seeds: runs.len(),
            milliseconds: median(runs.iter().map(|run| run.milliseconds_per_step())),
            cut_short: runs.iter().any(|run| run.cut_short),
            speedup: None,
        })
    }

    fn text(&self) -> String {
        let speedup = self.speedup.map_or(String::new(), |speedup| format!("{speedup:.2}x"));
        let mark = if self.cut_short { '*' } else { ' ' };
        format!(
            "{speedup}{mark}{:6.2}{:8.1} [{:2}]",
            self.curve[self.curve.len() - 1],
            self.milliseconds,
            self.seeds
        )
    }
}

/// If a run was cut short, all are compared only that far, so that slowness does not count as a poor search.
fn contest(pairs: &[[&Run; 2]]) -> Result<Contest> {
    let mut runs = pairs.iter().map(|[a, b]| Ok([a.curve()?, b.curve()?])).collect::<Result<Vec<_>>>()?;
    let horizon = shortest(runs.as_flattened());
    runs.as_flattened_mut().iter_mut().for_each(|curve| curve.truncate(horizon));
    Ok(Contest { runs, blind: pairs[0][0].blind(horizon)? })
}

fn shortest(curves: &[Vec<f64>]) -> usize {
    curves.iter().map(Vec::len).min().unwrap_or(0)
}

fn read_by_problem(path: &Path) -> Result<RunsByProblem> {
    let mut problems = RunsByProblem::new();
    for run in record::read(path)? {
        problems.entry(run.problem.clone()).or_default().push(run);
    }
    Ok(problems)
}

fn label(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn print_table(columns: &[Column]) {
    let print_row = |name: &str, text: &dyn Fn(&Column) -> String| {
        println!(
            "{name:24}{}",
            columns.iter().map(|column| format!("{:>29}", text(column))).collect::<String>()
        );
    };
    println!(
        "Our speed-up, final log10 regret, milliseconds per step, [seeds]. * Cut short, and compared that far."
    );
    print_row("", &|column| column.label.clone());
    for name in columns[0].cells.keys() {
        print_row(name, &|column| column.cells.get(name).map_or("-".into(), Cell::text));
    }
    for Column { label, cells, summary } in columns {
        if let Some(Summary { mean, low, high }) = summary {
            println!(
                "against {label}: {mean:.2}x (90% interval {low:.2} to {high:.2}; {} problems)",
                cells.len()
            );
        }
    }
}

fn print_picks(ours: &RunsByProblem) -> Result<()> {
    for (name, runs) in ours.iter().filter(|(_, runs)| runs[0].picks.is_some()) {
        let problem: Problem = name.parse()?;
        let [recommended, observed] = [0, 1].map(|pick| {
            let regret =
                |run: &Run| Some(problem.instance(run.seed).log_regret(&[vec![run.picks?[pick]]])[0]);
            mean(runs.iter().filter_map(regret))
        });
        println!(
            "{name}: log10 regret of the recommendation {recommended:.2}, of the best observation {observed:.2}"
        );
    }
    Ok(())
}
