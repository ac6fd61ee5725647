//! Symbolic bytes pass through the kernel as they are, and only what it must know is asked for.

use chef_expr::{Evaluator, Model, Var};
use chef_linux::Step;
use chef_vm::{Bytes, Slot, SymbolicByte};

use crate::guest::Guest;

const MAKE_SYMBOLIC: u8 = 3;

#[test]
fn files_pipes_mappings_and_signals_keep_expressions() {
    let guest = Guest::new("carriers", &["-static"]);
    let mut run = guest.boot().unwrap();
    let model = Model::from_bytes(*b"file");
    let variables = [0, 1, 2, 3].map(|index| run.context.0.var(Var(index)));
    let input = variables.map(|variable| SymbolicByte::new(variable, 0));
    let mut output_when_asked = None;
    let ending = loop {
        let event = run.advance();
        let address = run.machine.cpu.concrete(Slot::RDI).unwrap();
        match event {
            Ok(MAKE_SYMBOLIC) => {
                let bytes = Bytes {
                    concrete: vec![0; input.len()],
                    symbolic: input.into_iter().enumerate().collect(),
                };
                run.machine.memory.write_bytes(address, &bytes).unwrap();
            }
            // Shows each symbolic byte as its value under the input, in upper case.
            Ok(_) => {
                let mut bytes = run.machine.memory.read_bytes(address, 4).unwrap();
                for (at, byte) in bytes.symbolic {
                    let value = Evaluator::new().eval(&run.context.0, &model, byte.expr());
                    bytes.concrete[at] = byte.of(value).to_ascii_uppercase();
                }
                run.output += &format!("{}\n", bytes.concrete.escape_ascii());
            }
            Err(mut step) => {
                while let Step::NeedsValue(expr) = step {
                    output_when_asked.get_or_insert(run.output.clone());
                    let value = Evaluator::new().eval(&run.context.0, &model, expr);
                    run.machine.supply(expr, value);
                    step = run.kernel.syscall(&mut run.machine);
                }
                if step != Step::Continue {
                    break step;
                }
            }
        }
    };
    assert_eq!(ending, Step::Exited(0));
    assert_eq!(
        run.output,
        "file: FILE\nmmap: FILE\nsendfile: FILE\nmremap: FILE\npipe: FILE\nsocket: FILE\n\
         signal: FILE\noverwritten: FabE\n????\n\
         access(memcpy(path, input, sizeof input), F_OK): 0\n"
    );
    assert!(output_when_asked.unwrap().ends_with("????\n"));
}
