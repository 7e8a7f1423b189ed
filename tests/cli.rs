//! The command line.

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::harness::{Server, asktell};

const STUDY: &str = r#"
name = "cells"
outcomes = [{name = "y", goal = "maximize"}]
parameters = [
    {name = "T [C]", type = "float", min = 20, max = 80},
    {name = "ligand", type = "categorical", values = ["C=O", "7"]},
]
"#;

/// The command, set to use this server and to run in its scratch folder.
pub fn command(server: &Server, arguments: &[&str]) -> Command {
    let mut command = asktell();
    command.args(arguments).env("ASKTELL_SERVER", &server.url).current_dir(server.database.folder());
    command
}

/// What a command that must succeed printed.
#[track_caller]
pub fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
pub fn check_fails(command: &mut Command, words: &str) {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && errors.contains(words), "{errors}");
}

fn json_of(server: &Server, arguments: &[&str]) -> Value {
    serde_json::from_str(&printed(command(server, arguments).arg("--json"))).unwrap()
}

fn save(server: &Server, name: &str, content: impl AsRef<[u8]>) {
    fs::write(server.database.folder().join(name), content).unwrap();
}

async fn with_study() -> Server {
    let server = Server::sqlite().await;
    save(&server, "cells.toml", STUDY);
    printed(&mut command(&server, &["create", "cells.toml"]));
    server
}

#[tokio::test]
async fn a_study_is_run_from_start_to_finish() {
    let server = with_study().await;
    let run = |arguments: &[&str]| printed(&mut command(&server, arguments));
    let asked = json_of(&server, &["ask", "cells", "-n", "2", "--fixed", "ligand=7"]);
    assert_eq!(asked["trials"][1]["params"]["ligand"], "7");
    let [first, second] = [0, 1].map(|index| asked["trials"][index]["id"].to_string());

    let told = json_of(&server, &["tell", "cells", &first, "y=-1", "y=-3", "T [C]=30"]);
    assert_eq!((&told["outcomes"]["y"], &told["params"]["T [C]"]), (&json!(-2.0), &json!(30)));
    run(&["tell", "cells", &second, "--state", "failed", "--note", "pump \u{1b}[2J"]);
    run(&["tell", "cells", "ligand=C=O", "T [C]=55", "y=12.5"]);
    let table = run(&["trials", "cells"]);
    assert!(table.contains("pump") && !table.contains('\u{1b}'), "{table}");
    assert_eq!(
        table.lines().last().unwrap().split_whitespace().skip(1).collect::<Vec<_>>(),
        ["completed", "55", "C=O", "12.5"]
    );
    assert!(run(&["best", "cells"]).contains("12.5"));
    assert!(run(&["predict", "cells", "ligand=7", "T [C]=40"]).starts_with("y = "));
    assert_eq!(json_of(&server, &["correct", "cells", &first, "y=4", "--exclude"])["excluded"], true);

    save(&server, "edit.json", r#"{"max_trials": 9}"#);
    run(&["edit", "cells", "edit.json"]);
    assert!(run(&["list"]).contains("3 of 9"));
    run(&["pause", "cells"]);
    assert_eq!(json_of(&server, &["ask", "cells"])["status"], "paused");
    run(&["resume", "cells"]);
    assert_eq!(json_of(&server, &["show", "cells"])["paused"], false);
    run(&["delete", "cells"]);
    assert_eq!(json_of(&server, &["list"]), json!({"studies": []}));
    run(&["undelete", "cells"]);
    assert_eq!(
        json_of(&server, &["trials", "cells", "--state", "failed"])["trials"][0]["id"].to_string(),
        second
    );
}

#[tokio::test]
async fn files_go_in_and_come_out() {
    let server = with_study().await;
    let run = |arguments: &[&str]| printed(&mut command(&server, arguments));
    save(&server, "runs.csv", b"T [C];ligand;y;\xb0\n25,5;7;1\n30;C=O;2\n");
    check_fails(&mut command(&server, &["import", "cells", "runs.csv"]), "not valid UTF-8");
    let import = ["import", "cells", "runs.csv", "--charset", "latin1"];
    assert!(printed(command(&server, &import).arg("--dry-run")).contains("stored nothing"));
    assert!(run(&import).contains("2 added"));
    assert!(run(&import).contains("2 unchanged"));
    save(
        &server,
        "more.json",
        r#"{"results": [{"params": {"T [C]": 50, "ligand": "C=O"}, "outcomes": {"y": 3}}]}"#,
    );
    assert!(run(&["import", "cells", "more.json"]).contains("1 added"));

    run(&["export", "cells", "-o", "all.json"]);
    assert_eq!(run(&["import", "copy", "all.json"]), "Recreated copy with 3 trials.\n");
    std::os::unix::fs::symlink("trials.csv", server.database.folder().join("link.csv")).unwrap();
    let marked = format!("\u{feff}{}", run(&["export", "cells"]));
    save(&server, "windows.json", marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(run(&["import", "other", "windows.json"]), "Recreated other with 3 trials.\n");
    run(&["export", "copy", "-o", "link.csv"]);
    assert_eq!(run(&["import", "copy", "trials.csv", "--candidates"]), "copy now has 3 candidates.\n");
    run(&["propose", "trials.csv", "--minimize", "y", "-o", "draft.toml"]);
    let created = json_of(&server, &["create", "draft.toml", "--name", "pool", "--candidates", "trials.csv"]);
    assert_eq!(
        (&created["candidate_count"], &created["definition"]["outcomes"][0]["goal"]),
        (&json!(3), &json!("minimize"))
    );
}

#[tokio::test]
async fn mistakes_are_explained() {
    let mut server = with_study().await;
    save(&server, "typo.toml", format!("\u{feff}{}", STUDY.replace("max = 80", "mxa = 80")));
    save(&server, "range.toml", STUDY.replace("80", "10").replace("cells", "other"));
    for (arguments, words) in [
        (&["create", "typo.toml"][..], "parameters[0].mxa: unknown field `mxa`; did you mean `max`?"),
        (&["create", "range.toml"], "parameters[0]"),
        (&["create", "absent.json"], "cannot read absent.json"),
        (&["best", "cell"], "`cell`"),
        (&["tell", "cells", "1", "Y=3"], "did you mean `y`?"),
        (&["tell", "cells", "1", "y=11,2"], "`11,2` is not a number"),
        (&["tell", "cells", "1", "y=nan"], "`nan` is not a number"),
        (&["ask", "cells", "--fixed", "y=1"], "`y` is an outcome"),
    ] {
        check_fails(&mut command(&server, arguments), words);
    }
    server.kill();
    check_fails(&mut command(&server, &["list"]), "check the address and that `asktell serve` is running");
}

#[tokio::test]
async fn a_posterior_and_a_region_are_shown() {
    let server = Server::sqlite().await;
    let rows: String = (-5..=5).map(|x| format!("{x},{}\n", -f64::from(x * x) / 2.0)).collect();
    save(&server, "runs.csv", format!("x,y\n{rows}"));
    for (name, outcome, words) in [
        ("posterior", json!({"name": "y", "goal": "log_likelihood"}), "97.5%"),
        ("region", json!({"name": "y", "goal": "threshold", "value": -3}), "P(y > -3) = 0.4"),
    ] {
        let parameters = json!([{"name": "x", "type": "float", "min": -5, "max": 5}]);
        server
            .post("/v1/studies", json!({"name": name, "parameters": parameters, "outcomes": [outcome]}))
            .await
            .expect(201);
        printed(&mut command(&server, &["import", name, "runs.csv"]));
        let text = printed(&mut command(&server, &[name, name]));
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(printed(asktell().args(["completions", shell])).contains("max-failures"));
    }
}

#[test]
fn the_demo_can_learn_two_outcomes_beside_its_search() {
    let text = printed(asktell().args(["demo", "--muse", "--exit", "--trials", "10"]));
    assert!(text.contains("solvation_energy") && text.contains("The best recipe of 10"), "{text}");
}

#[test]
fn the_demo_finds_a_recipe() {
    let text = printed(asktell().args(["demo", "--exit", "--trials", "12"]));
    assert!(
        text.contains("The best recipe of 12 simulated experiments") && text.contains("completed"),
        "{text}"
    );
}

#[tokio::test]
async fn a_password_in_the_servers_address_is_never_printed() {
    let mut server = with_study().await;
    let address = server.address().to_owned();
    let check = |server: &Server, url: &str, arguments: &[&str], words: &str| {
        let output = command(server, arguments).env("ASKTELL_SERVER", url).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains(words) && !said.contains("hunter2"), "{said}");
    };
    let url = format!("http://ada:hunter2@{address}");
    check(&server, &url, &["create", "cells.toml"], &format!("ready at http://{address}/studies"));
    check(&server, &url, &["list", "--help"], "ASKTELL_SERVER");
    check(&server, &format!("ada:hunter2@{address}"), &["list"], "must be like http://");
    check(&server, &format!("http://{address}/hunter2@{address}"), &["list"], "percent-encoded");
    server.kill();
    check(&server, &url, &["list"], "no answer from");
}
