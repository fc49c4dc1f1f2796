//! Renders the results of an opinfo run.
