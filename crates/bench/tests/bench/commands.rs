use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::tempdir;

const BINARY: &str = env!("CARGO_BIN_EXE_asktell-bench");

fn succeed(command: &mut Command, folder: &Path, arguments: &str) -> String {
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn bench(folder: &Path, arguments: &str) -> String {
    succeed(&mut Command::new(BINARY), folder, arguments)
}

fn figures(folder: &Path, records: &str) -> Value {
    bench(folder, &format!("compare {records} --json figures.json"));
    serde_json::from_slice(&std::fs::read(folder.join("figures.json")).unwrap()).unwrap()
}

#[test]
fn a_record_does_not_depend_on_the_number_of_threads() {
    let folder = tempdir().unwrap();
    for threads in [1, 3] {
        let options = "--problems noisy-branin-2,gramacy-lee-1 --seeds 0..2";
        bench(folder.path(), &format!("efficiency {options} --threads {threads} --out {threads}.jsonl"));
    }
    let figures = figures(folder.path(), "1.jsonl 3.jsonl");
    for problem in ["noisy-branin-2", "gramacy-lee-1"] {
        assert_eq!(figures[0]["cells"][problem]["curve"], figures[1]["cells"][problem]["curve"]);
    }
    assert_eq!(figures[1]["summary"], json!({"mean": 1.0, "low": 1.0, "high": 1.0}));
}

#[test]
fn a_run_cut_short_is_compared_only_that_far_and_only_on_shared_seeds() {
    let folder = tempdir().unwrap();
    // Goldstein-Price's minimum is 3.
    let run = |seed, cut_short, failures, successes| {
        let outcomes = [vec![[1e6]; failures], vec![[3.0]; successes]].concat();
        let run = json!({
            "problem": "goldstein-price-2", "seed": seed, "seconds": 1, "cut_short": cut_short, "outcomes": outcomes,
        });
        format!("{run}\n")
    };
    let records = [
        ("ours", run(0, false, 4, 36) + &run(1, false, 40, 0)),
        ("slow", run(0, true, 10, 0)),
        ("quit", run(0, false, 10, 0)),
    ];
    for (name, lines) in records {
        std::fs::write(folder.path().join(name), lines).unwrap();
    }
    let figures = figures(folder.path(), "ours slow quit");
    let speedups =
        [1, 2].map(|column| figures[column]["cells"]["goldstein-price-2"]["speedup"].as_f64().unwrap());
    assert_eq!(speedups, [2.0 * 10.0 / 5.0, 2.0 * 40.0 / 5.0]);
}

#[test]
fn a_peer_is_recorded_resumed_compared_and_plotted() {
    let Some(python) = asktell_testkit::python(&["scipy", "matplotlib"]) else { return };
    let scratch = tempdir().unwrap();
    let folder = scratch.path();
    let script = |name| {
        let mut command = Command::new(&python);
        command.arg("-B").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(name));
        command
    };
    for seeds in [1, 2] {
        let arguments = format!("sobol --problems mixed-reaction-5 --seeds {seeds} --out sobol.jsonl");
        succeed(script("record.py").args(["--binary", BINARY]), folder, &arguments);
    }
    bench(folder, "efficiency --problems mixed-reaction-5 --seeds 0..2 --out ours.jsonl");

    let peer = &figures(folder, "ours.jsonl sobol.jsonl")[1]["cells"]["mixed-reaction-5"];
    assert!(peer["seeds"] == 2 && peer["speedup"].as_f64().unwrap() > 1.5, "{peer}");
    succeed(&mut script("plot.py"), folder, "figures.json plot.svg");
    assert!(std::fs::read_to_string(folder.join("plot.svg")).unwrap().contains("mixed-reaction-5"));
}
