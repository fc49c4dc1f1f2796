//! The folder of the smallest inputs that a run has kept whole.

use std::path::PathBuf;

use opinfo_core::{Cell, Finding};

use super::error::StoreError;
use super::ownership::FileKind;
use super::safetensors;
use crate::files::{self, DirectoryLock, FileNames};
use crate::results::Results;
use crate::text::cell_name;

/// Writes a file for each finding that has its smallest call, and returns their paths.
pub(super) fn write(lock: &DirectoryLock, results: &Results) -> Result<Vec<PathBuf>, StoreError> {
    let dir = lock.dir().join(format!("{}.inputs", results.backend));
    let (mut names, mut paths) = (FileNames::default(), Vec::new());
    for cell @ Cell { device, op, .. } in &results.cells {
        for Finding { family, status, message, smallest_call, .. } in &cell.findings {
            let Some((call, _)) = smallest_call.as_deref() else { continue };
            let cell = cell_name(cell.pass, &cell.signature);
            let stem = names.take(&format!("{device}-{op}-{cell}-{family}-{status}"));
            let path = dir.join(format!("{stem}.safetensors"));
            FileKind::SmallestInput.check_replaceable(&path)?;
            files::create_dir(&dir)?;
            lock.refresh(&path, &safetensors::render(call, message))?;
            paths.push(path);
        }
    }
    Ok(paths)
}
