//! Tests of the *oracle*, which is the samples, the references and the judge together: honest
//! kernels pass, mutated ones fail, and findings say why.
//!
//! `ORACLE_SEEDS=N` gives honest kernels N more seeds, and `ORACLE_OPS=sum,mean` narrows the ops.

mod bounds;
mod codecs;
mod complex;
mod conventions;
mod coverage;
mod evidence;
mod exhaustive;
mod factors;
mod fourier;
mod honest;
mod ideal;
mod kernels;
mod mutation;
mod own;
mod quantized;
mod random;
mod setup;
mod severity;
mod slabs;
mod subnormals;
mod tensors;
mod typical;
mod worked_bound;
