//! The demo: a scripted team that works through the real operations, in a temporary tree.

mod script;

use std::{
    fs,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use script::Stage;
use tempfile::TempDir;

use super::Live;
use crate::model::{Code, Error, Result};

const PAUSE: Duration = Duration::from_millis(2200);

/// The tree goes when this does.
pub(crate) struct Demo {
    stage: Stage,
    _folder: TempDir,
}

impl Demo {
    /// Makes the tree, with the team's last hour in it.
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("collab-demo-").tempdir();
        let failed = |error| Error::io("make a temporary folder", &error);
        let folder = folder.map_err(failed)?;
        // Should the temporary folder lie in someone's repository, the search for one ends at this
        // empty one.
        let git = folder.path().join(".git");
        for part in ["objects", "refs"] {
            fs::create_dir_all(git.join(part)).map_err(failed)?;
        }
        fs::write(git.join("HEAD"), "ref: refs/heads/main\n").map_err(failed)?;
        Ok(Self { stage: Stage::set(&folder.path().join("tree"))?, _folder: folder })
    }

    /// Plays the script for as long as `show` runs. If `ends`, the view stops when the script does.
    pub fn play(
        self,
        fast: bool,
        ends: bool,
        show: impl FnOnce(&Live) -> Result<()>,
    ) -> Result<()> {
        let live = Live::start(&self.stage.human, true)?;
        let finish = live.finisher();
        let stage = &self.stage;
        let (showing, closed) = mpsc::channel::<()>();
        let pause = if fast { Duration::ZERO } else { PAUSE };
        let mut played = Ok(());
        let result = &mut played;
        let shown = thread::scope(|scope| {
            scope.spawn(move || {
                let open = |_: &_| closed.recv_timeout(pause) == Err(RecvTimeoutError::Timeout);
                *result = script::SCENES.iter().take_while(open).try_for_each(|scene| {
                    // The human may have closed the task that a scene is about.
                    scene(stage).or_else(|e| {
                        if e.code == Code::InvalidTransition { Ok(()) } else { Err(e) }
                    })
                });
                if ends || result.is_err() {
                    finish();
                }
            });
            let _showing = showing;
            show(&live)
        });
        shown.and(played)
    }
}
