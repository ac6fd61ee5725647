//! The part of Z3's C interface that is used, looked up in a shared library at run time.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;

use libloading::Library;

use crate::SolverError;

const OLDEST_VERSION: [c_uint; 3] = [4, 13, 3];

/// Any of Z3's opaque objects.
pub(super) type Handle = *mut c_void;

pub(super) type Unary = unsafe extern "C" fn(Handle, Handle) -> Handle;
pub(super) type Binary = unsafe extern "C" fn(Handle, Handle, Handle) -> Handle;
pub(super) type Ternary = unsafe extern "C" fn(Handle, Handle, Handle, Handle) -> Handle;
pub(super) type Variadic = unsafe extern "C" fn(Handle, c_uint, *const Handle) -> Handle;
pub(super) type Nullary = unsafe extern "C" fn(Handle) -> Handle;
pub(super) type Extension = unsafe extern "C" fn(Handle, c_uint, Handle) -> Handle;
type Text = *const c_char;
type Action = unsafe extern "C" fn(Handle, Handle);

macro_rules! functions {
    ($($($name:ident)+: $signature:ty;)*) => {
        /// Each field is the C function of that name after `Z3_`.
        pub(super) struct Api {
            $($(pub $name: $signature,)+)*
        }

        impl Api {
            fn resolve(library: &Library) -> Result<Api, libloading::Error> {
                // SAFETY: each signature is the one that Z3's headers declare for that name.
                unsafe {
                    Ok(Api {
                        $($($name: *library.get(concat!("Z3_", stringify!($name)).as_bytes())?,)+)*
                    })
                }
            }
        }
    };
}

functions! {
    mk_config: unsafe extern "C" fn() -> Handle;
    del_config del_context interrupt: unsafe extern "C" fn(Handle);
    set_error_handler: unsafe extern "C" fn(Handle, Option<unsafe extern "C" fn(Handle, c_uint)>);
    get_error_code: unsafe extern "C" fn(Handle) -> c_uint;
    get_error_msg: unsafe extern "C" fn(Handle, c_uint) -> *const c_char;
    mk_string_symbol: unsafe extern "C" fn(Handle, *const c_char) -> Handle;
    mk_int_symbol: unsafe extern "C" fn(Handle, c_int) -> Handle;
    benchmark_to_smtlib_string: unsafe extern "C" fn(
        Handle, Text, Text, Text, Text, c_uint, *const Handle, Handle
    ) -> Text;
    mk_bv_sort: unsafe extern "C" fn(Handle, c_uint) -> Handle;
    mk_unsigned_int64: unsafe extern "C" fn(Handle, u64, Handle) -> Handle;
    mk_extract: unsafe extern "C" fn(Handle, c_uint, c_uint, Handle) -> Handle;
    get_numeral_uint64: unsafe extern "C" fn(Handle, Handle, *mut u64) -> bool;
    get_estimated_alloc_size: unsafe extern "C" fn() -> u64;
    params_set_uint: unsafe extern "C" fn(Handle, Handle, Handle, c_uint);
    params_set_bool: unsafe extern "C" fn(Handle, Handle, Handle, bool);
    solver_set_params solver_assert: unsafe extern "C" fn(Handle, Handle, Handle);
    solver_pop: unsafe extern "C" fn(Handle, Handle, c_uint);
    solver_check: unsafe extern "C" fn(Handle, Handle) -> c_int;
    model_eval: unsafe extern "C" fn(Handle, Handle, Handle, bool, *mut Handle) -> bool;
    stats_size: unsafe extern "C" fn(Handle, Handle) -> c_uint;
    stats_get_key: unsafe extern "C" fn(Handle, Handle, c_uint) -> Text;
    stats_is_uint: unsafe extern "C" fn(Handle, Handle, c_uint) -> bool;
    stats_get_uint_value: unsafe extern "C" fn(Handle, Handle, c_uint) -> c_uint;
    stats_get_double_value: unsafe extern "C" fn(Handle, Handle, c_uint) -> f64;
    stats_inc_ref stats_dec_ref solver_inc_ref solver_dec_ref solver_push params_inc_ref
        params_dec_ref model_inc_ref model_dec_ref: Action;
    mk_context mk_params mk_fpa_sort_32 mk_fpa_sort_64 mk_fpa_rne mk_fpa_rtz: Nullary;
    mk_solver_for_logic solver_get_model solver_get_statistics mk_not mk_bvnot mk_bvredor
        mk_fpa_is_nan mk_fpa_abs mk_fpa_to_ieee_bv: Unary;
    mk_const mk_eq mk_xor mk_concat mk_bvadd mk_bvsub mk_bvmul mk_bvudiv mk_bvurem mk_bvsdiv
        mk_bvsrem mk_bvand mk_bvor mk_bvxor mk_bvshl mk_bvlshr mk_bvashr mk_bvult mk_bvule
        mk_bvslt mk_fpa_eq mk_fpa_lt mk_fpa_sqrt mk_fpa_to_fp_bv mk_fpa_round_to_integral: Binary;
    mk_ite mk_fpa_add mk_fpa_sub mk_fpa_mul mk_fpa_div mk_fpa_to_fp_float
        mk_fpa_to_fp_signed: Ternary;
    mk_fpa_to_sbv: unsafe extern "C" fn(Handle, Handle, Handle, c_uint) -> Handle;
    mk_and mk_or: Variadic;
    mk_zero_ext mk_sign_ext: Extension;
}

impl Api {
    pub fn load(path: &Path) -> Result<Api, SolverError> {
        type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint, *mut c_uint);
        let failed = |error: libloading::Error| SolverError::Load {
            path: path.to_owned(),
            reason: error.to_string(),
        };
        // SAFETY: the caller names a Z3 library, whose initializers have no preconditions.
        let library = unsafe { Library::new(path) }.map_err(failed)?;
        let [mut major, mut minor, mut patch, mut revision] = [0; 4];
        // SAFETY: the signature is that of the header, and the four pointers are valid.
        unsafe {
            let get_version = library
                .get::<GetVersion>(b"Z3_get_version")
                .map_err(failed)?;
            get_version(&mut major, &mut minor, &mut patch, &mut revision);
        }
        if [major, minor, patch] < OLDEST_VERSION {
            let found = format!("{major}.{minor}.{patch}");
            return Err(SolverError::TooOld {
                path: path.to_owned(),
                found,
            });
        }
        let api = Api::resolve(&library).map_err(failed)?;
        // The library is never unloaded, which keeps the function pointers valid.
        std::mem::forget(library);
        Ok(api)
    }
}
