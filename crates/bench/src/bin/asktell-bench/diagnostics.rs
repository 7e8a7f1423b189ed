use anyhow::Result;
use asktell_api::FindingType;
use asktell_bench::Problem;
use asktell_bench::diagnostics::{Design, Subject};
use asktell_bench::measure::{mean, median};

use crate::runs::Runs;

const NOISY: &str =
    "noisy-branin-2,noisy-trid-4,noisy-twin-peaks-4,noisy-dome-5,noisy-partial-sums-5,noisy-hartmann-6";
const DESIGNS: [Design; 2] = [Design::Optimized, Design::Random];
const HIDDEN: &str = "hartmann-6-in-20";

/// Check the model diagnostics against functions whose truth is known.
#[derive(clap::Args)]
pub struct Diagnostics {
    check: Check,
    #[arg(long, value_delimiter = ',', default_value = NOISY)]
    problems: Vec<Problem>,
    /// The size of a planted outlier, in standard deviations of the results.
    #[arg(long, default_value = "4")]
    outlier: f64,
    #[command(flatten)]
    runs: Runs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Check {
    /// Coverage of 95% intervals, outliers, and telling a model from guessing.
    Trust,
    /// The six inputs of Hartmann-6 among twenty.
    Importance,
    Time,
}

impl Diagnostics {
    pub fn run(self) -> Result<()> {
        match self.check {
            Check::Trust => DESIGNS.into_iter().try_for_each(|design| self.trust(design)),
            Check::Importance => DESIGNS.into_iter().try_for_each(|design| self.importance(design)),
            Check::Time => self.time(),
        }
    }

    fn trust(&self, design: Design) -> Result<()> {
        const COLUMNS: [&str; 7] = [
            "covers new",
            "covers tried",
            "false alarm",
            "guessing",
            "outlier named",
            "others named",
            "noise exposed",
        ];
        let results = self.runs.each(&self.problems, |problem, seed| {
            let mut subject = Subject::new(problem, design, problem.budget, seed)?;
            let [new, tried] = subject.coverage()?;
            let (alarm, guessing) =
                (!subject.outliers().is_empty(), subject.says(FindingType::NoBetterThanGuessing));
            let (planted, named) = (subject.plant_outlier(self.outlier), subject.outliers());
            let others = named.iter().any(|number| *number != planted);
            subject.scramble();
            let flags = [
                alarm,
                guessing,
                named.contains(&planted),
                others,
                subject.says(FindingType::NoBetterThanGuessing),
            ];
            Ok([&[new, tried][..], &flags.map(f64::from)].concat())
        })?;
        let print = |name: &str, runs: &[Vec<f64>]| {
            let cell = |column: usize| format!("{:14.1}%", 100.0 * mean(runs.iter().map(|run| run[column])));
            println!("{name:22}{}", (0..COLUMNS.len()).map(cell).collect::<String>());
        };
        println!("{:22}{}", format!("{design:?}"), COLUMNS.map(|name| format!("{name:>15}")).concat());
        self.problems.iter().zip(&results).for_each(|(problem, runs)| print(problem.name, runs));
        print("all", &results.concat());
        Ok(())
    }

    fn importance(&self, design: Design) -> Result<()> {
        const STEP: usize = 50;
        let runs = self.runs.each(&[HIDDEN.parse()?], |problem, seed| {
            let mut subject = Subject::new(problem, design, 0, seed)?;
            (0..4)
                .map(|_| subject.extend(design, STEP).map(|()| subject.actives_found(6)))
                .collect::<Result<Vec<_>>>()
        })?;
        println!("{design:?}: active inputs among the six ranked first, by seed");
        for stage in 0..4 {
            let found: Vec<usize> = runs[0].iter().map(|run| run[stage]).collect();
            println!("{:4} results: {found:?}", (stage + 1) * STEP);
        }
        Ok(())
    }

    fn time(&self) -> Result<()> {
        for name in ["noisy-hartmann-6", HIDDEN] {
            let (problem, sizes) = (name.parse()?, [50, 200, 1000, 20_000]);
            let seconds = self.runs.each(&sizes, |size, seed| {
                Ok(Subject::new(&problem, Design::Random, *size, seed)?.seconds())
            })?;
            for (size, seconds) in sizes.iter().zip(seconds) {
                println!("{name:18}{size:7} results{:6.0} ms", 1e3 * median(seconds));
            }
        }
        Ok(())
    }
}
