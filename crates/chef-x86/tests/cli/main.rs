//! End-to-end tests: the built command, on the examples and on the guests in `tests/`.

mod bad_input;
mod bench;
mod budgets;
mod check;
mod compare;
mod confirm;
mod coverage;
mod examples;
mod exec;
mod jobs;
mod lua;
mod lua_library;
mod lua_outcomes;
mod lua_patches;
mod optimizations;
mod outcomes;
mod outside;
mod outside_network;
mod portfolio;
mod profile;
mod python_patches;
mod real_programs;
mod replay;
mod run_folder;
mod support;
mod values;
