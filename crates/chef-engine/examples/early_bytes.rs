//! A new CUPA strategy, run on a real interpreter:
//!
//!     cargo run --release -p chef-engine --example early_bytes -- lua-symbex examples/paging.lua

use chef_engine::{Cupa, Explorer, Options, TestCase};
use std::error::Error;
use std::path::Path;

/// Branches on early bytes of the input go first, since they decide what the rest means. Each of
/// the program's instructions then has the same chance, however often the interpreter forks in it.
fn early_bytes() -> Cupa {
    Cupa::default()
        .then_by_weighted(|place| place.byte.into(), |byte| 0.5_f32.powi(byte as i32))
        .then_by(|place| place.hlpc)
        .then_by(|place| place.pc)
}

pub fn explore(interp: &str, script: &Path, most: usize) -> Result<Vec<TestCase>, Box<dyn Error>> {
    let interpreter = chef_setup::Descriptor::find(interp)?.build(&mut |_| ())?;
    let command = interpreter.explore_command(script, &[]);
    let launch = chef_engine::launch(command.program, command.args, command.env)?;
    let options = Options::new(chef_setup::z3_library(&mut |_| ())?).search_with(early_bytes);
    let tests = || Explorer::boot(&launch, &options)?.take(most).collect();
    Ok(chef_engine::on_deep_stack(tests)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, interp, script] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: early_bytes INTERPRETER SCRIPT".into());
    };
    for test in explore(interp, script.as_ref(), 100)? {
        println!("{:?} gives {:?}", test.inputs, test.outcome);
    }
    Ok(())
}
