use std::path::PathBuf;

use anyhow::{Context, Result};
use asktell_api::{Params, StudyDefinition, Value};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::json;

use super::{described, item, print_counts, random_search, study, until_success};
use crate::runs::Runs;

const FIELDS: [&str; 8] = ["parent1", "parent2", "parent3", "parent4", "op1", "op2", "op3", "op4"];
const BUDGET: usize = 200;
/// Regularized evolution (Real et al. 2019) mutates the best of a few from among the newest.
const POPULATION: usize = 10;
const TOURNAMENT: usize = 4;

/// Count the evaluations until one of the best 1% of NAS-Bench-Graph's trained architectures is found.
#[derive(clap::Args)]
pub struct Graphs {
    /// A folder of the published tables, with architectures.csv.
    #[arg(long)]
    data: PathBuf,
    /// The column to maximize.
    #[arg(long, default_value = "valid_perf")]
    column: String,
    #[arg(long, value_delimiter = ',', default_value = "graph-kernel,one-hot,evolution")]
    methods: Vec<Method>,
    #[command(flatten)]
    runs: Runs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Method {
    GraphKernel,
    /// Each of the eight fields is a plain category.
    OneHot,
    Evolution,
}

struct Row {
    fields: Vec<String>,
    value: f64,
}

impl Row {
    /// Node 0 is the input, and the leaves feed the output.
    fn graph(&self) -> serde_json::Value {
        let (parents, labels) = self.fields.split_at(4);
        let nodes = ["input"].into_iter().chain(labels.iter().map(String::as_str)).chain(["output"]);
        let parents: Vec<usize> = parents.iter().flat_map(|parent| parent.parse()).collect();
        let leaves = (1..5).filter(|node| !parents.contains(node)).map(|leaf| [leaf, 5]);
        let edges: Vec<_> =
            parents.iter().zip(1..).map(|(parent, node)| [*parent, node]).chain(leaves).collect();
        json!({"nodes": Vec::from_iter(nodes), "edges": edges})
    }

    fn params(&self) -> Params {
        FIELDS
            .iter()
            .zip(&self.fields)
            .map(|(name, own)| (name.to_string(), Value::from(own.as_str())))
            .collect()
    }
}

impl Graphs {
    pub fn run(self) -> Result<()> {
        let rows = self.read()?;
        let mut values: Vec<f64> = rows.iter().map(|row| row.value).collect();
        values.sort_by(|a, b| b.total_cmp(a));
        let goal = values[(rows.len() / 100).max(1) - 1];
        let successes = values.iter().filter(|value| **value >= goal).count();
        let expected = random_search(rows.len(), successes);
        println!(
            "{successes} of {} rows reach {goal}; random search needs {expected:.1} on average",
            rows.len()
        );
        for method in &self.methods {
            let counts =
                self.runs.each(&[method], |method, seed| self.search(**method, &rows, goal, seed))?;
            print_counts(&format!("{method:?}"), &counts[0], BUDGET, rows.len(), successes);
        }
        Ok(())
    }

    fn read(&self) -> Result<Vec<Row>> {
        let path = self.data.join("architectures.csv");
        let mut reader =
            csv::Reader::from_path(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let row = |cells: csv::Result<indexmap::IndexMap<String, String>>| {
            let cells = cells?;
            let cell = |name: &str| cells.get(name).cloned().with_context(|| format!("no column `{name}`"));
            let fields = FIELDS.into_iter().map(cell).collect::<Result<_>>()?;
            Ok(Row { fields, value: cell(&self.column)?.parse()? })
        };
        reader.deserialize().map(row).collect()
    }

    fn search(&self, method: Method, rows: &[Row], goal: f64, seed: u64) -> Result<Option<usize>> {
        // The order of the table must help no method.
        let (mut rows, mut rng) = (Vec::from_iter(rows), ChaCha8Rng::seed_from_u64(seed));
        rows.shuffle(&mut rng);
        let verdict = |index: usize| (rows[index].value, rows[index].value >= goal);
        match method {
            Method::Evolution => Ok(evolve(&rows, goal, &mut rng)),
            Method::GraphKernel => {
                let definition =
                    study(json!([described("graphs", rows.iter().map(|row| row.graph()))]), seed)?;
                until_success(self.runs.study.campaign(definition)?, BUDGET, |params| verdict(item(params)))
            }
            Method::OneHot => {
                let category = |(field, name): (usize, &str)| {
                    let values: std::collections::BTreeSet<_> =
                        rows.iter().map(|row| &row.fields[field]).collect();
                    json!({"name": name, "type": "categorical", "values": values})
                };
                let parameters = FIELDS.into_iter().enumerate().map(category).collect();
                let pool: Vec<Params> = rows.iter().map(|row| row.params()).collect();
                let definition =
                    StudyDefinition { candidates: Some(pool.clone()), ..study(parameters, seed)? };
                let row =
                    |params: &Params| pool.iter().position(|own| own == params).expect("it is a candidate");
                until_success(self.runs.study.campaign(definition)?, BUDGET, |params| verdict(row(params)))
            }
        }
    }
}

/// A mutant is a random one of the untried rows that differ from its parent in the fewest fields.
fn evolve(rows: &[&Row], goal: f64, rng: &mut ChaCha8Rng) -> Option<usize> {
    let (mut tried, mut untried): (Vec<&Row>, _) = (Vec::new(), rows.to_vec());
    while tried.len() < BUDGET && tried.last().is_none_or(|row| row.value < goal) {
        untried.shuffle(rng);
        let population = tried.last_chunk::<POPULATION>().map_or(&[][..], |newest| newest);
        let parent = population.sample(rng, TOURNAMENT).max_by(|a, b| a.value.total_cmp(&b.value));
        let changes =
            |row: &Row| parent.map(|own| own.fields.iter().zip(&row.fields).filter(|(a, b)| a != b).count());
        let child = (0..untried.len()).min_by_key(|index| changes(untried[*index]))?;
        tried.push(untried.swap_remove(child));
    }
    (tried.last()?.value >= goal).then_some(tried.len())
}
