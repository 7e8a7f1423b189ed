//! Runs the commands that the README and the docs show, and the examples.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use asktell_testkit::{Process, Scratch, free_port, program, python};

use crate::harness::{Server, asktell};

/// Stands in for the reader: a server stays running, the demo is ended, and an HTTP error is noticed.
const PRELUDE: &str = r#"
curl() { command curl --silent --show-error --fail-with-body "$@"; }
asktell() {
    case "$*" in
    serve*)
        command asktell "$@" &
        server=$!
        trap 'kill $server' EXIT
        until curl "$ASKTELL_ADDRESS/readyz"; do kill -0 $server; sleep 0.1; done ;;
    demo*--exit*) command asktell "$@" ;;
    demo*) command asktell "$@" --exit ;;
    run*.toml* | run*.json*) (unset ASKTELL_SERVER; command asktell "$@") ;;
    *) command asktell "$@" ;;
    esac
}
# Building and testing are what brought this test about.
cargo() {
    if [ "$1" = run ]; then
        until [ "$1" = -- ]; do shift; done
        shift
        asktell "$@"
    fi
}
"#;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs a shell script in a scratch folder that holds the examples, and gives what it printed.
pub fn run_script(script: &str, variables: &[(&str, &str)]) -> String {
    let scratch = Scratch::create();
    let copy = Command::new("cp").arg("-R").arg(repository().join("examples")).arg(scratch.path()).status();
    assert!(copy.unwrap().success());
    let executable = asktell();
    let folder = Path::new(executable.get_program()).parent().unwrap();
    let mut shell = Command::new("sh");
    for (name, _) in executable.get_envs() {
        shell.env_remove(name);
    }
    shell.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    shell.env("no_proxy", "127.0.0.1").envs(variables.iter().copied());
    let log = scratch.path().join("printed.log");
    let file = File::create(&log).unwrap();
    shell.args(["-ec", script]).current_dir(scratch.path()).stdout(file.try_clone().unwrap()).stderr(file);
    let status = Process::spawn(shell.stdin(std::process::Stdio::null())).wait();
    let printed = fs::read_to_string(log).unwrap();
    assert!(status.success(), "{printed}");
    printed
}

fn shell_blocks(page: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    text.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
}

/// The block of the page that has these words, set to use `$ASKTELL_SERVER`.
pub fn shell_block(page: &str, words: &str) -> String {
    let block = shell_blocks(page).into_iter().find(|block| block.contains(words));
    block.expect("the page shows the command").replace("http://127.0.0.1:8080", "$ASKTELL_SERVER")
}

/// Runs a page's `sh` blocks in order, in one shell, after the commands that it takes for granted.
fn run_page(granted: &str, page: &str) {
    let (Some(_), Some(_)) = (program("curl"), python(&[])) else { return };
    let blocks = shell_blocks(page).concat();
    assert!(blocks.contains("asktell"), "{page} shows no commands");
    let address = format!("127.0.0.1:{}", free_port());
    let url = format!("http://{address}");
    let commands = blocks.replace("localhost:8080", &address).replace("127.0.0.1:8080", &address);
    let variables = [("ASKTELL_LISTEN", &*address), ("ASKTELL_SERVER", &url), ("ASKTELL_ADDRESS", &url)];
    run_script(&format!("{PRELUDE}\nset -x\n{granted}\n{}", commands.replace(" &\n", "\n")), &variables);
}

#[test]
fn the_spreadsheet_page_works() {
    run_page("asktell serve; asktell create examples/electrolyte.json", "docs/spreadsheets.md");
}

#[test]
fn the_command_line_page_works() {
    run_page("", "docs/cli.md");
}

#[test]
fn the_dashboard_page_works() {
    run_page("", "docs/dashboard.md");
}

#[test]
fn the_readme_works() {
    run_page("", "README.md");
}

#[test]
fn the_tutorial_works() {
    run_page("", "docs/tutorial.md");
}

/// Runs an example that must bring `study` to this many completed trials.
pub async fn check_example(script: &str, study: &str, completed: usize) {
    let server = Server::sqlite().await;
    run_script(script, &[("ASKTELL_SERVER", &server.url)]);
    let states: Vec<_> = server.trials(study).await.into_iter().map(|trial| trial["state"].clone()).collect();
    assert_eq!(states, vec!["completed"; completed]);
}

#[tokio::test]
async fn the_curl_example_works() {
    if program("curl").and_then(|_| program("jq")).is_some() {
        check_example("examples/curl.sh", "parabola", 12).await;
    }
}

#[tokio::test]
async fn the_python_example_works() {
    if python(&[]).is_some() {
        check_example("python3 examples/plain.py", "plain", 25).await;
    }
}

#[tokio::test]
async fn the_dask_example_works() {
    if python(&["distributed"]).is_some() {
        check_example("python3 examples/on_dask.py", "dask", 25).await;
    }
}

#[tokio::test]
async fn the_tasks_of_the_slurm_example_share_a_study() {
    let tasks = "cd examples; for task in 1 2 3 4; do
        SLURM_ARRAY_JOB_ID=9 SLURM_ARRAY_TASK_ID=$task ./slurm.sh & started=\"$started $!\"
    done
    for task in $started; do wait $task; done";
    if python(&[]).is_some() {
        check_example(tasks, "branin", 30).await;
    }
}
