//! opinfo
