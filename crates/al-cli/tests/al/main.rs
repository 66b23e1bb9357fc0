//! The `al` program, run as a user or a script runs it.

mod agreement;
#[cfg(feature = "browser-test")]
mod browser;
mod calls;
mod cases;
mod choosing;
mod durability;
mod folders;
mod images;
mod labelling;
#[cfg(feature = "browser-test")]
mod libreoffice;
mod manual;
mod sandbox;
mod served;
mod serving;
mod simulating;
mod training;
#[cfg(feature = "browser-test")]
mod webdriver;
mod weights;
