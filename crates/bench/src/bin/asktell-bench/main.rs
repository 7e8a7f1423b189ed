//! The benchmarks, one subcommand and one file each.

mod evaluate;

use clap::Parser;

/// Benchmarks of asktell's optimizer. docs/benchmarks/method.md explains them.
#[derive(Parser)]
enum Command {
    /// List the problems of a suite.
    Problems {
        suite: asktell_bench::Suite,
    },
    Evaluate(evaluate::Evaluate),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Problems { suite } => {
            suite.problems().iter().for_each(|problem| println!("{}", problem.name));
            Ok(())
        }
        Command::Evaluate(command) => command.run(),
    }
}
