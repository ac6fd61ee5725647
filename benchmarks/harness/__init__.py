"""Measures chef-x86 against its targets, with CrossHair beside it. See `cargo xtask bench`."""
