//! Builds the interpreters that the arguments name, and prints where they are.

use std::process::ExitCode;

use chef_setup::{Descriptor, Progress};

fn main() -> ExitCode {
    let mut show = |progress| {
        if let Progress::Step(step) = progress {
            eprintln!("{step}");
        }
    };
    for name in std::env::args().skip(1) {
        match Descriptor::find(&name).and_then(|descriptor| descriptor.build(&mut show)) {
            Ok(interpreter) => println!("{}", interpreter.executable().display()),
            Err(error) => {
                eprintln!("{error}");
                return ExitCode::from(2);
            }
        }
    }
    ExitCode::SUCCESS
}
