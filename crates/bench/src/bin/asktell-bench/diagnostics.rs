use anyhow::Result;
use asktell_api::FindingType;
use asktell_bench::Problem;
use asktell_bench::diagnostics::{Design, NOISY, Subject, bowl};
use asktell_bench::measure::{mean, median};

use crate::runs::Runs;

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
    /// How often 95% intervals hold the true value.
    Coverage,
    /// Naming outliers, and telling a model from guessing.
    Trust,
    /// The six inputs of Hartmann-6 among twenty.
    Importance,
    /// Predictions around the bottom of a plain bowl, where a warp could spoil them.
    Bowl,
    /// How long the diagnostics and a first prediction take.
    Time,
}

impl Diagnostics {
    pub fn run(self) -> Result<()> {
        match self.check {
            Check::Coverage => DESIGNS.into_iter().try_for_each(|design| self.coverage(design)),
            Check::Trust => DESIGNS.into_iter().try_for_each(|design| self.trust(design)),
            Check::Importance => DESIGNS.into_iter().try_for_each(|design| self.importance(design)),
            Check::Bowl => self.bowl(),
            Check::Time => self.time(),
        }
    }

    /// Prints the mean of each share that `measure` gives, for each problem and for all.
    fn tabulate<const N: usize>(
        &self,
        design: Design,
        columns: [&str; N],
        measure: impl Fn(Subject) -> Result<[f64; N]> + Sync,
    ) -> Result<()> {
        let run = |problem: &Problem, seed| measure(Subject::new(problem, design, problem.budget, seed)?);
        let results = self.runs.each(&self.problems, run)?;
        let print = |name: &str, runs: &[[f64; N]]| {
            let cell = |column: usize| format!("{:14.1}%", 100.0 * mean(runs.iter().map(|run| run[column])));
            println!("{name:22}{}", (0..N).map(cell).collect::<String>());
        };
        println!("{:22}{}", format!("{design:?}"), columns.map(|name| format!("{name:>15}")).concat());
        self.problems.iter().zip(&results).for_each(|(problem, runs)| print(problem.name, runs));
        print("all", &results.concat());
        Ok(())
    }

    fn coverage(&self, design: Design) -> Result<()> {
        self.tabulate(design, ["anywhere", "near the best", "tried"], |mut subject| subject.coverage())
    }

    fn trust(&self, design: Design) -> Result<()> {
        let columns = ["false alarm", "guessing", "outlier named", "others named", "noise exposed"];
        self.tabulate(design, columns, |mut subject| {
            let (alarm, guessing) =
                (!subject.outliers().is_empty(), subject.says(FindingType::NoBetterThanGuessing));
            let (planted, named) = (subject.plant_outlier(self.outlier), subject.outliers());
            let others = named.iter().any(|number| *number != planted);
            subject.scramble();
            let exposed = subject.says(FindingType::NoBetterThanGuessing);
            Ok([alarm, guessing, named.contains(&planted), others, exposed].map(f64::from))
        })
    }

    fn bowl(&self) -> Result<()> {
        const RADIUS: f64 = 0.14;
        println!("On a ring {RADIUS} from the bottom, where the true values are 0.02 to 0.04:");
        let sizes = [8, 16, 32];
        for (size, runs) in sizes.iter().zip(self.runs.each(&sizes, |size, seed| bowl(*size, RADIUS, seed))?)
        {
            let errors = || runs.iter().map(|run| run.0);
            println!(
                "{size:3} results: largest error {:.1e} in the median run and {:.1e} in the worst; coverage {:.1}%",
                median(errors()),
                errors().fold(0.0, f64::max),
                100.0 * mean(runs.iter().map(|run| run.1)),
            );
        }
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
            let (problem, sizes) = (name.parse()?, [50, 150, 1000, 20_000]);
            let seconds = self
                .runs
                .each(&sizes, |size, seed| Subject::new(&problem, Design::Random, *size, seed)?.seconds())?;
            for (size, seconds) in sizes.iter().zip(seconds) {
                let [checks, first] = [0, 1].map(|place| 1e3 * median(seconds.iter().map(|run| run[place])));
                println!(
                    "{name:18}{size:7} results: diagnostics{checks:5.0} ms, first prediction{first:5.0} ms"
                );
            }
        }
        Ok(())
    }
}
