//! The `register!` macro, and the functions that collect the ops of all its uses in a program.

use std::any::{Any, TypeId};
use std::panic;

use opinfo_core::{Backend, OpInfo};
use opinfo_harness::worker::panics;
use opinfo_harness::{BuildError, Package};

/// Registers ops for a backend: its type, a colon, and any number of [`OpInfo`]s.
///
/// ```
/// use opinfo::{DType, Host, OpInfo};
///
/// opinfo::register! { Host:
///     OpInfo::new("copy")
///         .dtypes("cpu", DType::ALL)
///         .samples(|samples| {
///             samples.basic("matrix").operand("input", [3, 5]);
///         })
///         .run(|args| Ok(args["input"].clone())),
///     OpInfo::new("second")
///         .samples(|samples| {
///             samples.basic("pair").operand("a", [2]).operand("b", [3]);
///         })
///         .run(|args| Ok(args["b"].clone())),
/// }
/// ```
///
/// Within the braces, `OpInfo` means `OpInfo<Host>`, so the compiler can infer the argument types
/// of the closures. In a function of your own, write `OpInfo::<Host>::new`. Mark that function
/// `#[track_caller]`, so that a failure points at the line that calls it.
///
/// To register ops from a table, pass an iterator: `register! { Host: ..iterator_of_infos }`.
///
/// You can use the macro in any module and any number of times, for example next to each kernel in
/// your library's `src`. The test must then name that library, at least with
/// `use my_library as _;`, or the linker leaves its registrations out.
#[macro_export]
macro_rules! register {
    ($backend:ty : .. $infos:expr $(,)?) => {
        const _: () = {
            // The type alias below shadows the caller's import of `OpInfo`, so the compiler would
            // warn that the import is unused. This `use` marks it as used. If the caller has no
            // such import, the `use` finds the constant instead.
            #[allow(non_upper_case_globals, dead_code)]
            const OpInfo: () = ();
            #[allow(unused_imports)]
            use OpInfo as _;

            $crate::__private::inventory::submit! {
                $crate::__private::Registration {
                    backend: ::core::any::TypeId::of::<$backend>,
                    build: || {
                        #[allow(dead_code)]
                        type OpInfo = $crate::OpInfo<$backend>;
                        $crate::__private::erase::<$backend>(::std::iter::FromIterator::from_iter($infos))
                    },
                    location: (::core::file!(), ::core::line!()),
                    package: ::core::option_env!("CARGO_PKG_NAME"),
                    package_dir: ::core::option_env!("CARGO_MANIFEST_DIR"),
                }
            }
        };
    };
    ($backend:ty : $($info:expr),* $(,)?) => {
        $crate::register! { $backend: ..::std::vec![$($info),*] }
    };
}

/// One use of `register!`. `inventory` cannot collect a generic type, so the backend's type is
/// erased.
pub struct Registration {
    /// The backend's type.
    pub backend: fn() -> TypeId,
    /// Builds the ops, and returns them as [`erase`] does.
    pub build: fn() -> Box<dyn Any>,
    /// The macro's file and line.
    pub location: (&'static str, u32),
    /// The name of the package that uses the macro.
    pub package: Option<&'static str>,
    /// That package's directory.
    pub package_dir: Option<&'static str>,
}

inventory::collect!(Registration);

/// Boxes a list of ops, to hide the backend's type.
pub fn erase<B: Backend>(infos: Vec<OpInfo<B>>) -> Box<dyn Any> {
    Box::new(infos)
}

/// The registrations for a backend, sorted by source line. `inventory`'s order depends on the
/// linker.
fn registrations<B: Backend>() -> Vec<&'static Registration> {
    let all = inventory::iter::<Registration>.into_iter();
    let mut found: Vec<_> =
        all.filter(|registration| (registration.backend)() == TypeId::of::<B>()).collect();
    found.sort_by_key(|registration| (registration.package, registration.location));
    found
}

/// Builds every op that is registered for a backend. A panic becomes an error, and is not printed.
pub(crate) fn build_ops<B: Backend>() -> Result<Vec<OpInfo<B>>, BuildError> {
    let hook = panic::take_hook();
    panics::record();
    let built: Result<Vec<_>, _> = registrations::<B>().into_iter().map(build::<B>).collect();
    panic::set_hook(hook);
    Ok(built?.into_iter().flatten().collect())
}

fn build<B: Backend>(registration: &Registration) -> Result<Vec<OpInfo<B>>, BuildError> {
    let (file, line) = registration.location;
    let ops =
        panics::catch(registration.build).map_err(|cause| BuildError { cause, file, line })?;
    Ok(*ops.downcast().expect("the registration was selected by its backend's type"))
}

/// The package that registers a backend's ops. If several do, it is the first by name.
pub(crate) fn package<B: Backend>() -> Option<Package> {
    registrations::<B>().iter().find_map(|registration| {
        Some(Package { name: registration.package?.into(), dir: registration.package_dir?.into() })
    })
}
