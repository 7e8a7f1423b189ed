//! What ends a run. Programs have process groups of their own, so a signal from the terminal reaches them only
//! if the run passes it on.

#[cfg(not(unix))]
pub(super) use crate::serve::stop_signal as stop;

/// Resolves on whatever stops a server, on Ctrl-\, and when the terminal closes.
#[cfg(unix)]
pub(super) fn stop() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let hangup = (!ignores_hangups()).then(|| signal(SignalKind::hangup())).transpose()?;
    let (stop, mut quit) = (crate::serve::stop_signal()?, signal(SignalKind::quit())?);
    Ok(async move {
        tokio::select! {
            () = stop => {}
            _ = quit.recv() => {}
            Some(()) = async { hangup?.recv().await } => {}
        }
    })
}

/// Whether this runs under `nohup`. A child inherits that, and asking the system directly takes `unsafe`.
#[cfg(unix)]
fn ignores_hangups() -> bool {
    let probe = std::process::Command::new("/bin/sh").args(["-c", "kill -s HUP $$"]).output();
    probe.is_ok_and(|output| output.status.success())
}
