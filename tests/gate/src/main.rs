//! The test binary of a mock library, which behaves as its environment says.
//!
//! | variable | meaning |
//! |---|---|
//! | `MOCK_OPS` | the ops and how their kernels behave; see [`script`] |
//! | `MOCK_DEVICES` | the devices and their settings, as in `cpu gpu+absent sim+quick` |
//! | `MOCK_NAME` | the backend's name, by default `mock` |
//! | `MOCK_CONVENTION` | one convention that differs from the default |
//! | `MOCK_SUPPORTS` | the dtypes that the library advertises or disclaims, as in `f32 -bf16` |
//! | `MOCK_OPENED` | a directory that gets a file `opened-DEVICE` when a device is opened |
//! | `MOCK_HANGING` | a file that gets the process id of a worker when it hangs |
//! | `MOCK_CALLS` | a file that grows by one byte with each call of a kernel |
//! | `MOCK_DESCRIBED` | `host` or `shared`: the backend of the library in [`described`], which is then checked |
//! | `MOCK_WORKER` | `itself` gates a second copy over the protocol; `missing` skips the run |

mod backend;
mod described;
mod kernels;
mod ops;
mod script;

use std::env;
use std::process::ExitCode;

use opinfo::Host;

use crate::backend::Mock;

fn main() -> ExitCode {
    match env::var("MOCK_WORKER").as_deref() {
        Ok("itself") => {
            let unset = ["-u", "MOCK_WORKER", "-u", "OPINFO_WORKER"];
            let worker = opinfo::Worker::new("env").args(unset).args(env::current_exe());
            return worker.args(["--worker"]).main();
        }
        Ok(_) => return opinfo::skipped("mock", &["cpu", "gpu"], "no interpreter"),
        Err(_) => {}
    }
    if let Ok(backend) = env::var("MOCK_DESCRIBED") {
        return described::main(&backend);
    }
    let name = env::var("MOCK_NAME").unwrap_or_else(|_| "mock".into());
    opinfo::main(Mock(Host::new(&name, "1.2.3")))
}
