//! Everything about workers that depends on the operating system.
//!
//! Files that stand in for each other export the same names: `unix_parent` and `windows_parent`,
//! `unix_child` with `unix_crash` and `windows_child`, `linux` and `not_linux`.
//!
//! Where the standard library has no call, these files use `libc`, which a user's test binary
//! compiles anyway. `rustix` or `nix` would add two to four seconds to its first build, and
//! would leave signal handlers, the allocator's settings and C's streams to `libc` all the same.

mod inbox;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod not_linux;
mod printed;
mod thread_times;
#[cfg(unix)]
mod unix_child;
#[cfg(unix)]
mod unix_crash;
#[cfg(unix)]
mod unix_parent;
#[cfg(windows)]
mod windows_child;
#[cfg(windows)]
mod windows_parent;

pub use inbox::Inbox;
#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use not_linux::*;
pub use thread_times::ThreadTimes;
#[cfg(unix)]
pub use {unix_child::*, unix_crash::*, unix_parent::*};
#[cfg(windows)]
pub use {windows_child::*, windows_parent::*};
