//! Hypercalls, forking, high-level paths and search.
