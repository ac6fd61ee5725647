//! What an exploration yields: tests, with their inputs and outcomes.

use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

/// One input to the program, with what the program did on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCase {
    /// The name that the guest declared, or the program's file name.
    pub test: String,
    /// In the order that the guest asked for them.
    pub inputs: Vec<(String, InputValue)>,
    pub hl_path: u64,
    pub outcome: Outcome,
    /// Whether it is the first test, crashes and hangs aside, to take some edge of the high-level CFG.
    pub new_code: bool,
    pub log: Vec<String>,
    /// A system call that the path was refused, after which a native run may go otherwise.
    pub refused_call: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InputValue {
    Bytes(Vec<u8>),
    /// Code points, which may be lone surrogates.
    Text(Vec<u32>),
    Integer(i128),
    /// The bits of a double.
    Float(u64),
    Bool(bool),
    /// One that [`InputValue::Integer`] cannot hold.
    BigInteger(BigInt),
    /// Only inside a container, where it is a constant.
    None,
    List(Vec<InputValue>),
    Tuple(Vec<InputValue>),
    /// Keys, which are constants, and their values.
    Dict(Vec<(InputValue, InputValue)>),
}

impl From<BigInt> for InputValue {
    fn from(number: BigInt) -> InputValue {
        i128::try_from(&number).map_or(InputValue::BigInteger(number), InputValue::Integer)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// `status` is set when the guest exited rather than ended the path.
    Ok { status: Option<i32> },
    Exception {
        type_name: String,
        message: String,
        location: String,
        expected: bool,
    },
    /// `signal` is a name such as `SIGSEGV`. `location` is the program's own line where the guest
    /// described its code, and else a native symbol.
    Crash {
        signal: String,
        message: String,
        location: String,
        /// Native frames by symbol, the innermost first.
        backtrace: Vec<String>,
    },
    /// The path used up its instruction budget, or all its threads wait for each other.
    Hang { location: String },
}

impl Outcome {
    pub fn is_finding(&self) -> bool {
        !matches!(
            self,
            Outcome::Ok { .. } | Outcome::Exception { expected: true, .. }
        )
    }
}
