//! The program in `src/` runs, and uses every name that the manual shows.

mod names;
mod program;
