//! The program in `src/` runs, and uses every public name.

mod names;
mod program;
