//! The `al` program, run as a user or a script runs it.

mod calls;
mod choosing;
mod images;
mod manual;
mod sandbox;
mod simulating;
mod training;
