//! Finds ggml's shared library, and calls its functions by name.

use std::env::{self, consts};
use std::error::Error;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// A pointer to one of ggml's own structures.
pub type Handle = *mut c_void;

const VARIABLE: &str = "GGML_LIBRARY";
static LOADED: OnceLock<Library> = OnceLock::new();

/// The library of ggml's CPU backend: the one that `GGML_LIBRARY` names, or that `.ci/setup`
/// installs. The variable may also name its directory. The error says why there is none.
pub fn library_path() -> std::result::Result<PathBuf, String> {
    let given = env::var_os(VARIABLE).filter(|given| !given.is_empty()).map(PathBuf::from);
    let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/ggml/lib");
    let mut path = given.clone().unwrap_or(installed);
    if path.is_dir() {
        path.push(format!("{}ggml-cpu{}", consts::DLL_PREFIX, consts::DLL_SUFFIX));
    }
    path.canonicalize().map_err(|error| match given {
        Some(_) => format!("{VARIABLE} leads to {}, which cannot be read: {error}", path.display()),
        None => format!("{VARIABLE} is not set, and .ci/setup has not made target/ggml"),
    })
}

pub fn load(path: &Path) -> Result<()> {
    // SAFETY: a worker opens its device before it has started a thread. Without the first variable
    // ggml starts a debugger at each abort, and without the second its idle threads spin.
    let library = unsafe {
        env::set_var("GGML_NO_BACKTRACE", "1");
        env::set_var("OMP_WAIT_POLICY", "passive");
        Library::new(path.as_os_str())
    };
    let library =
        library.map_err(|error| error.source().map_or(error.to_string(), ToString::to_string))?;
    LOADED.get_or_init(|| library);
    Ok(())
}

/// The function of this name, which another build of ggml may lack.
///
/// # Safety
/// `F` must be the type of the function.
pub unsafe fn function<F: Copy>(name: &str) -> Result<F> {
    let library = LOADED.get().ok_or("ggml is not loaded")?;
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    let symbol = unsafe { library.get::<F>(name) };
    Ok(*symbol.map_err(|_| format!("this build of ggml has no {name}"))?)
}

/// Calls one of ggml's functions. The arguments must have the types that `ggml.h` gives them.
macro_rules! call {
    ($name:expr; $($argument:expr),* => $result:ty) => {{
        // SAFETY: each use states the types of the header, and passes only live objects.
        let function: extern "C" fn($(call!(@any $argument)),*) -> $result =
            unsafe { $crate::library::function($name) }?;
        function($($argument),*)
    }};
    (@any $argument:expr) => { _ };
}
pub(crate) use call;
