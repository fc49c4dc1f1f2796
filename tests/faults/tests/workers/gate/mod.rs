//! Faults as a user meets them: through a whole gate, from the kernel to the result file.

mod damage;
mod kinds;
mod project;
mod stress;
