"""Measures chef-x86 against its targets, with other tools beside it. See `cargo xtask bench`."""
