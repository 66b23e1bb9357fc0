//! Vectorised building blocks with run-time dispatch.
