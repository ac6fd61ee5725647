//! The numbers of `guest/chef.h`, for the engine and for whatever replays its tests natively.

pub const INSTRUCTION_BYTES: u64 = 7;
/// Longer names and messages are cut.
pub const LONGEST_TEXT: usize = 4096;

pub const START_SYMBOLIC: u8 = 1;
pub const END_SYMBOLIC: u8 = 2;
pub const MAKE_INPUT: u8 = 3;
pub const CONCRETIZE: u8 = 4;
pub const IS_SYMBOLIC: u8 = 6;
pub const ASSUME: u8 = 7;
pub const BEGIN_TEST: u8 = 10;
pub const FINISH_PATH: u8 = 11;
pub const REPORT: u8 = 12;
pub const DESCRIBE_CODE: u8 = 13;
pub const IN_ENGINE: u8 = 14;
pub const ADD_SHAPE: u8 = 15;

/// `enum chef_input_kind`.
pub mod kind {
    pub const BYTES: u32 = 0;
    pub const ASCII: u32 = 1;
    pub const INTEGER: u32 = 2;
    pub const UTF32: u32 = 3;
    pub const FLOAT: u32 = 4;
    pub const BOOL: u32 = 5;
    pub const NONE: u32 = 6;
    pub const LIST: u32 = 7;
    pub const TUPLE: u32 = 8;
    pub const DICT: u32 = 9;
}

/// `enum chef_report_field`.
pub mod field {
    pub const LOG: u32 = 0;
    pub const EXCEPTION_TYPE: u32 = 1;
    pub const EXCEPTION_MESSAGE: u32 = 2;
    pub const EXCEPTION_LOCATION: u32 = 3;
    pub const EXCEPTION_EXPECTED: u32 = 4;
    pub const SETUP_ERROR: u32 = 5;
}
