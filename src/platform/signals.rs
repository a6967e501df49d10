//! Hearing that the program is to end.

use std::{io, thread};

/// From now on a signal that would end the program calls `stop` instead. A second one ends it.
#[cfg(unix)]
pub(crate) fn on_interrupt(stop: impl FnOnce() + Send + 'static) -> io::Result<()> {
    use signal_hook::{
        consts::{SIGHUP, TERM_SIGNALS},
        iterator::Signals,
        low_level::emulate_default_handler,
    };
    let mut signals = Signals::new(TERM_SIGNALS.iter().chain([&SIGHUP]))?;
    thread::spawn(move || {
        let mut signals = signals.forever();
        signals.next();
        stop();
        // A terminal that closes may hang up twice, and that must not cut the cleaning up short.
        signals.find(|signal| *signal != SIGHUP).map(emulate_default_handler)
    });
    Ok(())
}

/// From now on Ctrl-C calls `stop` instead of ending the program.
#[cfg(not(unix))]
pub(crate) fn on_interrupt(stop: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    thread::spawn(move || runtime.block_on(tokio::signal::ctrl_c()).map(|()| stop()));
    Ok(())
}

/// Returns when the process is asked to end.
pub(crate) async fn interrupted() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut terminated) = signal(SignalKind::terminate()) {
            return tokio::select! {
                _ = terminated.recv() => (),
                Ok(()) = tokio::signal::ctrl_c() => (),
            };
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
