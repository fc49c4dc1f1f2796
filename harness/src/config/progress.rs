//! The line on a terminal that shows how far a run has come.

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::sync::locked;

/// A stage that takes less time than this shows nothing.
const DELAY: Duration = Duration::from_secs(1);
const REDRAW_INTERVAL: Duration = Duration::from_millis(250);

/// The line of the present stage. It is global because the terminal is.
static CURRENT: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// The progress of one stage of a run. Dropping it erases the line.
pub struct Progress(ProgressBar);

impl Progress {
    /// Whether progress can be seen, which needs standard error to be a terminal.
    pub fn is_visible() -> bool {
        !ProgressDrawTarget::stderr().is_hidden()
    }

    /// Shows what the run is doing, and for how long it has done so.
    pub fn of_activity(activity: &'static str) -> Self {
        Self::start(ProgressBar::hidden().with_message(activity), "{elapsed_precise} {wide_msg}")
    }

    /// Also shows how many of these cells are done.
    pub fn of_cells(cells: usize) -> Self {
        let bar = ProgressBar::with_draw_target(Some(cells as u64), ProgressDrawTarget::hidden());
        Self::start(bar, "{elapsed_precise} {bar:20} {pos}/{len} cells  {wide_msg}")
    }

    fn start(bar: ProgressBar, template: &str) -> Self {
        if Self::is_visible() {
            bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
            *locked(&CURRENT) = Some(bar.clone());
            let bar = bar.clone();
            thread::spawn(move || {
                thread::sleep(DELAY);
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while !bar.is_finished() {
                    bar.tick();
                    thread::sleep(REDRAW_INTERVAL);
                }
            });
        }
        Self(bar)
    }

    pub fn count_cell(&self) {
        self.0.inc(1);
    }

    pub fn set_message(&self, message: String) {
        self.0.set_message(message);
    }

    /// Erases the line, and returns how long the stage took if it was long enough to be shown.
    pub fn finish(self) -> Option<Duration> {
        (!self.0.is_hidden()).then(|| self.0.elapsed())
    }

    /// Erases the line of the present stage for good.
    pub fn erase() {
        if let Some(bar) = locked(&CURRENT).take() {
            bar.finish_and_clear();
        }
    }

    /// Takes the line off the terminal while `print` runs.
    pub(super) fn make_way_for(print: impl FnOnce()) {
        let current = locked(&CURRENT).clone();
        match current {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        Self::erase();
    }
}
