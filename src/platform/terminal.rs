//! What a terminal can show.

/// Whether the terminal shows colour codes as colour. An older Windows console has to be asked to.
pub(crate) fn shows_colour() -> bool {
    #[cfg(windows)]
    return anstyle_query::windows::enable_ansi_colors() == Some(true);
    #[cfg(not(windows))]
    true
}
