//! What the tests share: a scratch project, and ways to vary its library, its files and its disk.

#[cfg(target_os = "linux")]
pub mod disk;
pub mod project;
pub mod random;
pub mod respell;
#[cfg(target_os = "linux")]
pub mod running;
