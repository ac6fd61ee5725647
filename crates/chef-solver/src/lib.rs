//! Path conditions and the solver chain.
