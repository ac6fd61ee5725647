//! A Z3 context behind a safe interface.
//!
//! The context does not count references, so a term lives as long as the context does. After the
//! first error every builder returns a null term without calling Z3, and `check` reports it.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};
use std::rc::Rc;

use chef_expr::Width;

use super::api::{Api, Binary, Extension, Handle, Nullary, Ternary, Unary, Variadic};
use super::interrupt::Interrupter;
use crate::SolverError;
use crate::solver::Verdict;

/// A term or a sort of the context that made it; null only after an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Term(Handle);

pub(super) struct Context {
    pub api: Rc<Api>,
    raw: Handle,
    /// Kept between queries. Floats get a new solver each time, as only that preprocesses them.
    bit_vector_solver: Handle,
    error: RefCell<Option<String>>,
    calls: Cell<u64>,
    /// In a context for standard SMT-LIB, what defines the variables that stand for floats' bits.
    definitions: Option<RefCell<Vec<Term>>>,
}

impl Context {
    pub fn new(api: Rc<Api>) -> Result<Context, SolverError> {
        // SAFETY: the configuration is deleted after its only use. Without a handler, errors are
        // left for `get_error_code` instead of ending the process.
        let raw = unsafe {
            let config = (api.mk_config)();
            let raw = (api.mk_context)(config);
            (api.del_config)(config);
            if raw.is_null() {
                return Err(SolverError::Z3("cannot create a context".into()));
            }
            (api.set_error_handler)(raw, None);
            raw
        };
        let (error, calls) = Default::default();
        let mut context = Context {
            api,
            raw,
            bit_vector_solver: null_mut(),
            error,
            calls,
            definitions: None,
        };
        context.bit_vector_solver = context.new_solver(c"QF_BV");
        Ok(context)
    }

    /// Keeps Z3's own functions out of the terms, so that other solvers can read a script.
    pub fn standard(mut self) -> Context {
        self.definitions = Some(RefCell::default());
        self
    }

    /// The bit pattern of a float. That of a NaN is unspecified.
    pub fn float_bits(&self, width: Width, float: Term) -> Term {
        let Some(definitions) = &self.definitions else {
            return self.unary(self.api.mk_fpa_to_ieee_bv, float);
        };
        let name = CString::new(format!("bits{}", definitions.borrow().len()));
        let name = self.symbol(&name.expect("the name has no NUL"));
        let bits = self.binary(self.api.mk_const, name, self.sort(width.bits()));
        let definition = self.binary(self.api.mk_eq, self.float(width, bits), float);
        definitions.borrow_mut().push(definition);
        bits
    }

    /// A measure of how much the context has grown.
    pub fn calls(&self) -> u64 {
        self.calls.get()
    }

    /// Runs `call` unless an earlier one failed. So inside it, every handle is live and not null.
    fn guarded<T>(&self, call: impl FnOnce(&Api, Handle) -> T) -> Option<T> {
        if self.error.borrow().is_some() {
            return None;
        }
        self.calls.set(self.calls.get() + 1);
        let result = call(&self.api, self.raw);
        // SAFETY: the context is live, and the message is copied before the next call.
        let error = unsafe {
            let code = (self.api.get_error_code)(self.raw);
            (code != 0).then(|| CStr::from_ptr((self.api.get_error_msg)(self.raw, code)))
        };
        self.error
            .replace(error.map(|message| message.to_string_lossy().into_owned()));
        error.is_none().then_some(result)
    }

    fn term(&self, call: impl FnOnce(&Api, Handle) -> Handle) -> Term {
        Term(self.guarded(call).unwrap_or(null_mut()))
    }

    pub fn nullary(&self, function: Nullary) -> Term {
        // SAFETY: see `guarded`.
        self.term(|_, raw| unsafe { function(raw) })
    }

    pub fn unary(&self, function: Unary, a: Term) -> Term {
        // SAFETY: see `guarded`.
        self.term(|_, raw| unsafe { function(raw, a.0) })
    }

    pub fn binary(&self, function: Binary, a: Term, b: Term) -> Term {
        // SAFETY: see `guarded`.
        self.term(|_, raw| unsafe { function(raw, a.0, b.0) })
    }

    pub fn ternary(&self, function: Ternary, a: Term, b: Term, c: Term) -> Term {
        // SAFETY: see `guarded`.
        self.term(|_, raw| unsafe { function(raw, a.0, b.0, c.0) })
    }

    pub fn variadic(&self, function: Variadic, terms: &[Term]) -> Term {
        if let [only] = terms {
            return *only;
        }
        let handles: Vec<Handle> = terms.iter().map(|term| term.0).collect();
        // SAFETY: see `guarded`; the count is that of the array.
        self.term(|_, raw| unsafe { function(raw, handles.len() as u32, handles.as_ptr()) })
    }

    pub fn extend(&self, function: Extension, a: Term, extra_bits: u32) -> Term {
        // SAFETY: see `guarded`.
        self.term(|_, raw| unsafe { function(raw, extra_bits, a.0) })
    }

    pub fn extract(&self, a: Term, low_bit: u32, bits: u32) -> Term {
        // SAFETY: see `guarded`.
        self.term(|api, raw| unsafe { (api.mk_extract)(raw, low_bit + bits - 1, low_bit, a.0) })
    }

    pub fn float_to_signed(&self, rounding: Term, a: Term, bits: u32) -> Term {
        // SAFETY: see `guarded`.
        self.term(|api, raw| unsafe { (api.mk_fpa_to_sbv)(raw, rounding.0, a.0, bits) })
    }

    fn sort(&self, bits: u32) -> Term {
        // SAFETY: see `guarded`.
        self.term(|api, raw| unsafe { (api.mk_bv_sort)(raw, bits) })
    }

    pub fn number(&self, bits: u32, value: u64) -> Term {
        let sort = self.sort(bits);
        // SAFETY: see `guarded`.
        self.term(|api, raw| unsafe { (api.mk_unsigned_int64)(raw, value, sort.0) })
    }

    pub fn byte_variable(&self, number: u32) -> Term {
        // A script shows a numbered symbol under another number.
        if self.definitions.is_some() {
            let name = CString::new(format!("byte!{number}")).expect("the name has no NUL");
            return self.binary(self.api.mk_const, self.symbol(&name), self.sort(8));
        }
        // SAFETY: see `guarded`.
        let name = self.term(|api, raw| unsafe { (api.mk_int_symbol)(raw, number as i32) });
        self.binary(self.api.mk_const, name, self.sort(8))
    }

    fn symbol(&self, name: &CStr) -> Term {
        // SAFETY: see `guarded`; Z3 copies the name.
        self.term(|api, raw| unsafe { (api.mk_string_symbol)(raw, name.as_ptr()) })
    }

    fn new_solver(&self, logic: &CStr) -> Handle {
        let solver = self
            .unary(self.api.mk_solver_for_logic, self.symbol(logic))
            .0;
        // SAFETY: see `guarded`.
        self.guarded(|api, raw| unsafe { (api.solver_inc_ref)(raw, solver) });
        solver
    }

    fn release(&self, solver: Handle) {
        if !solver.is_null() {
            // SAFETY: this gives up the reference that `new_solver` took.
            unsafe { (self.api.solver_dec_ref)(self.raw, solver) }
        }
    }

    /// Looks for values of `bytes` that satisfy the assertions.
    pub fn check(&self, query: &Query, interrupter: &Interrupter) -> Result<Verdict, SolverError> {
        let solver = if query.has_floats {
            self.new_solver(c"QF_FP")
        } else {
            self.bit_vector_solver
        };
        self.limit(solver, query);
        if !query.has_floats {
            // SAFETY: see `guarded`.
            self.guarded(|api, raw| unsafe { (api.solver_push)(raw, solver) });
        }
        for assertion in &query.assertions {
            // SAFETY: see `guarded`.
            self.guarded(|api, raw| unsafe { (api.solver_assert)(raw, solver, assertion.0) });
        }
        let outcome = self.guarded(|api, raw| {
            // SAFETY: see `guarded`, which also keeps the context alive while it is registered.
            unsafe { interrupter.while_registered(api, raw, || (api.solver_check)(raw, solver)) }
        });
        let verdict = match outcome.flatten() {
            Some(1) => self
                .read_model(solver, &query.bytes)
                .map_or(Verdict::Unknown, Verdict::Sat),
            Some(-1) => Verdict::Unsat,
            _ => Verdict::Unknown,
        };
        if query.has_floats {
            self.release(solver);
        } else {
            // SAFETY: see `guarded`; this undoes the push above.
            self.guarded(|api, raw| unsafe { (api.solver_pop)(raw, solver, 1) });
        }
        self.error
            .borrow()
            .clone()
            .map_or(Ok(verdict), |message| Err(SolverError::Z3(message)))
    }

    /// The resources that all checks so far have used, in the units of the limit.
    pub fn resources_used(&self) -> Option<u64> {
        let solver = Term(self.bit_vector_solver);
        let table = self.unary(self.api.solver_get_statistics, solver).0;
        // SAFETY: see `guarded`; the table is referenced for as long as it is used, each row is
        // below its size, and a key is read before the next call.
        self.guarded(|api, raw| unsafe {
            (api.stats_inc_ref)(raw, table);
            let key = |row| CStr::from_ptr((api.stats_get_key)(raw, table, row));
            let row = (0..(api.stats_size)(raw, table)).find(|&row| key(row) == c"rlimit count");
            let count = row.map(|row| match (api.stats_is_uint)(raw, table, row) {
                true => (api.stats_get_uint_value)(raw, table, row).into(),
                false => (api.stats_get_double_value)(raw, table, row) as u64,
            });
            (api.stats_dec_ref)(raw, table);
            count
        })?
    }

    /// What all the contexts of the process hold.
    pub fn megabytes_held(&self) -> u64 {
        // SAFETY: it has no preconditions.
        unsafe { (self.api.get_estimated_alloc_size)() >> 20 }
    }

    /// The query as an SMT-LIB script.
    pub fn script(&self, query: &Query) -> Result<String, SolverError> {
        let mut assertions = query.assertions.clone();
        assertions.extend(self.definitions.iter().flat_map(|all| all.borrow().clone()));
        let all = self.variadic(self.api.mk_and, &assertions);
        let logic = if query.has_floats {
            c"QF_BVFP"
        } else {
            c"QF_BV"
        };
        let [empty, logic, status] = [c"", logic, c"unknown"].map(CStr::as_ptr);
        // SAFETY: see `guarded`; no assumptions are passed.
        let text = self.guarded(|api, raw| unsafe {
            (api.benchmark_to_smtlib_string)(raw, empty, logic, status, empty, 0, null(), all.0)
        });
        let text = text.ok_or_else(|| SolverError::Z3(self.error.take().unwrap_or_default()))?;
        // SAFETY: Z3 reported no error, and keeps the text until it is asked for another.
        Ok(unsafe { CStr::from_ptr(text) }.to_string_lossy().into())
    }

    fn limit(&self, solver: Handle, query: &Query) {
        let memory = self.symbol(c"max_memory");
        let (limit, catch_ctrl_c) = (self.symbol(c"rlimit"), self.symbol(c"ctrl_c"));
        let parameters = self.nullary(self.api.mk_params).0;
        // SAFETY: see `guarded`; the parameters are referenced for as long as they are used.
        self.guarded(|api, raw| unsafe {
            (api.params_inc_ref)(raw, parameters);
            (api.params_set_uint)(raw, parameters, limit.0, query.resources);
            (api.params_set_uint)(raw, parameters, memory.0, query.megabytes);
            (api.params_set_bool)(raw, parameters, catch_ctrl_c.0, false);
            (api.solver_set_params)(raw, solver, parameters);
            (api.params_dec_ref)(raw, parameters);
        });
    }

    fn read_model(&self, solver: Handle, bytes: &[Term]) -> Option<Vec<u8>> {
        let model = self.unary(self.api.solver_get_model, Term(solver)).0;
        // SAFETY: see `guarded`; the model is referenced for as long as it is used, and a result
        // is read only after Z3 has reported success.
        self.guarded(|api, raw| unsafe {
            (api.model_inc_ref)(raw, model);
            let read = |byte: &Term| {
                let (mut numeral, mut value) = (null_mut(), 0);
                ((api.model_eval)(raw, model, byte.0, true, &mut numeral)
                    && (api.get_numeral_uint64)(raw, numeral, &mut value))
                .then_some(value as u8)
            };
            let values = bytes.iter().map(read).collect();
            (api.model_dec_ref)(raw, model);
            values
        })?
    }
}

pub(super) struct Query {
    pub assertions: Vec<Term>,
    pub bytes: Vec<Term>,
    pub has_floats: bool,
    pub resources: u32,
    /// For all the contexts of the process together.
    pub megabytes: u32,
}

impl Drop for Context {
    fn drop(&mut self) {
        self.release(self.bit_vector_solver);
        // SAFETY: no check is running, and nothing uses the context afterwards.
        unsafe { (self.api.del_context)(self.raw) }
    }
}
