use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::{env, io, thread};

/// Says that the current test is skipped for want of `what`. Under `CI=true` it fails instead.
pub fn skip<T>(what: &str) -> Option<T> {
    let thread = thread::current();
    let test = thread.name().unwrap_or("a test");
    assert!(env::var("CI").as_deref() != Ok("true"), "{test} needs {what}, and CI skips nothing");
    // The test runner hides what `eprintln!` prints, but not this.
    let line = format!("SKIPPED {test}: it needs {what}\n");
    io::stderr().write_all(line.as_bytes()).expect("stderr is open");
    None
}

/// A program on `PATH`, such as `chromium` or `java`; without it the test is [skipped](skip).
pub fn program(name: &str) -> Option<PathBuf> {
    on_path(name).or_else(|| skip(&format!("`{name}` on PATH")))
}

/// The `python3` on `PATH`, if it has all these modules; otherwise the test is [skipped](skip).
pub fn python(modules: &[&str]) -> Option<PathBuf> {
    const HAS_ALL: &str =
        "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))";
    let python = program("python3")?;
    let found = Command::new(&python).args(["-c", HAS_ALL]).args(modules).status();
    if found.is_ok_and(|status| status.success()) {
        Some(python)
    } else {
        skip(&format!("the Python modules {}", modules.join(", ")))
    }
}

pub(crate) fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}
