"""Checks chef-x86 against independent answers. See `cargo xtask verify`."""
