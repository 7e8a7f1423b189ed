//! The benchmarks, one subcommand and one file each.

mod compare;
mod corners;
mod cube;
mod diagnostics;
mod efficiency;
mod evaluate;
mod fidelity;
mod infeasible;
mod mixed;
mod paths;
mod pools;
mod posterior;
mod prefer;
mod record;
mod runs;
mod scale;
mod spaces;
mod structured;
mod threshold;
mod transfer;
mod yield_cost;

use asktell_bench::Suite;
use clap::Parser;

/// Benchmarks of asktell's optimizer. docs/benchmarks/method.md explains them.
#[derive(Parser)]
enum Command {
    Compare(compare::Compare),
    Corners(corners::Corners),
    Diagnostics(diagnostics::Diagnostics),
    Efficiency(efficiency::Efficiency),
    Evaluate(evaluate::Evaluate),
    Fidelity(fidelity::Fidelity),
    Mixed(mixed::Mixed),
    Posterior(posterior::Posterior),
    Threshold(threshold::Threshold),
    Infeasible(infeasible::Infeasible),
    Paths(paths::Paths),
    Pools(pools::Pools),
    Prefer(prefer::Prefer),
    /// List the problems of a suite.
    Problems {
        suite: Suite,
    },
    Scale(scale::Scale),
    Transfer(transfer::Transfer),
    Spaces(spaces::Spaces),
    #[command(subcommand)]
    Structured(structured::Structured),
    YieldCost(yield_cost::YieldCost),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Compare(command) => command.run(),
        Command::Corners(command) => command.run(),
        Command::Diagnostics(command) => command.run(),
        Command::Efficiency(command) => command.run(),
        Command::Evaluate(command) => command.run(),
        Command::Fidelity(command) => command.run(),
        Command::Mixed(command) => command.run(),
        Command::Posterior(command) => command.run(),
        Command::Threshold(command) => command.run(),
        Command::Infeasible(command) => command.run(),
        Command::Paths(command) => command.run(),
        Command::Pools(command) => command.run(),
        Command::Prefer(command) => command.run(),
        Command::Problems { suite } => {
            suite.problems().iter().for_each(|problem| println!("{}", problem.name));
            Ok(())
        }
        Command::Scale(command) => command.run(),
        Command::Transfer(command) => command.run(),
        Command::Spaces(command) => command.run(),
        Command::Structured(command) => command.run(),
        Command::YieldCost(command) => command.run(),
    }
}
