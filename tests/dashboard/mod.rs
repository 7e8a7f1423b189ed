//! The dashboard, in a real browser and as plain pages.

mod browser;
mod campaign;
mod goals;
mod pages;
