//! Problems with cheaper levels of fidelity. All are maximized.
//!
//! The levels and costs of the four test functions are those of Kandasamy et al. 2016.

use std::f64::consts::TAU;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result, bail};
use asktell_api::{Params, StudyDefinition};
use asktell_engine::space::{Rng, Space};
use rand::SeedableRng;
use serde_json::{Value, json};

use crate::measure::median;
use crate::problems::classic::{DEPTHS, HARTMANN_6_MINIMIZER, wells_3, wells_6};
use crate::{Campaign, Supernovae};

/// A regret under this share of a typical point's is as good as zero, as in the other benchmarks.
const SOLVED: f64 = 1e-4;

type Function = Box<dyn Fn(&[f64]) -> (f64, f64) + Sync>;

pub struct Levelled {
    pub name: String,
    /// With every level. The fidelity parameters come last.
    pub definition: StudyDefinition,
    /// How many experiments at the target the single-fidelity run gets.
    pub budget: usize,
    pub best: f64,
    /// The outcome and the cost, as a share of the target's, of settings in the order of the definition.
    function: Function,
    /// The regret of the median setting.
    typical: f64,
}

/// One run, which goes on only as far as it is asked about.
pub struct Trace<'a> {
    problem: &'a Levelled,
    pub campaign: Campaign,
    /// After each trial: the cost so far in experiments at the target, and the best value at the target.
    pub steps: Vec<(f64, f64)>,
}

impl Levelled {
    pub const HELPFUL: [&str; 6] = ["currin", "hartmann-3", "hartmann-6", "borehole", "supernova", "cofs"];
    pub const HARMFUL: [&str; 4] =
        ["currin-negated", "hartmann-3-mirrored", "hartmann-3-noise", "hartmann-6-noise"];

    /// `data` is the folder of published tables.
    pub fn named(name: &str, data: Option<&Path>) -> Result<Self> {
        let data = || data.with_context(|| format!("{name} needs --data, the folder of published tables"));
        let deepened = |below: f64, scale: f64| {
            std::array::from_fn(|well| DEPTHS[well] + below * scale * [0.01, -0.01, -0.1, 0.1][well])
        };
        let (peak_2, peak_3) = (&[0.216_666_7, 0.0], &[0.114_589, 0.555_649, 0.852_547]);
        let two = |target: fn(&[f64]) -> f64, cheap: fn(&[f64]) -> f64| {
            move |x: &[f64], below: f64| if below == 0.0 { target(x) } else { cheap(x) }
        };
        let hartmann_3 = |x: &[f64]| -wells_3(x, DEPTHS);
        let (parameters, extra, budget, best, function) = match name {
            "currin" => cube(peak_2, 2, 30, two(currin, blurred_currin)),
            "hartmann-3" => cube(peak_3, 3, 40, move |x, below| -wells_3(x, deepened(below, 1.0))),
            "hartmann-6" => {
                cube(&HARTMANN_6_MINIMIZER, 4, 80, move |x, below| -wells_6(x, deepened(below, 0.1)))
            }
            "borehole" => cube(
                &[1.0, 0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0],
                2,
                40,
                two(|x| borehole(x, TAU, 1.0), |x| borehole(x, 5.0, 1.5)),
            ),
            "currin-negated" => cube(peak_2, 2, 30, two(currin, |x| -currin(x))),
            "hartmann-3-mirrored" => cube(
                peak_3,
                2,
                40,
                two(hartmann_3, |x| -wells_3(&[1.0 - x[0], 1.0 - x[1], 1.0 - x[2]], DEPTHS)),
            ),
            "hartmann-3-noise" => cube(peak_3, 2, 40, two(hartmann_3, noise)),
            "hartmann-6-noise" => cube(&HARTMANN_6_MINIMIZER, 2, 80, two(|x| -wells_6(x, DEPTHS), noise)),
            "supernova" => supernova(Supernovae::read(data()?)?),
            "cofs" => cofs(&data()?.join("cofs.csv"))?,
            _ => bail!("the problems are {}", [&Self::HELPFUL[..], &Self::HARMFUL].concat().join(", ")),
        };
        let mut definition =
            json!({"name": name, "parameters": parameters, "outcomes": [{"name": "y", "goal": "maximize"}]});
        extra.into_iter().for_each(|(field, value)| definition[field] = value);
        let definition = serde_json::from_value(definition)?;
        let mut problem = Self { name: name.to_owned(), definition, budget, best, function, typical: 0.0 };
        let (space, rng) =
            (Space::new(&problem.single()).ok().context("a valid space")?, &mut Rng::seed_from_u64(0));
        let region = space.region(&Params::new()).ok().context("a space is never empty")?;
        problem.typical =
            best - median((0..256).map(|_| problem.evaluate(&space.params(&region.sample(rng))).0));
        Ok(problem)
    }

    /// The study without its fidelity parameters.
    pub fn single(&self) -> StudyDefinition {
        let mut definition = StudyDefinition { cost: None, ..self.definition.clone() };
        definition.parameters.retain(|parameter| parameter.fidelity.is_none());
        definition
    }

    /// The outcome, and the cost as a share of the target's. A fidelity that is left out is at its target.
    pub fn evaluate(&self, params: &Params) -> (f64, f64) {
        let number = |parameter: &asktell_api::Parameter| {
            params.get(&parameter.name).or(parameter.fidelity.as_ref().map(|own| &own.target))?.as_number()
        };
        (self.function)(
            &self
                .definition
                .parameters
                .iter()
                .map(number)
                .collect::<Option<Vec<_>>>()
                .expect("settings of this study"),
        )
    }

    /// The base-10 logarithm of the regret over a typical point's.
    pub fn log_regret(&self, value: f64) -> f64 {
        ((self.best - value) / self.typical).clamp(SOLVED, 1.0).log10()
    }

    pub fn trace(&self, campaign: Campaign) -> Trace<'_> {
        Trace { problem: self, campaign, steps: Vec::new() }
    }
}

impl Trace<'_> {
    /// The best value at the target once `cost` is spent.
    pub fn best_by(&mut self, cost: f64) -> Result<f64> {
        let last = |steps: &[(f64, f64)]| steps.last().copied().unwrap_or((0.0, f64::NEG_INFINITY));
        while let (spent, best) = last(&self.steps)
            && spent < cost
            && self.problem.log_regret(best) > SOLVED.log10()
        {
            let trial = self.campaign.ask(1)?.remove(0);
            let (value, share) = self.problem.evaluate(&trial.params);
            self.campaign.tell(trial, &[value]);
            self.steps.push((spent + share, if share == 1.0 { best.max(value) } else { best }));
        }
        Ok(last(&self.steps[..self.steps.partition_point(|(spent, _)| *spent <= cost + 1e-9)]).1)
    }
}

/// Parameters, further fields of the study, the budget, the best value and the function.
type Parts = (Vec<Value>, Vec<(&'static str, Value)>, usize, f64, Function);

fn float(name: &str, min: f64, max: f64) -> Value {
    json!({"name": name, "type": "float", "min": min, "max": max})
}

fn level(count: u32) -> Value {
    json!({"name": "level", "type": "int", "min": 1, "max": count, "fidelity": {"target": count}})
}

/// A function of the unit cube and of how many levels below the target it is. Each level costs ten of the one below.
fn cube(
    peak: &[f64],
    levels: u32,
    budget: usize,
    function: impl Fn(&[f64], f64) -> f64 + Sync + 'static,
) -> Parts {
    let parameters =
        (0..peak.len()).map(|index| float(&format!("x{index}"), 0.0, 1.0)).chain([level(levels)]);
    let costs = (1..=levels).map(|own| (own.to_string(), json!(10u32.pow(own - 1)))).collect();
    let best = function(peak, 0.0);
    let priced = move |x: &[f64]| {
        let below = f64::from(levels) - x[x.len() - 1];
        (function(&x[..x.len() - 1], below), 0.1f64.powf(below))
    };
    (parameters.collect(), vec![("cost", Value::Object(costs))], budget, best, Box::new(priced))
}

fn currin(x: &[f64]) -> f64 {
    let cubic = |[a, b, c, d]: [f64; 4]| ((a * x[0] + b) * x[0] + c) * x[0] + d;
    (1.0 - (-0.5 / x[1]).exp()) * cubic([2300.0, 1900.0, 2092.0, 60.0]) / cubic([100.0, 500.0, 4.0, 20.0])
}

fn blurred_currin(x: &[f64]) -> f64 {
    let corners = [[0.05, 0.05], [0.05, -0.05], [-0.05, 0.05], [-0.05, -0.05]];
    corners.iter().map(|[across, up]| currin(&[x[0] + across, (x[1] + up).max(0.0)]) / 4.0).sum()
}

fn borehole(x: &[f64], factor: f64, loss: f64) -> f64 {
    let bounds = [
        (0.05, 0.15),
        (100.0, 50e3),
        (63070.0, 115_600.0),
        (990.0, 1110.0),
        (63.1, 116.0),
        (700.0, 820.0),
        (1120.0, 1680.0),
        (9855.0, 12045.0),
    ];
    let [bore, reach, upper, upper_head, lower, lower_head, length, conductivity]: [f64; 8] =
        std::array::from_fn(|index| bounds[index].0 + x[index] * (bounds[index].1 - bounds[index].0));
    let spread = (reach / bore).ln();
    let resistance = loss + 2.0 * length * upper / (spread * bore * bore * conductivity) + upper / lower;
    factor * upper * (upper_head - lower_head) / (spread * resistance)
}

/// A number from 0 to 3 that has nothing to do with its neighbours.
fn noise(x: &[f64]) -> f64 {
    let mut hasher = DefaultHasher::new();
    x.iter().for_each(|own| own.to_bits().hash(&mut hasher));
    3.0 * hasher.finish() as f64 / u64::MAX as f64
}

/// The mean log likelihood of the first `n` rows, with `grid` nodes per integral (Kandasamy et al. 2017).
fn supernova(table: Supernovae) -> Parts {
    let count = table.count();
    let mut parameters = Supernovae::PARAMETERS.map(|(name, min, max)| float(name, min, max)).to_vec();
    parameters
        .push(json!({"name": "n", "type": "int", "min": 50, "max": count, "fidelity": {"target": count}}));
    parameters.push(json!({"name": "grid", "type": "int", "min": 100, "max": 1e6, "log": true, "fidelity": {"target": 1e6}}));
    let function = move |x: &[f64]| {
        let sum = table.log_likelihoods(&x[..1], [x[1], x[2]], x[3] as usize, x[4])[0];
        (sum / x[3], x[3] * x[4] / (count as f64 * 1e6))
    };
    let (mut x, mut best) = ([70.0, 0.5, 0.5, count as f64, 1e6], f64::MIN);
    // A compass search finds the maximum that regret is measured from.
    for step in (2..16).map(|power| 0.5f64.powi(power)) {
        let moves = [20.0 * step, -20.0 * step, step, -step, step, -step];
        while let Some((value, moved)) = (0..6)
            .map(|index| std::array::from_fn(|at| x[at] + if at == index / 2 { moves[index] } else { 0.0 }))
            .map(|moved: [f64; 5]| (function(&moved).0, moved))
            .find(|(value, moved)| *value > best && moved[1..3].iter().all(|own| (0.0..=1.0).contains(own)))
        {
            (best, x) = (value, moved);
        }
    }
    (parameters, vec![("cost", json!("n * grid"))], 40, best, Box::new(function))
}

/// A pool of frameworks whose selectivity was simulated in two ways, with the cost ratio of Sabanza-Gil et al. 2024.
fn cofs(path: &Path) -> Result<Parts> {
    const INPUTS: usize = 14;
    const CHEAP: f64 = 0.065;
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for record in
        csv::Reader::from_path(path).with_context(|| format!("cannot read {}", path.display()))?.records()
    {
        rows.push(record?.iter().skip(1).map(str::parse).collect::<Result<_, _>>()?);
    }
    let range = |column: usize| {
        rows.iter().fold((f64::MAX, f64::MIN), |(min, max), row| (min.min(row[column]), max.max(row[column])))
    };
    let parameters = (0..INPUTS)
        .map(|column| float(&format!("x{column}"), range(column).0, range(column).1))
        .chain([level(2)])
        .collect();
    let candidate = |row: &Vec<f64>| {
        Value::Object((0..INPUTS).map(|column| (format!("x{column}"), json!(row[column]))).collect())
    };
    let extra =
        vec![("cost", json!({"1": CHEAP, "2": 1})), ("candidates", rows.iter().map(candidate).collect())];
    let best = range(INPUTS).1;
    let function = move |x: &[f64]| {
        let row = rows.iter().find(|row| row[..INPUTS] == x[..INPUTS]).expect("the settings are a candidate");
        if x[INPUTS] == 2.0 { (row[INPUTS], 1.0) } else { (row[INPUTS + 1], CHEAP) }
    };
    Ok((parameters, extra, 50, best, Box::new(function)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_maxima_are_the_published_ones() {
        for (name, published) in
            [("currin", 13.7987), ("hartmann-3", 3.86278), ("hartmann-6", 3.32237), ("borehole", 309.58)]
        {
            let best = Levelled::named(name, None).unwrap().best;
            assert!((best / published - 1.0).abs() < 2e-5, "{name}: {best}");
        }
    }
}
