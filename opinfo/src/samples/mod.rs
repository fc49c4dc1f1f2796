//! From an op's cases to the samples of a cell.
//!
//! An op lists [`Case`]s. [`Limit`]s fit them to a library's API, and each family derives recipes
//! from them. A recipe and a signature make a [`Sample`].

mod case;
mod catalog;
mod describe;
mod dimension;
mod families;
pub(crate) mod fitting;
mod layout;
mod limit;
mod operand;
mod pattern;
mod recipe;
mod rng;
mod sample;

pub use case::{Case, Samples};
pub(crate) use catalog::{Catalog, Source};
pub(crate) use describe::unravel;
pub(crate) use dimension::Dimension;
pub(crate) use layout::{Layout, view_positions};
pub use limit::Limit;
pub(crate) use limit::Rule as LimitRule;
pub(crate) use operand::{Content, Operand};
pub(crate) use recipe::{Recipe, scalar_in};
pub use rng::Rng;
pub use sample::Sample;
