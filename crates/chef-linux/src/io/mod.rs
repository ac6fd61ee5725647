//! Descriptors, and what they can refer to besides the file system.

pub mod console;
pub mod descriptors;
pub mod pipe;
pub mod readiness;
